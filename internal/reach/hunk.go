package reach

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const (
	// MaxDiffedBytes is the size of the largest file whose changes are shown.
	MaxDiffedBytes = 2 << 20
	// ContextLines is the number of unchanged lines around each change.
	ContextLines = 2
)

// A Hunk is one part of a unified diff.
type Hunk struct {
	// Header is the file's "---" and "+++" lines, and Text starts at "@@". Both
	// end with a line break.
	Header, Text string
	// Symbol is the definition that the hunk lies in, if that is known.
	Symbol string
}

// Diff yields the hunks between two versions of a file, each with its lines.
func Diff(file, from, to, before, after string) iter.Seq2[Hunk, *udiff.Hunk] {
	return func(yield func(Hunk, *udiff.Hunk) bool) {
		diff, err := udiff.ToUnifiedDiff(from+"/"+file, to+"/"+file, before, udiff.Lines(before, after), ContextLines)
		if err != nil {
			return
		}
		header := fmt.Sprintf("--- %s\n+++ %s\n", diff.From, diff.To)
		for _, lines := range diff.Hunks {
			one := udiff.UnifiedDiff{From: diff.From, To: diff.To, Hunks: []*udiff.Hunk{lines}}
			if !yield(Hunk{Header: header, Text: strings.TrimPrefix(one.String(), header)}, lines) {
				return
			}
		}
	}
}

// Label names the symbol that the hunk lies in, after its line numbers.
func (h *Hunk) Label(symbol string) {
	h.Symbol = symbol
	h.Text = strings.Replace(h.Text, " @@\n", " @@ "+symbol+"\n", 1)
}

// RankHunks sorts the hunks: those in suspected symbols, those in the functions that
// they call, those in other changed symbols, and last what may be only comments.
func RankHunks(hunks []Hunk, suspected, changed []string) []Hunk {
	var inSuspected, others, inCalled, inChanged, rest []Hunk
	var suspectedText strings.Builder
	for _, h := range hunks {
		if slices.ContainsFunc(suspected, func(name string) bool { return strings.HasPrefix(h.Symbol+".", name+".") }) {
			inSuspected = append(inSuspected, h)
			suspectedText.WriteString(h.Text)
		} else {
			others = append(others, h)
		}
	}
	for _, h := range others {
		switch name := h.Symbol[strings.LastIndex(h.Symbol, ".")+1:]; {
		case name != "" && strings.Contains(suspectedText.String(), name+"("):
			inCalled = append(inCalled, h)
		case slices.Contains(changed, h.Symbol):
			inChanged = append(inChanged, h)
		default:
			rest = append(rest, h)
		}
	}
	return slices.Concat(inSuspected, inCalled, inChanged, rest)
}
