package mention

import (
	"context"
	"go/token"

	"salve/internal/lang/golang/program"
)

// An Excerpt is the part of a build that a call graph needs: the functions that may
// run, and the declarations that it takes to give them types. It lists each file's
// pieces in order.
type Excerpt map[*program.File][]*program.Piece

type excerpter struct {
	*Bound
	follows func(*program.Package) bool
	// parts holds what is taken of each piece.
	parts map[*program.Piece]*program.Piece
	taken map[*Decl]bool
	queue []*Decl
}

// Excerpt returns the part of this build that may run. Only the packages that follows
// accepts keep the bodies of their functions. The project's own are taken whole. The
// result is partial once ctx has ended.
func (b *Bound) Excerpt(ctx context.Context, follows func(*program.Package) bool) Excerpt {
	e := &excerpter{Bound: b, follows: follows, parts: map[*program.Piece]*program.Piece{}, taken: map[*Decl]bool{}}
	for _, pkg := range b.program.Packages {
		for _, d := range b.Decls(pkg) {
			if isWhole(pkg) || follows(pkg) && (d.Kind == Function || d.Kind == Startup) && b.Phase(d) <= Reflected {
				e.take(d)
			}
		}
		if isWhole(pkg) {
			e.take(b.scopes[pkg].unnamed...)
		}
	}
	for ; len(e.queue) > 0 && ctx.Err() == nil; e.queue = e.queue[1:] {
		e.read(e.queue[0])
	}
	excerpt := Excerpt{}
	for _, pkg := range b.program.Packages {
		for _, file := range pkg.Files {
			if file.Role != program.Built || !b.Loads(pkg) || file.PackageName == "" {
				continue
			}
			excerpt[file] = nil
			for i := range file.Pieces {
				if part := e.parts[&file.Pieces[i]]; part != nil {
					excerpt[file] = append(excerpt[file], part)
				}
			}
		}
	}
	return excerpt
}

// isWhole reports whether a package is to be checked as the compiler would.
func isWhole(pkg *program.Package) bool { return pkg.Own && pkg.Root }

func (e *excerpter) take(decls ...*Decl) {
	for _, d := range decls {
		if d.File != nil && d.File.Role == program.Built && !e.taken[d] && e.Loads(d.Package) {
			e.taken[d], e.queue = true, append(e.queue, d)
		}
	}
}

func (e *excerpter) read(d *Decl) {
	// Whether a type fits an interface depends on all its methods.
	e.take(d.methods()...)
	var named *uses
	switch piece := d.piece; {
	case d.Kind == Startup:
		e.take(d.related...)
		return
	case d.Kind == Function && d.Name != Init && !isWhole(d.Package) && (!e.follows(d.Package) || e.Phase(d) > Reflected):
		e.parts[piece] = piece.Signature()
		named = e.usesIn(d, e.parts[piece].Parse())
	default:
		if piece.Keyword == token.CONST && e.parts[piece] == nil {
			e.take(d.related...) // their group stays whole
		}
		e.parts[piece], named = piece, e.usesOf(d)
	}
	for _, u := range named.decls {
		e.take(u.of)
	}
}
