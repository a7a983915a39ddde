package taint

import (
	"go/constant"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ssa"
)

// Literals returns the constants that a value may be, spelled as in a note: True, None, 1 or 'text'.
// The origin is [Constant] if it can be nothing else.
func (t *Tracer) Literals(v ssa.Value) (literals []string, found Result) {
	seen := map[ssa.Value]bool{}
	for todo := []ssa.Value{v}; len(todo) > 0; todo = todo[1:] {
		if seen[todo[0]] {
			continue
		}
		seen[todo[0]] = true
		switch v := todo[0].(type) {
		case *ssa.Const:
			literals = append(literals, literalOf(v))
		case *ssa.Phi:
			todo = append(todo, v.Edges...)
		case *ssa.MakeInterface, *ssa.ChangeType:
			todo = append(todo, firstOperand(v))
		case *ssa.Parameter:
			if t.index == nil {
				t.buildIndex()
			}
			fn := v.Parent()
			if found.Names = append(found.Names, fn.Name()); len(t.callers[fn]) == 0 || t.program.Given(fn) != Constant {
				found.Origin = Unknown
			}
			for _, site := range t.callers[fn] {
				todo = append(todo, Operands(site.Common())[slices.Index(fn.Params, v)])
			}
		default:
			found.Origin = Unknown
		}
	}
	return literals, found
}

func literalOf(c *ssa.Const) string {
	if c.Value == nil {
		return "None"
	}
	switch c.Value.Kind() {
	case constant.String:
		return "'" + constant.StringVal(c.Value) + "'"
	case constant.Bool:
		return map[bool]string{true: "True", false: "False"}[constant.BoolVal(c.Value)]
	case constant.Float:
		return strconv.FormatFloat(c.Float64(), 'g', -1, 64)
	}
	return c.Value.ExactString()
}
