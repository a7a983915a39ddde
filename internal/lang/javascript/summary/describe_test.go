package summary

import (
	"fmt"
	"slices"
	"testing"
)

// forms are the two ways to summarise a file.
var forms = map[string]func(string, []byte) *Module{"Of": Of, "WithData": WithData}

func parsed(t *testing.T, summarise func(string, []byte) *Module, file, text string) *Module {
	t.Helper()
	m := summarise(file, []byte(text))
	if m.Unparsed {
		t.Fatalf("%s %s", text, m.Opaque)
	}
	return m
}

func steps(m *Module, kinds ...Kind) (found []Op) {
	for _, f := range m.Functions {
		for _, op := range f.Ops {
			if slices.Contains(kinds, op.Kind) {
				found = append(found, op)
			}
		}
	}
	return found
}

// describe spells where a register's value comes from, by the first step that gives it one.
func describe(m *Module, r Reg) string {
	for _, op := range steps(m, Copy, Closure, Load, Call, Method, Import, TypeImport, Require, Literal, Global) {
		if op.Dst != r || op.Kind == Copy && (op.X == Unknown || op.X == None) {
			continue
		}
		switch op.Kind {
		case Copy:
			return describe(m, op.X)
		case Closure:
			return m.Functions[op.Function].Name
		case Load:
			return describe(m, op.X) + "." + op.Name.Prefix
		case Call:
			return describe(m, op.X) + "()"
		case Method:
			return describe(m, op.X) + "." + op.Name.Prefix + "()"
		case TypeImport:
			return "type " + op.Name.Prefix
		}
		return op.Name.Prefix
	}
	return "?"
}

// listed spells each step of some kinds, and sorts them.
func listed(m *Module, spell func(Op) string, kinds ...Kind) (all []string) {
	for _, op := range steps(m, kinds...) {
		if spelled := spell(op); spelled != "" {
			all = append(all, spelled)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func loads(m *Module) []string {
	return listed(m, func(op Op) string { return op.Name.Prefix }, Require, Import, Refer)
}

func escapes(m *Module) []string {
	return listed(m, func(op Op) string { return describe(m, op.X) }, Escape)
}

func expect(t *testing.T, text string, got []string, want string) {
	t.Helper()
	if fmt.Sprint(got) != "["+want+"]" {
		t.Errorf("%s\ngot  %v\nwant [%s]", text, got, want)
	}
}
