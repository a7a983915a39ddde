package calls

import (
	"crypto/sha256"
	"fmt"
	"go/token"
	"maps"
	"slices"
	"sort"

	"salve/internal/lang/golang/mention"
	"salve/internal/lang/golang/program"
	"salve/internal/reach/shortest"
)

// A Stored graph holds for any program with the same [Layout] digest. Its fields are for a codec.
type Stored struct {
	Nodes []node
	// Edges holds the resolved calls, and of the others those on a best path. On a shelf,
	// they and the uses have places in the layout for positions.
	Edges []shortest.Edge[step]
	Uses  map[string][]Use
	// Opaque is set if some of the project's code uses values of unknown type, and has no SSA.
	Opaque bool
}

// A Layout puts the pieces of an excerpt end to end. A place in it outlasts every edit that
// leaves those pieces alone, such as one to a test, to dead code or between declarations.
type Layout struct {
	// Digest covers all that a graph rests on, but for the templates and the [Watch].
	Digest string
	// byPlace and byPosition hold the same spans.
	byPlace, byPosition []span
	program             *program.Program
}

type span struct{ place, position token.Pos }

// NewLayout must be called before [Build] frees the excerpt's text.
func NewLayout(prog *program.Program, bound *mention.Bound, excerpt mention.Excerpt) *Layout {
	l, hash, next := &Layout{program: prog}, sha256.New(), token.Pos(1)
	fmt.Fprintln(hash, prog.Arch)
	for _, u := range order(prog, bound) {
		fmt.Fprintf(hash, "%q %q %#v %t %t %d %t %t %#v\n", u.Path, u.Name, *u.Module, u.Own, u.Root, u.RootRole, u.Plugin, u.Cgo, u.StartedAt)
		for _, file := range u.Files {
			pieces, taken := excerpt[file]
			if !taken {
				continue
			}
			for _, piece := range append([]*program.Piece{file.Header()}, pieces...) {
				l.byPlace, next = append(l.byPlace, span{next, piece.Pos()}), next+piece.End()-piece.Pos()+1
				hash.Write([]byte{0, byte(piece.Keyword)}) // no Go text holds a zero
				hash.Write(piece.Text())
			}
		}
	}
	for _, pkg := range prog.Packages {
		if pkg.LacksEmbedded || len(pkg.Embedded) > 0 {
			fmt.Fprintf(hash, "%q %q %t\n", pkg.Path, pkg.Embedded, pkg.LacksEmbedded)
		}
	}
	for _, hidden := range bound.HiddenCalls() {
		fmt.Fprintln(hash, hidden.From, hidden.To, hidden.Linked)
	}
	l.Digest, l.byPosition = fmt.Sprintf("%x", hash.Sum(nil)), slices.Clone(l.byPlace)
	slices.SortFunc(l.byPosition, func(a, b span) int { return int(a.position - b.position) })
	return l
}

// Store returns a graph of the layout's excerpt in a form that can be stored.
func (l *Layout) Store(g *Graph) Stored {
	return g.stored.moved(func(at token.Pos) token.Pos {
		in := l.byPosition[sort.Search(len(l.byPosition), func(i int) bool { return l.byPosition[i].position > at })-1]
		return in.place + at - in.position
	})
}

// Restore returns the graph that was stored for a layout with the same digest.
func (l *Layout) Restore(s Stored) *Graph {
	return newGraph(l.program, s.moved(func(at token.Pos) token.Pos {
		in := l.byPlace[sort.Search(len(l.byPlace), func(i int) bool { return l.byPlace[i].place > at })-1]
		return in.position + at - in.place
	}))
}

func (s Stored) moved(move func(token.Pos) token.Pos) Stored {
	moveStep := func(label *step) {
		if label.At.IsValid() {
			label.At = move(label.At)
		}
	}
	s.Edges, s.Uses = slices.Clone(s.Edges), maps.Clone(s.Uses)
	for i := range s.Edges {
		moveStep(&s.Edges[i].Label)
	}
	for symbol, uses := range s.Uses {
		s.Uses[symbol] = slices.Clone(uses)
		for i := range uses {
			moveStep(&s.Uses[symbol][i].Step)
		}
	}
	return s
}
