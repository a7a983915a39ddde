package summary

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatAFileLoads(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"a.js", `if (false) require('a'); else require('b'); 0 ? require('c') : 1`, "a b c"},
		{"a.js", `return; require('a'); function f() { throw 1; import('b') }`, "a b"},
		{"a.js", `process.env.NODE_ENV === 'production' && require('a'); typeof window === 'undefined' || require('b')`, "a b"},
		{"a.js", `void require('a'), !require('b'), [require('c')] && require.resolve('d'), typeof require('e')`, "a b c d e"},
		{"a.js", "require('a' + 'b'); require(`c`); import(x ? 'd' : 'e')", "ab c d e"},
		{"a.js", `import a from 'a'; import {b} from 'b'; export * from 'c'; export {d} from 'd'; export * as e from 'e'`, "a b c d e"},
		{"a.js", `let a; let a; with (a) require('a'); export {}`, "a"},
		{"a.js", `// @flow` + "\n" + `import type {A} from 'a'; const b: A = require('b')`, "b"},
		{"a.ts", `import {A} from 'a'; import type B from 'b'; import 'c'; import d = require('d'); let x: A | B`, "c d"},
		{"a.ts", `import {a} from 'a'; false && a()`, "a"},
		{"a.ts", `import {A} from 'a'; import type B from 'b'; class C { constructor(@inject a: A, b: B) {} }`, "a"},
		{"a.ts", `namespace N { export const a = require('a') } enum E { B = require('b') }`, "a b"},
		{"a.vue", `<script lang="ts">import A from 'a'</script>`, "a"},
	} {
		for _, form := range forms {
			m := parsed(t, form, c.file, c.text)
			expect(t, c.text, loads(m), c.want)
			expect(t, c.text, loads(m.outline()), c.want)
		}
	}
}

func TestExportEqualsAssignsTheModule(t *testing.T) {
	m := parsed(t, Of, "a.ts", `import 'a'; export = function f() {}`)
	if stores := steps(m, Store); m.ESM || len(stores) != 1 || stores[0].X != ModuleReg || describe(m, stores[0].Y) != "f" {
		t.Errorf("%+v", m)
	}
}

func TestDirectives(t *testing.T) {
	const text = `/*! licence */ 'use client'; 'use strict'
export async function a() { 'use strict'; "use server" }
const b = async () => { 'use server' }, c = () => { f(); 'use server' }, d = () => { 'use asm' }`
	for _, file := range []string{"a.js", "a.tsx"} {
		for _, form := range forms {
			var got []string
			for _, f := range parsed(t, form, file, text).Functions {
				got = append(got, f.Name+":"+f.Directive)
			}
			expect(t, text, got, ":use client a:use server b:use server c: d:")
		}
	}
}

func TestEvalExposesTheVariablesInSight(t *testing.T) {
	const text = `function f() { const a = A; eval(x) } function g() { const b = B } var c = C`
	expect(t, text, escapes(parsed(t, WithData, "a.js", text)), "? A C f g")
}

func TestTextThatDoesNotParseIsSkimmed(t *testing.T) {
	for text, why := range map[string]string{
		"require('a')\u2028\nlet = = 1":                  "line 2",
		"require('a');" + strings.Repeat("[", 1_000_000): "too deeply",
	} {
		if m := Of("a.js", []byte(text)); !m.Unparsed || !strings.Contains(m.Opaque, why) || fmt.Sprint(loads(m)) != "[a]" {
			t.Errorf("%.30q %s", text, m.Opaque)
		}
	}
}
