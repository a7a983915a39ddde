package symbols

import (
	"strconv"
	"strings"

	"salve/internal/lang/java/code"
)

const (
	concatFactory = "java.lang.invoke.StringConcatFactory.makeConcatWithConstants "
	valueOf       = "java.lang.String.valueOf(Ljava/lang/Object;)Ljava/lang/String;"
	// placeholder stands for an operand in a concatenation's recipe.
	placeholder = "\x01"
)

// unifyConcatenation turns a chain of appends to a new builder, and a dynamic call that
// joins strings, into one [opConcat] with the operands' types and the constant text.
func (b body) unifyConcatenation(s stack) {
	for i := len(b.code) - 1; i >= 0; i-- {
		switch in := b.code[i]; {
		case in.op == opDynamic && strings.HasPrefix(in.operand, concatFactory):
			b.unifyDynamic(i)
		case in.op == opNew && (in.operand == "java.lang.StringBuilder" || in.operand == "java.lang.StringBuffer"):
			b.unifyBuilder(s, i)
		}
	}
}

// dropConversions removes the String.valueOf that javac puts on an operand since version 19.
func (b body) dropConversions(s stack) {
	for i, in := range b.code {
		if in.op != opInvokeStatic || in.operand != valueOf {
			continue
		}
		if user := b.at(s.consumer(b, i)); strings.HasPrefix(user.operand, concatFactory) || user.isCall() && isAppend(user.ref()) {
			b.remove(i, i+1)
		}
	}
}

func (b body) unifyDynamic(i int) {
	call, quoted, _ := strings.Cut(strings.TrimPrefix(b.code[i].operand, concatFactory), " ")
	recipe, err := strconv.Unquote(quoted)
	if _, descriptor, _ := strings.Cut(call, "("); err == nil {
		parameters, _ := code.Parameters(descriptor)
		b.code[i] = concat(parameters, recipe)
	}
}

func (b body) unifyBuilder(s stack, start int) {
	builder := b.code[start].operand
	if b.at(start+1).op != opDup || b.at(start+2).operand != builder+".<init>()V" {
		return
	}
	var types []string
	var recipe strings.Builder
	for last, parts := start+2, []int{start, start + 1, start + 2}; ; {
		next := s.consumer(b, last)
		ref := b.at(next).ref()
		switch {
		case b.at(next).op != opInvokeVirtual || ref.Class != builder:
			return
		case ref.Name == "toString":
			for _, i := range parts {
				b.remove(i, i+1)
			}
			b.code[next] = concat(types, recipe.String())
			return
		case !isAppend(ref):
			return
		}
		parameters, _ := code.Parameters(ref.Descriptor)
		if text, ok := constantText(b.code[last+1], parameters[0]); ok && next == last+2 {
			recipe.WriteString(text)
			parts = append(parts, last+1)
		} else {
			recipe.WriteString(placeholder)
			types = append(types, parameters[0])
		}
		last, parts = next, append(parts, next)
	}
}

// isAppend reports whether a method adds the text of one value to a builder.
func isAppend(ref code.Ref) bool {
	parameters, _ := code.Parameters(ref.Descriptor)
	return (ref.Class == "java.lang.StringBuilder" || ref.Class == "java.lang.StringBuffer") && ref.Name == "append" &&
		len(parameters) == 1 && parameters[0] != "[C"
}

func constantText(in instruction, descriptor string) (text string, ok bool) {
	switch n, isInteger := in.integer(); {
	case isInteger && descriptor == "I":
		return strconv.Itoa(n), true
	case isInteger && descriptor == "C" && ' ' <= n && n <= '~', isInteger && descriptor == "C" && (n == '\n' || n == '\r' || n == '\t'):
		return string(rune(n)), true
	case in.op == opConstant && descriptor == "Ljava/lang/String;":
		text, err := strconv.Unquote(in.operand)
		return text, err == nil && !strings.Contains(text, placeholder)
	}
	return "", false
}

func concat(types []string, recipe string) instruction {
	var kinds strings.Builder
	for _, descriptor := range types {
		switch kind := descriptor[0]; kind {
		case '[':
			kinds.WriteByte('L')
		case 'B', 'S':
			kinds.WriteByte('I')
		default:
			kinds.WriteByte(kind)
		}
	}
	return plain(opConcat, kinds.String()+" "+strconv.Quote(recipe))
}
