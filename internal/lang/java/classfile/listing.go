package classfile

import (
	"fmt"
	"strings"

	"salve/internal/lang/java/code"
)

// Instructions returns each method's instructions as text, by its name and descriptor, for
// comparing two releases. A line is the opcode in decimal, and then the operands. Constants
// are spelled out, and the wide forms are given as the plain ones. Variables are numbered in
// the order of their first use, after the parameters. A jump gives the number of instructions
// that it passes. The exception handlers come last, each as "catch CLASS START END TARGET".
func Instructions(data []byte) (map[string][]string, error) {
	f, all := parse(data), map[string][]string{}
	for i, b := range f.bodies {
		if m := f.class.Methods[i]; !*f.corrupt {
			all[m.Name+m.Descriptor] = f.list(m, b)
		}
	}
	if *f.corrupt {
		return nil, ErrCorrupt
	}
	return all, nil
}

func (f *file) list(m code.Method, b body) (lines []string) {
	position := map[int]int{}
	for in := range f.instructions(b) {
		position[in.offset] = len(position)
	}
	position[len(b.instructions)] = len(position)
	variables := map[int]int{}
	parameters, _ := code.Parameters(m.Descriptor)
	if !m.Flags.Has(code.Static) {
		parameters = append(parameters, "L")
	}
	for _, descriptor := range parameters {
		for range slots(descriptor) {
			variables[len(variables)] = len(variables)
		}
	}
	for in := range f.instructions(b) {
		var operands []any
		switch op := in.opcode; {
		case isLocalAccess(op), op == opIncrement, op == opRet:
			if _, known := variables[in.index]; !known {
				variables[in.index] = len(variables)
			}
			if operands = []any{variables[in.index]}; op == opIncrement {
				operands = append(operands, in.extra)
			}
		case op == opBytePush, op == opShortPush, op == opNewArray:
			operands = []any{in.index}
		case op == opWideConstant:
			in.opcode, operands = opConstant, []any{f.spell(in.index, true)}
		case op == opWideGoto:
			in.opcode = opGoto
		case in.index != 0:
			operands = []any{f.spell(in.index, true)}
		}
		for i, target := range in.targets {
			if i > 0 {
				operands = append(operands, fmt.Sprint(in.keys[i-1], ":"))
			}
			operands = append(operands, fmt.Sprintf("%+d", position[target]-position[in.offset]))
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintln(append([]any{in.opcode}, operands...)...)))
	}
	for _, h := range b.handlers {
		lines = append(lines, fmt.Sprintf("catch %s %d %d %d", h.class, position[h.start], position[h.end], position[h.target]))
	}
	return lines
}

// spell returns a constant as text. Only an outer dynamic one shows its arguments.
func (f *file) spell(index int, outer bool) string {
	switch entry := f.any(index); entry.tag {
	case tagClass:
		return code.Dotted(f.text(int(entry.first)))
	case tagField, tagMethod, tagInterface:
		ref := f.member(index)
		return ref.Class + "." + ref.Name + ref.Descriptor
	case tagHandle:
		ref := f.value(index).Ref
		return ref.Class + "." + ref.Name + ref.Descriptor
	case tagString:
		return fmt.Sprintf("%q", f.literal(index))
	case tagDynamic, tagInvokeDynamic:
		name, descriptor := f.nameAndType(int(entry.second))
		b := (&translation{file: f}).bootstrap(int(entry.first))
		words := []string{b.method.Class + "." + b.method.Name, name + descriptor}
		for _, argument := range b.arguments {
			if outer {
				words = append(words, f.spell(argument, false))
			}
		}
		return strings.Join(words, " ")
	}
	return f.literal(index)
}
