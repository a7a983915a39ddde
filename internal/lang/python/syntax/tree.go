// Package syntax parses Python source, from 2.7 to 3.14, into a tree.
package syntax

// A Node is a statement or an expression. Its Kind says what Text and Kids
// hold. A kid marked "?" below is nil when the source leaves it out.
type Node struct {
	Kind Kind
	// Line is where the node starts; for a definition, its def or class line.
	Line int32
	// End is the last line of a FunctionDef, a ClassDef or a simple statement.
	End  int32
	Text string
	Kids []*Node
}

// A Kind is a form of Python's grammar.
type Kind uint8

// Statements.
const (
	Block       Kind = iota // Kids: statements
	FunctionDef             // Text: name. Kids: List of decorators, Params, return annotation?, Block
	ClassDef                // Text: name. Kids: List of decorators, List of arguments as in a Call, Block
	Return                  // Kids: value?
	Delete                  // Kids: targets
	Assign                  // Kids: targets, then the value
	AugAssign               // Text: operator, without "=". Kids: target, value
	AnnAssign               // Kids: target, annotation, value?
	TypeAlias               // Kids: Name, value
	For                     // Text: "async" or "". Kids: target, iterable, Block, else Block?
	While                   // Kids: test, Block, else Block?
	If                      // Kids: test, Block, else Block? (elif is an If alone in that Block)
	With                    // Text: "async" or "". Kids: WithItems, then the Block
	Match                   // Kids: subject, then Cases
	Raise                   // Kids: the expressions that follow "raise"
	Try                     // Kids: Block, List of Handlers, else Block?, finally Block?
	Assert                  // Kids: test, message?
	Import                  // Kids: Aliases
	ImportFrom              // Text: module, with its leading dots. Kids: Aliases
	Global                  // Kids: Names
	Nonlocal                // Kids: Names
	ExprStmt                // Kids: value. Python 2's print and exec statements become a Call
	Pass                    // Text: "pass", "break" or "continue"
)

// Expressions.
const (
	Name          Kind = iota + Pass + 1 // Text: identifier, in NFKC form
	Constant                             // Text: a number as written, True, False, None or "..."
	String                               // Text: the value, escapes decoded and adjacent literals joined
	Bytes                                // Text: as for String
	FString                              // Kids: Strings, and the expressions between them, those of format specs too
	Attribute                            // Text: name. Kids: value
	Subscript                            // Kids: value, index
	Slice                                // Kids: lower?, upper?, step?
	Call                                 // Kids: callee, then expressions, Starreds and Keywords
	Keyword                              // Text: name, or "" for **value. Kids: value
	Starred                              // Kids: value
	BinOp                                // Text: operator. Kids: left, right
	BoolOp                               // Text: "and" or "or". Kids: operands
	UnaryOp                              // Text: "not", "-", "+" or "~". Kids: operand
	Compare                              // Text: the operators, joined by commas ("<,not in"). Kids: operands
	IfExp                                // Kids: test, value if true, value if false
	NamedExpr                            // Kids: Name, value
	Lambda                               // Kids: Params, body
	Await                                // Kids: value
	Yield                                // Text: "from" or "". Kids: value?
	Tuple                                // Kids: items
	List                                 // Kids: items
	Set                                  // Kids: items
	Dict                                 // Kids: key?, value, key?, value...; a nil key is **value
	Comprehension                        // Text: "list", "set", "dict" or "generator". Kids: element (for a dict, a Tuple of key and value), then Clauses
)

// Parts of statements and expressions.
const (
	Params   Kind = iota + Comprehension + 1 // Kids: Param, KwOnly, VarArgs and KwArgs, in order
	Param                                    // Text: name. Kids: annotation?, default?
	KwOnly                                   // as Param
	VarArgs                                  // as Param
	KwArgs                                   // as Param
	Alias                                    // Text: dotted name or "*". Kids: the Name after "as"?
	WithItem                                 // Kids: context, target?
	Handler                                  // Kids: type?, target?, Block
	Clause                                   // Kids: target, iterable, then conditions
	// Case has Kids: pattern, guard?, Block. A pattern is written as the
	// expression that it looks like: a capture is a Name, "p as x" a NamedExpr,
	// "a | b" a BinOp, and a class pattern a Call.
	Case
)
