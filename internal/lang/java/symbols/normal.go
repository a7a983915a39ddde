package symbols

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/java/code"
)

// normalForm returns a method's code in a form that does not show which compiler wrote it.
func (n *nest) normalForm(m *method) []string {
	if m.lines != nil || len(m.listing) == 0 {
		return m.lines
	}
	b := parse(m.listing)
	// The graph does not show where a subroutine returns to, and no compiler since Java 6 writes one.
	if slices.ContainsFunc(b.code, func(in instruction) bool { return in.op == opRet }) {
		m.lines = m.listing
		return m.lines
	}
	s := stackOf(b)
	n.nameEnumCases(b, s)
	b.dropConversions(s)
	b.unifyConcatenation(s)
	b.unifyClosing()
	if m.Name == code.Constructor {
		b.dropOuterInstance()
	}
	n.unifyCalls(b)
	b.dropIdleCasts()
	for i, in := range b.code {
		if in.isSwitch() {
			b.unifySwitch(i)
		}
	}
	m.lines = graphOf(b).lines()
	return m.lines
}

// dropIdleCasts removes each cast to the very type that a value is declared to have.
func (b body) dropIdleCasts() {
	isTarget := map[int]bool{}
	for _, in := range b.code {
		for _, target := range in.targets {
			isTarget[target] = true
		}
	}
	for i, in := range slices.Backward(b.code) {
		if in.op != opCast || isTarget[i] {
			continue
		}
		descriptor, before := slashed(in.operand), b.at(i-1)
		if !strings.HasPrefix(descriptor, "[") {
			descriptor = "L" + descriptor + ";"
		}
		rest, hasType := strings.CutSuffix(before.operand, descriptor)
		if isRead := before.isCall() || before.op == opGetField || before.op == opGetStatic; isRead && hasType && !strings.HasSuffix(rest, "[") ||
			before.op == opCast && before.operand == in.operand {
			b.remove(i, i+1)
		}
	}
}

// dropOuterInstance removes what an inner class's constructor does with the outer instance.
// Newer compilers check it for null, and store it only if it is used.
func (b body) dropOuterInstance() {
	for i, in := range b.code {
		if in.op != opLoad || in.variable != 1 {
			continue
		}
		end := i + 1
		if b.at(end).op == opDup && b.at(end+1).operand == requireNonNull && b.at(end+2).op == opPop {
			end += 3
		}
		if last := b.at(end); last.op == opPutField && strings.Contains(last.operand, ".this$") && b.at(i-1).variable == 0 {
			b.remove(i-1, end+1)
		} else if last.op == opPop {
			b.remove(i, end+1)
		}
	}
}

// A graph is the instructions of a body that can run, in the order of a walk from its start.
// So it does not show how they were laid out, or which of a test's outcomes was the jump.
type graph []*node

type node struct {
	instruction
	next []*node
	// catches are the handlers that cover it, in order. It has none if it cannot throw.
	catches []catch
	// line is the index of its first line.
	line int
}

type catch struct {
	class  string
	target *node
}

func graphOf(b body) (g graph) {
	nodes, indexes := map[int]*node{}, map[*node]int{}
	nodeAt := func(i int) *node {
		if i = b.landing(i); nodes[i] == nil {
			nodes[i] = &node{instruction: b.at(i), line: -1}
			indexes[nodes[i]] = i
		}
		return nodes[i]
	}
	line := 0
	for pending := []*node{nodeAt(0)}; len(pending) > 0; {
		at := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; at.line >= 0 {
			continue
		}
		i := indexes[at]
		at.line, line, g = line, line+max(len(at.inlined), 1), append(g, at)
		if at.fallsThrough() {
			at.next = append(at.next, nodeAt(i+1))
		}
		for _, target := range at.targets {
			at.next = append(at.next, nodeAt(target))
		}
		if at.isNegatedTest() {
			at.op--
			slices.Reverse(at.next)
		}
		for _, h := range b.handlers {
			if h.covers(i) && at.mayThrow() {
				at.catches = append(at.catches, catch{h.class, nodeAt(h.target)})
				pending = append(pending, nodeAt(h.target))
			}
		}
		for _, next := range slices.Backward(at.next) {
			pending = append(pending, next)
		}
	}
	return g
}

// isNegatedTest reports whether the opcode before this one tests the opposite.
func (in instruction) isNegatedTest() bool {
	return opIfEqual <= in.op && in.op <= opIfNotSame && (in.op-opIfEqual)%2 == 1 || in.op == opIfNotNull
}

// mayThrow is false of the instructions that compilers put on either side of a try block's edge.
func (in instruction) mayThrow() bool {
	return in.op > opShortPush && !in.isLoad() && !in.isStore() && !in.isJump() && !in.isReturn() && (in.op < opPop || in.op > opSwap)
}

func (g graph) lines() (lines []string) {
	variables := g.variables()
	for _, at := range g {
		steps := at.inlined
		if len(steps) == 0 {
			steps = []instruction{at.instruction}
		}
		for k, step := range steps {
			var text strings.Builder
			fmt.Fprint(&text, step.op, " ", step.operand, " ", variables[at], " ", strings.Join(step.keys, " "))
			if k == len(steps)-1 && (len(at.next) != 1 || at.next[0].line != at.line+len(steps)) {
				for _, next := range at.next {
					fmt.Fprint(&text, " to ", next.line)
				}
			}
			for _, c := range at.catches {
				if step.mayThrow() {
					fmt.Fprint(&text, " catch ", c.class, " ", c.target.line)
				}
			}
			lines = append(lines, text.String())
		}
	}
	return lines
}
