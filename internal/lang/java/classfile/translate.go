package classfile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"salve/internal/lang/java/code"
)

// The bootstrap methods' classes whose meaning is known.
const (
	lambdaFactory = "java.lang.invoke.LambdaMetafactory"
	concatFactory = "java.lang.invoke.StringConcatFactory"
)

// maxSteps bounds the ops of one class. An instruction that links many constants gives one for each.
const maxSteps = 2_000_000

// none stands where there is no step.
const none = -1

// A translation turns one method's instructions into steps.
type translation struct {
	*file
	values bool
	ops    []code.Op
	line   int32
	// linked holds the dynamic constants and calls that are being linked, so that one which needs itself ends.
	linked map[int]bool
}

// A step is an instruction, with the op that it gave.
type step struct {
	instruction
	op int32
	// descriptor is that of the member or the dynamic call.
	descriptor string
	// recipe holds the parts of a concatenation: a constant's op, or none for the next value.
	recipe []int32
}

var memberKinds = [...]code.Kind{code.GetStatic, code.SetStatic, code.GetField, code.SetField, code.CallVirtual, code.CallSpecial, code.CallStatic, code.CallVirtual}

func (f *file) translate(m *code.Method, b body, values bool) error {
	if b.instructions == "" {
		return nil
	}
	t := &translation{file: f, values: values}
	slices.SortStableFunc(b.lines, func(a, b lineStart) int { return cmp.Compare(a.offset, b.offset) })
	if len(b.lines) > 0 {
		m.Line = b.lines[0].line
	}
	var steps []step
	lines := b.lines
	for in := range f.instructions(b) {
		for ; len(lines) > 0 && int(lines[0].offset) <= in.offset; lines = lines[1:] {
			t.line = lines[0].line
		}
		if s := t.step(in); values {
			steps = append(steps, s)
		}
		if f.steps+len(t.ops) > maxSteps {
			return ErrTooComplex
		}
	}
	t.line = m.Line
	for _, h := range b.handlers {
		t.addClass(code.Mention, h.class)
	}
	var err error
	if values && !*f.corrupt {
		err = t.followValues(m, b, steps)
	}
	m.Body, f.steps = t.ops, f.steps+len(t.ops)
	return err
}

func (t *translation) add(op code.Op) int32 {
	if op.Kind >= code.Parameter && !t.values {
		return none
	}
	op.Line = t.line
	t.ops = append(t.ops, op)
	return int32(len(t.ops) - 1)
}

func (t *translation) addClass(kind code.Kind, class string) int32 {
	if class == "" {
		return none
	}
	return t.add(code.Op{Kind: kind, Ref: code.Ref{Class: class}})
}

// smallConstants are those from aconst_null to dconst_1.
var smallConstants = strings.Fields("null -1 0 1 2 3 4 5 0 1 0 1 2 0 1")

func (t *translation) step(in instruction) step {
	s := step{instruction: in, op: none}
	switch op := in.opcode; {
	case opConstant <= op && op <= opLongConstant:
		s.op = t.constant(in.index)
	case opGetStatic <= op && op <= opInvokeInterface:
		ref := t.member(in.index)
		s.op, s.descriptor = t.add(code.Op{Kind: memberKinds[op-opGetStatic], Ref: ref}), ref.Descriptor
	case op == opDynamic:
		t.dynamic(&s)
	case op == opNew:
		s.op = t.addClass(code.New, t.pool.class(in.index))
	case op == opCast:
		s.op = t.addClass(code.Cast, t.pool.class(in.index))
	case op == opObjectArray, op == opMultiArray, op == opInstanceOf:
		t.addClass(code.Mention, t.pool.class(in.index))
		s.op = t.add(code.Op{Kind: code.Derive})
	case !t.values:
	case opNull <= op && op <= opDouble1:
		s.op = t.add(code.Op{Kind: code.Literal, Text: smallConstants[op-opNull]})
	case op == opBytePush, op == opShortPush:
		s.op = t.add(code.Op{Kind: code.Literal, Text: strconv.Itoa(in.index)})
	case opArrayStore <= op && op < opPop:
		s.op = t.add(code.Op{Kind: code.Store})
	case opIntReturn <= op && op < opReturn:
		s.op = t.add(code.Op{Kind: code.Return})
	case op == opIncrement, effects[2*op+1] > '0' && !isLocalAccess(op):
		s.op = t.add(code.Op{Kind: code.Derive})
	}
	return s
}

func (t *translation) constant(index int) int32 {
	if entry := t.any(index); entry.tag == tagDynamic {
		t.link(int(entry.first))
	}
	return t.add(t.value(index))
}

func (t *translation) bootstrap(index int) bootstrap {
	if index >= len(t.bootstraps) {
		*t.corrupt = true
		return bootstrap{}
	}
	return t.bootstraps[index]
}

// link adds the call of a bootstrap method, and the constants that it is given.
func (t *translation) link(index int) {
	if t.linked[index] {
		return
	} else if t.linked == nil {
		t.linked = map[int]bool{}
	}
	t.linked[index] = true
	b := t.bootstrap(index)
	for _, argument := range b.arguments {
		t.constant(argument)
	}
	t.add(code.Op{Kind: code.CallStatic, Ref: b.method})
}

func (t *translation) dynamic(s *step) {
	entry := t.at(s.index, tagInvokeDynamic, tagInvokeDynamic)
	b := t.bootstrap(int(entry.first))
	name, descriptor := t.nameAndType(int(entry.second))
	s.descriptor = descriptor
	switch {
	case b.method.Class == lambdaFactory && len(b.arguments) > 1:
		lambda := t.value(b.arguments[1])
		lambda.Text = code.ClassOf(descriptor[strings.LastIndexByte(descriptor, ')')+1:])
		s.op = t.add(lambda)
	case b.method.Class == concatFactory:
		if len(b.arguments) > 0 {
			s.recipe = t.recipe(t.literal(b.arguments[0]), b.arguments[1:])
		}
		s.op = t.add(code.Op{Kind: code.Concat})
	default:
		t.link(int(entry.first))
		t.add(code.Op{Kind: code.String, Text: name})
		s.op = t.add(code.Op{Kind: code.Unknown})
	}
}

// recipe splits a concatenation's text, in which \1 stands for a value and \2 for a constant.
func (t *translation) recipe(text string, constants []int) (parts []int32) {
	for text != "" {
		end := strings.IndexAny(text, "\x01\x02")
		if end < 0 {
			end = len(text)
		}
		switch {
		case end > 0:
			parts = append(parts, t.add(code.Op{Kind: code.String, Text: text[:end]}))
		case text[0] == 2 && len(constants) > 0:
			parts, constants = append(parts, t.constant(constants[0])), constants[1:]
		default:
			parts = append(parts, none)
		}
		text = text[max(end, 1):]
	}
	return parts
}
