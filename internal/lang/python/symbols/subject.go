package symbols

import (
	"slices"
	"strings"

	"salve/internal/lang/python/syntax"
	"salve/internal/reach/fixdiff"
)

// subjects returns the symbols that a simple statement defines or acts on: the
// scope itself where that is not plain, and none for a release's own labels.
func (m *module) subjects(in scope, n *syntax.Node) []string {
	var targets []*syntax.Node
	switch n.Kind {
	case syntax.Assign:
		targets = n.Kids[:len(n.Kids)-1]
	case syntax.AugAssign:
		targets = n.Kids[:1]
	case syntax.Delete:
		targets = n.Kids
	case syntax.ExprStmt:
		if receiver := receiverOf(n.Kids[0]); receiver != nil {
			return m.owner(in, receiver)
		}
	}
	if targets == nil {
		return []string{in.name}
	}
	var names []string
	for _, target := range targets {
		syntax.Walk(target, func(t *syntax.Node) bool {
			switch t.Kind {
			case syntax.Tuple, syntax.List, syntax.Starred:
				return true
			case syntax.Name:
				if !isLabel(in, t.Text, n.Kids[len(n.Kids)-1]) {
					names = append(names, in.name+"."+t.Text)
				}
			default:
				names = append(names, m.owner(in, t)...)
			}
			return false
		})
	}
	return names
}

// receiverOf returns the x of x.method(...) or setattr(x, ...), or nil.
func receiverOf(call *syntax.Node) *syntax.Node {
	switch {
	case call.Kind != syntax.Call:
	case call.Kids[0].Kind == syntax.Attribute:
		return call.Kids[0].Kids[0]
	case len(call.Kids) > 1 && (isName(call.Kids[0], "setattr") || isName(call.Kids[0], "delattr")):
		return call.Kids[1]
	}
	return nil
}

// owner returns the symbol that holds an expression such as TABLE["x"].y.
func (m *module) owner(in scope, n *syntax.Node) []string {
	if n.Kind == syntax.Attribute && n.Text == "__doc__" {
		return nil
	}
	var attributes []string // the last comes first
	for ; n.Kind == syntax.Attribute || n.Kind == syntax.Subscript; n = n.Kids[0] {
		attributes = append(attributes, n.Text)
	}
	if isName(n, "__all__") {
		return nil
	}
	for _, holder := range []string{in.name, m.name} {
		name := holder + "." + n.Text
		if n.Kind != syntax.Name || !m.defined[name] {
			continue
		}
		for _, attribute := range slices.Backward(attributes) {
			if !m.defined[name+"."+attribute] {
				break
			}
			name += "." + attribute
		}
		return []string{name}
	}
	return []string{in.name}
}

// isLabel reports whether a variable only describes the code, as its version does.
func isLabel(in scope, name string, value *syntax.Node) bool {
	switch name {
	case "__all__", "__doc__":
		return true
	case "__author__", "__author_email__", "__build__", "__commit_id__", "__copyright__", "__credits__", "__date__",
		"__description__", "__email__", "__license__", "__maintainer__", "__revision__", "__url__",
		"__version__", "__version_info__", "__version_tuple__":
		return in.kind == fixdiff.Module
	}
	switch strings.ToLower(strings.Trim(name, "_")) {
	case "version", "version_info", "version_tuple", "version_json", "version_string", "commit_id", "git_revision":
		// A bare number is more likely the version of a protocol or a file format.
		return in.kind == fixdiff.Module && (value.Kind == syntax.String || value.Kind == syntax.Tuple || value.Text == "None")
	}
	return false
}
