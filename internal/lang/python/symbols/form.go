package symbols

import (
	"encoding/binary"
	"strings"

	"salve/internal/lang/python/syntax"
)

// A form is code written so that layout, quoting, docstrings and types leave no trace.
type form struct {
	bytes []byte
	// used collects the variable names that are written.
	used map[string]bool
	// attributes collects the attribute names, but not a function's use of its
	// own name, which is how an override calls the method that it replaces.
	attributes map[string]bool
	function   string
}

const (
	absent = 0xFE
	closed = 0xFF
)

func (f *form) write(n *syntax.Node) {
	if n == nil {
		f.bytes = append(f.bytes, absent)
		return
	}
	kind, text, kids := n.Kind, n.Text, n.Kids
	switch n.Kind {
	case syntax.Block:
		kids = effective(kids)
	case syntax.FunctionDef:
		kids = []*syntax.Node{kids[0], kids[1], kids[3]}
		defer func(outer string) { f.function = outer }(f.function)
		f.function = text
	case syntax.ClassDef:
		kids = []*syntax.Node{kids[0], bases(n), kids[2]}
	case syntax.Param, syntax.KwOnly, syntax.VarArgs, syntax.KwArgs:
		kids = kids[1:]
	case syntax.Name:
		f.used[text] = true
	case syntax.Attribute:
		if text != f.function {
			f.attributes[text] = true
		}
	case syntax.Constant:
		text = strings.ToLower(strings.ReplaceAll(text, "_", ""))
	case syntax.FString:
		if text == "" && len(kids) == 1 { // it has no fields
			f.write(kids[0])
			return
		}
	case syntax.Call:
		if len(kids) == 3 && isTyping(kids[0], "cast") {
			f.write(kids[2])
			return
		}
	}
	f.bytes = append(binary.AppendUvarint(append(f.bytes, byte(kind)), uint64(len(text))), text...)
	for _, kid := range kids {
		f.write(kid)
	}
	f.bytes = append(f.bytes, closed)
}

// effective returns the statements that do something when a module is imported
// or a function is called, with annotations taken off assignments.
func effective(statements []*syntax.Node) []*syntax.Node {
	kept := make([]*syntax.Node, 0, len(statements))
	for _, n := range statements {
		switch {
		case n.Kind == syntax.AnnAssign && n.Kids[2] != nil:
			if isTyping(n.Kids[1], "TypeAlias") && !isDotted(n.Kids[2]) && !holdsCall(n.Kids[2]) {
				continue
			}
			kept = append(kept, &syntax.Node{Kind: syntax.Assign, Kids: []*syntax.Node{n.Kids[0], n.Kids[2]}})
		case n.Kind == syntax.If && (isTyping(n.Kids[0], "TYPE_CHECKING") || isMainTest(n.Kids[0])):
			if n.Kids[2] != nil {
				kept = append(kept, effective(n.Kids[2].Kids)...)
			}
		case !isInert(n):
			kept = append(kept, n)
		}
	}
	return kept
}

func isInert(n *syntax.Node) bool {
	switch n.Kind {
	case syntax.AnnAssign, syntax.TypeAlias:
		return true
	case syntax.Pass:
		return n.Text == "pass"
	case syntax.ExprStmt:
		return n.Kids[0].Kind == syntax.String || n.Kids[0].Kind == syntax.Constant
	case syntax.ImportFrom:
		return n.Text == "__future__" || isTypingModule(n.Text)
	case syntax.Assign:
		value := n.Kids[len(n.Kids)-1]
		return value.Kind == syntax.Call && isTyping(value.Kids[0], "TypeVar")
	case syntax.FunctionDef:
		decorators := n.Kids[0].Kids
		return len(decorators) > 0 && isTyping(decorators[0], "overload") && len(effective(n.Kids[3].Kids)) == 0
	}
	return false
}

// holdsCall tells a type with checks of its own, as in Annotated[str, Field(max_length=9)], from a plain one.
func holdsCall(n *syntax.Node) (found bool) {
	syntax.Walk(n, func(part *syntax.Node) bool {
		found = found || part.Kind == syntax.Call
		return !found
	})
	return found
}

func isTypingModule(name string) bool { return name == "typing" || name == "typing_extensions" }

// isTyping reports whether n is a name of the typing module, as usually imported.
func isTyping(n *syntax.Node, name string) bool {
	if n.Kind == syntax.Attribute && n.Text == name {
		module := n.Kids[0]
		return module.Kind == syntax.Name && (isTypingModule(module.Text) || module.Text == "t" || module.Text == "_t")
	}
	return isName(n, name)
}

func isName(n *syntax.Node, name string) bool { return n.Kind == syntax.Name && n.Text == name }

func isMainTest(n *syntax.Node) bool {
	return n.Kind == syntax.Compare && n.Text == "==" && isName(n.Kids[0], "__name__") &&
		n.Kids[1].Kind == syntax.String && n.Kids[1].Text == "__main__"
}

// bases returns a class's arguments without object, Generic and type arguments.
func bases(class *syntax.Node) *syntax.Node {
	list := &syntax.Node{Kind: syntax.List}
	for _, base := range class.Kids[1].Kids {
		if base.Kind == syntax.Subscript && isDotted(base.Kids[0]) && !holdsLiteral(base.Kids[1]) {
			base = base.Kids[0]
		}
		if !isName(base, "object") && !isTyping(base, "Generic") {
			list.Kids = append(list.Kids, base)
		}
	}
	return list
}

func isDotted(n *syntax.Node) bool {
	for n.Kind == syntax.Attribute {
		n = n.Kids[0]
	}
	return n.Kind == syntax.Name
}

// holdsLiteral tells a look-up such as BASES["safe"] from type arguments.
func holdsLiteral(index *syntax.Node) bool {
	return index.Kind == syntax.String || index.Kind == syntax.Constant && index.Text != "None"
}
