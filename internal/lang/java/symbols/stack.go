package symbols

import (
	"strings"

	"salve/internal/lang/java/code"
)

// growth holds, for each opcode, 4 plus the slots by which it grows the stack. Dots stand where the operand decides.
const growth = "4" + "55555555" + "66" + "555" + "66" + "55" + "556" + // nop to ldc2_w
	"56565" + "55556666555566665555" + "34343333" + // loads
	"32323" + "33332222333322223333" + "10101111" + // stores
	"32" + "555666" + "4" + // pop to swap
	"32323232323232323232" + "4444" + "333333" + "323232" + "4" + // iadd to iinc
	"545" + "334" + "455" + "343" + "444" + "13311" + // conversions and comparisons
	"333333" + "22222222" + "444" + "33" + "323234" + // branches and returns
	"........." + "54443" + "44" + "33" + ".." + "33" + "44" // getstatic to jsr_w

// A stack holds the number of slots in use after each instruction of a body.
type stack []int

func stackOf(b body) stack {
	after, atTarget, depth := make(stack, len(b.code)), map[int]int{}, 0
	for _, h := range b.handlers {
		atTarget[h.target] = 1
	}
	for i, in := range b.code {
		if known, ok := atTarget[i]; ok {
			depth = known
		}
		depth += in.growth()
		after[i] = depth
		for _, target := range in.targets {
			atTarget[target] = depth
		}
		if !in.fallsThrough() {
			depth = 0
		}
	}
	return after
}

// consumer returns the index of the instruction that takes the one-slot value which another gives, or -1.
func (s stack) consumer(b body, producer int) int {
	for i := producer + 1; i < len(s); i++ {
		// A test in a later operand comes back to this depth, and leaves the value alone.
		in := b.code[i]
		if leaves := in.isJump() || in.op == opIncrement || in.op == opNothing; s[i] < s[producer] || s[i] == s[producer] && !leaves {
			return i
		}
	}
	return -1
}

func (in instruction) growth() int {
	switch in.op {
	case opGetStatic:
		return slots(in.operand)
	case opPutStatic:
		return -slots(in.operand)
	case opGetField:
		return slots(in.operand) - 1
	case opPutField:
		return -slots(in.operand) - 1
	case opInvokeStatic:
		return callGrowth(in.ref().Descriptor)
	case opDynamic:
		descriptor, _, _ := strings.Cut(in.ref().Descriptor, " ")
		return callGrowth(descriptor)
	case opInvokeVirtual, opInvokeSpecial, opInvokeInterface:
		return callGrowth(in.ref().Descriptor) - 1
	}
	if in.op >= len(growth) || growth[in.op] == '.' {
		return 0
	}
	return int(growth[in.op]) - '4'
}

func callGrowth(descriptor string) int {
	parameters, result := code.Parameters(descriptor)
	n := slots(result)
	for _, parameter := range parameters {
		n -= slots(parameter)
	}
	return n
}

// slots returns the size of the type with which a text ends.
func slots(text string) int {
	switch {
	case text == "V":
		return 0
	case strings.HasSuffix(text, "[J"), strings.HasSuffix(text, "[D"):
	case strings.HasSuffix(text, "J"), strings.HasSuffix(text, "D"):
		return 2
	}
	return 1
}
