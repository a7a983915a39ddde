package usage

import (
	"slices"
	"strings"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/code"
	"salve/internal/lang/java/framework"
	"salve/internal/lists"
)

func descriptorOf(class string) string { return "L" + class + ";" }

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
		return descriptorOf(op.Ref.Class)
	case op.Kind == code.Parameter:
		if parameters, _ := code.Parameters(b.Descriptor); b.position(op) >= 0 && b.position(op) < len(parameters) {
			return parameters[b.position(op)]
		}
	case op.Kind.IsAccess() && op.Ref.Class != "":
		if _, field := c.program.Field(op.Ref); field != nil {
			return field.Descriptor
		}
	case op.Kind.IsCall():
		return c.resultOf(&b.ops[at])
	}
	return ""
}

// descriptorsOf returns those of the methods that a call or a function may name.
func (c *Checker) descriptorsOf(op *code.Op) []string {
	if op.Ref.Descriptor != "" {
		return []string{op.Ref.Descriptor}
	}
	return lists.Map(c.program.Declarations(op), func(m *callgraph.Method) string { return m.Descriptor })
}

// agreed returns the one type that some are, or "".
func agreed(types []string) string {
	if types = slices.Compact(types); len(types) == 1 {
		return types[0]
	}
	return ""
}

// resultOf returns the descriptor of what a call or a function gives, or "" if that is not known.
func (c *Checker) resultOf(op *code.Op) string {
	if op.Kind == code.LambdaSpecial && op.Ref.Name == code.Constructor {
		return descriptorOf(op.Ref.Class)
	}
	return agreed(lists.Map(c.descriptorsOf(op), func(descriptor string) string {
		_, result := code.Parameters(descriptor)
		return result
	}))
}

// takenAs returns the descriptor of the type as which a call takes one of its Args, or "" if that is not known.
func (c *Checker) takenAs(op *code.Op, index int) string {
	if hasReceiver(op) {
		if index--; index < 0 {
			return descriptorOf(op.Ref.Class)
		}
	}
	var types []string
	for _, descriptor := range c.descriptorsOf(op) {
		if parameters, _ := code.Parameters(descriptor); index >= 0 && len(parameters) > 0 {
			types = append(types, parameters[min(index, len(parameters)-1)])
		}
	}
	return agreed(types)
}

// isNumber reports whether a type's values can carry no text: a number, a time, a truth value or an enum's constant.
func (c *Checker) isNumber(descriptor string) bool {
	if descriptor == "" || descriptor[0] != 'L' {
		return len(descriptor) == 1 && descriptor != "C" && descriptor != "B"
	}
	is, known := c.numbers[descriptor]
	if !known {
		class := c.program.Class(code.ClassOf(descriptor))
		is = c.conventions.Numbers.Has(class.Name) || slices.ContainsFunc(c.program.Definitions(class), func(d *callgraph.Definition) bool { return d.Flags.Has(code.Enum) })
		c.numbers[descriptor] = is
	}
	return is
}

// mayBeNumber reports whether a step gives a number, or computes something.
func (c *Checker) mayBeNumber(b *body, at int32) bool {
	op := b.ops[at]
	return c.isNumber(c.typeOf(b, at)) || op.Kind == code.Derive && len(op.Args) > 1 ||
		op.Kind == code.Join && slices.ContainsFunc(op.Args, func(one int32) bool { return b.ops[one].Kind != code.Literal && c.isNumber(c.typeOf(b, one)) })
}

// isLength reports whether a value is the length of an array. Source has the same step for an array of one array, which no text is made of.
func (c *Checker) isLength(v value) bool {
	op := v.op()
	if op.Kind != code.Derive || len(op.Args) != 1 || v.Definition.Inexact && slices.ContainsFunc(v.takers[v.at], func(at int32) bool { return v.ops[at].Kind != code.Concat }) {
		return false
	}
	array := op.Args[0]
	if variable := v.ops[array]; variable.Kind == code.Join && len(variable.Args) > 0 {
		array = variable.Args[0]
	}
	return strings.HasPrefix(c.typeOf(v.body, array), "[")
}

var (
	locations  = strings.Fields("java.io.File java.nio.file.Path java.net.URI java.net.URL")
	immutables = append(strings.Fields("java.lang.String java.lang.Character java.lang.Byte java.lang.Class java.nio.charset.Charset java.util.Locale java.util.regex.Pattern"), locations...)
)

func (c *Checker) isImmutable(descriptor string) bool {
	return len(descriptor) == 1 || c.isNumber(descriptor) || strings.HasPrefix(descriptor, "L") && slices.Contains(immutables, code.ClassOf(descriptor))
}

// isReadOnly reports whether a type is a stream that can only be read, and so holds only what it was made from.
func isReadOnly(descriptor string) bool {
	name := code.ClassOf(descriptor)
	return strings.HasPrefix(name, "java.io.") && !strings.HasPrefix(name, "java.io.P") && (strings.HasSuffix(name, "InputStream") || strings.HasSuffix(name, "Reader"))
}

// isA reports whether a class is or extends one of some.
func (c *Checker) isA(class string, names framework.Names) bool {
	return class != "" && slices.ContainsFunc(c.program.Supertypes(c.program.Class(class)), func(super *callgraph.Class) bool { return names.Has(super.Name) })
}

// areRelated reports whether one of two classes is or extends the other.
func (c *Checker) areRelated(a, b *callgraph.Class) bool {
	return slices.Contains(c.program.Supertypes(a), b) || slices.Contains(c.program.Supertypes(b), a)
}

func (c *Checker) isException(descriptor string) bool {
	return c.isA(code.ClassOf(descriptor), framework.Names{"java.lang.Throwable"})
}

// isListed reports whether a method or its class is one of some.
func isListed(names framework.Names, ref code.Ref) bool {
	return ref.Class != "" && (names.Has(ref.Class) || names.Has(ref.Class+"."+ref.Name))
}

// isTrusted reports whether a call's result holds nothing but its arguments and what the operator chose.
func (c *Checker) isTrusted(ref code.Ref) bool {
	if ref.Class == "" {
		return false
	}
	is, known := c.trusted[ref]
	if !known {
		declared := ref
		if methods := c.program.Methods(callgraph.Symbol{Class: c.program.Class(ref.Class), Member: ref.Name}); len(methods) > 0 && methods[0].Class.Name == "java.lang.Enum" {
			declared.Class = "java.lang.Enum"
		}
		is = isListed(c.conventions.Trusted, declared) && !isListed(c.conventions.Opens, ref)
		c.trusted[ref] = is
	}
	return is
}

// startsWith reports whether a method's name starts with one of some words.
func startsWith(name string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(name, word) })
}
