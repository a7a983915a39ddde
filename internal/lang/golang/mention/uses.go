package mention

import (
	"cmp"
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strconv"

	"salve/internal/lang/golang/program"
)

// uses is what one declaration names.
type uses struct {
	decls     []use[*Decl]
	selectors []use[selector]
	// reflects is where it looks up a method that it does not name, if it does.
	reflects token.Pos
}

type use[T any] struct {
	of T
	// at is not set for what no line names, such as a package's files.
	at token.Pos
}

func (u *uses) add(at token.Pos, decls ...*Decl) {
	for _, d := range decls {
		u.decls = append(u.decls, use[*Decl]{d, at})
	}
}

// usesOf reads a declaration, once.
func (ix *index) usesOf(d *Decl) *uses {
	if d.uses != nil {
		return d.uses
	}
	switch own := ix.scopes[d.Package]; {
	case d.Kind == whole:
		d.uses = &uses{}
		d.uses.add(token.NoPos, own.byName[Init]...)
		if d.Package.Name == "main" {
			d.uses.add(token.NoPos, own.byName["main"]...)
		}
		for _, name := range d.Package.Foreign {
			d.uses.add(token.NoPos, ix.qualified(name)...)
		}
	case d.Kind == Startup:
		d.uses = ix.usesOfStartup(d)
	case d.Kind == Value && d.related != nil:
		ix.readConstants(d.related)
	case d.File.Role == program.Built && !d.Package.Partial: // the call graph will most likely want it
		d.uses = ix.usesIn(d, d.piece.Keep())
	default:
		d.uses = ix.usesIn(d, d.piece.Parse())
	}
	return d.uses
}

func (ix *index) usesOfStartup(d *Decl) *uses {
	all := &uses{}
	for _, imported := range d.File.Imports {
		if pkg := ix.program.Package(imported.Path); pkg != nil {
			all.add(imported.Pos, ix.scopes[pkg].whole)
		}
	}
	for _, name := range d.File.Exports {
		all.add(token.NoPos, ix.scopes[d.Package].byName[name]...)
	}
	for _, part := range d.related {
		named := ix.usesOf(part)
		all.decls, all.selectors, all.reflects = append(all.decls, named.decls...), append(all.selectors, named.selectors...), cmp.Or(all.reflects, named.reflects)
	}
	return all
}

// readConstants reads all those of one piece.
func (ix *index) readConstants(decls []*Decl) {
	var inherited ast.Node // a constant with no value repeats the one above
	if group, ok := decls[0].piece.Parse().(*ast.GenDecl); ok {
		for _, spec := range group.Specs {
			spec := spec.(*ast.ValueSpec)
			if len(spec.Values) > 0 || inherited == nil {
				inherited = spec
			}
			for range spec.Names {
				decls[0].uses, decls = ix.usesIn(decls[0], inherited), decls[1:]
			}
		}
	}
	for _, d := range decls {
		d.uses = &uses{}
	}
}

// usesIn returns the first use of each name in some syntax of a declaration's, which may be nil.
func (ix *index) usesIn(d *Decl, syntax ast.Node) *uses {
	ix.scratch = uses{decls: ix.scratch.decls[:0], selectors: ix.scratch.selectors[:0]}
	r := reader{uses: &ix.scratch, index: ix, decl: d, imports: ix.importsOf(d.File), own: ix.scopes[d.Package]}
	if r.add(d.piece.Pos(), ix.links[d]...); syntax != nil {
		ast.Walk(&r, syntax)
	}
	for _, q := range r.qualified {
		if r.shadowed[q.X.(*ast.Ident).Name] {
			r.selects(q.Sel.Name, q.Sel.Pos())
		}
	}
	return &uses{firstUses(r.decls), firstUses(r.selectors), r.reflects}
}

func firstUses[T comparable](all []use[T]) []use[T] {
	seen := map[T]bool{}
	return slices.Clone(slices.DeleteFunc(all, func(u use[T]) bool {
		repeated := seen[u.of]
		seen[u.of] = true
		return repeated
	}))
}

// imports holds a file's imported packages by their local name, "." too.
type imports map[string][]*scope

func (ix *index) importsOf(file *program.File) imports {
	if known, ok := ix.imports[file]; ok {
		return known
	}
	names := imports{}
	for _, imported := range file.Imports {
		if pkg := ix.program.Package(imported.Path); pkg != nil {
			name := cmp.Or(imported.Name, pkg.Name, path.Base(pkg.Path))
			names[name] = append(names[name], ix.scopes[pkg])
		}
	}
	ix.imports[file] = names
	return names
}

// A reader collects uses. It takes a local name for the package-level one that it
// hides, which can only make more code live.
type reader struct {
	*uses
	index   *index
	decl    *Decl
	own     *scope
	imports imports
	// qualified are the selections from an import's name. Where a local of that
	// name exists, they may select a method instead.
	qualified []*ast.SelectorExpr
	shadowed  map[string]bool
}

func (r *reader) Visit(node ast.Node) ast.Visitor {
	switch node := node.(type) {
	case *ast.Ident:
		r.name(node)
	case *ast.FuncDecl:
		if node.Recv != nil {
			ast.Walk(r, node.Recv)
		}
		ast.Walk(r, node.Type)
		if node.Body != nil {
			ast.Walk(r, node.Body)
		}
		return nil
	case *ast.InterfaceType:
		for _, method := range node.Methods.List {
			for _, name := range method.Names {
				r.index.ask(r.decl.Package, name.Name)
			}
		}
	case *ast.Field:
		for _, name := range node.Names {
			r.shadow(name.Name)
		}
		ast.Walk(r, node.Type)
		return nil
	case *ast.CallExpr:
		if fun, ok := node.Fun.(*ast.SelectorExpr); ok && r.looksUp(fun, node.Args) {
			r.selection(fun)
			return nil
		}
	case *ast.SelectorExpr:
		if node.Sel.Name == "MethodByName" {
			r.reflect(node.Pos())
		}
		r.selection(node)
		return nil
	}
	return r
}

func (r *reader) name(name *ast.Ident) {
	if name.Name == Init {
		return
	}
	r.shadow(name.Name)
	r.add(name.Pos(), r.own.byName[name.Name]...)
	for _, dotted := range r.imports["."] {
		r.add(name.Pos(), dotted.byName[name.Name]...)
	}
}

func (r *reader) shadow(name string) {
	if r.imports[name] != nil {
		if r.shadowed == nil {
			r.shadowed = map[string]bool{}
		}
		r.shadowed[name] = true
	}
}

func (r *reader) selection(node *ast.SelectorExpr) {
	if x, ok := node.X.(*ast.Ident); ok && r.imports[x.Name] != nil {
		for _, imported := range r.imports[x.Name] {
			r.add(node.Sel.Pos(), imported.byName[node.Sel.Name]...)
		}
		r.qualified = append(r.qualified, node)
		return
	}
	r.selects(node.Sel.Name, node.Sel.Pos())
	ast.Walk(r, node.X)
}

func (r *reader) selects(name string, at token.Pos) {
	r.selectors = append(r.selectors, use[selector]{selectorOf(name, r.decl.Package), at})
}

// looksUp notes a call that finds methods by reflection, and reports whether a
// literal names the one that it finds.
func (r *reader) looksUp(fun *ast.SelectorExpr, args []ast.Expr) bool {
	switch name := fun.Sel.Name; {
	case name == "MethodByName" && len(args) == 1:
		if literal, ok := args[0].(*ast.BasicLit); ok {
			method, _ := strconv.Unquote(literal.Value)
			r.selects(method, literal.Pos())
			r.index.ask(r.decl.Package, method)
			return true
		}
	case name == "Method" && len(args) == 1, name == "Methods" && len(args) == 0:
		r.reflect(fun.Pos())
	}
	return false
}

func (r *reader) reflect(at token.Pos) {
	// Package reflect does so only for a caller, which is seen itself.
	if pkg := r.decl.Package; !pkg.Std() || pkg.Path != "reflect" && !pkg.Partial {
		r.reflects = cmp.Or(r.reflects, at)
	}
}
