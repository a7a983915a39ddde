package summary

import (
	"bytes"
	"slices"

	js "github.com/ije/esbuild-internal/js_ast"
	"github.com/ije/esbuild-internal/logger"
)

// lines holds the offset at which each line of a text starts. Only a line feed ends a
// line, as for the tools that show a line by its number.
type lines []int

func linesOf(text []byte) lines {
	starts := append(make(lines, 0, bytes.Count(text, []byte("\n"))+1), 0)
	for line := range bytes.Lines(text) {
		if line[len(line)-1] == '\n' {
			starts = append(starts, starts[len(starts)-1]+len(line))
		}
	}
	return starts
}

// at returns the number of the line that holds an offset.
func (l lines) at(offset int) int32 {
	line, _ := slices.BinarySearch(l, offset+1)
	return int32(line)
}

// line returns that of the node that is being read.
func (b *builder) line() int32 { return b.lines.at(int(b.place.Start)) }

// moveTo gives the next steps a node's line. A node that the parser made up may have
// no place, and then keeps that of the code around it.
func (b *builder) moveTo(place logger.Loc) {
	if place.Start > 0 {
		b.place = place
	}
}

// anchor returns the place that stands for an expression. That of a call or an assignment is the
// last name in its target, so that each call in a chain over several lines has its own.
func anchor(e js.Expr) logger.Loc {
	for {
		switch n := e.Data.(type) {
		case *js.EDot:
			return n.NameLoc
		case *js.EIndex:
			return n.Index.Loc
		case *js.ECall:
			e = callee(n.Target)
		case *js.ENew:
			e = n.Target
		case *js.ETemplate:
			if n.TagOrNil.Data == nil {
				return e.Loc
			}
			e = n.TagOrNil
		case *js.EBinary:
			if n.Op < js.BinOpAssign {
				return e.Loc
			}
			e = n.Left
		default:
			return e.Loc
		}
	}
}
