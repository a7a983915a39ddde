package mention

import (
	"cmp"
	"go/ast"
	"go/token"
	"path"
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
	d.uses = &uses{}
	own := ix.scopes[d.Package]
	switch d.Kind {
	case whole:
		d.uses.add(token.NoPos, own.byName[Init]...)
		if d.Package.Name == "main" {
			d.uses.add(token.NoPos, own.byName["main"]...)
		}
		for _, name := range d.Package.Foreign {
			d.uses.add(token.NoPos, ix.qualified(name)...)
		}
		return d.uses
	case Startup:
		for _, imported := range d.File.Imports {
			if pkg := ix.program.Package(imported.Path); pkg != nil {
				d.uses.add(imported.Pos, ix.scopes[pkg].whole)
			}
		}
		for _, name := range d.File.Exports {
			d.uses.add(token.NoPos, own.byName[name]...)
		}
	}
	if d.piece != nil {
		d.uses.add(d.piece.Pos(), d.links...)
	}
	ix.collect(d.uses, d, d.syntax()...)
	return d.uses
}

// usesIn reads other syntax in a declaration's file.
func (ix *index) usesIn(d *Decl, syntax ast.Node) *uses {
	found := &uses{}
	ix.collect(found, d, syntax)
	return found
}

func (ix *index) collect(into *uses, d *Decl, syntax ...ast.Node) {
	r := reader{uses: into, decl: d, imports: ix.importsOf(d.File), own: ix.scopes[d.Package]}
	for _, node := range syntax {
		if node != nil {
			ast.Walk(&r, node)
		}
	}
	for _, q := range r.qualified {
		if r.shadowed[q.X.(*ast.Ident).Name] {
			r.selects(q.Sel.Name, q.Sel.Pos())
		}
	}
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
