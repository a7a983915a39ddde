package summary

import (
	"bytes"
	"regexp"
	"slices"
	"testing"
)

var fuzzedFiles = []string{"a.js", "a.ts", "a.tsx", "a.vue", "a.astro", "a.html"}

var ownFault = regexp.MustCompile(`the parser failed: .*(runtime error|interface conversion)`)

func FuzzOf(f *testing.F) {
	for _, seed := range []string{
		"const {a, b: [c = 1, ...d], ...e} = require('a'); module.exports = function f(g, ...h) { return a.b(...arguments)?.[c] }",
		"import a, * as b from 'a'; export {a as c}; export default class extends b { static #d = 1; static { this.e ||= () => new.target } get [a]() { super.f() } }",
		"import type {A} from 'a'; import {B, d} from 'b'; @d() export class C<T> { @d declare e: Promise<A | B[]>; constructor(@d private f: B<T>, {g}: import('c').D) {} }",
		"enum E {A, B = 'b'} namespace N.M { export class C {} export let c: N.M.C } export = E; using u = f()",
		"'use client'; const A = ({b}) => <a.b {...b} c=\"d\">{b.map(async e => { 'use server'; await import(`./${e}`) })}</a.b>",
		"<script setup>import A from 'a'; const b = 'c'; o[b] = {[d]: 1}</script><a-b :c=\"$b\"/>",
		"---\nconst a = await f()\n---\n<p>{a}</p>",
		"l: for (var a in b) for await (c.d of e) try { with (a) eval(b) } catch ({f}) { switch (f) { case 1: function g() {} } } finally { [a, {b = 1}] = c }",
		"const a = Promise.resolve(() => 1), b = JSON.stringify(function () {}, null); Object.defineProperty(Object.assign(a, b), 'c', {get() {}}); new Map([[a, b]])",
		"_createClass(A, [{key: 'a', value: function () {}}]); __export(b, {c: () => d}); (0, e.f)(tag`a${b}`, 'a' + b, define(['a'], function* () { yield* g }))",
	} {
		for i := range fuzzedFiles {
			f.Add(uint8(i), []byte(seed))
		}
	}
	f.Fuzz(func(t *testing.T, kind uint8, text []byte) {
		file := fuzzedFiles[int(kind)%len(fuzzedFiles)]
		plain, data := Of(file, text), WithData(file, text)
		_, err := Definitions(file, text)
		// A fault of this package is recovered like one of the parser's, and must not pass for it.
		if ownFault.MatchString(plain.Opaque+data.Opaque) || err != nil && !plain.Unparsed {
			t.Fatal(plain.Opaque, data.Opaque, err)
		}
		if plain.Unparsed != data.Unparsed || !slices.EqualFunc(plain.Functions, data.Functions, func(x, y Function) bool {
			return x.Name == y.Name && x.Line == y.Line && x.Parent == y.Parent && len(x.Params) == len(y.Params)
		}) {
			t.Fatal("the two forms have different functions")
		}
		for _, m := range []*Module{plain, data, plain.outline()} {
			checkRanges(t, m, int32(bytes.Count(text, []byte("\n"))+1))
		}
	})
}

func checkRanges(t *testing.T, m *Module, lines int32) {
	t.Helper()
	for i, f := range m.Functions {
		if f.Line < 1 || f.Line > lines || i > 0 && int(f.Parent) >= i {
			t.Fatalf("function %d is misplaced: %+v", i, f)
		}
		registers := append([]Reg{f.This, f.Result, f.Rest, f.Arguments}, f.Params...)
		for _, op := range f.Ops {
			if registers = append(registers, op.Dst, op.X, op.Y); op.Call != nil {
				registers = append(append(registers, op.Call.More), op.Call.Regs...)
			}
			if op.Line < 1 || op.Line > lines || op.Kind == Closure && int(op.Function) >= len(m.Functions) {
				t.Fatalf("a step is out of range: %+v", op)
			}
		}
		if slices.Min(registers) < None || int(slices.Max(registers)) >= m.Registers {
			t.Fatalf("function %d has a register out of range", i)
		}
	}
}
