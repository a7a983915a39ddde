package summary

import "testing"

func stores(m *Module) []string {
	return listed(m, func(op Op) string {
		if !op.Name.Exact {
			return "*"
		}
		return op.Name.Prefix + "=" + describe(m, op.Y)
	}, Store)
}

func TestAComputedKeyIsData(t *testing.T) {
	for _, text := range []string{"o[k] = 1", "let o = {[k]: 1}", "let o = {[k]() {}}", "o[k] ??= 1", "o[k]++", "[o[k]] = a", "Object.defineProperty(o, k, d)"} {
		expect(t, text, stores(parsed(t, WithData, "a.js", text)), "* @@keys=k")
		expect(t, text, stores(parsed(t, Of, "a.js", text)), "*")
	}
}

func TestAConstStringIsAnExactKey(t *testing.T) {
	for text, want := range map[string]string{
		"function f() { o[k] = f } const k = 'a'":      "a=f",
		"const k = `a`; o = {[k]: f}; function f() {}": "a=f",
		"let k = 'a'; o[k] = f":                        "*",
		"const k = 'a'; function f(k) { o[k] = f }":    "*",
		"const k = 'a'; with (o) o[k] = f":             "*",
		"const {k} = 'a'; o[k] = f":                    "*",
	} {
		expect(t, text, stores(parsed(t, Of, "a.js", text)), want)
	}
}

func TestLiteralsAreSpelledPlainly(t *testing.T) {
	const text = "let o = {a: 0x10, b: -1, c: 1.50, d: !0, e: !1, f: 1e6, g: void 0, h: null, i: 1_0n, j: /a/g, k: '\\x41', l: 1e999, 0b11: 1}"
	expect(t, text, stores(parsed(t, WithData, "a.js", text)),
		"3=1 a=16 b=-1 c=1.5 d=true e=false f=1000000 g=undefined h=null i=10n j=/a/g k='A' l=Infinity")
}

func TestAnEnumsMembersAreLiterals(t *testing.T) {
	const text = "enum E {A, B = 1 << 2, C = 'c'} const enum F {D = -1}; o.x = E.C"
	expect(t, text, stores(parsed(t, WithData, "a.ts", text)), "-1='D' 0='A' 4='B' A=0 B=4 C='c' D=-1 x='c'")
}

func TestAnUndeclaredVariableHoldsDataAsAGlobal(t *testing.T) {
	const text = "o = 1"
	expect(t, text, stores(parsed(t, WithData, "a.js", text)), "o=1")
}
