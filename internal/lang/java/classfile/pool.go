package classfile

import (
	"math"
	"strconv"

	"salve/internal/lang/java/code"
)

// A cursor reads big-endian numbers. Past its end it gives zeros, and sets the flag that it shares.
type cursor struct {
	data    string
	corrupt *bool
}

func (c *cursor) take(n int) string {
	if n < 0 || n > len(c.data) {
		c.data, *c.corrupt = "", true
		return ""
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

func (c *cursor) part(n int) cursor { return cursor{c.take(n), c.corrupt} }
func (c *cursor) u1() int           { return int(number(c.take(1))) }
func (c *cursor) u2() int           { return int(number(c.take(2))) }
func (c *cursor) s4() int           { return int(int32(number(c.take(4)))) }

// count reads the length of a list whose items take a byte or more.
func (c *cursor) count() int {
	n := c.u2()
	if n > len(c.data) {
		c.data, *c.corrupt = "", true
		return 0
	}
	return n
}

func number(bytes string) (n uint64) {
	for i := range len(bytes) {
		n = n<<8 | uint64(bytes[i])
	}
	return n
}

// The tags of the constant pool.
const (
	tagText          = 1
	tagInteger       = 3
	tagFloat         = 4
	tagLong          = 5
	tagDouble        = 6
	tagClass         = 7
	tagString        = 8
	tagField         = 9
	tagMethod        = 10
	tagInterface     = 11
	tagNameAndType   = 12
	tagHandle        = 15
	tagMethodType    = 16
	tagDynamic       = 17
	tagInvokeDynamic = 18
	tagModule        = 19
	tagPackage       = 20
)

type constant struct {
	tag uint8
	// first and second are the indexes that it holds. For a class, text is its name, once that is asked for.
	first, second uint16
	text          string
}

// A pool is a class's constants. An index of the wrong kind sets the flag, and gives a zero value.
type pool struct {
	constants []constant
	corrupt   *bool
}

func readPool(c *cursor) pool {
	constants := make([]constant, c.count())
	for i := 1; i < len(constants) && !*c.corrupt; i++ {
		entry := &constants[i]
		switch entry.tag = uint8(c.u1()); entry.tag {
		case tagText:
			entry.text = c.take(c.u2())
		case tagInteger, tagFloat:
			entry.text = c.take(4)
		case tagLong, tagDouble:
			entry.text = c.take(8)
			i++
		case tagClass, tagString, tagMethodType, tagModule, tagPackage:
			entry.first = uint16(c.u2())
		case tagField, tagMethod, tagInterface, tagNameAndType, tagDynamic, tagInvokeDynamic:
			entry.first, entry.second = uint16(c.u2()), uint16(c.u2())
		case tagHandle:
			entry.first, entry.second = uint16(c.u1()), uint16(c.u2())
		default:
			*c.corrupt = true
		}
	}
	return pool{constants, c.corrupt}
}

// at returns a constant whose tag is in a range.
func (p pool) at(index int, first, last uint8) *constant {
	if index >= len(p.constants) || p.constants[index].tag < first || p.constants[index].tag > last {
		*p.corrupt = true
		return &constant{}
	}
	return &p.constants[index]
}

func (p pool) any(index int) *constant { return p.at(index, tagText, tagPackage) }
func (p pool) text(index int) string   { return p.at(index, tagText, tagText).text }

// class returns "" for an array of a primitive type.
func (p pool) class(index int) string {
	entry := p.at(index, tagClass, tagClass)
	if entry.text == "" {
		if name := p.text(int(entry.first)); name != "" && name[0] == '[' {
			entry.text = code.ClassOf(name)
		} else {
			entry.text = code.Dotted(name)
		}
	}
	return entry.text
}

func (p pool) nameAndType(index int) (name, descriptor string) {
	entry := p.at(index, tagNameAndType, tagNameAndType)
	return p.text(int(entry.first)), p.text(int(entry.second))
}

// member returns a field or a method. An array's methods are those of Object.
func (p pool) member(index int) code.Ref {
	entry := p.at(index, tagField, tagInterface)
	ref := code.Ref{Class: p.class(int(entry.first))}
	if owner := p.text(int(p.at(int(entry.first), tagClass, tagClass).first)); owner != "" && owner[0] == '[' {
		ref.Class = code.Object
	}
	ref.Name, ref.Descriptor = p.nameAndType(int(entry.second))
	return ref
}

// literal returns the text of a number or a string.
func (p pool) literal(index int) string {
	switch entry := p.any(index); entry.tag {
	case tagInteger:
		return strconv.Itoa(int(int32(number(entry.text))))
	case tagLong:
		return strconv.FormatInt(int64(number(entry.text)), 10)
	case tagFloat:
		return strconv.FormatFloat(float64(math.Float32frombits(uint32(number(entry.text)))), 'g', -1, 32)
	case tagDouble:
		return strconv.FormatFloat(math.Float64frombits(number(entry.text)), 'g', -1, 64)
	case tagString, tagMethodType:
		return p.text(int(entry.first))
	}
	return p.text(index)
}

// handleKinds holds what each kind of method handle does.
var handleKinds = [...]code.Kind{1: code.GetField, code.GetStatic, code.SetField, code.SetStatic,
	code.LambdaVirtual, code.LambdaStatic, code.LambdaSpecial, code.LambdaSpecial, code.LambdaVirtual}

// value returns the step that gives a constant. One that a method computes is [code.Unknown].
func (p pool) value(index int) code.Op {
	switch entry := p.any(index); entry.tag {
	case tagString:
		return code.Op{Kind: code.String, Text: p.literal(index)}
	case tagClass:
		return code.Op{Kind: code.ClassLiteral, Ref: code.Ref{Class: p.class(index)}}
	case tagDynamic:
		return code.Op{Kind: code.Unknown}
	case tagHandle:
		if entry.first == 0 || int(entry.first) >= len(handleKinds) {
			*p.corrupt = true
			return code.Op{Kind: code.Unknown}
		}
		return code.Op{Kind: handleKinds[entry.first], Ref: p.member(int(entry.second))}
	}
	return code.Op{Kind: code.Literal, Text: p.literal(index)}
}
