// Package script parses Gradle's scripts, in Groovy and in Kotlin, into one kind of tree.
//
// It knows the expressions and statements that builds are written in, and not the whole
// of either language. What it cannot place becomes an [Unknown] node, and the blocks
// around and inside that are still parsed. Only brackets, strings and comments that do
// not close are errors.
package script

// A Kind says what a [Node] is, and which of its fields are set.
type Kind int

// The kinds.
const (
	Unknown  Kind = iota // Text is a token that fits nowhere
	Name                 // Text
	Literal              // Text is a number, or a run of a string's characters
	Template             // Args are the parts of a string
	Member               // On.Text
	Call                 // On.Text(Args); On may be nil, and a trailing block is the last of Args
	Index                // On[Args]
	List                 // [Args], which is a map if they have labels
	Lambda               // { Params -> Args }
	Operator             // Text applied to one, two or, for "?", three Args
	Assign               // On Text Args[0], where Text is "=" or "+="
	Declare              // a variable Text, with its value in Args or its delegate in On
	Function             // a function Text, with Params and the statements in Args
	Object               // a Kotlin object Text, with its members in Args
	If                   // if On, the Lambda Args[0], else any Lambda Args[1]
	For                  // the Lambda Args[0], for each item of On
	Return               // with its value, if any, in Args
)

// A Node is an expression or a statement.
type Node struct {
	Kind Kind
	Text string
	// Label is the name of an argument, or the key of a map's entry.
	Label  string
	On     *Node
	Args   []*Node
	Params []string
	// Line starts at 1. Start and End are the offsets of a Lambda's two braces.
	Line, Start, End int
}
