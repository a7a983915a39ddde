package program

import (
	"cmp"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
)

// A Piece is a top-level declaration, or one line of a group. It is parsed when it is
// asked for, by one goroutine at a time.
type Piece struct {
	File *File
	// Names are those that it declares. A method's is "T.M".
	Names   []string
	Keyword token.Token
	// Assigns is set for an alias, and for variables with initial values.
	Assigns bool

	inGroup bool
	// These are offsets in the file. body is the end of a function's signature.
	start, body, end int
	syntax           ast.Decl
}

// Pos returns where it starts.
func (p *Piece) Pos() token.Pos { return p.File.base + token.Pos(p.start) }

// End returns the position after it.
func (p *Piece) End() token.Pos { return p.File.base + token.Pos(p.end) }

// HasBody reports whether it is a function that is written in Go.
func (p *Piece) HasBody() bool { return p.Keyword == token.FUNC && p.body < p.end }

// Text returns its source.
func (p *Piece) Text() []byte { return p.File.text[p.start:p.end] }

// Syntax returns it parsed, or nil once the file's Fault says why not.
func (p *Piece) Syntax() ast.Decl {
	if p.syntax == nil {
		p.syntax = p.parse(p.end)
	}
	return p.syntax
}

// Signature is like Syntax for a function, and leaves out the body.
func (p *Piece) Signature() ast.Decl {
	if fn, ok := p.syntax.(*ast.FuncDecl); ok {
		return &ast.FuncDecl{Recv: fn.Recv, Name: fn.Name, Type: fn.Type}
	}
	return p.parse(p.body)
}

// longestPrefix is more than what is put before a piece to make a file of it.
const longestPrefix = 32

func (p *Piece) parse(end int) ast.Decl {
	if p.File.Fault != "" {
		return nil
	}
	prefix := "package p;"
	if p.inGroup {
		prefix += p.Keyword.String() + " "
	}
	// A file before it gives the piece the positions that it has in the program.
	positions := token.NewFileSet()
	positions.AddFile("", -1, int(p.Pos())-len(prefix)-2)
	file, err := parser.ParseFile(positions, "", slices.Concat([]byte(prefix), p.File.text[p.start:end]), parser.SkipObjectResolution)
	if err != nil || len(file.Decls) != 1 {
		p.File.Fault = explain(p.File, syntaxError(p.File.text))
		return nil
	}
	if p.Keyword == token.VAR {
		ast.Inspect(file.Decls[0], trimTable)
	}
	return file.Decls[0]
}

func syntaxError(text []byte) error {
	_, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	return cmp.Or(err, errors.New("its declarations could not be told apart"))
}

// trimTable cuts a list or a map of nothing but numbers down to one element, and keeps its
// type. Such tables are a third of many programs, and neither name nor call anything.
func trimTable(node ast.Node) bool {
	table, ok := node.(*ast.CompositeLit)
	if !ok || len(table.Elts) < 2 || !isNumbers(table.Elts...) {
		return true
	}
	switch kind := table.Type.(type) {
	case *ast.MapType:
	case *ast.ArrayType:
		if _, counted := kind.Len.(*ast.Ellipsis); !counted {
			break
		}
		if slices.ContainsFunc(table.Elts, func(e ast.Expr) bool { _, keyed := e.(*ast.KeyValueExpr); return keyed }) {
			return false
		}
		kind.Len = &ast.BasicLit{ValuePos: kind.Len.Pos(), Kind: token.INT, Value: strconv.Itoa(len(table.Elts))}
	default: // it may be a struct
		return false
	}
	table.Elts = []ast.Expr{table.Elts[0]}
	return false
}

func isNumbers(list ...ast.Expr) bool {
	for _, e := range list {
		ok := false
		switch e := e.(type) {
		case *ast.BasicLit:
			ok = e.Kind != token.STRING
		case *ast.UnaryExpr:
			ok = isNumbers(e.X)
		case *ast.KeyValueExpr:
			ok = isNumbers(e.Key, e.Value)
		case *ast.CompositeLit:
			ok = e.Type == nil && isNumbers(e.Elts...)
		}
		if !ok {
			return false
		}
	}
	return true
}

// Release frees the text and the syntax of every file. No piece can be read after it.
func (p *Program) Release() {
	for _, pkg := range p.Packages {
		for _, file := range pkg.Files {
			file.text, file.Header = nil, nil
			for i := range file.Pieces {
				file.Pieces[i].syntax = nil
			}
		}
	}
}
