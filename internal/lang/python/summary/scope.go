package summary

import (
	"slices"

	"salve/internal/lang/python/syntax"
)

type scopeKind uint8

const (
	moduleScope scopeKind = iota
	functionScope
	classScope
	comprehensionScope
)

// A scope is a namespace being summarised. Class bodies and comprehensions
// have scopes of their own, but their code joins the enclosing function's.
type scope struct {
	kind   scopeKind
	parent *scope
	fn     *function
	// prefix qualifies the names defined here.
	prefix string
	vars   map[string]*variable
	// declared holds the names in global and nonlocal statements.
	declared map[string]syntax.Kind
	// branches counts the conditional statements around the current one.
	branches int
	class    *class
}

// A variable is a name that a scope binds.
type variable struct {
	reg Reg
	// sources are the expressions assigned to it. A nil one is any value.
	sources []source
	// binding is the index of its Binding plus one, once one is recorded.
	binding int
}

func (v *variable) isPlain() bool {
	return !slices.ContainsFunc(v.sources, func(from source) bool {
		if from.node == nil || from.element {
			return true
		}
		switch from.node.Kind {
		case syntax.FunctionDef:
			return len(from.node.Kids[0].Kids) > 0
		case syntax.Constant, syntax.String, syntax.Tuple, syntax.List, syntax.Set, syntax.Dict:
			return false
		default:
			return true
		}
	})
}

// A source is an expression that a variable takes its value from.
type source struct {
	node *syntax.Node
	// element is set when the variable runs over the expression's elements.
	element bool
}

// declare records the names that a statement or expression binds in s.
func (s *scope) declare(n *syntax.Node) {
	if n == nil {
		return
	}
	switch n.Kind {
	case syntax.FunctionDef, syntax.ClassDef:
		s.bind(n.Text, source{node: n})
		return
	case syntax.Lambda, syntax.Name, syntax.String, syntax.Constant:
		return
	case syntax.Global, syntax.Nonlocal:
		if s.declared == nil {
			s.declared = map[string]syntax.Kind{}
		}
		for _, name := range n.Kids {
			s.declared[name.Text] = n.Kind
		}
	case syntax.Alias:
		if n.Text != "*" {
			s.bind(boundName(n), source{})
		}
	case syntax.Assign:
		last := len(n.Kids) - 1
		for _, target := range n.Kids[:last] {
			s.declareTarget(target, source{node: n.Kids[last]})
		}
	case syntax.AnnAssign:
		if n.Kids[2] != nil {
			s.declareTarget(n.Kids[0], source{node: n.Kids[2]})
		}
	case syntax.NamedExpr:
		s.declareTarget(n.Kids[0], source{node: n.Kids[1]})
	case syntax.For:
		s.declareTarget(n.Kids[0], source{node: n.Kids[1], element: true})
	case syntax.AugAssign, syntax.TypeAlias:
		s.declareTarget(n.Kids[0], source{})
	case syntax.WithItem, syntax.Handler:
		s.declareTarget(n.Kids[1], source{})
	case syntax.Case:
		eachCapture(n.Kids[0], func(name *syntax.Node) { s.bind(name.Text, source{}) })
	case syntax.If:
		if s.isTypeChecking(n.Kids[0]) {
			s.declare(n.Kids[2])
			return
		}
	}
	for _, kid := range n.Kids {
		s.declare(kid)
	}
}

func (s *scope) declareTarget(target *syntax.Node, from source) {
	if target == nil {
		return
	}
	switch target.Kind {
	case syntax.Name:
		s.bind(target.Text, from)
	case syntax.Tuple, syntax.List, syntax.Starred:
		// The parts of a list's elements are still strings that the program keeps.
		if !from.element || from.node.Kind == syntax.Tuple || from.node.Kind == syntax.List {
			from = source{}
		} else {
			from.node = &syntax.Node{Kind: syntax.Starred, Kids: []*syntax.Node{from.node}}
		}
		for _, kid := range target.Kids {
			s.declareTarget(kid, from)
		}
	}
}

func (s *scope) bind(name string, from source) *variable {
	v := s.vars[name]
	if v == nil {
		v = &variable{}
		if s.kind != moduleScope {
			v.reg = s.fn.newReg()
		}
		s.vars[name] = v
	}
	v.sources = append(v.sources, from)
	return v
}

// find returns the scope that name resolves to from s, and its variable there.
// The variable is nil for a name that the module does not bind either.
func (s *scope) find(name string) (*scope, *variable) {
	for at := s; ; at = at.parent {
		if at.kind == moduleScope {
			return at, at.vars[name]
		}
		if at.kind == classScope && at != s {
			continue
		}
		switch v := at.vars[name]; {
		case at.declared[name] == syntax.Global:
			module := at.module()
			return module, module.vars[name]
		case v != nil && at.declared[name] != syntax.Nonlocal:
			return at, v
		}
	}
}

func (s *scope) module() *scope {
	for s.parent != nil {
		s = s.parent
	}
	return s
}

// boundName returns the name that an import's alias binds.
func boundName(alias *syntax.Node) string {
	if len(alias.Kids) > 0 && alias.Kids[0] != nil {
		return alias.Kids[0].Text
	}
	return firstPart(alias.Text)
}

// eachCapture visits the names that a match pattern binds.
func eachCapture(pattern *syntax.Node, visit func(*syntax.Node)) {
	if pattern == nil {
		return
	}
	kids := pattern.Kids
	switch pattern.Kind {
	case syntax.Name:
		if pattern.Text != "_" {
			visit(pattern)
		}
	case syntax.Attribute:
		return
	case syntax.Call:
		kids = kids[1:]
	}
	for _, kid := range kids {
		eachCapture(kid, visit)
	}
}

// isTypeChecking reports whether test is true only for a type checker.
func (s *scope) isTypeChecking(test *syntax.Node) bool {
	if test.Kind != syntax.Name && test.Kind != syntax.Attribute || test.Text != "TYPE_CHECKING" {
		return false
	}
	// A module may define the name itself, as False or as anything else.
	v := s.module().vars[test.Text]
	return test.Kind == syntax.Attribute || v == nil ||
		!slices.ContainsFunc(v.sources, func(from source) bool { return from.node != nil && from.node.Text != "False" })
}
