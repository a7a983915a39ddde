// Package setuppy reads the literal arguments of a setup.py, which it never runs.
package setuppy

import (
	"slices"
	"strings"

	"salve/internal/lang/python/syntax"
)

// A Script is a parsed setup.py.
type Script struct {
	// nodes lists every node in the order of the source, by its text.
	nodes  map[string][]*syntax.Node
	parent map[*syntax.Node]*syntax.Node
}

// An Argument is a place that gives a keyword of setup() a value. The Value is nil
// where the place changes it in some other way.
type Argument struct {
	Line  int
	Value *syntax.Node
}

// Parse reads a script's text.
func Parse(text []byte) (*Script, error) {
	module, err := syntax.Parse(text)
	s := &Script{nodes: map[string][]*syntax.Node{}, parent: map[*syntax.Node]*syntax.Node{}}
	syntax.Walk(module, func(n *syntax.Node) bool {
		word := n.Text
		if n.Kind == syntax.ImportFrom || n.Kind == syntax.Alias {
			word, _, _ = strings.Cut(word, ".")
		}
		s.nodes[word] = append(s.nodes[word], n)
		for _, kid := range n.Kids {
			s.parent[kid] = n
		}
		return true
	})
	return s, err
}

// Mentions reports whether any of the words is a name, a keyword or a whole string.
func (s *Script) Mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return len(s.nodes[word]) > 0 })
}

// Quotes reports whether a word is a whole string.
func (s *Script) Quotes(word string) bool {
	return slices.ContainsFunc(s.nodes[word], func(n *syntax.Node) bool { return n.Kind == syntax.String })
}

// Calls returns the calls of the functions and methods with any of the names.
func (s *Script) Calls(names ...string) (calls []*syntax.Node) {
	for _, name := range names {
		for _, n := range s.nodes[name] {
			if call := s.parent[n]; call.Kind == syntax.Call && call.Kids[0] == n {
				calls = append(calls, call)
			}
		}
	}
	return calls
}

// Arguments returns the places that set a keyword: in any call, as a key of a
// dictionary, or as an item or an attribute.
func (s *Script) Arguments(keyword string) (found []Argument) {
	for _, n := range s.nodes[keyword] {
		var value *syntax.Node
		switch parent := s.parent[n]; {
		case n.Kind == syntax.Keyword:
			value = n.Kids[0]
		case n.Kind == syntax.Attribute && (parent.Kind == syntax.Assign || parent.Kind == syntax.AugAssign):
			value = s.assigned(n)
		case n.Kind != syntax.String:
			continue
		case parent.Kind == syntax.Dict && slices.Index(parent.Kids, n)%2 == 0:
			value = parent.Kids[slices.Index(parent.Kids, n)+1]
		case parent.Kind == syntax.Subscript:
			value = s.assigned(parent)
		case parent.Kind != syntax.Call || parent.Kids[0].Text != "setdefault" && parent.Kids[0].Text != "setattr":
			continue
		}
		found = append(found, Argument{int(n.Line), s.resolve(value)})
	}
	return found
}

// Assignments returns every value that is assigned to a variable.
func (s *Script) Assignments(name string) (values []*syntax.Node) {
	for _, n := range s.nodes[name] {
		if value := s.assigned(n); value != nil && n.Kind == syntax.Name {
			values = append(values, value)
		}
	}
	return values
}

// assigned returns the value of the assignment whose target n is, or nil.
func (s *Script) assigned(n *syntax.Node) *syntax.Node {
	statement := s.parent[n]
	if value := statement.Kids[len(statement.Kids)-1]; value != n && (statement.Kind == syntax.Assign || statement.Kind == syntax.AnnAssign && statement.Kids[0] == n) {
		return value
	}
	return nil
}

// MayChange reports whether a variable is used in a way that can change its value, other
// than by an assignment.
func (s *Script) MayChange(name string) bool {
	return slices.ContainsFunc(s.nodes[name], func(use *syntax.Node) bool {
		return use.Kind != syntax.Keyword && use.Kind != syntax.String && s.assigned(use) == nil &&
			!slices.Contains([]syntax.Kind{syntax.Keyword, syntax.Dict, syntax.BinOp}, s.parent[use].Kind)
	})
}

// resolve returns what a variable stands for, if it is set once and nothing can have
// changed it. It returns any other expression as it is.
func (s *Script) resolve(n *syntax.Node) *syntax.Node {
	if n != nil && n.Kind == syntax.Name {
		if values := s.Assignments(n.Text); len(values) == 1 && !s.MayChange(n.Text) && !s.isShared(values[0]) {
			return values[0]
		}
	}
	return n
}

// isShared reports whether a value is assigned to several variables at once.
func (s *Script) isShared(value *syntax.Node) bool {
	return s.parent[value].Kind == syntax.Assign && len(s.parent[value].Kids) > 2
}

// Strings returns the strings that a list, a tuple or a set starts with, and whether they
// are the whole of the value.
func Strings(value *syntax.Node) (items []*syntax.Node, complete bool) {
	switch {
	case value == nil:
	case value.Kind == syntax.BinOp:
		items, _ = Strings(value.Kids[0])
	case value.Kind == syntax.IfExp:
		items, _ = Strings(value.Kids[1])
	case value.Kind == syntax.List, value.Kind == syntax.Tuple, value.Kind == syntax.Set:
		if end := slices.IndexFunc(value.Kids, func(n *syntax.Node) bool { return n.Kind != syntax.String }); end >= 0 {
			return value.Kids[:end], false
		}
		return value.Kids, true
	}
	return items, false
}

// An Item is an entry of a dictionary.
type Item struct {
	Key   string
	Value *syntax.Node
}

// Items returns the entries that a dictionary starts with, as far as their keys are
// strings, and whether they are the whole of the value.
func (s *Script) Items(value *syntax.Node) (items []Item, complete bool) {
	if value == nil || value.Kind != syntax.Dict {
		return nil, false
	}
	for pair := range slices.Chunk(value.Kids, 2) {
		if pair[0] == nil || pair[0].Kind != syntax.String {
			return items, false
		}
		items = append(items, Item{pair[0].Text, s.resolve(pair[1])})
	}
	return items, true
}
