package compile

import (
	"cmp"
	"slices"
	"strings"

	"salve/internal/lang/java/code"
)

// maxSignatureDepth bounds the types within one another in a class file's signature.
const maxSignatureDepth = 300

// A signatureReader reads descriptors and generic signatures. What is malformed gives unknown types.
type signatureReader struct {
	*compiler
	rest string
	// variables are those in scope, the innermost last.
	variables []*typ
	depth     int
}

func (r *signatureReader) accept(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func (r *signatureReader) until(stops string) (text string) {
	end := strings.IndexAny(r.rest, stops)
	if end < 0 {
		end = len(r.rest)
	}
	text, r.rest = r.rest[:end], r.rest[end:]
	return text
}

// typesUntil reads types up to and past a closing mark.
func (r *signatureReader) typesUntil(closer string) (types []*typ) {
	for r.rest != "" && !r.accept(closer) {
		types = append(types, r.typ())
	}
	return types
}

func (r *signatureReader) typ() *typ {
	r.depth++
	defer func() { r.depth-- }()
	if r.rest == "" || r.depth > maxSignatureDepth {
		r.rest = ""
		return nil
	}
	first := r.rest[:1]
	switch r.rest = r.rest[1:]; first {
	case "L":
		return r.classType()
	case "T":
		name := r.until(";")
		r.accept(";")
		for _, variable := range slices.Backward(r.variables) {
			if variable.name == name {
				return variable
			}
		}
	case "[":
		return arrayOf(r.typ())
	case "*":
		return anyType
	case "+":
		return around(extendsKind, r.typ())
	case "-":
		return around(superKind, r.typ())
	}
	for _, primitive := range []*typ{voidType, intType, booleanType, longType, byteType, charType, doubleType, floatType, shortType} {
		if primitive.name == first {
			return primitive
		}
	}
	return nil
}

func (r *signatureReader) classType() *typ {
	var t *typ
	for name := code.Dotted(r.until("<.;")); ; name += "$" + r.until("<.;") {
		if k := r.named(name, nil); r.accept("<") {
			t = &typ{class: k, args: r.typesUntil(">"), outer: t}
		} else if t != nil {
			t = &typ{class: k, outer: t}
		} else {
			t = k.raw
		}
		if !r.accept(".") {
			r.accept(";")
			return t
		}
	}
}

// typeParameters reads those that come next, twice, because a bound may name a later variable.
func (r *signatureReader) typeParameters() (declared []*typ) {
	if !r.accept("<") {
		return nil
	}
	start := r.rest
	for pass := range 2 {
		r.rest = start
		for i := 0; r.rest != "" && !r.accept(">") && (pass == 0 || i < len(declared)); i++ {
			if name := r.until(":"); pass == 0 {
				declared = append(declared, &typ{kind: variableKind, name: name, bounds: []*typ{r.object}})
			}
			var bounds []*typ
			for r.accept("::") || r.accept(":") {
				bounds = append(bounds, r.typ())
			}
			if pass == 1 {
				declared[i].bound(bounds)
			}
		}
		r.variables = slices.Concat(r.variables, declared)
	}
	return declared
}

// bound gives a variable its bounds, leaving out any that no valid program has.
func (t *typ) bound(bounds []*typ) {
	only := len(bounds) == 1
	bounds = slices.DeleteFunc(bounds, func(bound *typ) bool {
		for only && bound.is(variableKind) && bound != t {
			bound = bound.bounds[0]
		}
		return !bound.is(classKind)
	})
	if len(bounds) > 0 {
		t.bounds = bounds
	}
}

// reader returns one for a signature in a class, where the variables of the classes around it are in scope too.
func (k *class) reader(text string) *signatureReader {
	r := &signatureReader{compiler: k.compiler, rest: text, variables: k.typeVariables()}
	for name := k.name; strings.Contains(name, "$") && strings.Contains(text, "T"); {
		name = name[:strings.LastIndexByte(name, '$')]
		if outer := k.findBinary(name); outer != nil {
			r.variables = slices.Concat(outer.typeVariables(), r.variables)
		}
	}
	return r
}

func (k *class) readClassSignature() []*typ {
	r := k.reader(k.binary.Signature)
	k.variables = r.typeParameters()
	return r.typesUntil("^")
}

func (k *class) readField(f *code.Field) *field {
	read := &field{owner: k, name: f.Name, descriptor: f.Descriptor, flags: f.Flags, typ: k.reader(cmp.Or(f.Signature, f.Descriptor)).typ()}
	if f.Flags.Has(code.Final) && f.Constant != "" {
		read.constant = readConstant(f.Constant, read.typ)
	}
	return read
}

func (k *class) readMethod(m *code.Method) *method {
	read := &method{owner: k, name: m.Name, descriptor: m.Descriptor, flags: m.Flags}
	r := k.reader(strings.TrimPrefix(m.Descriptor, "("))
	read.parameters, read.result = r.typesUntil(")"), r.typ()
	if m.Signature == "" {
		return read
	}
	r = k.reader(m.Signature)
	variables := r.typeParameters()
	r.accept("(")
	// A constructor's signature leaves out its hidden parameters.
	if generic := r.typesUntil(")"); len(generic) <= len(read.parameters) {
		copy(read.parameters[len(read.parameters)-len(generic):], generic)
		read.variables, read.result = variables, r.typ()
	}
	return read
}

// descriptor spells a type's erasure. An unknown type is an Object.
func (t *typ) descriptor() string { return t.erasure().signature() }

func (t *typ) signature() string {
	switch {
	case t == nil || t == nullType:
		return "Ljava/lang/Object;"
	case t.kind == primitiveKind:
		return t.name
	case t.kind == variableKind && t.name != "":
		return "T" + t.name + ";"
	case t.kind == variableKind:
		return t.descriptor()
	case t.kind == arrayKind:
		return "[" + t.element.signature()
	case t.kind == anyKind:
		return "*"
	case t.kind == extendsKind:
		return "+" + t.element.signature()
	case t.kind == superKind:
		return "-" + t.element.signature()
	}
	text := "L" + strings.ReplaceAll(t.class.name, ".", "/")
	if len(t.args) > 0 {
		text += "<" + spell(t.args, (*typ).signature) + ">"
	}
	return text + ";"
}

func spell(types []*typ, one func(*typ) string) string {
	var text strings.Builder
	for _, t := range types {
		text.WriteString(one(t))
	}
	return text.String()
}

func methodDescriptor(parameters []*typ, result *typ) string {
	return "(" + spell(parameters, (*typ).descriptor) + ")" + result.descriptor()
}

func typeParametersSignature(variables []*typ) string {
	if len(variables) == 0 {
		return ""
	}
	return "<" + spell(variables, func(variable *typ) string {
		text := variable.name
		if first := variable.bounds[0]; first.is(classKind) && first.class.isInterface() {
			text += ":"
		}
		return text + spell(variable.bounds, func(bound *typ) string { return ":" + bound.signature() })
	}) + ">"
}

// genericSignature returns a declaration's signature, or nothing if that says no more than its erasure.
func genericSignature(signature, erased string) string {
	if signature == erased {
		return ""
	}
	return signature
}

func (m *method) signature() string {
	generic := typeParametersSignature(m.variables) + "(" + spell(m.parameters, (*typ).signature) + ")" + m.result.signature()
	return genericSignature(generic, methodDescriptor(m.parameters, m.result))
}

func (k *class) signature() string {
	supers := k.supertypes()
	return genericSignature(typeParametersSignature(k.variables)+spell(supers, (*typ).signature), spell(supers, (*typ).descriptor))
}
