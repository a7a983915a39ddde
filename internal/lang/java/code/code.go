// Package code is the form in which the analysis sees a JVM class, whether it was read
// from bytecode or from source.
//
// A class is named by its binary name with dots, as in "java.util.Map$Entry". An array
// stands for the class of its elements wherever a class is named.
package code

// Flags are the JVM's access flags.
type Flags uint16

// The flags that the analysis reads.
const (
	Public    Flags = 0x0001
	Private   Flags = 0x0002
	Protected Flags = 0x0004
	Static    Flags = 0x0008
	Final     Flags = 0x0010
	Bridge    Flags = 0x0040
	Varargs   Flags = 0x0080
	Native    Flags = 0x0100
	Interface Flags = 0x0200
	Abstract  Flags = 0x0400
	Synthetic Flags = 0x1000
	// AnnotationType comes with Interface.
	AnnotationType Flags = 0x2000
	Enum           Flags = 0x4000
)

// Has reports whether any of the flags is set.
func (f Flags) Has(any Flags) bool { return f&any != 0 }

// The names of the methods that source does not name, and of the root class.
const (
	Constructor = "<init>"
	Initializer = "<clinit>"
	Object      = "java.lang.Object"
)

// A Class is a class, an interface, an enum, a record or an annotation's type.
type Class struct {
	Name string
	// Super is empty for [Object] alone.
	Super      string
	Interfaces []string
	// File is the name of its source file, without a folder. It may be empty.
	File string
	// Within is the method that declares a local or anonymous class, or else zero.
	Within Ref
	Declaration
	Fields  []Field
	Methods []Method
}

// A Declaration is what a class, a field and a method have in common.
type Declaration struct {
	Flags Flags
	// Line is 0 if it is not known.
	Line        int32
	Annotations []Annotation
	// Signature is its generic type, in the JVM's spelling. It is empty if it has no type variable or type argument.
	Signature string
}

// A Field is a variable of a class or of its instances.
type Field struct {
	Name, Descriptor string
	Declaration
	// Constant is the value that the compiler gave it, as the Text of an [Op] of that kind, or empty.
	Constant string
}

// A Method is a method, a constructor, a class's initializer or the body of a lambda.
type Method struct {
	Name, Descriptor string
	Declaration
	// Parameters holds each parameter's annotations. It is empty if none has any.
	Parameters [][]Annotation
	// Default is the value of an annotation's element that a use leaves out.
	Default []Element
	Body    []Op
}

// An Annotation is one use of an annotation, with the elements that it writes.
type Annotation struct {
	Type     string
	Elements []Element
}

// An Element is one value in an annotation. An array gives one for each of its members, all with the same Name.
type Element struct {
	Name string
	// Text is a string's own text, a number, "true", "false", or the name of an enum's constant.
	Text string
	// Class is set for a class literal, and with Text for an enum's constant.
	Class  string
	Nested *Annotation
}

// Values returns the Text of the elements with any of the names, or the Class of those that are class literals.
func (a Annotation) Values(names ...string) (values []string) {
	for _, e := range a.Elements {
		for _, name := range names {
			if e.Name == name && e.Text == "" && e.Class != "" {
				values = append(values, e.Class)
			} else if e.Name == name && e.Nested == nil {
				values = append(values, e.Text)
			}
		}
	}
	return values
}

// A Ref names a field or a method as code refers to it: Class may only inherit it.
//
// Source need not settle everything. With no Descriptor, a Ref means each member of that
// name which can take the arguments. With no Class, the receiver's type is not known.
type Ref struct{ Class, Name, Descriptor string }
