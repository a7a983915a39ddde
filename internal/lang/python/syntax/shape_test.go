package syntax

import (
	"strconv"
	"strings"
	"testing"
)

var kindNames = strings.Fields(`Block FunctionDef ClassDef Return Delete Assign AugAssign AnnAssign TypeAlias For While
	If With Match Raise Try Assert Import ImportFrom Global Nonlocal ExprStmt Pass Name Constant String Bytes FString
	Attribute Subscript Slice Call Keyword Starred BinOp BoolOp UnaryOp Compare IfExp NamedExpr Lambda Await Yield Tuple
	List Set Dict Comprehension Params Param KwOnly VarArgs KwArgs Alias WithItem Handler Clause Case`)

// fixedKids has, for each kind with a fixed number of kids, "x" for a required
// one and "?" for an optional one.
var fixedKids = map[Kind]string{
	FunctionDef: "xx?x", ClassDef: "xxx", Return: "?", AugAssign: "xx", AnnAssign: "xx?", TypeAlias: "xx",
	For: "xxx?", While: "xx?", If: "xx?", Try: "xx??", Assert: "x?", ExprStmt: "x", Pass: "", Name: "", Constant: "",
	String: "", Bytes: "", Attribute: "x", Subscript: "xx", Slice: "???", Keyword: "x", Starred: "x", BinOp: "xx",
	UnaryOp: "x", IfExp: "xxx", NamedExpr: "xx", Lambda: "xx", Await: "x", Yield: "?", Param: "??", KwOnly: "??",
	VarArgs: "??", KwArgs: "??", Alias: "?", WithItem: "x?", Handler: "??x", Case: "x?x",
}

// checkShape checks what callers rely on when they index Kids.
func checkShape(t *testing.T, tree *Node) {
	t.Helper()
	Walk(tree, func(n *Node) bool {
		shape, fixed := fixedKids[n.Kind]
		if n.Line < 1 || fixed && len(n.Kids) != len(shape) || n.Kind == Dict && len(n.Kids)%2 != 0 {
			t.Fatalf("line %d: malformed %s", n.Line, show(n))
		}
		for i, kid := range n.Kids {
			if optional := fixed && shape[i] == '?' || n.Kind == Dict && i%2 == 0; kid == nil && !optional {
				t.Fatalf("line %d: kid %d is missing from %s", n.Line, i, show(n))
			}
		}
		return true
	})
}

// show writes a tree on one line.
func show(n *Node) string {
	switch {
	case n == nil:
		return "_"
	case n.Kind == Name || n.Kind == Constant:
		return n.Text
	case n.Kind == String:
		return strconv.Quote(n.Text)
	case n.Kind == ExprStmt:
		return show(n.Kids[0])
	}
	parts := []string{kindNames[n.Kind]}
	if n.Text != "" {
		parts = append(parts, n.Text)
	}
	for _, kid := range n.Kids {
		parts = append(parts, show(kid))
	}
	if n.Kind == Block {
		return "{" + strings.Join(parts[1:], "; ") + "}"
	}
	return "(" + strings.Join(parts, " ") + ")"
}
