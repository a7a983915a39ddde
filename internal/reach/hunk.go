package reach

import (
	"fmt"
	"iter"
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
	h.Text = strings.Replace(h.Text, " @@\n", " @@ "+symbol+"\n", 1)
}
