package summary

import (
	"strconv"
	"strings"

	"salve/internal/lang/python/syntax"
)

// A condition is what must hold for a branch to run, as far as the analysis can test it.
type condition struct {
	// set is a variable that must not be None or False, or nil.
	set *syntax.Node
	// version is a test of the interpreter's version, as the Name of a [Guard], or empty.
	version string
}

// needs returns what a test's being true, or false, shows.
func needs(test *syntax.Node, outcome bool) condition {
	switch test.Kind {
	case syntax.Name, syntax.Attribute:
		if outcome && dottedName(test) != "" {
			return condition{set: test}
		}
	case syntax.UnaryOp:
		if test.Text == "not" {
			return needs(test.Kids[0], !outcome)
		}
	case syntax.BoolOp:
		for _, operand := range test.Kids {
			if found := needs(operand, outcome); outcome == (test.Text == "and") && found != (condition{}) {
				return found
			}
		}
	case syntax.Compare:
		return condition{version: versionTest(test, outcome)}
	}
	return condition{}
}

// versionTest returns ">=3.11" or "<3.11" for such a comparison of sys.version_info, or "".
func versionTest(test *syntax.Node, outcome bool) string {
	subject, bound := test.Kids[0], test.Kids[1]
	if subject.Kind == syntax.Subscript && subject.Kids[1].Kind == syntax.Slice && subject.Kids[1].Kids[0] == nil {
		subject = subject.Kids[0]
	}
	if test.Text != ">=" && test.Text != "<" || dottedName(subject) != "sys.version_info" || bound.Kind != syntax.Tuple || len(bound.Kids) == 0 || len(bound.Kids) > 2 {
		return ""
	}
	var parts []string
	for _, part := range bound.Kids {
		if _, err := strconv.Atoi(part.Text); part.Kind != syntax.Constant || err != nil {
			return ""
		}
		parts = append(parts, part.Text)
	}
	if outcome == (test.Text == ">=") {
		return ">=" + strings.Join(parts, ".")
	}
	return "<" + strings.Join(parts, ".")
}

// guarded reads a block that runs only if a test has an outcome.
func (b *builder) guarded(test *syntax.Node, outcome bool, block *syntax.Node) {
	in := Instr{Op: Guard, Line: test.Line}
	switch found := needs(test, outcome); {
	case block == nil:
		return
	case found.version != "":
		in.Name = found.version
	case found.set != nil && b.scope.kind == functionScope && b.isOption(found.set):
		in.A = b.expr(found.set)
	default:
		b.branch(block)
		return
	}
	fn := b.scope.fn
	b.emit(in)
	at := len(fn.Code) - 1
	b.branch(block)
	fn.Code[at].B = Reg(len(fn.Code) - 1 - at)
}

// isOption reports whether an expression is a function's own variable, or a field of one. A
// module's variable is a switch that others may set in ways that are not seen.
func (b *builder) isOption(n *syntax.Node) bool {
	if n.Kind == syntax.Attribute {
		n = n.Kids[0]
	}
	if n.Kind != syntax.Name {
		return false
	}
	s, _ := b.scope.find(n.Text)
	return s.kind == functionScope
}
