// Package mention bounds what a Go program can run, from syntax alone. A
// declaration is live once live code names it. A method is live once its type is,
// and live code selects that name or looks methods up by reflection.
//
// This needs no types, so it holds for every platform, for cgo, and for values
// that travel through reflection or unsafe, all of which a call graph misses.
package mention

import (
	"go/ast"
	"go/token"
	"strings"

	"salve/internal/lang/golang/program"
)

// Init is the name of all that runs when a package is imported.
const Init = "init"

// A Kind says what a declaration is.
type Kind int

// The kinds.
const (
	Function Kind = iota // or a method
	Value                // a variable or a constant
	Type
	// Startup is one file's imports, init functions and initial values.
	Startup
	// whole stands for a package, and names each file's Startup.
	whole
)

// A Decl is a top-level declaration. A name has one for each build that defines it.
type Decl struct {
	Package *program.Package
	// File is nil for a whole package.
	File *program.File
	// Name is "F", "T.M" or [Init].
	Name string
	Kind Kind

	syntax []ast.Node
	// methods are a type's, and receivers are the types of a method.
	methods, receivers []*Decl
	// links are what runs when it is called, by //go:linkname.
	links []*Decl
	uses  *uses
}

// Symbol returns the declaration's full name.
func (d *Decl) Symbol() string {
	if d.Kind >= Startup {
		return d.Package.Path
	}
	return d.Package.Path + "." + d.Name
}

// A selector is a method's name. An unexported one belongs to its package.
type selector struct {
	name    string
	private *program.Package
}

func selectorOf(name string, pkg *program.Package) selector {
	if token.IsExported(name) {
		return selector{name: name}
	}
	return selector{name, pkg}
}

func (d *Decl) selector() selector {
	_, name, _ := strings.Cut(d.Name, ".")
	return selectorOf(name, d.Package)
}

// A scope is one package's declarations.
type scope struct {
	whole  *Decl
	all    []*Decl
	byName map[string][]*Decl
}

// An index holds a program's declarations.
type index struct {
	program *program.Program
	scopes  map[*program.Package]*scope
	methods map[selector][]*Decl
	imports map[*program.File]imports
}

func newIndex(prog *program.Program) *index {
	ix := &index{
		program: prog, scopes: map[*program.Package]*scope{},
		methods: map[selector][]*Decl{}, imports: map[*program.File]imports{},
	}
	for _, pkg := range prog.Packages {
		s := &scope{whole: &Decl{Package: pkg, Kind: whole}, byName: map[string][]*Decl{}}
		ix.scopes[pkg] = s
		for _, file := range pkg.Files {
			ix.addFile(s, file)
		}
		for _, d := range s.all {
			if owner, method, isMethod := strings.Cut(d.Name, "."); isMethod {
				ix.methods[d.selector()] = append(ix.methods[d.selector()], d)
				d.receivers = s.typesNamed(owner)
				for _, receiver := range d.receivers {
					receiver.methods = append(receiver.methods, d)
					// Declared on an alias, it is still the method of the type behind it.
					if receiver.Name != owner && !receiver.syntax[0].(*ast.TypeSpec).Assign.IsValid() {
						d.Name = receiver.Name + "." + method
						s.byName[d.Name] = append(s.byName[d.Name], d)
					}
				}
			}
		}
	}
	for _, pkg := range prog.Packages {
		for _, file := range pkg.Files {
			for _, link := range file.Links {
				ix.link(ix.scopes[pkg].byName[link[0]], ix.qualified(link[1]))
			}
		}
	}
	return ix
}

func (ix *index) addFile(s *scope, file *program.File) {
	add := func(name string, kind Kind, syntax ...ast.Node) *Decl {
		d := &Decl{Package: file.Package, File: file, Name: name, Kind: kind, syntax: syntax}
		if name != "_" {
			s.all, s.byName[name] = append(s.all, d), append(s.byName[name], d)
		}
		return d
	}
	startup := add(Init, Startup)
	if file.Syntax == nil {
		return
	}
	for _, decl := range file.Syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if name := program.FuncName(decl); name == Init {
				startup.syntax = append(startup.syntax, decl)
			} else {
				add(name, Function, decl)
			}
		case *ast.GenDecl:
			var inherited ast.Node // a constant with no value repeats the one above
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					add(spec.Name.Name, Type, spec)
				case *ast.ValueSpec:
					if len(spec.Values) > 0 || spec.Type != nil || inherited == nil {
						inherited = spec
					}
					for _, name := range spec.Names {
						add(name.Name, Value, inherited)
					}
					if decl.Tok == token.VAR && len(spec.Values) > 0 {
						startup.syntax = append(startup.syntax, spec)
					}
				}
			}
		}
	}
}

// typesNamed returns the types with a name, and those that it is an alias of.
func (s *scope) typesNamed(name string) []*Decl {
	var found []*Decl
	seen := map[string]bool{}
	for names := []string{name}; len(names) > 0; names = names[1:] {
		for _, d := range s.byName[names[0]] {
			if d.Kind != Type {
				continue
			}
			found = append(found, d)
			if spec := d.syntax[0].(*ast.TypeSpec); spec.Assign.IsValid() {
				for node := range ast.Preorder(spec.Type) {
					if target, ok := node.(*ast.Ident); ok && !seen[target.Name] {
						seen[target.Name], names = true, append(names, target.Name)
					}
				}
			}
		}
	}
	return found
}

// qualified returns the declarations of a linker's name, such as "a/b.(*T).M".
func (ix *index) qualified(name string) []*Decl {
	folder := strings.LastIndex(name, "/") + 1
	for i := folder; i < len(name); i++ {
		if name[i] != '.' {
			continue
		}
		if pkg := ix.program.Package(strings.ReplaceAll(name[:i], "%2e", ".")); pkg != nil {
			if found := ix.scopes[pkg].byName[strings.NewReplacer("(", "", "*", "", ")", "").Replace(name[i+1:])]; found != nil {
				return found
			}
		}
	}
	return nil
}

// link joins two names. Either may be the one with the body.
func (ix *index) link(local, remote []*Decl) {
	for _, d := range local {
		d.links = append(d.links, remote...)
	}
	for _, d := range remote {
		d.links = append(d.links, local...)
	}
}
