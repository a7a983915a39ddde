package apichange

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/lang/python/pydist"
	"salve/internal/lang/python/syntax"
)

// maxHops bounds a chain of re-exports and base classes, which may be a cycle.
const maxHops = 12

// A release is a distribution whose modules are parsed as they are asked for.
type release struct {
	*pydist.Distribution
	modules map[string]*scope
}

// A scope is a module or a class.
type scope struct {
	name string
	// module is the scope itself for a module.
	module *scope
	names  map[string]definition
	// inherits has a class's bases, or the modules of a module's star imports.
	inherits []string
	// open is set when it may have names that its text does not show.
	open bool
}

// A definition has at most one field set. With none it is a value of unknown kind.
type definition struct {
	function *syntax.Node
	scope    *scope
	// alias is the full dotted name that it stands for.
	alias string
}

// An answer says whether a name exists.
type answer int

const (
	unknown answer = iota
	found
	absent
)

func newRelease(dist *pydist.Distribution) *release {
	return &release{Distribution: dist, modules: map[string]*scope{}}
}

// hasPrefix reports whether the path of any of the release's files starts so.
func (r *release) hasPrefix(prefix string) bool {
	i, _ := slices.BinarySearch(r.Files, prefix)
	return i < len(r.Files) && strings.HasPrefix(r.Files[i], prefix)
}

// module returns nil if the release has none of the name.
func (r *release) module(name string) *scope {
	if m, seen := r.modules[name]; seen {
		return m
	}
	stem := strings.ReplaceAll(name, ".", "/")
	var m *scope
	if r.hasPrefix(stem+"/") || r.hasPrefix(stem+".") {
		// It stays open if it is compiled, a namespace, or cannot be parsed.
		m = &scope{name: name, names: map[string]definition{}, open: true}
		m.module = m
		for file, parent := range map[string]string{stem + "/__init__.py": name, stem + ".py": parentOf(name)} {
			if source, err := os.ReadFile(filepath.Join(r.Root, file)); err == nil {
				if tree, err := syntax.Parse(source); err == nil {
					m.open = dynamic.Match(source)
					m.read(tree, parent)
				}
			}
		}
	}
	r.modules[name] = m
	return m
}

func parentOf(dotted string) string { return dotted[:max(0, strings.LastIndexByte(dotted, '.'))] }

// read takes the names that a block binds. Relative imports start from pkg.
func (s *scope) read(block *syntax.Node, pkg string) {
	syntax.Walk(block, func(n *syntax.Node) bool {
		switch n.Kind {
		case syntax.FunctionDef:
			s.open = s.open || n.Text == "__getattr__"
			s.names[n.Text] = definition{function: n}
		case syntax.ClassDef:
			class := &scope{name: s.name + "." + n.Text, module: s.module, names: map[string]definition{}}
			for _, base := range n.Kids[1].Kids {
				if base.Kind == syntax.Subscript {
					base = base.Kids[0]
				}
				if name := dotted(base); name != "object" && base.Kind != syntax.Keyword {
					class.inherits = append(class.inherits, s.module.name+"."+name)
				}
			}
			class.read(n.Kids[2], pkg)
			s.names[n.Text] = definition{scope: class}
		case syntax.Import, syntax.ImportFrom:
			for _, b := range bindings(n, pkg) {
				if b.name == "*" {
					s.inherits = append(s.inherits, parentOf(b.target))
				} else {
					s.names[b.name] = definition{alias: b.target}
				}
			}
		case syntax.Assign, syntax.AnnAssign, syntax.TypeAlias:
			for _, target := range n.Kids[:len(n.Kids)-1] {
				syntax.Walk(target, func(n *syntax.Node) bool {
					if n.Kind == syntax.Name {
						s.names[n.Text] = definition{}
					}
					return n.Kind == syntax.Tuple || n.Kind == syntax.List
				})
			}
		default:
			return true
		}
		return false
	})
}

// lookup follows a dotted name through re-exports and base classes.
func (r *release) lookup(name string, hops int) (definition, answer) {
	parts := strings.Split(name, ".")
	d := definition{scope: r.module(parts[0])}
	if d.scope == nil || hops > maxHops {
		return definition{}, unknown
	}
	for _, part := range parts[1:] {
		if d.scope == nil {
			return definition{}, unknown
		}
		var a answer
		if d, a = r.member(d.scope, part, hops); a != found {
			return d, a
		}
	}
	return d, found
}

func (r *release) member(s *scope, name string, hops int) (definition, answer) {
	d, bound := s.names[name]
	if s == s.module && (!bound || d.alias == s.name+"."+name) {
		if m := r.module(s.name + "." + name); m != nil {
			return definition{scope: m}, found
		}
	}
	if bound {
		if d.alias != "" {
			// What it imports from elsewhere is there, whatever it is.
			d, _ = r.lookup(d.alias, hops+1)
		}
		return d, found
	}
	result := absent
	if s.open {
		result = unknown
	}
	for _, other := range s.inherits {
		base, _ := r.lookup(other, hops+1)
		if base.scope == nil {
			result = unknown
		} else if d, a := r.member(base.scope, name, hops+1); a == found {
			return d, a
		} else if a == unknown {
			result = unknown
		}
	}
	return definition{}, result
}
