package apichange

import (
	"context"
	"path"
	"strings"

	"salve/internal/lang/python/syntax"
	"salve/internal/source"
)

// A Project is the uses that a project's own code makes of imported names.
type Project struct {
	uses []use
	// calls has each call by its place and the last name of what it calls.
	calls map[site]*syntax.Node
}

type site struct {
	file string
	line int
	name string
}

// A use is a full dotted name at a place, and the call if it is called there.
type use struct {
	site
	call *syntax.Node
}

// ReadProject parses the Python files under dir, its tests too. It passes over
// those that it cannot read, and over hidden folders.
func ReadProject(ctx context.Context, dir string) *Project {
	p := &Project{calls: map[site]*syntax.Node{}}
	tree, err := source.Open(ctx, dir, source.Options{Exclude: []string{".*"}})
	if err != nil {
		return p
	}
	for _, name := range tree.Files {
		if path.Ext(name) == ".py" && tree.Real(name) == name {
			code, _ := tree.Bytes(name, syntax.MaxSize)
			if module, err := syntax.Parse(code); err == nil {
				p.read(name, module)
			}
		}
	}
	return p
}

// read leaves out the imports in a try statement, which is how code that supports
// several versions is written.
func (p *Project) read(file string, module *syntax.Node) {
	imported := map[string]string{}
	syntax.Walk(module, func(n *syntax.Node) bool {
		if n.Kind == syntax.Import || n.Kind == syntax.ImportFrom && !strings.HasPrefix(n.Text, ".") {
			for i, b := range bindings(n, "") {
				imported[b.name] = b.target
				if n.Kind == syntax.Import {
					b.target = n.Kids[i].Text
				}
				p.uses = append(p.uses, use{site: site{file, int(n.Line), strings.TrimSuffix(b.target, ".*")}})
			}
		}
		return n.Kind != syntax.Try
	})
	called := map[*syntax.Node]*syntax.Node{}
	syntax.Walk(module, func(n *syntax.Node) bool {
		if n.Kind == syntax.Call {
			called[n.Kids[0]] = n
			p.calls[site{file, int(n.Line), n.Kids[0].Text}] = n
		}
		name := dotted(n)
		first, _, _ := strings.Cut(name, ".")
		if target, ok := imported[first]; ok {
			p.uses = append(p.uses, use{site{file, int(n.Line), target + name[len(first):]}, called[n]})
		}
		return name == ""
	})
}

// dotted returns the text of a name or a chain of attributes on one, or "".
func dotted(n *syntax.Node) string {
	switch n.Kind {
	case syntax.Name:
		return n.Text
	case syntax.Attribute:
		if owner := dotted(n.Kids[0]); owner != "" {
			return owner + "." + n.Text
		}
	}
	return ""
}

type binding struct{ name, target string }

// bindings returns what each part of an import statement binds.
func bindings(statement *syntax.Node, pkg string) []binding {
	from := strings.TrimLeft(statement.Text, ".")
	if dots := len(statement.Text) - len(from); dots > 0 {
		for range dots - 1 {
			pkg = parentOf(pkg)
		}
		from = strings.Trim(pkg+"."+from, ".")
	}
	var all []binding
	for _, alias := range statement.Kids {
		b := binding{alias.Text, strings.TrimPrefix(from+"."+alias.Text, ".")}
		if len(alias.Kids) > 0 && alias.Kids[0] != nil {
			b.name = alias.Kids[0].Text
		} else if statement.Kind == syntax.Import {
			b.name, _, _ = strings.Cut(alias.Text, ".")
			b.target = b.name
		}
		all = append(all, b)
	}
	return all
}
