package code

import (
	"iter"
	"strings"
)

// Parameters returns the descriptor of each parameter in a method's descriptor, and that of its result.
func Parameters(descriptor string) (parameters []string, result string) {
	list, result, _ := strings.Cut(strings.TrimPrefix(descriptor, "("), ")")
	for list != "" {
		end := len(list) - len(strings.TrimLeft(list, "["))
		if end < len(list) && list[end] == 'L' {
			end += max(strings.IndexByte(list[end:], ';'), 0)
		}
		end = min(end+1, len(list))
		parameters, list = append(parameters, list[:end]), list[end:]
	}
	return parameters, result
}

// ClassOf returns the class that a field's descriptor names, or "" for a primitive type.
func ClassOf(descriptor string) string {
	name, isClass := strings.CutPrefix(strings.TrimLeft(descriptor, "["), "L")
	if !isClass {
		return ""
	}
	return Dotted(strings.TrimSuffix(name, ";"))
}

// Dotted returns the binary name of a class that is spelled with slashes.
func Dotted(name string) string { return strings.ReplaceAll(name, "/", ".") }

// PackageOf returns a class's package, which is empty for the unnamed one.
func PackageOf(class string) string { return class[:max(strings.LastIndexByte(class, '.'), 0)] }

// ClassesIn yields the classes that a descriptor or a generic signature names.
func ClassesIn(signature string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := signature; rest != ""; {
			end := strings.IndexAny(rest, ";<:")
			switch {
			case end < 0:
				return
			case rest[0] != 'L' && rest[0] != 'T' && rest[0] != '.':
				end = 0
			case rest[0] == 'L' && rest[end] != ':' && !yield(Dotted(rest[1:end])):
				return
			}
			rest = rest[end+1:]
		}
	}
}

// Arity returns the number of parameters in a method's descriptor.
func Arity(descriptor string) (n int) {
	for i := 1; i < len(descriptor) && descriptor[i] != ')'; i++ {
		if descriptor[i] == 'L' {
			i += max(strings.IndexByte(descriptor[i:], ';'), 0)
		}
		if descriptor[i] != '[' {
			n++
		}
	}
	return n
}
