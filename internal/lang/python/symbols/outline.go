package symbols

import (
	"context"
	"slices"
	"strings"

	"salve/internal/lang/python/pydist"
	"salve/internal/lang/python/syntax"
	"salve/internal/lists"
	"salve/internal/reach/fixdiff"
)

const (
	// maxMeanings is the most definitions that a name may have for a use of it to count as a use of each.
	maxMeanings = 3
	// maxHops is how many uses are followed from a definition.
	maxHops = 4
)

// An Outline lists the definitions of a release, and the names that each uses. It goes
// by names alone, and knows no types.
type Outline struct {
	Definitions map[string]*Definition
	byName      map[string][]*Definition
	// exported holds the names that a package imports, and so hands to its users.
	exported map[string]bool
}

// A Definition is a function, a class, a value, or a module's own code.
type Definition struct {
	// Name is dotted, as in a [Symbol].
	Name, Module string
	Kind         fixdiff.Kind
	File         string
	// First and Last are its lines.
	First, Last int
	Parameters  []string
	// Keywords is set if it takes **kwargs.
	Keywords bool
	// Uses holds its variables, attributes, keywords and one-word strings.
	Uses map[string]bool
}

// LastName returns the last part of a dotted name.
func LastName(dotted string) string { return dotted[strings.LastIndexByte(dotted, '.')+1:] }

// Owner returns the class or module that holds a dotted name.
func Owner(dotted string) string { return dotted[:max(strings.LastIndexByte(dotted, '.'), 0)] }

// ReadOutline reads those of a release's modules that keep accepts by name. It leaves out a file that does not parse.
func ReadOutline(ctx context.Context, release *pydist.Distribution, keep func(module string) bool) (*Outline, error) {
	o := &Outline{Definitions: map[string]*Definition{}, byName: map[string][]*Definition{}, exported: map[string]bool{}}
	for _, file := range release.Files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if roleOf(file) != rolePython || !keep(moduleName(file)) {
			continue
		}
		source, err := read(release, file)
		if err != nil {
			return nil, err
		}
		if tree, err := syntax.Parse(source); err == nil {
			r := outliner{Outline: o, file: file, aliases: aliasesIn(tree)}
			r.block(r.define(moduleName(file), fixdiff.Module, tree), tree)
		}
	}
	return o, nil
}

func moduleName(file string) string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(file, ".py"), "/__init__"), "/", ".")
}

// aliasesIn returns what each name that an "import … as" binds stands for.
func aliasesIn(tree *syntax.Node) map[string]string {
	aliases := map[string]string{}
	syntax.Walk(tree, func(n *syntax.Node) bool {
		if n.Kind == syntax.Alias && n.Kids[0] != nil {
			aliases[n.Kids[0].Text] = LastName(n.Text)
		}
		return true
	})
	return aliases
}

// An outliner adds one file to an outline.
type outliner struct {
	*Outline
	file    string
	aliases map[string]string
}

// define joins the definitions of one name.
func (r outliner) define(name string, kind fixdiff.Kind, n *syntax.Node) *Definition {
	d := r.Definitions[name]
	if d == nil || d.Kind == fixdiff.Module && kind != fixdiff.Module {
		d = &Definition{Name: name, Module: moduleName(r.file), Kind: kind, File: r.file, First: int(n.Line), Uses: map[string]bool{}}
		if r.Definitions[name] = d; kind != fixdiff.Module {
			r.byName[LastName(name)] = append(r.byName[LastName(name)], d)
		}
	}
	if d.File == r.file {
		d.Last = max(d.Last, int(n.End))
	}
	return d
}

func (r outliner) block(in *Definition, block *syntax.Node) {
	for _, n := range effective(block.Kids) {
		switch {
		case n.Kind == syntax.FunctionDef:
			d := r.define(in.Name+"."+n.Text, fixdiff.Function, n)
			for _, p := range n.Kids[1].Kids {
				if d.Keywords = d.Keywords || p.Kind == syntax.KwArgs; p.Kind != syntax.KwArgs {
					d.Parameters = lists.AppendNew(d.Parameters, p.Text)
				}
			}
			r.use(d, n)
		case n.Kind == syntax.ClassDef:
			d := r.define(in.Name+"."+n.Text, fixdiff.Class, n)
			r.use(d, n.Kids[0], n.Kids[1])
			r.block(d, n.Kids[2])
		case n.Kind == syntax.Assign && len(n.Kids) == 2 && n.Kids[0].Kind == syntax.Name:
			if !isLabel(scope{kind: in.Kind}, n.Kids[0].Text, n.Kids[1]) {
				r.use(r.define(in.Name+"."+n.Kids[0].Text, fixdiff.Value, n), n.Kids[1])
			}
		case n.Kind == syntax.ImportFrom && strings.HasSuffix(r.file, "/__init__.py"):
			for _, alias := range n.Kids {
				r.exported[alias.Text] = true
			}
		default:
			syntax.Walk(n, func(part *syntax.Node) bool {
				if part.Kind == syntax.Block {
					r.block(in, part)
				}
				r.note(in, part)
				return part.Kind != syntax.Block
			})
		}
	}
}

func (r outliner) use(d *Definition, nodes ...*syntax.Node) {
	for _, n := range nodes {
		syntax.Walk(n, func(part *syntax.Node) bool {
			r.note(d, part)
			return true
		})
	}
}

func (r outliner) note(d *Definition, n *syntax.Node) {
	switch n.Kind {
	case syntax.Name, syntax.Attribute, syntax.Keyword, syntax.String:
		if n.Text != "" && !strings.ContainsAny(n.Text, " \n") {
			// The clone lets go of the file's text.
			d.Uses[strings.Clone(n.Text)] = true
		}
		if original, renamed := r.aliases[n.Text]; renamed {
			d.Uses[original] = true
		}
	}
}

// Called returns the definitions with this last name.
func (o *Outline) Called(name string) []*Definition { return o.byName[name] }

// Members returns a class's own methods and values.
func (o *Outline) Members(class string) (members []*Definition) {
	for name, d := range o.Definitions {
		if Owner(name) == class {
			members = append(members, d)
		}
	}
	return members
}

// Reach returns the names of some definitions, and of those that they lead to within a few
// uses. A class among the first leads to all its members. A common name leads only to
// definitions in the module that uses it, and to those whose class or module the user names.
func (o *Outline) Reach(names ...string) map[string]bool {
	reached := map[string]bool{}
	var next []*Definition
	add := func(d *Definition) {
		if d != nil && !reached[d.Name] {
			reached[d.Name], next = true, append(next, d)
		}
	}
	for _, name := range names {
		d := o.Definitions[name]
		if add(d); d != nil && d.Kind == fixdiff.Class {
			for _, member := range o.Members(name) {
				add(member)
			}
		}
	}
	for range maxHops {
		users := next
		next = nil
		for _, user := range users {
			for name := range user.Uses {
				for _, d := range o.byName[name] {
					if len(o.byName[name]) > maxMeanings && d.Module != user.Module && !user.Uses[LastName(Owner(d.Name))] {
						continue
					}
					if add(d); d.Kind == fixdiff.Class {
						add(o.Definitions[d.Name+".__init__"])
						add(o.Definitions[d.Name+".__call__"])
					}
				}
			}
		}
	}
	return reached
}

// Users returns the other definitions that use a definition's name, sorted.
func (o *Outline) Users(definition string) (users []string) {
	for name, d := range o.Definitions {
		if name != definition && (d.Uses[LastName(publicName(definition))] || d.Uses[LastName(definition)]) {
			users = append(users, name)
		}
	}
	slices.Sort(users)
	return users
}

// WayAround returns a definition from which code outside the release may come to a target
// without passing through any of some others, or "" if there is none. Any public name is a
// way in, and so is a private one that nothing is seen to use.
func (o *Outline) WayAround(target string, through []string) string {
	for todo, seen := []string{target}, map[string]bool{target: true}; len(todo) > 0; todo = todo[1:] {
		name := todo[0]
		d, last := o.Definitions[name], LastName(name)
		if slices.Contains(through, name) || d != nil && slices.Contains(through, Owner(name)) && slices.Index(d.Parameters, "self") == 0 {
			continue
		}
		if d == nil || d.Kind == fixdiff.Module || !strings.HasPrefix(last, "_") || strings.HasSuffix(last, "__") {
			return name
		}
		users := o.Users(name)
		if len(users) == 0 || o.exported[last] {
			return name
		}
		for _, user := range users {
			if !seen[user] {
				seen[user], todo = true, append(todo, user)
			}
		}
	}
	return ""
}
