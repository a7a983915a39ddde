package code

// An Op is one step of a method's body, and stands for the value that it gives. Control
// flow is left out: every step may run, and a value with several origins is a [Join].
type Op struct {
	Kind Kind
	Line int32
	Ref  Ref
	Text string
	// Args are indexes into the body, and may point forwards. They are left out, with the
	// kinds from [Parameter] on, where only the calls are wanted.
	Args []int32
}

// A Kind says what an [Op] does.
type Kind uint8

// The kinds of step.
const (
	// String is the constant Text.
	String Kind = iota + 1
	// ClassLiteral is Ref.Class as a value.
	ClassLiteral
	// New makes an instance of Ref.Class. A [CallSpecial] of a constructor follows, with this as its receiver.
	New
	// Cast checks that Args[0] is a Ref.Class, and gives it.
	Cast
	// Mention names Ref.Class and runs none of it, as instanceof, a catch clause or a new array does.
	Mention
	// CallStatic calls Ref with Args.
	CallStatic
	// CallVirtual calls Ref, or what overrides it, on Args[0] with the other Args.
	CallVirtual
	// CallSpecial is as CallVirtual with no dispatch: of a constructor, or through super.
	CallSpecial
	// LambdaStatic, LambdaVirtual and LambdaSpecial give a function that makes such a call
	// of Ref, with Args before its own arguments. One of a constructor makes the instance
	// too. Text is the function's interface, if that is known.
	LambdaStatic
	LambdaVirtual
	LambdaSpecial
	// GetStatic reads the field Ref, and GetField reads it from Args[0].
	GetStatic
	GetField
	// SetStatic writes Args[0] to the field Ref, and SetField writes Args[1] to that of Args[0].
	SetStatic
	SetField

	// Parameter is the method's argument at the position Text, from "0". An instance method's first is its receiver.
	Parameter
	// Literal is a number, "true", "false" or "null", as Text. Bytecode has "1" and "0" for the booleans.
	Literal
	// Join is any one of Args.
	Join
	// Concat is the text of Args, one after another.
	Concat
	// Derive is computed from Args, as a sum, an array of them, or an element of one is.
	Derive
	// Store puts Args[1] into the array Args[0].
	Store
	// Return gives Args[0] to the caller.
	Return
	// Unknown is a value of which nothing is known, such as a caught exception.
	Unknown
)

// IsCall reports whether a step calls a method at once.
func (k Kind) IsCall() bool { return CallStatic <= k && k <= CallSpecial }

// IsLambda reports whether a step gives a function.
func (k Kind) IsLambda() bool { return LambdaStatic <= k && k <= LambdaSpecial }

// IsAccess reports whether a step reads or writes a field.
func (k Kind) IsAccess() bool { return GetStatic <= k && k <= SetField }
