package report

import (
	"fmt"
	"strings"

	"salve/internal/prose"
	"salve/internal/vuln"
)

const (
	rangesNotice = "These resolve to a fixed release, but another install may take an affected one. They fail no gate."
	// shownRanges is the most ranges shown in a terminal, unless verbose.
	shownRanges = 8
	// shownRangeIDs is how many of a range's flaws are named.
	shownRangeIDs = 2
)

// rangeAdvice says what a range admits, and what to do about it.
func rangeAdvice(r vuln.AffectedRange) string {
	flaws := prose.First(shownRangeIDs, r.IDs, ", ")
	return fmt.Sprintf("%s admits %s; raise its floor to %s", strings.TrimSpace(r.Name+" "+r.Specifier), flaws, r.Floor)
}

// ranges lists the ranges that admit affected releases.
func (t *text) ranges() {
	if len(t.result.Ranges) == 0 {
		return
	}
	t.gap()
	t.line(0, span{Caution, "RANGES"}, span{Plain, prose.Count(len(t.result.Ranges), "requirement")})
	for i, r := range t.result.Ranges {
		if i == shownRanges && !t.opts.Verbose {
			t.line(2, span{Plain, fmt.Sprintf("and %d more", len(t.result.Ranges)-i)})
			t.shortened = true
			break
		}
		t.line(2, span{cyan, Place(r.File, r.Line)})
		t.paragraph(detailIndent, Plain, rangeAdvice(r), unlimited)
	}
	t.paragraph(2, Faint, rangesNotice, unlimited)
}

func (d Document) mdRanges() string {
	return mdFold(prose.Count(len(d.Ranges), "range")+" admitting affected releases", mdTable("| Where | Advice |", d.Ranges, func(r vuln.AffectedRange) string {
		return mdCells(mdCode(Place(r.File, r.Line)), mdText(rangeAdvice(r)))
	}))
}
