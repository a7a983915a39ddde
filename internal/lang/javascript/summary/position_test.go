package summary

import (
	"fmt"
	"testing"
)

func TestACallHasTheLineOfItsName(t *testing.T) {
	for name, c := range map[string]struct{ file, text, want string }{
		"chain":           {"a.js", "db\n.find(\nx.id()\n)\n\n.sort()\n?.limit()\n['then']()", "find:2 id:3 limit:7 sort:6 then:8"},
		"callee":          {"a.js", "f(\n1,\ng(\n)\n)\nnew\nC(\n)\n;(0,\nh)()", "C:7 f:1 g:3 h:10"},
		"comments":        {"a.js", "/* f()\n*/ // f()\nx = /* 'f\n*/ f()", "f:4"},
		"hashbang":        {"a", "#!/usr/bin/env node\n\nf()", "f:3"},
		"templates":       {"a.js", "x = `a\n${f()}\nb ${\ng()}`\ndb\n.sql`\n${h()}`", "f:2 g:4 h:7 sql:6"},
		"CRLF":            {"a.js", "f()\r\n\r\nx\r\n.g()\r\n", "f:1 g:4"},
		"line separator":  {"a.js", "x = '\u2028'\u2028f()\ng()", "f:1 g:2"},
		"wide characters": {"a.js", "\ufeffx = '😀é'\nf()\ng()", "f:2 g:3"},
		"after a body":    {"a.js", "f(function () {\ng()\n})\n.h()", "f:1 g:2 h:4"},
		"types":           {"a.ts", "interface A {\nf(): void\n}\nconst a: A = f<\nA>()\n;(a as\nA)!\n.g()", "f:4 g:8"},
		"elements":        {"a.tsx", "x = <a\nb={f()}>\ntext\n{g()}\n</a>", JSXFactory + ":1 f:2 g:4"},
		"Vue":             {"a.vue", "<template>\n<a/>\n</template>\n<script>\nf()\n</script>\n<script setup>\ng()</script>", "f:5 g:8"},
		"Astro":           {"a.astro", "---\r\n\r\nf()\r\n---\r\n<a/>", "f:3"},
		"page":            {"a.html", "<p>\u2028é\n<script>f()</script>", "f:2"},
	} {
		t.Run(name, func(t *testing.T) {
			m := parsed(t, WithData, c.file, c.text)
			expect(t, c.text, listed(m, func(op Op) string {
				if op.Kind == Method {
					return fmt.Sprint(op.Name.Prefix, ":", op.Line)
				}
				return fmt.Sprint(describe(m, op.X), ":", op.Line)
			}, Call, Method, New), c.want)
		})
	}
}

func TestFunctionsImportsAndStringsHaveTheirLines(t *testing.T) {
	const text = `// a licence

import {a} from
  'a'
class A {
  // m
  m() {}
  f =
    () => require('b')
}
function
g() { return a + 'text' }`
	m := parsed(t, Of, "a.ts", text)
	var got []string
	for _, f := range m.Functions {
		got = append(got, fmt.Sprint(f.Name, ":", f.Line))
		for _, s := range f.Strings {
			got = append(got, fmt.Sprint(s.Value, ":", s.Line))
		}
	}
	expect(t, text, got, ":3 A:5 A.m:7 A.f:9 g:11 text:12")
	expect(t, text, listed(m, func(op Op) string { return fmt.Sprint(op.Name.Prefix, ":", op.Line) }, Import, Require), "a:4 b:9")
}
