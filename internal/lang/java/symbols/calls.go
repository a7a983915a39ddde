package symbols

import (
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/java/code"
)

var (
	// objectMethod matches those that a compiler may call through Object or through the receiver's type.
	objectMethod = regexp.MustCompile(`^(toString\(\)Ljava/lang/String;|hashCode\(\)I|equals\(Ljava/lang/Object;\)Z|getClass\(\)Ljava/lang/Class;)$`)
	// bufferMethod matches those whose result has a narrower type since Java 9.
	bufferMethod = regexp.MustCompile(`^java\.nio\.\w*Buffer\.((flip|clear|mark|reset|rewind)\(\)|(position|limit)\(I\))`)
)

const (
	getClass       = code.Object + ".getClass()Ljava/lang/Class;"
	requireNonNull = "java.util.Objects.requireNonNull(Ljava/lang/Object;)Ljava/lang/Object;"
)

// unifyCalls writes each call as a compiler with nest mates would, which needs no accessor.
func (n *nest) unifyCalls(b body) {
	for i := range b.code {
		in := n.unifyCall(b.code[i])
		if !in.isCall() {
			continue
		}
		b.code[i] = in
		isDropped := b.at(i+1).op == opPop || b.at(i+1).op == opPop2
		switch callee := n.methods[in.operand]; {
		case isDropped && (in.operand == getClass || in.operand == requireNonNull):
			b.remove(i+1, i+2)
			b.code[i] = plain(opCheckNotNull, "")
		case callee == nil:
		case callee.isAccessConstructor() && b.at(i-1).op == opNull:
			b.remove(i-1, i)
			for _, inner := range parse(callee.listing).code {
				if inner.isCall() {
					b.code[i] = inner
				}
			}
		default:
			n.inline(b, i, callee, isDropped)
		}
	}
}

func (n *nest) unifyCall(in instruction) instruction {
	if !in.isCall() {
		return in
	}
	if callee := n.methods[in.operand]; in.op == opInvokeInterface ||
		in.op == opInvokeSpecial && callee != nil && callee.Flags.Has(code.Private) && callee.Name != code.Constructor {
		in.op = opInvokeVirtual
	}
	if ref := in.ref(); in.op == opInvokeVirtual && objectMethod.MatchString(ref.Name+ref.Descriptor) {
		in.operand = code.Object + "." + ref.Name + ref.Descriptor
	} else if found := bufferMethod.FindStringSubmatch(in.operand); found != nil {
		in.operand = "java.nio.Buffer." + found[1]
	}
	return in
}

// inline puts an accessor's code in the place of its call.
func (n *nest) inline(b body, i int, callee *method, isDropped bool) {
	steps, ok := callee.inlineForm()
	if !ok {
		return
	}
	// An accessor that assigns also returns the value. A statement does not keep it.
	if last := steps[len(steps)-1].op; isDropped && (last == opPutField || last == opPutStatic) {
		for k, step := range slices.Backward(steps) {
			if opDup <= step.op && step.op <= opDup2X2 {
				steps = slices.Delete(steps, k, k+1)
				b.remove(i+1, i+2)
				break
			}
		}
	}
	for _, step := range steps {
		b.code[i].inlined = append(b.code[i].inlined, n.unifyCall(step))
	}
}

// inlineForm returns what an accessor does once its arguments are on the stack, if that needs no variable and no jump.
func (m *method) inlineForm() (steps []instruction, ok bool) {
	if !m.isHelper() || !m.Flags.Has(code.Static) || !strings.HasPrefix(m.Name, "access$") && m.Name != "$values" {
		return nil, false
	}
	b, slot := parse(m.listing), 0
	parameters, _ := code.Parameters(m.Descriptor)
	for i, parameter := range parameters {
		if !b.at(i).isLoad() || b.at(i).variable != slot {
			return nil, false
		}
		slot += slots(parameter)
	}
	if len(b.code) < len(parameters)+2 || len(b.handlers) > 0 || !b.code[len(b.code)-1].isReturn() {
		return nil, false
	}
	steps = b.code[len(parameters) : len(b.code)-1]
	return steps, !slices.ContainsFunc(steps, func(in instruction) bool { return in.variable >= 0 || in.isJump() || !in.fallsThrough() })
}
