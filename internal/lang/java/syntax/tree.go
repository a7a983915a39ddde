package syntax

import "strings"

// A Node is a declaration, a statement or an expression. Parentheses leave no node.
type Node interface{ Start() int32 }

// A Position is the line of a node, from 1. A call's or a declaration's is that of its name.
type Position struct{ Line int32 }

// Start returns the line.
func (p Position) Start() int32 { return p.Line }

// A File is a compilation unit.
type File struct {
	Package string
	// Annotations are those of the package or the module.
	Annotations []*Annotation
	Imports     []Import
	// Module is the name that a module-info.java declares.
	Module  string
	Classes []*Class
	// Compact says that the file has methods or fields at its top level. Its one class then has no name.
	Compact bool
}

// An Import is one import declaration. The Name of one on demand has no ".*".
type Import struct {
	Position
	Name                     string
	Static, OnDemand, Module bool
}

// A Modifier is a set of modifiers' keywords.
type Modifier uint16

// The modifiers. Those that the JVM has too have its values.
const (
	Public Modifier = 1 << iota
	Private
	Protected
	Static
	Final
	Synchronized
	Volatile
	Transient
	Native
	Default
	Abstract
	Strict
	Sealed
	NonSealed
)

// Modifiers are what stands before a declaration.
type Modifiers struct {
	Keywords    Modifier
	Annotations []*Annotation
}

// Has reports whether any of the keywords is there.
func (m Modifiers) Has(any Modifier) bool { return m.Keywords&any != 0 }

// An Annotation is one use of an annotation. Those within types are not kept.
type Annotation struct {
	Position
	Name     string
	Elements []Element
}

// An Element is a value in an annotation: an expression, an [ArrayValues] or an [Annotation].
type Element struct {
	Name  string
	Value Node
}

// A Type is a type as it is written.
type Type struct {
	Position
	// Name is a name with dots, a primitive type, "void", "var", or "?" for a wildcard.
	Name string
	// Args follow the last part of the name, and OuterArgs any other.
	Args, OuterArgs []*Type
	Diamond         bool
	Dimensions      int
	// Bound is what a wildcard extends, or with Super what extends it.
	Bound *Type
	Super bool
}

// String returns the type as source, without OuterArgs.
func (t *Type) String() string {
	switch {
	case t.Bound != nil && t.Super:
		return "? super " + t.Bound.String()
	case t.Bound != nil:
		return "? extends " + t.Bound.String()
	}
	text := t.Name
	if len(t.Args) > 0 {
		args := make([]string, len(t.Args))
		for i, arg := range t.Args {
			args[i] = arg.String()
		}
		text += "<" + strings.Join(args, ", ") + ">"
	}
	return text + strings.Repeat("[]", t.Dimensions)
}

// A TypeParameter declares a type variable.
type TypeParameter struct {
	Name   string
	Bounds []*Type
}

// A ClassKind is the keyword that declares a class.
type ClassKind uint8

// The kinds of class.
const (
	PlainClass ClassKind = iota
	Interface
	Enum
	Record
	AnnotationType
)

// The declarations.
type (
	// A Class declares a type. An anonymous class has only Members.
	Class struct {
		Position
		Modifiers
		Kind           ClassKind
		Name           string
		TypeParameters []TypeParameter
		Extends        *Type
		// Implements also holds what an interface extends.
		Implements []*Type
		Components []*Variable
		Constants  []*EnumConstant
		// Members are each a [Variable], a [Method], an [Initializer] or a [Class].
		Members []Node
	}
	// An EnumConstant declares one instance of an enum.
	EnumConstant struct {
		Position
		Modifiers
		Name string
		Args []Node
		Body *Class
	}
	// A Variable declares a field, a parameter, a record's component or a local variable.
	Variable struct {
		Position
		Modifiers
		// Type is nil for a lambda's parameter that has only a name. With Varargs it is the array's.
		Type    *Type
		Varargs bool
		Name    string
		Value   Node
	}
	// A Method declares a method, or with no Result a constructor.
	Method struct {
		Position
		Modifiers
		TypeParameters []TypeParameter
		Result         *Type
		Name           string
		Parameters     []*Variable
		// Compact marks a record's constructor that has no parameter list.
		Compact bool
		Throws  []*Type
		Body    *Block
		// Default is the value of an annotation's element.
		Default Node
	}
	// An Initializer is a block in a class's body.
	Initializer struct {
		Position
		Static bool
		Body   *Block
	}
)

// The statements. An expression, a [Variable] and a [Class] are statements too.
type (
	// A Block is statements in braces, or the empty statement.
	Block struct {
		Position
		Statements []Node
	}
	// An If is a whole chain of "if" and "else if", with a branch for each condition.
	If struct {
		Position
		Conditions, Branches []Node
		Else                 Node
	}
	// A Loop is a "while", a "do" or a basic "for". Condition may be nil.
	Loop struct {
		Position
		Do           bool
		Init, Update []Node
		Condition    Node
		Body         Node
	}
	// A ForEach is an enhanced "for".
	ForEach struct {
		Position
		Variable *Variable
		In, Body Node
	}
	// A Try has resources that are each a [Variable] or an expression.
	Try struct {
		Position
		Resources []Node
		Body      *Block
		Catches   []Catch
		Finally   *Block
	}
	// A Catch is one clause of a [Try].
	Catch struct {
		Types []*Type
		Name  string
		Body  *Block
	}
	// A Switch is a statement or an expression.
	Switch struct {
		Position
		IsExpression bool
		Selector     Node
		Cases        []Case
	}
	// A Case has labels that are each an expression or a [Pattern]. An expression after the
	// arrow of a switch expression is given as a "yield".
	Case struct {
		Labels         []Node
		Default, Arrow bool
		Guard          Node
		Body           []Node
	}
	// A Jump is a "return", "throw", "yield", "break" or "continue".
	Jump struct {
		Position
		Keyword, Label string
		Value          Node
	}
	// A Labeled is a statement with a label.
	Labeled struct {
		Position
		Label string
		Body  Node
	}
	// An Assert may have no Message.
	Assert struct {
		Position
		Condition, Message Node
	}
	// A Locked is a "synchronized" statement.
	Locked struct {
		Position
		Lock Node
		Body *Block
	}
)

// A LiteralKind says how to read a [Literal].
type LiteralKind uint8

// The kinds of literal.
const (
	Number LiteralKind = iota
	Character
	String
	Boolean
	Null
)

// The expressions.
type (
	// A Literal's Text is the value of a string or a character, and any other as it is written.
	Literal struct {
		Position
		Kind LiteralKind
		Text string
	}
	// A Name is one identifier.
	Name struct {
		Position
		Name string
	}
	// A Select is X.Name: a field, a type or a package.
	Select struct {
		Position
		X    Node
		Name string
	}
	// A This is "this" or "super", perhaps after the name of a class.
	This struct {
		Position
		Qualifier *Type
		Super     bool
	}
	// A Call calls a method, or a constructor by the Name "this" or "super". X may be nil.
	Call struct {
		Position
		X        Node
		TypeArgs []*Type
		Name     string
		Args     []Node
	}
	// A New makes an instance. Outer and Body may be nil.
	New struct {
		Position
		Outer Node
		Type  *Type
		Args  []Node
		Body  *Class
	}
	// A NewArray has the array's Type, and either Sizes or Values.
	NewArray struct {
		Position
		Type   *Type
		Sizes  []Node
		Values *ArrayValues
	}
	// ArrayValues are an array's members in braces.
	ArrayValues struct {
		Position
		Values []Node
	}
	// An Index is X[Index].
	Index struct {
		Position
		X, Index Node
	}
	// A Unary is an operator before or after X.
	Unary struct {
		Position
		Operator string
		X        Node
	}
	// A Binary is a run of operators of one precedence, each between two operands.
	Binary struct {
		Position
		Operators []string
		Operands  []Node
	}
	// An Assign has the Operator that stands before its "=", if any.
	Assign struct {
		Position
		Operator      string
		Target, Value Node
	}
	// A Conditional is Condition ? Then : Else.
	Conditional struct {
		Position
		Condition, Then, Else Node
	}
	// A Cast has several Types if it is to an intersection.
	Cast struct {
		Position
		Types []*Type
		X     Node
	}
	// An InstanceOf tests X.
	InstanceOf struct {
		Position
		X       Node
		Pattern *Pattern
	}
	// A Pattern is a type, with a variable's Name or a record's Components or neither. Type is nil for "_".
	Pattern struct {
		Position
		Type       *Type
		Name       string
		Components []*Pattern
	}
	// A Lambda's Body is a [Block] or an expression.
	Lambda struct {
		Position
		Parameters []*Variable
		Body       Node
	}
	// A MethodRef is X::Name. X is a [Type] where it can be nothing else, and Name may be "new".
	MethodRef struct {
		Position
		X        Node
		TypeArgs []*Type
		Name     string
	}
	// A ClassLiteral is Type.class.
	ClassLiteral struct {
		Position
		Type *Type
	}
)

// Dotted returns the text of a [Name], or of a [Select] of names. It is empty for any other node.
func Dotted(n Node) string {
	switch n := n.(type) {
	case *Name:
		return n.Name
	case *Select:
		if prefix := Dotted(n.X); prefix != "" {
			return prefix + "." + n.Name
		}
	}
	return ""
}
