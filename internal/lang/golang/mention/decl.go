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
type Kind uint8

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

	// piece is nil for a Startup and a whole package.
	piece *program.Piece
	// related are a type's methods, a method's types, the parts of a Startup, or all
	// the constants of a piece.
	related []*Decl
	uses    *uses
	// live is nil until it is.
	live *arrival
}

func (d *Decl) methods() []*Decl {
	if d.Kind != Type {
		return nil
	}
	return d.related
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
	whole *Decl
	all   []*Decl
	// unnamed holds those that no code can name: "_" and the init functions.
	unnamed []*Decl
	byName  map[string][]*Decl
}

// An index holds a program's declarations.
type index struct {
	program *program.Program
	scopes  map[*program.Package]*scope
	methods map[selector][]*Decl
	imports map[*program.File]imports
	// links holds what runs when a function is called, by //go:linkname.
	links map[*Decl][]*Decl
	// asked holds the packages whose interfaces have a method, or that look it up.
	asked  map[selector]map[*program.Package]bool
	sights map[*program.Package]sight
	// scratch is where the uses of one declaration are collected.
	scratch uses
}

func newIndex(prog *program.Program) *index {
	ix := &index{
		program: prog, scopes: map[*program.Package]*scope{},
		methods: map[selector][]*Decl{}, imports: map[*program.File]imports{},
		links: map[*Decl][]*Decl{}, asked: map[selector]map[*program.Package]bool{}, sights: map[*program.Package]sight{},
	}
	for _, pkg := range prog.Packages {
		s := &scope{whole: &Decl{Package: pkg, Kind: whole}, byName: map[string][]*Decl{}}
		ix.scopes[pkg] = s
		for _, file := range pkg.Files {
			s.addFile(file)
		}
		for _, d := range s.all {
			if owner, method, isMethod := strings.Cut(d.Name, "."); isMethod {
				ix.methods[d.selector()] = append(ix.methods[d.selector()], d)
				d.related = s.typesNamed(owner)
				for _, receiver := range d.related {
					receiver.related = append(receiver.related, d)
					// Declared on an alias, it is still the method of the type behind it.
					if receiver.Name != owner && !receiver.piece.Assigns {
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

func (s *scope) addFile(file *program.File) {
	add := func(name string, kind Kind, piece *program.Piece) *Decl {
		d := &Decl{Package: file.Package, File: file, Name: name, Kind: kind, piece: piece}
		if name == "_" || name == Init && kind != Startup {
			s.unnamed = append(s.unnamed, d)
		} else {
			s.all, s.byName[name] = append(s.all, d), append(s.byName[name], d)
		}
		return d
	}
	startup := add(Init, Startup, nil)
	for i := range file.Pieces {
		piece, kind := &file.Pieces[i], Value
		switch piece.Keyword {
		case token.FUNC:
			kind = Function
		case token.TYPE:
			kind = Type
		}
		var decls []*Decl
		for name := range piece.Names() {
			decls = append(decls, add(name, kind, piece))
		}
		if isInit(piece) || piece.Keyword == token.VAR && piece.Assigns {
			startup.related = append(startup.related, decls[0])
		}
		if piece.Keyword == token.CONST && len(decls) > 1 {
			for _, d := range decls {
				d.related = decls
			}
		}
	}
}

func isInit(piece *program.Piece) bool { return piece.Keyword == token.FUNC && piece.Name == Init }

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
			if !d.piece.Assigns {
				continue
			}
			if alias, ok := d.piece.Parse().(*ast.GenDecl); ok {
				for node := range ast.Preorder(alias.Specs[0].(*ast.TypeSpec).Type) {
					if target, ok := node.(*ast.Ident); ok && !seen[target.Name] {
						seen[target.Name], names = true, append(names, target.Name)
					}
				}
			}
		}
	}
	return found
}

var withoutPointer = strings.NewReplacer("(", "", "*", "", ")", "")

// qualified returns the declarations of a linker's name, such as "a/b.(*T).M".
func (ix *index) qualified(name string) []*Decl {
	folder := strings.LastIndex(name, "/") + 1
	for i := folder; i < len(name); i++ {
		if name[i] != '.' {
			continue
		}
		if pkg := ix.program.Package(strings.ReplaceAll(name[:i], "%2e", ".")); pkg != nil {
			if found := ix.scopes[pkg].byName[withoutPointer.Replace(name[i+1:])]; found != nil {
				return found
			}
		}
	}
	return nil
}

// link joins two names. Either may be the one with the body.
func (ix *index) link(local, remote []*Decl) {
	for _, d := range local {
		ix.links[d] = append(ix.links[d], remote...)
	}
	for _, d := range remote {
		ix.links[d] = append(ix.links[d], local...)
	}
}
