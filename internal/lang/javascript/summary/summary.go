// Package summary reduces a JavaScript or TypeScript file to unordered steps on
// registers, and the strings that could name code.
package summary

import (
	"iter"
	"strings"
)

// A Reg holds values: it is a variable, or the result of an expression.
type Reg int32

// The registers that every module has.
const (
	None       Reg = iota // holds nothing that can be called or read, as a number does
	Unknown               // holds what is not followed, such as a global
	Primitive             // holds a string, a regular expression or another built-in value with no property of the program's
	ModuleReg             // module
	ExportsReg            // exports, or an ES module's namespace
	RequireReg            // require
	firstFree
)

// A Module is one file.
type Module struct {
	// Functions starts with the top-level code.
	Functions []Function
	Registers int
	// ESM is set when the file exports by statements alone, and JSX when it has elements.
	ESM, JSX bool
	// Values holds the functions that read each top-level constant or import.
	Values map[string][]int32
	// Opaque says why the file's names mean nothing, as in "is minified", or is empty.
	Opaque string
	// Unparsed is set when only the file's imports and words were read.
	Unparsed bool
	// Outlined is set when its functions are left out, and its top-level code does all that they could do to other modules.
	Outlined bool
	// Located is set when the code asks where its own file is, and Reflective
	// when it spells "prototype" as a string.
	Located, Reflective bool
}

// A Function is a function, a method, a class's constructor or top-level code.
type Function struct {
	// Name is dotted, from the outermost named function. It is empty for a callback.
	Name string
	Line int32
	// Parent is the index of the function that holds this one.
	Parent       int32
	Params       []Reg
	This, Result Reg
	// Rest and Arguments hold the arrays of a rest parameter and of "arguments", or are None.
	Rest, Arguments  Reg
	Async, Generator bool
	// Directive is "use server" or "use client" if its body starts with that.
	Directive string
	Ops       []Op
	// Strings are the literals, and Affixes the known ends of built strings.
	Strings []Text
	Affixes []Pattern
}

// A Text is a string at a line.
type Text struct {
	Value string
	Line  int32
}

// A Pattern is what is known of a string.
type Pattern struct {
	// Prefix is the whole string when Exact is set.
	Prefix, Suffix string
	Exact          bool
}

// Fits reports whether the string could be text.
func (p Pattern) Fits(text string) bool {
	if p.Exact {
		return text == p.Prefix
	}
	return strings.HasPrefix(text, p.Prefix) && strings.HasSuffix(text[len(p.Prefix):], p.Suffix)
}

// An Op is one step.
type Op struct {
	Kind Kind
	// Guarded is set in a try block.
	Guarded bool
	// InDevelopment is set under a test such as NODE_ENV === "development", or isDev.
	InDevelopment bool
	// Line is that of the method's name or the callee, for a call.
	Line      int32
	Dst, X, Y Reg
	Function  int32
	// Name is a property's name, a module's, or a call's first argument.
	Name Pattern
	Call *Arguments
}

// A Kind says what an [Op] does.
type Kind uint8

// The kinds of step.
const (
	Copy    Kind = iota // Dst = X
	Closure             // Dst = Function
	Object              // Dst = {}
	Array               // Dst = []
	Map                 // Dst = new Map()
	Set                 // Dst = new Set()
	Iterate             // Dst is an item of a loop over X, and Name may give its position
	Await               // Dst = await X
	Print               // X is turned into text, with all that it holds, and is not kept
	Load                // Dst = X[Name]
	Store               // X[Name] = Y
	Getter              // reading X[Name] calls Y
	Setter              // writing X[Name] calls Y
	Spread              // X gets the properties of Y
	Inherit             // X's prototype is Y
	Escape              // X goes where it is not followed
	Call                // Dst = X(...), with Y as this
	Method              // Dst = X[Name](...)
	New                 // Dst = new X(...)
	Require             // Dst = require(Name)
	Import              // Dst = the namespace of the module Name
	Refer               // the module Name is handed to something that may run it

	TypeImport // Dst = the namespace of the module Name, for its types only. It loads nothing
	Declare    // Dst is declared to hold an instance of the class or type in X

	// Only [WithData] has the rest.
	Literal  // Dst is the literal that Name spells, such as true, 1.5, /a/ or 'text' with its quotes and no escapes
	Global   // Dst is the global Name
	Concat   // Dst is the text of the Call's arguments, joined
	Compute  // Dst is a number that is made of the Call's arguments, or with none, a boolean or the name of the type of X
	Key      // Dst is the name of one of X's properties
	Decorate // X is a decorator of the class Y, or of its member Name, or if Function is not 0, of that member's parameter Function-1. A constructor's Name is ""
)

// Arguments are those of a call.
type Arguments struct {
	Regs []Reg
	// More holds an array of those that follow, or is None.
	More Reg
	// Spelled is set if the first is made of literals alone.
	Spelled bool
}

// JSXFactory is the global that an element calls, with its tag, its attributes and then its children.
const JSXFactory = "__salve_jsx"

// SymbolKey is the name of every property whose key is a well-known symbol.
const SymbolKey = "@@symbol"

// MapKeys is the name of the property that holds a map's keys, and in [WithData] an object's computed ones.
const MapKeys = "@@keys"

// Words returns the identifiers in a text.
func Words(text string) iter.Seq[string] { return strings.FieldsFuncSeq(text, isSeparator) }

// IsWord reports whether a text is one identifier.
func IsWord(text string) bool { return text != "" && !strings.ContainsFunc(text, isSeparator) }

func isSeparator(r rune) bool { return r < 0x80 && !isWordByte(byte(r)) }

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9'
}
