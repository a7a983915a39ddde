package usage

import (
	"slices"
	"strings"

	"salve/internal/lang/java/code"
)

// takeConstant records a value that is a constant, and reports whether nothing is left to follow.
func (t *trace) takeConstant(l *lead) bool {
	found := &t.constants
	if l.grade == possible {
		found = &t.doubtful
	}
	switch op := l.op(); {
	case op.Kind == code.String:
		*found = append(*found, "'"+op.Text+"'")
	case op.Kind == code.Literal:
		*found = append(*found, op.Text)
	case op.Kind == code.ClassLiteral, op.Kind == code.New:
		*found = append(*found, op.Ref.Class)
	case op.Kind == code.GetStatic && op.Ref.Class == "java.lang.Boolean":
		*found = append(*found, strings.ToLower(op.Ref.Name))
	case op.Kind == code.GetStatic && !t.program.Class(op.Ref.Class).Own:
		*found = append(*found, op.Ref.Class+"."+op.Ref.Name)
		if f := t.fieldOf(op.Ref); f.Field != nil && f.Constant != "" {
			*found = append(*found, literalOf(f.Field))
		} else if f.Field == nil || !f.Flags.Has(code.Final) || !strings.HasPrefix(f.Descriptor, "L") || f.Descriptor == "Ljava/lang/String;" {
			t.doubt("%s.%s may be anything", op.Ref.Class, op.Ref.Name)
		}
	case op.Kind == code.Derive && l.isFilledArray():
		t.add(l.to(l.at).as(changed)) // its argument is only its length
	case op.Kind == code.Join && l.isCondition(), op.Kind == code.Concat, op.Kind == code.Derive && slices.ContainsFunc(op.Args, func(at int32) bool { return !isElement(l.ops[at].Kind) }):
		t.doubt("the value at %s is computed", l.place())
	default:
		return false
	}
	return true
}

// isCondition reports whether a join is of both truth values, which is all that bytecode keeps of a comparison.
func (v value) isCondition() bool {
	has := func(texts ...string) bool {
		return slices.ContainsFunc(v.op().Args, func(at int32) bool { return v.ops[at].Kind == code.Literal && slices.Contains(texts, v.ops[at].Text) })
	}
	return has("1", "true") && has("0", "false")
}

// isElement reports whether a step that a value is derived from can only be an element of it.
func isElement(kind code.Kind) bool { return kind == code.String || kind == code.ClassLiteral }

// isFilledArray reports whether a value is an array that its method makes and stores into.
func (v value) isFilledArray() bool {
	return len(v.op().Args) == 1 && v.ops[v.op().Args[0]].Kind == code.Literal &&
		slices.ContainsFunc(v.takers[v.at], func(at int32) bool { return v.ops[at].Kind == code.Store && v.ops[at].Args[0] == v.at })
}

func literalOf(field *code.Field) string {
	if code.ClassOf(field.Descriptor) == "" {
		return field.Constant
	}
	return "'" + field.Constant + "'"
}
