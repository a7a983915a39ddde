package summary

import (
	"fmt"
	"slices"
	"testing"
)

func TestDecorators(t *testing.T) {
	for name, c := range map[string]struct{ file, text, want string }{
		"legacy": {"a.ts", `@Controller(
			'a')
			export class A {
				constructor(a,
					@Inject() b) {}
				@Get()
				@Guard
				m(@Req() a, b, c, d, e, f, g, h, i, j,
					@Body() k) {}
				@Column() static s = 1
				@orm.Column() f: string
			}`, "10:Column():A.s:0 11:orm.Column():A.f:0 1:Controller():A.:0 5:Inject():A.:2 6:Get():A.m:0 7:Guard:A.m:0 8:Req():A.m:1 9:Body():A.m:11"},
		"standard":       {"a.js", "export default @a class A {\n@b accessor x\n@c #y() {}\n@(d.e) get z() {} }", "1:a:A.:0 2:b:A.x:0 3:c:A.#y:0 4:d.e:A.z:0"},
		"expression":     {"a.ts", "const A = @a class {\n@b m() {} }", "1:a:A.:0 2:b:A.m:0"},
		"Babel":          {"a.js", "class A { constructor(@a x) {}\nm(x, @b y) {} }", "1:a:A.:1 2:b:A.m:2"},
		"declared field": {"a.ts", "abstract class A {\n@a declare readonly x: string\n@b abstract y?: string }", "2:a:A.x:0 3:b:A.y:0"},
	} {
		t.Run(name, func(t *testing.T) {
			m := parsed(t, WithData, c.file, c.text)
			expect(t, c.text, listed(m, func(op Op) string {
				return fmt.Sprintf("%d:%s:%s.%s:%d", op.Line, describe(m, op.X), describe(m, op.Y), op.Name.Prefix, op.Function)
			}, Decorate), c.want)
		})
	}
}

func TestADecoratorIsCalledAndGetsTheClass(t *testing.T) {
	const text = `import {a, b, T} from 'm'; @a class A { @b m(t: T) {} }`
	m := parsed(t, Of, "a.ts", text)
	expect(t, text, listed(m, func(op Op) string { return describe(m, op.X) + "(" + describe(m, op.Call.Regs[0]) + ")" }, Call), "m.a(A) m.b(A.prototype)")
	expect(t, text, escapes(m), "A A.prototype m.a() m.b()")
	if slices.ContainsFunc(m.Functions[0].Ops, func(op Op) bool { return op.Kind >= Literal }) {
		t.Error("Of has a step of WithData")
	}
}
