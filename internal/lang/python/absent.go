package python

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/python/flow"
	"salve/internal/reach"
	"salve/internal/source"
	"salve/internal/vuln"
)

var (
	// valuesOnly matches the modules that a build or an operator writes, and that by custom hold only values.
	valuesOnly = regexp.MustCompile(`(?i)^_*(\w+_)?(version|revision|build|build_?info|config|configuration|conf|settings|secrets?|credentials|local)(_\w*)?$`)
	// generatedName matches the modules that code generators write.
	generatedName = regexp.MustCompile(`(?i)_pb2|_grpc$|_twirp$|_rc$|^ui_|_ui$|(^|_)(gen|generated)($|_)`)
	// compiledEndings are those of the sources from which a build makes a module of the same name.
	compiledEndings = []string{".pyx", ".c", ".cc", ".cpp", ".f90"}
)

// absentCode looks at the imports that find nothing. If one is of the project's own
// code, which is generated or in a submodule, it returns that gap. Otherwise it may
// return what a dismissal has to assume of them.
func absentCode(solver *flow.Solver, tree *source.Tree) (gap *reach.Gap, assumption string) {
	for _, absent := range solver.AbsentImports() {
		name := path.Base(absent.Path)
		exists := func(ending string) bool { return tree.Has(absent.Path + ending) }
		found := func(why string) *reach.Gap {
			return &reach.Gap{Why: fmt.Sprintf("%s is imported at %s, and %s", absent.Symbol, reach.Place(absent.Evidence), why), Steps: []vuln.Evidence{absent.Evidence}}
		}
		// Any folder can be put on the path, so an undeclared import may come from any submodule.
		at := slices.IndexFunc(tree.Gaps, func(gap source.Gap) bool {
			holds := strings.Contains("/"+absent.Path+"/", "/"+path.Base(gap.Path)+"/")
			return gap.Kind == source.Submodule && (holds || !absent.Own && !absent.Optional) || gap.Kind == source.BrokenLink && holds
		})
		ignored := slices.ContainsFunc([]string{absent.Path, path.Join(path.Dir(absent.File), absent.Path)}, func(name string) bool {
			return tree.IsIgnored(name+".py") || tree.IsIgnored(name+"/__init__.py")
		})
		switch {
		case absent.Folder:
			if why := reach.WhyPluginsLack(tree, absent.File, absent.Path, ".py"); why != "" {
				return found(why), ""
			}
		case tree.IsExcluded(absent.Path) || tree.IsExcluded(absent.Path+".py") || exists(".pyx"):
		case at >= 0:
			return found(tree.Gaps[at].Path + " " + tree.Gaps[at].Why), ""
		case generatedName.MatchString(name) && !valuesOnly.MatchString(name):
			return found("is generated code that the checkout lacks; generate it, and triage again"), ""
		case absent.Optional || !absent.Own && !ignored:
		case (ignored || !absent.Stale) && !valuesOnly.MatchString(name) && !slices.ContainsFunc(compiledEndings, exists):
			return found("is not in the checkout; if a build writes it, triage after that"), ""
		case assumption == "":
			assumption = fmt.Sprintf("%s, which is imported at %s and is not in the checkout, does not use it", absent.Symbol, reach.Place(absent.Evidence))
		}
	}
	for _, gap := range tree.Gaps {
		if gap.Kind == source.Submodule && assumption == "" {
			assumption = fmt.Sprintf("the submodule %s, which is not checked out and which nothing imports, does not use it", gap.Path)
		}
	}
	return nil, assumption
}
