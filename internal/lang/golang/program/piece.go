package program

import (
	"cmp"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"iter"
	"slices"
	"strings"
)

// A Piece is a top-level declaration, or one line of a group. Its syntax takes twenty
// times the memory of its text, and so is kept only on request. The pieces of one file
// are parsed by one goroutine at a time.
type Piece struct {
	File *File
	// Name lists what it declares, with commas between. A method's is "T.M".
	Name    string
	Keyword token.Token
	// Assigns is set for an alias, and for variables with initial values.
	Assigns bool

	inGroup bool
	// These are offsets in the file. body is the end of a function's signature.
	start, body, end int32
}

// Names yields each name that it declares.
func (p *Piece) Names() iter.Seq[string] { return strings.SplitSeq(p.Name, ",") }

// Pos returns where it starts.
func (p *Piece) Pos() token.Pos { return p.File.base + token.Pos(p.start) }

// End returns the position after it.
func (p *Piece) End() token.Pos { return p.File.base + token.Pos(p.end) }

// HasBody reports whether it is a function that is written in Go.
func (p *Piece) HasBody() bool { return p.Keyword == token.FUNC && p.body < p.end }

// Signature returns a function without its body.
func (p *Piece) Signature() *Piece {
	cut := *p
	cut.end = p.body
	return &cut
}

// Text returns its source, which the caller must not change.
func (p *Piece) Text() []byte { return p.File.text[p.start:p.end] }

// longestPrefix is more than what is put before a piece to make a file of it.
const longestPrefix = 32

// Parse returns its syntax, or nil once the file's Fault says why not. Tables of numbers
// in a variable's value are cut down to one element.
func (p *Piece) Parse() ast.Decl {
	if p.File.Fault != "" {
		return nil
	}
	if syntax, ok := p.File.kept[p]; ok {
		return syntax
	}
	prefix := "package p;"
	if p.inGroup {
		prefix += p.Keyword.String() + " "
	}
	text := slices.Concat([]byte(prefix), p.Text())
	if p.Keyword == token.VAR {
		blankTables(&outliner{text: text})
	}
	// A file before it gives the piece the positions that it has in the program.
	positions := token.NewFileSet()
	positions.AddFile("", -1, int(p.Pos())-len(prefix)-2)
	file, err := parser.ParseFile(positions, "", text, parser.SkipObjectResolution)
	if err != nil || len(file.Decls) != 1 {
		p.File.Fault = explain(p.File, syntaxError(p.File.text))
		return nil
	}
	return file.Decls[0]
}

// Keep is like Parse, and holds the syntax until the file is released.
func (p *Piece) Keep() ast.Decl {
	if p.File.kept == nil {
		p.File.kept = map[*Piece]ast.Decl{}
	}
	p.File.kept[p] = p.Parse()
	return p.File.kept[p]
}

func syntaxError(text []byte) error {
	_, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	return cmp.Or(err, errors.New("its declarations could not be told apart"))
}

// Header returns the file's package clause and imports, as a piece that cannot be parsed.
func (f *File) Header() *Piece { return &Piece{File: f, Keyword: token.PACKAGE, end: f.headerEnd} }

// Parse returns the file with only some of its pieces, or nil once its Fault says why not.
func (f *File) Parse(pieces []*Piece) *ast.File {
	positions := token.NewFileSet()
	positions.AddFile("", -1, int(f.base)-2)
	syntax, _ := parser.ParseFile(positions, "", f.Header().Text(), parser.SkipObjectResolution) // it has been parsed before
	syntax.FileEnd = f.base + token.Pos(len(f.text))
	for _, piece := range pieces {
		syntax.Decls = append(syntax.Decls, piece.Parse())
	}
	if f.Fault != "" {
		return nil
	}
	return syntax
}

// Release frees the file's text and syntax. None of its pieces can be parsed after it.
func (f *File) Release() { f.text, f.kept = nil, nil }
