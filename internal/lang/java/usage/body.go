package usage

import (
	"slices"
	"strconv"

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
		if op := &b.ops[i]; op == like || !b.Definition.IsOwn() && op.Kind == like.Kind && op.Ref == like.Ref {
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

// parameter returns the step that is the parameter at a position, if the method has one.
func (b *body) parameter(position int) (found []int32) {
	for at, op := range b.ops {
		if op.Kind == code.Parameter && b.position(op) == position {
			found = append(found, int32(at))
		}
	}
	return found
}

// arguments returns those of a call, without its receiver.
func arguments(op code.Op) []int32 {
	if op.Kind == code.CallStatic || len(op.Args) == 0 {
		return op.Args
	}
	return op.Args[1:]
}
