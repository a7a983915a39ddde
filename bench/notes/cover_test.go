package main

import (
	"strings"
	"testing"

	"salve/internal/reach/fixdiff"
)

func TestUncovered(t *testing.T) {
	const source = "class Parser:\n    def feed(\n        self, text): ...\n    @classmethod\n    def parse(cls, text): ...\n"
	needsInstance := func(method string) (bool, error) {
		return takesSelf(source, method[strings.LastIndex(method, ".")+1:]), nil
	}
	function := func(name string) fixdiff.Symbol {
		return fixdiff.Symbol{Name: name, Kind: fixdiff.Function, Change: fixdiff.Modified}
	}
	number := fixdiff.Symbol{Name: "lib.__version__", Kind: fixdiff.Value, Change: fixdiff.Modified}
	guard := fixdiff.Symbol{Name: "lib.guard", Kind: fixdiff.Function, Change: fixdiff.Added}
	for want, fix := range map[string]fixdiff.Fix{
		"": {Changed: []fixdiff.Symbol{function("lib.load"), function("lib.Parser.feed"), number, guard}},
		"it covers 1 of 2 changes, and not lib.load_all":      {Changed: []fixdiff.Symbol{function("lib.load"), function("lib.load_all")}},
		"it covers 0 of 1 changes, and not lib.Parser.parse":  {Changed: []fixdiff.Symbol{function("lib.Parser.parse")}},
		"the fixed release changes none of the existing code": {Changed: []fixdiff.Symbol{number, guard}},
		"the fix may be in fast.c":                            {Changed: []fixdiff.Symbol{function("lib.load")}, Native: []string{"fast.c"}},
	} {
		if got, err := uncovered([]string{"lib.load", "lib.Parser"}, &fix, needsInstance); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
