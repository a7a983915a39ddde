package script

import (
	"errors"
	"strings"
	"testing"

	"salve/internal/inventory/lockfile"
)

// show writes a tree with every call in brackets.
func show(nodes ...*Node) string {
	var all []string
	for _, n := range nodes {
		on, args, text := "", show(n.Args...), n.Text
		if n.On != nil {
			on = show(n.On) + "."
		}
		switch n.Kind {
		case Member:
			text = on + text
		case Template:
			text = "'" + args + "'"
		case Lambda:
			text = "{" + strings.Join(append(n.Params, args), "|") + "}"
		case Name, Literal:
		default:
			text = map[Kind]string{Unknown: "?", Declare: "var ", If: "if ", For: "for ", Function: "fun ", Index: "at "}[n.Kind] + on + text + "(" + args + ")"
		}
		all = append(all, strings.TrimPrefix(n.Label+":"+text, ":"))
	}
	return strings.Join(all, " ")
}

var cases = []struct{ file, text, want string }{
	{"a.gradle", "id 'a' version '1' apply false", "id('a').version('1').apply(false)"},
	{"a.gradle.kts", "id(\"a\") version \"1\"\n`java-library`", "id('a').version('1') java-library"},
	{"a.gradle", "api group: 'g',\n  name: 'a'", "api(group:'g' name:'a')"},
	{"a.gradle", `api "g:a:$v.b-${x['k']}"`, "api('g:a: v.b - at x.('k')')"},
	{"a.gradle.kts", `api("g:a:$v.b")`, "api('g:a: v .b')"},
	{"a.gradle", "api('a')\n{ d -> force = true }", "api('a' {d|force.=(true)})"},
	{"a.gradle", "String v = a ? 'x' : 'y'", "var v(?(a 'x' 'y'))"},
	{"a.gradle", "x = ~/it's (/\napi 'a'", "x.=(~('it's (')) api('a')"},
	{"a.gradle.kts", "/* a /* b */ c */ val v: String by project", "var project.v()"},
	{"a.gradle.kts", "tasks.named<Jar>(\"jar\")\n  .configure { }", "tasks.named('jar').configure({})"},
	{"a.gradle.kts", "when (m) { A -> { api(a) } }", "if ?().({A if ?().({api(a)})})"},
	{"a.gradle", "\uFEFFif (a) api 'a'\r\nelse { api 'b' }\r\n", "if a.({api('a')} {api('b')})"},
	{"a.gradle", "for (m in ms) { api m }", "for ms.({m|api(m)})"},
}

func TestParse(t *testing.T) {
	for _, c := range cases {
		nodes, err := Parse(c.file, c.text)
		if got := show(nodes...); err != nil || got != c.want {
			t.Errorf("%q: got %s (%v), want %s", c.text, got, err, c.want)
		}
	}
}

func TestWhatDoesNotCloseIsAnErrorWithItsLine(t *testing.T) {
	for _, text := range []string{"\ndependencies {\n", "\napi 'a\n'", "\n/* a", "\n}", "\n" + strings.Repeat("(", 5000), "\n" + strings.Repeat("if (a) ", 5000)} {
		_, err := Parse("build.gradle", text)
		if fault, ok := errors.AsType[*lockfile.Error](err); !ok || fault.Line != 2 {
			t.Errorf("%.20q: got %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range cases {
		f.Add(c.text, IsKotlin(c.file))
	}
	f.Fuzz(func(t *testing.T, text string, kotlin bool) {
		nodes, err := Parse(map[bool]string{false: "a.gradle", true: "a.gradle.kts"}[kotlin], text)
		if err != nil && nodes != nil {
			t.Error("a broken script gave statements")
		}
	})
}
