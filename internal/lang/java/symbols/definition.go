package symbols

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/java/code"
	"salve/internal/reach/fixdiff"
)

// A definition is a class's own declaration, a field, or one overload of a method.
type definition struct {
	name string
	kind fixdiff.Kind
	// form is equal for two definitions only if they mean the same.
	form string
	// methods are those whose code is a part of it.
	methods []*method
}

// definitions returns a nest's, in an order that does not depend on the compiler. A
// helper or a local class that nothing in the nest uses is given under its own name.
func (n *nest) definitions() (all []definition) {
	used := map[any]bool{}
	define := func(name string, kind fixdiff.Kind, write func(*writer)) {
		w := &writer{nest: n, numbers: map[any]int{}}
		write(w)
		w.writeUsed()
		for _, part := range w.used {
			used[part] = true
		}
		all = append(all, definition{name, kind, w.text.String(), w.methods})
	}
	defineMethod := func(m *method) {
		kind := fixdiff.Function
		if m.Name == code.Initializer {
			kind = fixdiff.Module
		}
		define(m.class.Name+"."+m.Name, kind, func(w *writer) { w.method(m) })
	}
	defineClass := func(c *class) {
		if !strings.HasSuffix(c.Name, "package-info") || len(meaningful(c.Annotations)) > 0 {
			define(c.Name, fixdiff.Class, func(w *writer) { w.header(c) })
		}
		for _, f := range fieldsOf(c) {
			define(c.Name+"."+f.Name, fixdiff.Value, func(w *writer) { w.field(f) })
		}
		for _, m := range c.methods {
			if !m.isHelper() && !m.isImplied() {
				defineMethod(m)
			}
		}
	}
	classes := n.sorted()
	for _, c := range classes {
		if !n.isLocal(c) {
			defineClass(c)
		}
	}
	for _, c := range classes {
		if n.isLocal(c) && !used[c] && !holdsOnlySwitchMaps(c) {
			defineClass(c)
		}
	}
	for _, c := range classes {
		for _, m := range c.methods {
			if _, inlined := m.inlineForm(); m.isHelper() && !m.isImplied() && !used[m] && !inlined {
				defineMethod(m)
			}
		}
	}
	return all
}

func fieldsOf(c *class) []code.Field {
	fields := slices.DeleteFunc(slices.Clone(c.Fields), func(f code.Field) bool { return f.Flags.Has(code.Synthetic) })
	slices.SortFunc(fields, func(a, b code.Field) int { return cmp.Compare(a.Name+a.Descriptor, b.Name+b.Descriptor) })
	return fields
}

// A writer gives one definition its form. The helpers and local classes that it uses are
// numbered in the order of their first use, and are written after it.
type writer struct {
	nest    *nest
	text    strings.Builder
	methods []*method
	// used holds each *method and *class that has a number.
	used    []any
	numbers map[any]int
}

// The flags that say how a compiler works, and nothing of what the code does.
const (
	superFlag  code.Flags = 0x0020
	strictFlag code.Flags = 0x0800
)

func (w *writer) header(c *class) {
	d := c.Declaration
	if d.Flags &^= superFlag; d.Flags.Has(code.Enum) || w.nest.isLocal(c) {
		d.Flags &^= code.Final | code.Abstract | code.Static
	}
	if w.nest.isLocal(c) && c.Super == code.Object {
		d.Signature = "" // compilers infer it in different ways; a superclass, such as a type token, may read it
	}
	w.line("class", c.Super, strings.Join(slices.Sorted(slices.Values(c.Interfaces)), " "))
	w.declaration(d)
}

func (w *writer) field(f code.Field) {
	w.line("field", f.Name, f.Descriptor)
	fmt.Fprintf(&w.text, "%q\n", f.Constant)
	w.declaration(f.Declaration)
}

func (w *writer) method(m *method) {
	w.methods = append(w.methods, m)
	d, name := m.Declaration, m.Name
	d.Flags &^= strictFlag | code.Varargs
	switch {
	case m.isHelper():
		name, d = "", code.Declaration{Flags: d.Flags & code.Static}
	case name == code.Constructor && w.nest.isLocal(m.class):
		d = code.Declaration{Annotations: d.Annotations}
	case name == code.Constructor && m.class.Flags.Has(code.Enum):
		d.Signature = ""
	}
	w.line("method", name, m.Descriptor)
	w.declaration(d)
	for i, annotations := range m.Parameters {
		if annotations = meaningful(annotations); len(annotations) > 0 {
			w.values(i, annotations)
		}
	}
	w.values(m.Default)
	for _, line := range w.nest.normalForm(m) {
		w.line(line)
	}
}

func (w *writer) declaration(d code.Declaration) {
	w.line(d.Signature)
	w.values(d.Flags, meaningful(d.Annotations))
}

func (w *writer) values(values ...any) {
	_ = json.NewEncoder(&w.text).Encode(values) // they are plain data, and a Builder does not fail
}

// forTools matches the annotations that hold a digest of the class, its line numbers or its version, and those that only compilers and linters read.
var forTools = regexp.MustCompile(`^(kotlin\.Metadata|kotlin\..*\.(SourceDebugExtension|DebugMetadata)|scala\.reflect\.Scala\w*Signature` +
	`|(org\.osgi|aQute\.bnd)\.annotation\..*Version|java\.lang\.(Deprecated|SafeVarargs|FunctionalInterface)` +
	`|(com\.google\.(common|errorprone|j2objc)\.annotations|org\.(checkerframework|jetbrains\.annotations|apiguardian)|edu\.umd\.cs\.findbugs)\..*)$`)

func meaningful(annotations []code.Annotation) (kept []code.Annotation) {
	for _, a := range annotations {
		if !forTools.MatchString(a.Type) {
			kept = append(kept, a)
		}
	}
	return kept
}

// word matches a quoted string, or else all up to a space.
var word = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`)

var classInDescriptor = regexp.MustCompile(`L[^\s.;()<]+[;<]`)

// line writes words, with a number in the place of each helper's and local class's name.
func (w *writer) line(words ...string) {
	text := strings.Join(words, " ")
	if strings.Contains(text, "$") {
		text = word.ReplaceAllStringFunc(text, w.rename)
	}
	w.text.WriteString(text + "\n")
}

func (w *writer) rename(text string) string {
	if text[0] == '"' {
		return text
	} else if m := w.nest.methods[text]; m != nil && m.isHelper() {
		return w.number(m)
	}
	name, descriptor, isMethod := strings.Cut(text, "(")
	if c := w.nest.classes[name]; w.nest.isLocal(c) {
		return w.number(c)
	} else if owner := code.PackageOf(name); w.nest.isLocal(w.nest.classes[owner]) {
		name = w.number(w.nest.classes[owner]) + name[len(owner):]
	}
	if isMethod {
		name += "(" + descriptor
	}
	return classInDescriptor.ReplaceAllStringFunc(name, func(found string) string {
		// A field's name runs on into its descriptor, and may have an L of its own.
		for i, end := 0, len(found)-1; i < end; i++ {
			if c := w.nest.classes[code.Dotted(found[i+1:end])]; found[i] == 'L' && w.nest.isLocal(c) {
				return found[:i] + w.number(c) + found[end:]
			}
		}
		return found
	})
}

func (w *writer) number(part any) string {
	if _, known := w.numbers[part]; !known {
		w.numbers[part], w.used = len(w.used), append(w.used, part)
	}
	return fmt.Sprint("#", w.numbers[part])
}

func (w *writer) writeUsed() {
	for i := 0; i < len(w.used); i++ { // the list grows
		switch part := w.used[i].(type) {
		case *method:
			w.method(part)
		case *class:
			w.header(part)
			for _, f := range fieldsOf(part) {
				w.field(f)
			}
			for _, m := range part.methods {
				if !m.isHelper() && !m.isImplied() {
					w.method(m)
				}
			}
		}
	}
}
