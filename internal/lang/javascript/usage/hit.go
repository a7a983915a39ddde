package usage

import (
	"slices"
	"strings"

	"salve/internal/lang/javascript/program"
	"salve/internal/lists"
	"salve/internal/reach"
	"salve/internal/vuln"
)

type hitKind uint8

const (
	called     hitKind = iota
	calledBack         // it is an argument of the call, whose callee may call it
	touched            // it is read or assigned, and need not be called
	outOfSight
)

// A hit is something that code does with a value.
type hit struct {
	kind hitKind
	call *call
	// at is unset if the code was not read, and place then stands for it.
	at    site
	place vuln.Evidence
	by    *program.Package
	// byName is set if only a name says that it is that value.
	byName bool
	// computed is set if a name on the way to it is, or if the value seems to be another package's.
	computed bool
	// reordered is set if the arguments are not where the function's own documentation has them.
	reordered bool
}

// where names a hit's line, with its package.
func (h hit) where() string {
	if h.at.function != nil {
		h.place = h.at.evidence("")
	}
	return placeOf(h.place)
}

func placeOf(step vuln.Evidence) string {
	if at := strings.LastIndexByte(step.Package, '@'); at > 0 {
		step.File = step.Package[:at] + "/" + step.File
	}
	return reach.Place(step)
}

// maxNamesakes is the number of calls of a function's name that are told apart.
const maxNamesakes = 24

// fewest returns the hits that say who calls a value. One stands for all that a package does out of sight.
func fewest(hits []hit) []hit {
	hits = lists.Distinct(slices.DeleteFunc(hits, func(h hit) bool { return h.kind == touched }))
	namesakes := 0
	for i, h := range hits {
		if h.byName && h.kind != outOfSight {
			if namesakes++; namesakes > maxNamesakes {
				hits[i].kind = outOfSight
			}
		}
	}
	return lists.DistinctBy(hits, func(h hit) hit {
		if h.kind == outOfSight {
			return hit{by: h.by}
		}
		return h
	})
}
