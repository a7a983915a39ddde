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
	"slices"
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

	// piece is nil for a Startup and a whole package.
	piece *program.Piece
	// methods are a type's, and receivers are the types of a method.
	methods, receivers []*Decl
	// links are what runs when it is called, by //go:linkname.
	links []*Decl
	uses  *uses
	// live is nil until it is, and taken is set once it is in the [Excerpt].
	live  *arrival
	taken bool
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
	// blank holds those named "_", and all the others.
	all, blank []*Decl
	byName     map[string][]*Decl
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
			s.addFile(file)
		}
		for _, d := range s.all {
			if owner, method, isMethod := strings.Cut(d.Name, "."); isMethod {
				ix.methods[d.selector()] = append(ix.methods[d.selector()], d)
				d.receivers = s.typesNamed(owner)
				for _, receiver := range d.receivers {
					receiver.methods = append(receiver.methods, d)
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
	add := func(name string, kind Kind, piece *program.Piece) {
		if d := (&Decl{Package: file.Package, File: file, Name: name, Kind: kind, piece: piece}); name == "_" {
			s.blank = append(s.blank, d)
		} else {
			s.all, s.byName[name] = append(s.all, d), append(s.byName[name], d)
		}
	}
	add(Init, Startup, nil)
	for i := range file.Pieces {
		piece := &file.Pieces[i]
		for _, name := range piece.Names {
			switch {
			case isInit(piece):
			case piece.Keyword == token.FUNC:
				add(name, Function, piece)
			case piece.Keyword == token.TYPE:
				add(name, Type, piece)
			default:
				add(name, Value, piece)
			}
		}
	}
}

func isInit(piece *program.Piece) bool { return piece.Keyword == token.FUNC && piece.Names[0] == Init }

// startupPieces returns a file's init functions and initial values.
func startupPieces(file *program.File) (pieces []*program.Piece) {
	for i := range file.Pieces {
		if piece := &file.Pieces[i]; isInit(piece) || piece.Keyword == token.VAR && piece.Assigns {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}

// syntax parses a declaration. A part that does not parse is nil.
func (d *Decl) syntax() (nodes []ast.Node) {
	if d.Kind == Startup {
		for _, piece := range startupPieces(d.File) {
			nodes = append(nodes, piece.Syntax())
		}
		return nodes
	}
	group, ok := d.piece.Syntax().(*ast.GenDecl)
	if !ok || group.Tok != token.CONST {
		return []ast.Node{d.piece.Syntax()}
	}
	var inherited ast.Node // a constant with no value repeats the one above
	for _, spec := range group.Specs {
		spec := spec.(*ast.ValueSpec)
		if len(spec.Values) > 0 || inherited == nil {
			inherited = spec
		}
		if slices.ContainsFunc(spec.Names, func(name *ast.Ident) bool { return name.Name == d.Name }) {
			break
		}
	}
	return []ast.Node{inherited}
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
			if d.piece.Assigns && d.piece.Syntax() != nil {
				for node := range ast.Preorder(d.piece.Syntax().(*ast.GenDecl).Specs[0].(*ast.TypeSpec).Type) {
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
