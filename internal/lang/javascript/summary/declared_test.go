package summary

import (
	"slices"
	"testing"
)

const typePrelude = `import type {A, X as B} from 'a'
import D, {type C, type} from 'c'; import * as ns from 'ns'
import type E = require('e')
// import {I} from 'commented'
/*
import {Local} from 'commented'
*/
class Local {}
namespace N { export class Inner {} }
interface I {}
`

func declared(m *Module) []string {
	return listed(m, func(op Op) string { return describe(m, op.X) }, Declare)
}

func TestTheNamedPartsOfAType(t *testing.T) {
	for annotation, want := range map[string]string{
		"A":                                 "type a.A",
		"B":                                 "type a.X",
		"C | type":                          "type c.C type c.type",
		"D.Response":                        "type c.default.Response",
		"ns.a.B":                            "type ns.a.B",
		"E":                                 "type e",
		"import('f').F":                     "type f.F",
		"Local":                             "Local",
		"| A | undefined | null | 'a' | -1": "type a.A",
		"{a: B} & (A | /* B */ Local)":      "Local type a.A",
		"Promise<Readonly<Partial<A>>>":     "type a.A",
		"A<B<C<D>>, () => B> | Local":       "Local type a.A",
		"A[] | Local":                       "Local",
		"(A | B)[]":                         "",
		"readonly A[]":                      "",
		"Array<A>":                          "",
		"[A, B]":                            "",
		"A['b']":                            "",
		"typeof A | keyof B":                "",
		"(A: B) => A | B":                   "",
		"new () => A":                       "",
		"A extends B ? C : D":               "",
		"`a${string}`":                      "",
		"string | I | Request":              "",
	} {
		for _, form := range forms {
			m := parsed(t, form, "a.ts", typePrelude+"let x: "+annotation+"= f()")
			expect(t, annotation, declared(m), want)
			expect(t, annotation, loads(m), "")
		}
	}
}

func TestWhatIsDeclared(t *testing.T) {
	for _, code := range []string{
		"function f(a, x: A) {}", "function f(a, x?: A) {}", "function f(this: B, a, x: A = g()) {}", "function f(a, {x}: A, ...r: B[]) {}",
		"f = (a, x: A) => 1", "f = async (a, {x, y: [B]}: A): B => 1", "f = (a, [x]: A) => 1", "f = {m(a, x\n: A) {}}",
	} {
		m := parsed(t, Of, "a.tsx", typePrelude+code)
		last := m.Functions[len(m.Functions)-1]
		if all := steps(m, Declare); len(all) != 1 || all[0].Dst != last.Params[1] || describe(m, all[0].X) != "type a.A" {
			t.Errorf("%s: %v", code, declared(m))
		}
	}
	for _, code := range []string{"let x!: A", "const {x}: A = f()", "export const a = 1, x: A = f()", "function f() { var x: A }"} {
		expect(t, code, declared(parsed(t, Of, "a.ts", typePrelude+code)), "type a.A")
	}
	const untyped = "const a = x ? A : B; y = x ? (a) : A; ({a: A} = y); let {b: B2} = y"
	expect(t, untyped, declared(parsed(t, Of, "a.ts", typePrelude+untyped)), "")
}

func TestADeclaredFieldIsStoredOnThis(t *testing.T) {
	for _, member := range []string{
		"x: A", "private x?: A", "x!: A\n['y'] = 1", "'x': A = f()", "['x']: A", "@Inject() x: A", "@Inject() declare x: A",
		"constructor(private readonly x: A) { super() }", "constructor(@Inject() public x?: A) { super() }",
	} {
		m := parsed(t, Of, "a.ts", typePrelude+"class K extends Local {"+member+"}")
		constructor := m.Functions[len(m.Functions)-1]
		holds := map[Reg]bool{}
		for _, op := range steps(m, Declare) {
			holds[op.Dst] = describe(m, op.X) == "type a.A"
		}
		for _, op := range steps(m, Copy) {
			holds[op.Dst] = holds[op.Dst] || holds[op.X]
		}
		if !slices.ContainsFunc(constructor.Ops, func(op Op) bool {
			return op.Kind == Store && op.X == constructor.This && op.Name == exactly("x") && holds[op.Y]
		}) {
			t.Errorf("%s: %+v", member, constructor.Ops)
		}
	}
}

func TestAnOutlineHasNoTraceOfTypes(t *testing.T) {
	m := parsed(t, Of, "a.ts", "import type * as a from 'a'; let x: a.b.C").outline()
	if found := steps(m, TypeImport, Import, Load, Declare); len(found) > 0 {
		t.Errorf("%+v", found)
	}
}
