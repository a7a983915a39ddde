package java

import (
	"testing"

	"salve/internal/reach/fixdiff"
)

func TestAStampIsIgnoredOnlyWhereNothingElseChanged(t *testing.T) {
	stamp := fixdiff.Symbol{Name: "a.PackageVersion.<clinit>", Kind: fixdiff.Module, Change: fixdiff.Modified}
	pattern := fixdiff.Symbol{Name: "a.VersionRange.<clinit>", Kind: fixdiff.Module, Change: fixdiff.Modified}
	other := fixdiff.Symbol{Name: "a.Printer.print", Kind: fixdiff.Function, Change: fixdiff.Modified}
	if !onlyStamps([]fixdiff.Symbol{stamp, {Name: "a.New.method", Kind: fixdiff.Function, Change: fixdiff.Added}}) {
		t.Error("a stamp and new code were taken for a fix")
	}
	if onlyStamps([]fixdiff.Symbol{pattern, other}) {
		t.Error("a parser's pattern was dropped beside another change")
	}
}
