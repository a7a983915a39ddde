package symbols

import (
	"strconv"
	"strings"

	"salve/internal/lang/java/code"
)

// The JVM's opcodes that are told apart here, or that start or end a run of like ones.
const (
	opNothing, opNull, opIntMinus1, opInt5           = 0, 1, 2, 8
	opBytePush, opShortPush, opConstant              = 16, 17, 18
	opIntLoad, opLoad, opIntArrayLoad                = 21, 25, 46
	opIntStore, opStore, opIntArrayStore             = 54, 58, 79
	opPop, opPop2, opDup, opDup2X2, opSwap           = 87, 88, 89, 94, 95
	opIncrement, opIfEqual, opIfNotSame, opGoto      = 132, 153, 166, 167
	opJSR, opRet, opTableSwitch, opLookupSwitch      = 168, 169, 170, 171
	opIntReturn, opReturn                            = 172, 177
	opGetStatic, opPutStatic, opGetField, opPutField = 178, 179, 180, 181
	opInvokeVirtual, opInvokeSpecial, opInvokeStatic = 182, 183, 184
	opInvokeInterface, opDynamic, opNew, opThrow     = 185, 186, 187, 191
	opCast, opIfNull, opIfNotNull, opWideJSR         = 192, 198, 199, 201
)

// The instructions that stand for a form which compilers write in several ways.
const (
	opConcat = 256 + iota
	opCheckNotNull
	opClose
	opCloseAndThrow
)

// A body is a method's code. An instruction is removed by making it [opNothing], so indexes stay.
type body struct {
	code     []instruction
	handlers []handler
}

type instruction struct {
	op      int
	operand string
	// variable is the local one that it reads or writes, or -1.
	variable int
	// targets are indexes. A switch has its default first, and one of keys for each other.
	targets []int
	keys    []string
	// inlined, if there are any, run in its place.
	inlined []instruction
}

// A handler covers the instructions from start up to end. Its class is empty if it catches all.
type handler struct {
	class              string
	start, end, target int
}

func (h handler) covers(i int) bool { return h.start <= i && i < h.end }

// parse reads the lines of [classfile.Instructions].
func parse(listing []string) (b body) {
	number := func(text string) int {
		n, _ := strconv.Atoi(text) // the listing has a number there
		return n
	}
	for i, line := range listing {
		op, operand, _ := strings.Cut(line, " ")
		if op == "catch" {
			words := strings.Split(operand, " ")
			at := words[len(words)-3:]
			b.handlers = append(b.handlers, handler{strings.Join(words[:len(words)-3], " "), number(at[0]), number(at[1]), number(at[2])})
			continue
		}
		in := instruction{op: number(op), variable: -1}
		switch {
		case in.isLoad(), in.isStore(), in.op == opIncrement, in.op == opRet:
			variable, rest, _ := strings.Cut(operand, " ")
			in.variable, in.operand = number(variable), rest
		case in.isJump():
			for word := range strings.FieldsSeq(operand) {
				if key, isKey := strings.CutSuffix(word, ":"); isKey {
					in.keys = append(in.keys, key)
				} else {
					in.targets = append(in.targets, i+number(word))
				}
			}
		default:
			in.operand = operand
		}
		b.code = append(b.code, in)
	}
	return b
}

func plain(op int, operand string) instruction {
	return instruction{op: op, operand: operand, variable: -1}
}

// at returns a return for an index outside the code, as only a corrupt class has.
func (b body) at(i int) instruction {
	if i < 0 || i >= len(b.code) {
		return plain(opReturn, "")
	}
	return b.code[i]
}

// remove takes out the instructions from start up to end.
func (b body) remove(start, end int) {
	for i := start; i < end; i++ {
		b.code[i] = plain(opNothing, "")
	}
}

// landing returns the first instruction that does something once control is at an index.
func (b body) landing(i int) int {
	for range len(b.code) { // a loop may be empty
		switch in := b.at(i); in.op {
		case opNothing:
			i++
		case opGoto:
			i = in.targets[0]
		default:
			return i
		}
	}
	return i
}

func (in instruction) isLoad() bool   { return opIntLoad <= in.op && in.op <= opLoad }
func (in instruction) isStore() bool  { return opIntStore <= in.op && in.op <= opStore }
func (in instruction) isReturn() bool { return opIntReturn <= in.op && in.op <= opReturn }
func (in instruction) isCall() bool   { return opInvokeVirtual <= in.op && in.op <= opInvokeInterface }
func (in instruction) isSwitch() bool { return in.op == opTableSwitch || in.op == opLookupSwitch }

func (in instruction) isJump() bool {
	return opIfEqual <= in.op && in.op <= opJSR || in.isSwitch() || opIfNull <= in.op && in.op <= opWideJSR
}

func (in instruction) fallsThrough() bool {
	return in.op != opGoto && in.op != opRet && in.op != opThrow && in.op != opCloseAndThrow && !in.isSwitch() && !in.isReturn()
}

// ref returns the method that a call names.
func (in instruction) ref() code.Ref {
	name, descriptor, _ := strings.Cut(in.operand, "(")
	dot := strings.LastIndexByte(name, '.')
	return code.Ref{Class: name[:max(dot, 0)], Name: name[dot+1:], Descriptor: "(" + descriptor}
}

// integer returns the int that an instruction pushes, if it is a constant. It takes a whole float for one too.
func (in instruction) integer() (n int, ok bool) {
	if opIntMinus1 <= in.op && in.op <= opInt5 {
		return in.op - opIntMinus1 - 1, true
	}
	n, err := strconv.Atoi(in.operand)
	return n, err == nil && opBytePush <= in.op && in.op <= opConstant
}
