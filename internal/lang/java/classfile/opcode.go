package classfile

import "iter"

// The opcodes that are told apart, or that start or end a run of like ones.
const (
	opNull, opIntMinus1, opInt5, opDouble1        = 1, 2, 8, 15
	opBytePush, opShortPush                       = 16, 17
	opConstant, opWideConstant, opLongConstant    = 18, 19, 20
	opLoad, opLoad0, opArrayLoad                  = 21, 26, 46
	opStore, opStore0, opArrayStore               = 54, 59, 79
	opPop, opPop2, opDup, opDup2X2, opSwap        = 87, 88, 89, 94, 95
	opIncrement, opIfEqual, opGoto, opJSR, opRet  = 132, 153, 167, 168, 169
	opTableSwitch, opLookupSwitch                 = 170, 171
	opIntReturn, opReturn                         = 172, 177
	opGetStatic, opPutField                       = 178, 181
	opInvokeVirtual, opInvokeInterface, opDynamic = 182, 185, 186
	opNew, opNewArray, opObjectArray, opThrow     = 187, 188, 189, 191
	opCast, opInstanceOf, opWide, opMultiArray    = 192, 193, 196, 197
	opIfNull, opIfNotNull, opWideGoto, opWideJSR  = 198, 199, 200, 201
)

// effects holds two digits for each opcode: the stack slots that it takes, and those that
// it gives. A long or a double fills two. Dots stand where the operands decide.
const effects = "" +
	"00" + "0101010101010101" + "0202" + "010101" + "0202" + "0101" + "010102" + // nop to ldc2_w
	"0102010201" + "01010101" + "02020202" + "01010101" + "02020202" + "01010101" + "2122212221212121" + // loads
	"1020102010" + "10101010" + "20202020" + "10101010" + "20202020" + "10101010" + "3040304030303030" + // stores
	"1020" + ".............." + // pop to swap
	"21422142" + "21422142" + "21422142" + "21422142" + "21422142" + "11221122" + "213221322132" + "214221422142" + "00" + // iadd to iinc
	"121112" + "212122" + "111212" + "212221" + "111111" + "4121214141" + // conversions and comparisons
	"101010101010" + "2020202020202020" + "000100" + "1010" + "102010201000" + // branches and returns
	".................." + "0111111110" + "1111" + "1010" + "...." + "1010" + "0001" // getstatic to jsr_w

// An instruction is one opcode with its operands decoded.
type instruction struct {
	offset, opcode int
	// index is that of a local variable or a constant. For a push it is the number, and for a new array of primitives their type.
	index int
	// extra is an increment, or an array's dimensions.
	extra   int
	targets []int
	keys    []int
}

// fallsThrough reports whether the next instruction may run after this one.
func (in instruction) fallsThrough() bool {
	return in.opcode != opGoto && in.opcode != opWideGoto && in.opcode != opThrow && (in.opcode < opRet || in.opcode > opReturn)
}

// instructions yields those of a body. A load or a store is given in its form with an index.
func (f *file) instructions(b body) iter.Seq[instruction] {
	return func(yield func(instruction) bool) {
		for c := (&cursor{b.instructions, f.corrupt}); c.data != "" && !*f.corrupt; {
			if in := decode(c, len(b.instructions)-len(c.data)); !*f.corrupt && !yield(in) {
				return
			}
		}
	}
}

func decode(c *cursor, offset int) instruction {
	in := instruction{offset: offset, opcode: c.u1()}
	switch op := in.opcode; {
	case op == opBytePush:
		in.index = int(int8(c.u1()))
	case op == opShortPush:
		in.index = int(int16(c.u2()))
	case op == opConstant, op == opNewArray, op == opRet, isLocalAccess(op):
		in.index = c.u1()
	case opLoad0 <= op && op < opArrayLoad:
		in.opcode, in.index = opLoad+(op-opLoad0)/4, (op-opLoad0)%4
	case opStore0 <= op && op < opArrayStore:
		in.opcode, in.index = opStore+(op-opStore0)/4, (op-opStore0)%4
	case op == opIncrement:
		in.index, in.extra = c.u1(), int(int8(c.u1()))
	case opIfEqual <= op && op <= opJSR, op == opIfNull, op == opIfNotNull:
		in.targets = []int{offset + int(int16(c.u2()))}
	case op == opWideGoto, op == opWideJSR:
		in.targets = []int{offset + c.s4()}
	case op == opTableSwitch, op == opLookupSwitch:
		in.decodeSwitch(c)
	case op == opInvokeInterface, op == opDynamic:
		in.index = c.u2()
		c.take(2)
	case op == opWideConstant, op == opLongConstant, opGetStatic <= op && op <= opObjectArray, op == opCast, op == opInstanceOf:
		in.index = c.u2()
	case op == opMultiArray:
		in.index, in.extra = c.u2(), c.u1()
	case op == opWide:
		if in.opcode, in.index = c.u1(), c.u2(); in.opcode == opIncrement {
			in.extra = int(int16(c.u2()))
		} else if in.opcode != opRet && !isLocalAccess(in.opcode) {
			c.take(-1)
		}
	case op > opWideJSR:
		c.take(-1)
	}
	return in
}

func isLocalAccess(op int) bool {
	return opLoad <= op && op < opLoad0 || opStore <= op && op < opStore0
}

// decodeSwitch puts the default first among the targets.
func (in *instruction) decodeSwitch(c *cursor) {
	c.take(3 - in.offset%4)
	in.targets = []int{in.offset + c.s4()}
	first, count := 0, c.s4()
	if in.opcode == opTableSwitch {
		first, count = count, c.s4()-count+1
	}
	for i := 0; i < count && !*c.corrupt; i++ {
		key := first + i
		if in.opcode == opLookupSwitch {
			key = c.s4()
		}
		in.keys, in.targets = append(in.keys, key), append(in.targets, in.offset+c.s4())
	}
}
