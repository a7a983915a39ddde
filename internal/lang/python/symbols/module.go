package symbols

import (
	"crypto/sha256"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/python/syntax"
	"salve/internal/reach/fixdiff"
)

// A module is one version of a Python file, reduced to its symbols.
type module struct {
	name string
	// pkg is the package that relative imports start from.
	pkg   string
	table fixdiff.Table
	// imports holds the targets of each name that an import binds.
	imports map[string][]string
	// defined holds the names that anything else binds.
	defined map[string]bool
	// inherits holds the classes that have bases.
	inherits map[string]bool
	form     form
}

// A scope is a module or a class.
type scope struct {
	name string
	kind fixdiff.Kind
	// guard is a digest of the conditions and loops around a statement.
	guard []byte
}

func readModule(file string, source []byte) (*module, error) {
	tree, err := syntax.Parse(source)
	if err != nil {
		return nil, err
	}
	m := &module{
		name:     moduleName(file),
		pkg:      strings.ReplaceAll(path.Dir(file), "/", "."),
		table:    fixdiff.Table{},
		imports:  map[string][]string{},
		defined:  map[string]bool{},
		inherits: map[string]bool{},
		form:     form{used: map[string]bool{}, attributes: map[string]bool{}},
	}
	m.block(scope{name: m.name, kind: fixdiff.Module}, tree)
	return m, nil
}

// encode returns the form of nodes under a scope's guard, valid until the next call.
func (m *module) encode(in scope, nodes ...*syntax.Node) []byte {
	m.form.bytes = append(m.form.bytes[:0], in.guard...)
	for _, n := range nodes {
		m.form.write(n)
	}
	return m.form.bytes
}

func (m *module) define(name string, kind fixdiff.Kind, form []byte) {
	m.defined[name] = true
	m.table.Add(name, kind, form)
}

func (m *module) block(in scope, block *syntax.Node) {
	if block != nil {
		for _, n := range effective(block.Kids) {
			m.statement(in, n)
		}
	}
}

func (m *module) statement(in scope, n *syntax.Node) {
	switch n.Kind {
	case syntax.FunctionDef:
		m.define(in.name+"."+n.Text, fixdiff.Function, m.encode(in, n))
	case syntax.ClassDef:
		class := scope{name: in.name + "." + n.Text, kind: fixdiff.Class}
		m.define(class.name, fixdiff.Class, m.encode(in, n.Kids[0], bases(n)))
		if len(bases(n).Kids) > 0 {
			m.inherits[class.name] = true
		}
		m.block(class, n.Kids[2])
	case syntax.Import, syntax.ImportFrom:
		m.importStatement(in, n)
	case syntax.If, syntax.While, syntax.For, syntax.With, syntax.Try, syntax.Match:
		m.compound(in, n)
	default:
		form := m.encode(in, n)
		digest := sha256.Sum256(form) // hashed once, however many targets there are
		for _, name := range m.subjects(in, n) {
			if name == in.name {
				m.define(name, in.kind, digest[:])
			} else {
				m.define(name, fixdiff.Value, digest[:])
			}
		}
	}
}

// compound reads the blocks of a statement such as "if". Its header is part of
// every symbol that they define.
func (m *module) compound(in scope, n *syntax.Node) {
	var header, parts []*syntax.Node
	for _, kid := range n.Kids {
		switch {
		case kid == nil:
		case n.Kind == syntax.Try && kid.Kind == syntax.List:
			parts = append(parts, kid.Kids...)
		case kid.Kind == syntax.Block || kid.Kind == syntax.Case:
			parts = append(parts, kid)
		default:
			header = append(header, kid)
		}
	}
	guard := sha256.Sum256(append(m.encode(in, header...), byte(n.Kind)))
	if len(effective(parts[0].Kids)) == 0 && n.Kind != syntax.Try {
		m.define(in.name, in.kind, guard[:]) // the header is there for its own effects
	}
	for i, part := range parts {
		inner := scope{in.name, in.kind, append(guard[:], byte(i))}
		if part.Kind == syntax.Block {
			m.block(inner, part)
		} else {
			m.clause(inner, part)
		}
	}
}

// clause reads a Handler or a Case.
func (m *module) clause(in scope, n *syntax.Node) {
	guard := sha256.Sum256(m.encode(in, n.Kids[0], n.Kids[1]))
	m.block(scope{in.name, in.kind, guard[:]}, n.Kids[2])
}

func (m *module) importStatement(in scope, n *syntax.Node) {
	for _, alias := range n.Kids {
		bound, target := alias.Text, alias.Text
		switch {
		case n.Kind == syntax.ImportFrom:
			target = m.absolute(n.Text) + "." + alias.Text
		case alias.Kids[0] == nil:
			bound, _, _ = strings.Cut(bound, ".")
			target = bound
		}
		if alias.Kids[0] != nil {
			bound = alias.Kids[0].Text
		}
		name := in.name + "." + bound
		if bound == "*" {
			m.define(in.name, in.kind, []byte(target))
		} else if earlier := m.imports[name]; len(earlier) == 0 || earlier[len(earlier)-1] != target {
			m.imports[name] = append(earlier, target)
			m.table.Add(name, fixdiff.Value, slices.Concat(in.guard, []byte(target)))
		}
	}
}

// absolute resolves the module of a "from" import.
func (m *module) absolute(from string) string {
	name := strings.TrimLeft(from, ".")
	if name == from {
		return from
	}
	parts := strings.Split(m.pkg, ".")
	base := strings.Join(parts[:max(0, len(parts)+1-(len(from)-len(name)))], ".")
	return strings.TrimSuffix(base+"."+name, ".")
}
