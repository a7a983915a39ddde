package summary

import (
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/python/syntax"
)

// Past these bounds a name is taken as unknown.
const (
	maxNames     = 64
	maxNameSteps = 256
)

// names returns the strings that an expression can be, with "*" for unknown
// text. The flags, Listed and Fixed, say where the unknown text comes from.
func (b *builder) names(n *syntax.Node) (names []string, flags Flags) {
	e := evaluator{scope: b.scope, steps: maxNameSteps}
	names = e.eval(n)
	slices.Sort(names)
	if e.listed && !e.open {
		if flags = Listed; !e.varying {
			flags |= Fixed
		}
	}
	return slices.Compact(names), flags
}

// An evaluator works out strings from the assignments in one module.
type evaluator struct {
	scope *scope
	steps int
	// within holds the variables being worked out, which may be built from themselves.
	within []*variable
	// listed and open record why "*" was given: a kept list, or anything else.
	listed, open bool
	// varying is set if such a list may be filled at run time.
	varying bool
}

func (e *evaluator) unknown() []string {
	e.open = true
	return []string{"*"}
}

func (e *evaluator) eval(n *syntax.Node) []string {
	if e.steps--; n == nil || e.steps < 0 {
		return e.unknown()
	}
	switch n.Kind {
	case syntax.String:
		return []string{n.Text}
	case syntax.Name:
		return e.variable(n.Text, e.eval)
	case syntax.FString:
		return e.concat(n.Kids)
	case syntax.BoolOp:
		return e.union(n.Kids)
	case syntax.IfExp:
		return e.union(n.Kids[1:])
	case syntax.BinOp:
		switch left, right := n.Kids[0], n.Kids[1]; {
		case n.Text == "+":
			return e.concat(terms(n))
		case n.Text == "%" && right.Kind == syntax.Tuple:
			return e.format(left, percentField, right.Kids)
		case n.Text == "%":
			return e.format(left, percentField, n.Kids[1:])
		}
	case syntax.Call:
		if callee := n.Kids[0]; callee.Kind == syntax.Attribute && callee.Text == "format" {
			return e.format(callee.Kids[0], braceField, n.Kids[1:])
		}
	}
	return e.unknown()
}

// variable returns what eval gives for each value assigned to a name.
func (e *evaluator) variable(name string, eval func(*syntax.Node) []string) []string {
	s, v := e.scope.find(name)
	switch {
	case v == nil && name == "__name__":
		return []string{OwnName}
	case v == nil && name == "__package__":
		return []string{OwnPackage}
	case v == nil || slices.Contains(e.within, v):
		return e.unknown()
	}
	e.within = append(e.within, v)
	defer func() { e.within = e.within[:len(e.within)-1] }()
	from := e.scope
	defer func() { e.scope = from }()
	e.scope = s
	var all []string
	for _, source := range v.sources {
		if source.element {
			all = append(all, e.elements(source.node)...)
		} else {
			all = append(all, eval(source.node)...)
		}
		if len(all) > maxNames {
			return e.unknown()
		}
	}
	return all
}

// elements returns the strings that a loop over n runs over.
func (e *evaluator) elements(n *syntax.Node) []string {
	if e.steps--; e.steps < 0 {
		return e.unknown()
	}
	switch {
	case isSequence(n):
		return e.union(n.Kids)
	case n.Kind == syntax.Starred:
		return e.elements(n.Kids[0])
	case n.Kind == syntax.Call && len(n.Kids) == 1 && (calleeName(n.Kids[0]) == "items" || calleeName(n.Kids[0]) == "keys"):
		if n.Kids[0].Kind == syntax.Attribute {
			return e.elements(n.Kids[0].Kids[0])
		}
	case n.Kind == syntax.Attribute && n.Text != "__dict__" && n.Text != "__all__", n.Kind == syntax.Name && e.isConstant(n.Text):
		e.listed, e.varying = true, e.varying || n.Kind != syntax.Name || !e.isWrittenOut(n.Text)
		return []string{"*"}
	}
	return e.unknown()
}

// isConstant reports whether name is a module's variable other than __all__.
func (e *evaluator) isConstant(name string) bool {
	s, _ := e.scope.find(name)
	return s.kind == moduleScope && name != "__all__"
}

// isWrittenOut reports whether a module's variable is a literal list, or is imported
// under a private name, as a package's own tables are.
func (e *evaluator) isWrittenOut(name string) bool {
	_, v := e.scope.find(name)
	if v == nil || len(v.sources) != 1 {
		return false
	}
	list := v.sources[0].node
	return list == nil && name[0] == '_' || list != nil && isSequence(list) && len(list.Kids) > 0
}

func (e *evaluator) union(options []*syntax.Node) []string {
	var all []string
	for _, option := range options {
		if all = append(all, e.eval(option)...); len(all) > maxNames {
			return e.unknown()
		}
	}
	return all
}

func (e *evaluator) concat(parts []*syntax.Node) []string {
	all := []string{""}
	for _, part := range parts {
		endings := e.eval(part)
		if len(all)*len(endings) > maxNames {
			endings = e.unknown()
		}
		var longer []string
		for _, start := range all {
			for _, end := range endings {
				if len(start)+len(end) > maxNameLength {
					return e.unknown()
				}
				longer = append(longer, strings.ReplaceAll(start+end, "**", "*"))
			}
		}
		all = longer
	}
	return all
}

// pickledGlobal matches the name of a class or a function in a pickle.
var pickledGlobal = regexp.MustCompile(`c([\w.]+)\n(\w+)\n`)

// The fields of the two kinds of format string. The first group is empty for a
// field that takes the next argument as it is.
var (
	percentField = regexp.MustCompile(`%(?:s|((?:\(\w+\))?[-0-9.]*[sdir]))`)
	braceField   = regexp.MustCompile(`\{([^{}]*)\}`)
)

func (e *evaluator) format(template *syntax.Node, field *regexp.Regexp, args []*syntax.Node) []string {
	var all []string
	for _, text := range e.eval(template) {
		var parts []*syntax.Node
		end := 0
		for i, at := range field.FindAllStringSubmatchIndex(text, -1) {
			var arg *syntax.Node
			if at[2] == at[3] && i < len(args) {
				arg = args[i]
			}
			parts = append(parts, &syntax.Node{Kind: syntax.String, Text: text[end:at[0]]}, arg)
			end = at[1]
		}
		all = append(all, e.concat(append(parts, &syntax.Node{Kind: syntax.String, Text: text[end:]}))...)
	}
	return all
}
