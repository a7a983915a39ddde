package typeflow_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/callgraph/cha"
	"golang.org/x/tools/go/callgraph/vta"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/ssa/ssautil"

	"salve/internal/lang/golang/typeflow"
)

func load(t *testing.T, patterns ...string) (*typeflow.Analysis, *ssa.Program, map[*ssa.Function]bool) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax}, patterns...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("loading failed", err)
	}
	program, _ := ssautil.AllPackages(loaded, ssa.InstantiateGenerics)
	program.Build()
	analysis, funcs := typeflow.New(program), ssautil.AllFunctions(program)
	if err := analysis.Add(t.Context(), slices.Collect(maps.Keys(funcs))...); err != nil {
		t.Fatal(err)
	}
	return analysis, program, funcs
}

func refine(t *testing.T, r *typeflow.Resolution, funcs map[*ssa.Function]bool) *typeflow.Resolution {
	refined, err := r.Refine(t.Context(), slices.Collect(maps.Keys(funcs)))
	if err != nil {
		t.Fatal(err)
	}
	return refined
}

// There may be a few more calls, as x/tools follows no value through `v, ok := <-c`.
func TestEveryCallOfXToolsIsFound(t *testing.T) {
	analysis, program, funcs := load(t, "text/template", "encoding/json", "go/printer", "./testdata/flows")
	ours, theirs := analysis.ByTypes(), cha.CallGraph(program)
	for round := range 2 {
		ours, theirs = refine(t, ours, funcs), vta.CallGraph(funcs, theirs)
		found, wanted := 0, 0
		for fn := range funcs {
			for _, targets := range ours.Dynamic(fn) {
				found += len(targets.Funcs)
			}
			for _, edge := range theirs.Nodes[fn].Out {
				if edge.Site.Common().StaticCallee() == nil {
					wanted++
				}
				if !slices.Contains(ours.Callees(edge.Site), edge.Callee.Func) {
					t.Errorf("round %d lacks %v", round, edge)
				}
			}
		}
		if wanted < 1000 || found > wanted+wanted/100 {
			t.Errorf("round %d has %d dynamic calls, against %d", round, found, wanted)
		}
	}
}

// Each function "via…" calls the one method whose receiver has the rest of its name.
func TestValuesFlow(t *testing.T) {
	analysis, _, funcs := load(t, "./testdata/flows")
	resolution, cases := refine(t, analysis.ByTypes(), funcs), 0
	for fn := range funcs {
		receiver, ok := strings.CutPrefix(fn.Name(), "via")
		if !ok || fn.Parent() != nil {
			continue
		}
		var got []string
		for _, targets := range resolution.Dynamic(fn) {
			for _, target := range targets.Funcs {
				got = append(got, target.RelString(fn.Pkg.Pkg))
			}
		}
		if cases++; !slices.Equal(got, []string{"(" + receiver + ").Run"}) {
			t.Errorf("%s calls %q", fn.Name(), got)
		}
	}
	if cases == 0 {
		t.Error("there are no cases")
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := resolution.Refine(cancelled, slices.Collect(maps.Keys(funcs))); err == nil {
		t.Error("a cancelled round gave a result")
	}
}
