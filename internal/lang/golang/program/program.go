// Package program reads a Go module or workspace with all that it imports: on
// this platform, in every other build, and in tests and tooling.
package program

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/token"
	"path"
	"slices"

	"salve/internal/lang/golang/builds"
	"salve/internal/vuln"
)

// Stdlib is the module name that advisories give the standard library.
const Stdlib = "stdlib"

// A Program is source, split into declarations that are parsed on demand.
type Program struct {
	Fset *token.FileSet
	// Packages is in the order of loading, which is stable.
	Packages []*Package
	// Arch is the architecture of the [Built] files.
	Arch string
	// Absent is the code that the checkout lacks, in or near the program's folders.
	Absent []builds.Absence
	// Unlisted holds the project's folders and files that were read though its tree
	// does not list them, such as vendored ones.
	Unlisted []string

	byPath   map[string]*Package
	byModule map[string][]*Package
	byFile   map[*token.File]*File
}

// A Module is a dependency as it is built, after any replacement.
type Module struct {
	Name, Version string
	// Path starts its packages' import paths. It differs from Name for a fork.
	Path string
	// Dir is its source. A Vendored one holds only the packages in use.
	Dir      string
	Vendored bool
}

// A Role says which builds compile a file.
type Role int

// The roles, from the most to the least certain to ship.
const (
	// Built: the build that is analysed.
	Built Role = iota
	// OtherBuild: only another platform, or a build tag.
	OtherBuild
	// Tooling: only tests, generators and tools.
	Tooling
)

// A Package is one folder of Go files.
type Package struct {
	Path, Name string
	// Module is nil for a package that nothing provides.
	Module *Module
	// Own is set for the project's code, which vendored code is not.
	Own bool
	// Root is set for a package that is analysed for its own sake, in RootRole.
	Root     bool
	RootRole Role
	// StartedAt is the command that makes a root of a dependency's program. If that is
	// a Plugin, its exported functions are called from outside.
	StartedAt vuln.Evidence
	Plugin    bool
	// Folder is relative to the project if the package is Own, else to its module.
	Folder string
	Files  []*File
	// Assets are its native and embedded files, relative to Folder.
	Assets []string
	// Foreign names the functions that its assembly refers to, as "path.name".
	Foreign []string
	Cgo     bool
	// Partial is set when only its Built files were read.
	Partial bool
	// Fault says why it was not read, or is empty. Absent is set when that is for
	// want of a download.
	Fault  string
	Absent bool
	// Embedded are the Assets that go:embed puts into the program.
	// LacksEmbedded is set when one of those is not in the checkout.
	Embedded      []string
	LacksEmbedded bool

	// withTests is set when its test files are part of a product.
	withTests bool
}

// A File is one Go file.
type File struct {
	Package *Package
	Name    string
	Role    Role
	// Selection decides which builds compile it.
	Selection builds.File
	// Pieces is what follows its imports. Fault says why it was not read, which may
	// show only as a piece is parsed. PackageName is empty if nothing of it was read.
	PackageName string
	Pieces      []Piece
	Fault       string
	Imports     []Import
	// Links pairs a local name with the "path.name" that //go:linkname joins it to.
	Links [][2]string
	// Exports are the functions that C code can call.
	Exports []string

	text []byte
	kept map[*Piece]ast.Decl
	// base is the position of its first byte.
	base      token.Pos
	headerEnd int32
	// breaks holds the offset of each line's end.
	breaks []int32
}

// An Import is one line of a file's imports.
type Import struct {
	// Name is empty unless the line gives one.
	Name, Path string
	Pos        token.Pos
}

// Package returns the package with an import path, or nil.
func (p *Program) Package(path string) *Package { return p.byPath[path] }

// PackagesOf returns the packages of a module, by its name.
func (p *Program) PackagesOf(module string) []*Package { return p.byModule[module] }

// FileAt returns the file that holds a position, or nil.
func (p *Program) FileAt(pos token.Pos) *File { return p.byFile[p.Fset.File(pos)] }

// Step returns the evidence that symbol is used at a position in one of the files.
func (p *Program) Step(pos token.Pos, symbol string) vuln.Evidence {
	file := p.FileAt(pos)
	step := vuln.Evidence{File: file.Path(), Line: file.lineOf(pos), Symbol: symbol}
	if pkg := file.Package; !pkg.Own {
		step.Package = pkg.Module.Name + "@" + pkg.Module.Version
	}
	return step
}

// Place returns a position as "file:line".
func (p *Program) Place(pos token.Pos) string {
	file := p.FileAt(pos)
	if file == nil {
		return "-"
	}
	return fmt.Sprintf("%s:%d", file.Path(), file.lineOf(pos))
}

// lineOf takes no notice of //line comments, which could name any file.
func (f *File) lineOf(pos token.Pos) int {
	before, _ := slices.BinarySearch(f.breaks, int32(pos-f.base))
	return before + 1
}

func lineBreaks(text []byte) []int32 {
	breaks, end := make([]int32, 0, bytes.Count(text, []byte("\n"))+1), 0
	for line := range bytes.Lines(text) {
		end += len(line)
		breaks = append(breaks, int32(end-1))
	}
	return breaks
}

// Size returns the length of its text, until that is released.
func (f *File) Size() int { return len(f.text) }

// Path is relative to the project if the package is Own, else to its module.
func (f *File) Path() string { return path.Join(f.Package.Folder, f.Name) }

// Std reports whether the package is in the standard library.
func (p *Package) Std() bool { return p.Module != nil && p.Module.Name == Stdlib }

// Receiver returns the name of a method's type, or "" for a function.
func Receiver(fn *ast.FuncDecl) string {
	if fn.Recv == nil || len(fn.Recv.List) == 0 {
		return ""
	}
	for node := range ast.Preorder(fn.Recv.List[0].Type) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}

// FuncName returns "F" or "T.M", as advisories write it.
func FuncName(fn *ast.FuncDecl) string {
	if receiver := Receiver(fn); receiver != "" {
		return receiver + "." + fn.Name.Name
	}
	return fn.Name.Name
}
