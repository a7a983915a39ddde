package usage

import (
	"slices"
	"strconv"
	"strings"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/code"
)

// A body is a method's steps with their values.
type body struct {
	*callgraph.Method
	ops []code.Op
	// takers holds, for each step, those that take its value.
	takers [][]int32
}

// bodyOf returns nil for a dependency's method that cannot be read again.
func (c *Checker) bodyOf(m *callgraph.Method) *body {
	if b, known := c.bodies[m]; known {
		return b
	}
	c.bodies[m] = nil
	b, d := &body{Method: m, ops: m.Body}, m.Definition
	if d.Archive != nil {
		if _, known := c.reread[d]; !known {
			c.reread[d], _ = d.Archive.WithValues(d.Entry) // without it, its values are unknown
		}
		if c.reread[d] == nil || len(c.reread[d].Methods) != len(d.Methods) {
			return nil
		}
		b.ops = c.reread[d].Methods[slices.Index(d.Methods, m)].Body
	}
	b.takers = make([][]int32, len(b.ops))
	for i, op := range b.ops {
		for _, arg := range op.Args {
			if arg < 0 || int(arg) >= len(b.ops) {
				return nil
			}
			b.takers[arg] = append(b.takers[arg], int32(i))
		}
	}
	c.bodies[m] = b
	return b
}

// find returns the steps that are like one of the method's reduced form.
func (b *body) find(like *code.Op) (found []int32) {
	for i := range b.ops {
		if op := &b.ops[i]; op == like || !b.Definition.IsOwn() && op.Kind == like.Kind && op.Ref == like.Ref && op.Line == like.Line {
			found = append(found, int32(i))
		}
	}
	return found
}

// position returns which of a method's parameters a step is, from 0. The receiver is -1.
func (b *body) position(op code.Op) int {
	index, _ := strconv.Atoi(op.Text)
	if !b.Flags.Has(code.Static) {
		index--
	}
	return index
}

// arguments returns those of a call, without its receiver.
func arguments(op code.Op) []int32 {
	if op.Kind == code.CallStatic || len(op.Args) == 0 {
		return op.Args
	}
	return op.Args[1:]
}

// typeOf returns the descriptor of a value's declared type, or "" if that is not known.
func (c *Checker) typeOf(b *body, at int32) string {
	switch op := b.ops[at]; {
	case op.Kind == code.String || op.Kind == code.Concat:
		return "Ljava/lang/String;"
	case op.Kind == code.ClassLiteral:
		return "Ljava/lang/Class;"
	case op.Kind == code.Literal:
		return "I"
	case op.Kind == code.New:
		return "L" + op.Ref.Class + ";"
	case op.Kind == code.Parameter:
		if parameters, _ := code.Parameters(b.Descriptor); b.position(op) >= 0 && b.position(op) < len(parameters) {
			return parameters[b.position(op)]
		}
	case op.Kind.IsAccess() && op.Ref.Class != "":
		if _, field := c.program.Field(op.Ref); field != nil {
			return field.Descriptor
		}
	case op.Kind.IsCall() && op.Ref.Descriptor != "":
		_, result := code.Parameters(op.Ref.Descriptor)
		return result
	case op.Kind.IsCall():
		var results []string
		for _, m := range c.program.Declarations(&b.ops[at]) {
			_, result := code.Parameters(m.Descriptor)
			results = append(results, result)
		}
		if results = slices.Compact(results); len(results) == 1 {
			return results[0]
		}
	}
	return ""
}

var (
	numbers    = strings.Fields("java.lang.Boolean java.lang.Byte java.lang.Short java.lang.Integer java.lang.Long java.lang.Float java.lang.Double java.util.UUID")
	immutables = strings.Fields("java.lang.String java.lang.Class java.io.File java.nio.file.Path java.net.URI java.net.URL java.nio.charset.Charset java.util.Locale")
)

// isNumber reports whether a type's values can carry no text: a number, a truth value or an enum's constant.
func (c *Checker) isNumber(descriptor string) bool {
	if descriptor == "" || descriptor[0] != 'L' {
		return len(descriptor) == 1 && descriptor != "C" && descriptor != "B"
	}
	class := c.program.Class(code.ClassOf(descriptor))
	return slices.Contains(numbers, class.Name) || slices.ContainsFunc(c.program.Definitions(class), func(d *callgraph.Definition) bool { return d.Flags.Has(code.Enum) })
}

func (c *Checker) isImmutable(descriptor string) bool {
	return len(descriptor) == 1 || c.isNumber(descriptor) || strings.HasPrefix(descriptor, "L") && slices.Contains(immutables, code.ClassOf(descriptor))
}

// isReadOnly reports whether a type is a stream that can only be read, and so holds only what it was made from.
func (c *Checker) isReadOnly(descriptor string) bool {
	name := code.ClassOf(descriptor)
	return strings.HasPrefix(name, "java.io.") && !strings.HasPrefix(name, "java.io.P") && (strings.HasSuffix(name, "InputStream") || strings.HasSuffix(name, "Reader"))
}

// isTrusted reports whether a call's result holds nothing but its arguments and what the operator chose.
func (c *Checker) isTrusted(ref code.Ref) bool {
	return ref.Class != "" && (c.conventions.Trusted.Has(ref.Class) || c.conventions.Trusted.Has(ref.Class+"."+ref.Name))
}
