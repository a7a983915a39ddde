package main

import (
	"bytes"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"salve/internal/lang/python/syntax"
)

// maxHops bounds the re-exports and base classes that one look-up follows.
const maxHops = 8

// A library is a release's Python files. It finds definitions from their syntax
// alone, so that the analysis under test has no say in which cases exist.
type library struct {
	root  fs.FS
	files []string
}

// A target is a function, a class or a method, as a project would import it.
type target struct {
	module string
	// path holds a top-level name, and for a method its name too.
	path       []string
	definition *syntax.Node
}

// locate finds a dotted name. Advisories also misspell or leave out the module:
// such a name counts if exactly one module defines it.
func (l library) locate(name string) (target, bool) {
	if t, ok := l.resolve(name, maxHops); ok {
		return t, true
	}
	path := strings.Split(name, ".")
	keep := 1
	if len(path) > 1 && strings.IndexFunc(strings.TrimLeft(path[len(path)-2], "_"), unicode.IsUpper) == 0 {
		keep = 2
	}
	path = path[len(path)-keep:]
	var found []target
	for _, file := range l.files {
		module, isPython := strings.CutSuffix(file, ".py")
		if !isPython || strings.ContainsAny(module, "-.") {
			continue
		}
		if text, err := fs.ReadFile(l.root, file); err != nil || !bytes.Contains(text, []byte(path[0])) {
			continue
		}
		module = strings.ReplaceAll(strings.TrimSuffix(module, "/__init__"), "/", ".")
		if definition := l.define(module, path, 0); definition != nil {
			found = append(found, target{module, path, definition})
		}
	}
	if len(found) != 1 {
		return target{}, false
	}
	return found[0], true
}

func (l library) resolve(name string, hops int) (target, bool) {
	parts := strings.Split(name, ".")
	for cut := len(parts) - 1; cut >= max(1, len(parts)-2); cut-- {
		module := strings.Join(parts[:cut], ".")
		if definition := l.define(module, parts[cut:], hops); definition != nil {
			return target{module, parts[cut:], definition}, true
		}
	}
	return target{}, false
}

// define returns the definition that a path leads to in a module, or nil.
func (l library) define(module string, path []string, hops int) *syntax.Node {
	body, pkg := l.parse(module)
	if body == nil || hops < 0 {
		return nil
	}
	for _, n := range statements(body) {
		switch {
		case n.Kind == syntax.ImportFrom && hops > 0:
			if name := imported(n, path[0]); name != "" {
				if t, ok := l.resolve(strings.Join(slices.Concat([]string{absolute(pkg, n.Text), name}, path[1:]), "."), hops-1); ok {
					return t.definition
				}
			}
		case n.Text != path[0]:
		case len(path) == 1 && (n.Kind == syntax.FunctionDef || n.Kind == syntax.ClassDef):
			return n
		case n.Kind == syntax.ClassDef:
			return l.method(module, n, path[1], hops)
		}
	}
	return nil
}

func (l library) method(module string, class *syntax.Node, name string, hops int) *syntax.Node {
	for _, n := range methods(class) {
		if n.Text == name {
			return n
		}
	}
	for _, base := range class.Kids[1].Kids {
		if base.Kind == syntax.Name {
			if n := l.define(module, []string{base.Text, name}, hops-1); n != nil {
				return n
			}
		}
	}
	return nil
}

// parse returns a module's code, and the package that its relative imports start from.
func (l library) parse(module string) (body *syntax.Node, pkg string) {
	stem := strings.ReplaceAll(module, ".", "/")
	text, err := fs.ReadFile(l.root, stem+"/__init__.py")
	if pkg = module; err != nil {
		pkg = parent(module)
		if text, err = fs.ReadFile(l.root, stem+".py"); err != nil {
			return nil, ""
		}
	}
	if body, err = syntax.Parse(text); err != nil {
		return nil, ""
	}
	return body, pkg
}

// statements returns a block's definitions and imports, conditional ones too.
func statements(block *syntax.Node) (all []*syntax.Node) {
	syntax.Walk(block, func(n *syntax.Node) bool {
		if n.Kind == syntax.FunctionDef || n.Kind == syntax.ClassDef || n.Kind == syntax.ImportFrom {
			all = append(all, n)
			return false
		}
		return true
	})
	return all
}

func methods(class *syntax.Node) []*syntax.Node {
	return slices.DeleteFunc(statements(class.Kids[2]), func(n *syntax.Node) bool { return n.Kind != syntax.FunctionDef })
}

// imported returns the name that an import may bind as local, or "".
func imported(from *syntax.Node, local string) string {
	for _, alias := range from.Kids {
		bound := alias.Text
		if len(alias.Kids) > 0 && alias.Kids[0] != nil {
			bound = alias.Kids[0].Text
		}
		switch bound {
		case local:
			return alias.Text
		case "*":
			return local
		}
	}
	return ""
}

func absolute(pkg, module string) string {
	rest := strings.TrimLeft(module, ".")
	if rest == module {
		return module
	}
	for range len(module) - len(rest) - 1 {
		pkg = parent(pkg)
	}
	return strings.Trim(pkg+"."+rest, ".")
}

func parent(module string) string { return module[:max(0, strings.LastIndexByte(module, '.'))] }
