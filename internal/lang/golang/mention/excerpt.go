package mention

import (
	"context"
	"go/ast"
	"go/token"

	"salve/internal/lang/golang/program"
)

// An Excerpt is the part of a build that a call graph needs: the functions that may
// run, and the declarations that it takes to give them types.
type Excerpt struct {
	bound   *Bound
	follows func(*program.Package) bool
	// syntax holds what is taken of each piece.
	syntax map[*program.Piece]ast.Decl
	queue  []*Decl
}

// Excerpt returns the part of this build that may run. Only the packages that follows
// accepts keep the bodies of their functions. The project's own are taken whole.
func (b *Bound) Excerpt(ctx context.Context, follows func(*program.Package) bool) *Excerpt {
	e := &Excerpt{bound: b, follows: follows, syntax: map[*program.Piece]ast.Decl{}}
	for _, pkg := range b.program.Packages {
		if !b.Loads(pkg) {
			continue
		}
		for _, d := range b.Decls(pkg) {
			if isWhole(pkg) || follows(pkg) && (d.Kind == Function || d.Kind == Startup) && b.Phase(d) <= Reflected {
				e.take(d)
			}
		}
		for _, d := range b.scopes[pkg].blank {
			if isWhole(pkg) {
				e.take(d)
			}
		}
	}
	for ; len(e.queue) > 0 && ctx.Err() == nil; e.queue = e.queue[1:] {
		e.read(e.queue[0])
	}
	return e
}

// isWhole reports whether a package is to be checked as the compiler would.
func isWhole(pkg *program.Package) bool { return pkg.Own && pkg.Root }

func (e *Excerpt) take(d *Decl) {
	if !d.taken && d.File != nil && d.File.Role == program.Built && e.bound.Loads(d.Package) {
		d.taken, e.queue = true, append(e.queue, d)
	}
}

func (e *Excerpt) read(d *Decl) {
	// Whether a type fits an interface depends on all its methods.
	for _, method := range d.methods {
		e.take(method)
	}
	var named *uses
	switch piece := d.piece; {
	case d.Kind == Startup:
		for _, piece := range startupPieces(d.File) {
			e.syntax[piece] = piece.Syntax()
		}
		named = e.bound.usesOf(d)
	case e.syntax[piece] != nil:
		return
	case d.Kind == Function && !isWhole(d.Package) && (!e.follows(d.Package) || e.bound.Phase(d) > Reflected):
		e.syntax[piece] = piece.Signature()
		named = e.bound.usesIn(d, e.syntax[piece])
	case piece.Keyword == token.CONST: // a group stays whole
		e.syntax[piece] = piece.Syntax()
		named = e.bound.usesIn(d, piece.Syntax())
	default:
		e.syntax[piece], named = piece.Syntax(), e.bound.usesOf(d)
	}
	for _, u := range named.decls {
		e.take(u.of)
	}
}

// Of returns what is taken of a piece, or nil.
func (e *Excerpt) Of(piece *program.Piece) ast.Decl { return e.syntax[piece] }

// Files returns the excerpts of a package's files.
func (e *Excerpt) Files(pkg *program.Package) (files []*ast.File) {
	for _, file := range pkg.Files {
		if file.Role != program.Built || file.Header == nil {
			continue
		}
		for i := range file.Pieces {
			if decl := e.syntax[&file.Pieces[i]]; decl != nil {
				file.Header.Decls = append(file.Header.Decls, decl)
			}
		}
		files = append(files, file.Header)
	}
	return files
}
