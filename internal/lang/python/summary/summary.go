// Package summary reduces a Python module to what reachability needs: where
// values come from and go to, in no particular order. A summary depends on the
// module's bytes alone, so it can be cached by their hash.
package summary

// A Module is the summary of one source file.
type Module struct {
	// Funcs holds the module's body first, then every def and lambda.
	Funcs   []Func
	Classes []Class
	// Main is the index in Funcs of what runs only under __name__ == "__main__",
	// or 0 when there is no such code.
	Main int32
	// Globals are the names that the module binds.
	Globals []Binding
	// Stars are the modules that it imports * from, with their leading dots.
	Stars []string
	// All holds the strings assigned to __all__.
	All []string
	// Imports are the modules that its body imports, for reading ahead.
	Imports []string
	// Literals holds the source form of each constant; see [Reg.Literal].
	Literals []string
	// TypeImports are the imports under "if TYPE_CHECKING", which never run.
	TypeImports []TypeImport
}

// A TypeImport binds Name to a Member of a Module, for annotations alone.
type TypeImport struct{ Name, Module, Member string }

// A Binding is a name bound in a module or a class.
type Binding struct {
	Name string
	Line int32
	// Reg holds a class member's value, in the frame that defines the class.
	Reg Reg
	// Always is set when the name is bound whichever branches run.
	Always bool
	// Def is set when a def statement binds it.
	Def bool
	// Plain is set when it is only ever a literal, a container or an undecorated def.
	Plain bool
}

// A Class is a class statement.
type Class struct {
	// Name is qualified within the module, as in "Outer.Inner".
	Name    string
	Line    int32
	Members []Binding
	// Fields are the attributes that its methods assign on self.
	Fields []string
	// Types are the dotted names in its attributes' annotations.
	Types []string
}

// A Func is a function, a lambda or a module's body.
type Func struct {
	// Name is qualified as Python's __qualname__ is. A body has neither a name nor a line.
	Name   string
	Line   int32
	Params []Param
	// Types are the dotted names in its annotations.
	Types []string
	// Returns is the declared type of its result, as in [Param.Type].
	Returns  string
	Regs     int32
	Code     []Instr
	Mentions []Mention
}

// A Param is a parameter. The i-th one is held in register [FirstParam]+i.
type Param struct {
	Name string
	Kind ParamKind
	// Type holds the classes that its annotation admits, as dotted names joined by "|". It is
	// empty if there is none, or if that says anything else.
	Type string
}

// A ParamKind says how a parameter takes its argument.
type ParamKind uint8

// The kinds of parameter.
const (
	Positional ParamKind = iota // by position or by name
	KeywordOnly
	VarArgs
	KwArgs
)

// A Reg is a function's variable or temporary, or a literal when negative.
type Reg int32

// The registers that every function has.
const (
	Nothing Reg = iota // holds no value, and discards what it is given
	Unknown            // may hold any value
	Result             // what the function returns
	FirstParam
)

// Literal returns the index in [Module.Literals] that r stands for, if any.
func (r Reg) Literal() (int, bool) { return int(-r - 1), r < 0 }

// An Instr is one step of a function.
type Instr struct {
	Op        Op
	Flags     Flags
	Line      int32
	Dst, A, B Reg
	Name      string
	Args      []Arg
	// Names lists what the operand that names an attribute or a module can be,
	// for calls such as getattr and import_module. "*" stands for any text.
	Names []string
}

// An Op is what an instruction does.
type Op uint8

// The operations.
const (
	Move       Op = iota // Dst may hold what A does
	Global               // Dst is the module's variable Name
	SetGlobal            // the module's variable Name may hold A
	Outer                // Dst is register B of the function A levels out
	ThisModule           // Dst is the module itself
	Import               // Dst is the module Name, with leading dots if relative
	ImportStar           // as Import, and loads the submodules that __all__ lists
	Attr                 // Dst = A.Name
	SetAttr              // A.Name = B
	Lookup               // Dst = A.x, for some x in Names
	Item                 // Dst = A[B]. With B Nothing it is an item of a loop over A, and Name may give its position
	SetItem              // A[B] = Args[0], or with no Args, del A[B]
	Slice                // Dst = A[x:y]
	Call                 // Dst = A(Args)
	MakeFunc             // Dst is Funcs[B]; Args are its defaults, by name
	MakeClass            // Dst is Classes[B]; Args are its bases and keywords
	Super                // Dst = super(B, A)
	Await                // Dst = await A
	Collect              // Dst is a new container of the kind Name, which holds Args
	Operate              // Dst is the result of the operator Name on Args, as in "add"; literals are left out
	Derive               // Dst is a string or a number made of Args, which are not kept
	Declare              // Dst is A, which is declared to be of the type Name, as in [Param.Type]
	Guard                // the next B instructions run only if A is neither None nor False, or if Python's version is Name
	Escape               // unknown code may keep A
)

// Flags qualify an instruction.
type Flags uint16

// The flags.
const (
	// Guarded marks an Import whose failure may be handled or avoided.
	Guarded Flags = 1 << iota
	// FromImport marks an Attr that "from m import x" makes.
	FromImport
	// Decorator marks a Call in a decorator line, or a decorator's application.
	Decorator
	// Generator marks the Collect of what a function yields.
	Generator
	// Pure marks a Collect, an Operate or a Derive whose result is immutable if its operands are.
	Pure
	// Listed marks a Call whose name operand runs over a list that the program
	// keeps, and so is one of the program's own strings.
	Listed
	// Fixed marks a Listed call whose list is a module's constant.
	Fixed
	// Forwarded marks a Call in __getattr__ whose name operand is the name asked for.
	Forwarded
	// Operator marks an Operate or a Derive whose operands stand in the order of the source.
	Operator
	// InPlace marks the Operate of an augmented assignment, which may change its first operand.
	InPlace
	// NeverCalled marks an Attr or a Call whose result is neither called nor passed on.
	NeverCalled
	// OnlyCalled marks one whose result goes to the Call at index B alone.
	OnlyCalled
	// CalledHere marks one whose result this function calls, whatever else it does.
	CalledHere
	// FixedHost marks an Operate or a Derive that starts with a URL's scheme and whole host.
	FixedHost
	// Optional marks an Import in a try statement or under a condition.
	Optional
	// AfterBase marks an Operate or a Derive whose first operand is followed by a URL's path or query.
	AfterBase
)

// An Arg is an argument of a call.
type Arg struct {
	Reg  Reg
	Kind ArgKind
	// Name is the keyword, for Named.
	Name string
}

// An ArgKind says how an argument is passed.
type ArgKind uint8

// The kinds of argument.
const (
	Plain ArgKind = iota
	Named
	Spread      // *value
	SpreadNamed // **value
	DictKey     // a key of a dictionary that is being made
)

// A Mention is text in a function that could name code at run time.
type Mention struct {
	Text string
	Line int32
	Kind MentionKind
}

// A MentionKind says how the text appears.
type MentionKind uint8

// The kinds of mention.
const (
	// Value is a string that looks like a name: "run", "a.b.C" or "a.b:c".
	Value MentionKind = iota
	// Subject is such a string given to a function that by its name loads modules.
	Subject
	// Key is such a string as a dictionary's key.
	Key
	// Label is such a string that is compared, looked for, or names a logger.
	Label
	// Pattern is a name built from parts, with "*" for the unknown ones.
	Pattern
	// Field is an attribute that a format string reads.
	Field
	// Code is a name in a string that looks like source code or a template.
	Code
	// Command is a word that would be the program if the string were a command.
	Command
)

// In [Instr.Names] and patterns, these stand for the module's own __name__ and
// __package__.
const (
	OwnName    = "\x01"
	OwnPackage = "\x02"
)

// AnyName is the Name of a SetAttr that may assign any attribute of a module.
const AnyName = "*"
