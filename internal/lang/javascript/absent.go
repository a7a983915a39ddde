package javascript

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/javascript/checkout"
	"salve/internal/lang/javascript/flow"
	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/reach"
	"salve/internal/source"
	"salve/internal/vuln"
)

var (
	// valuesOnly matches the modules that a build or an operator writes, and that by custom hold only values or types.
	valuesOnly = regexp.MustCompile(`(?i)(^|[/._$+-])(version|revision|build-?info|config|configuration|conf|settings|secrets?|credentials|keys|local|env|environment|aws-exports|types)([._-][\w.-]*)?$|[$+]types/`)
	// generatedName matches the paths that code generators write.
	generatedName = regexp.MustCompile(`(?i)(^|[/._@-])(gen|generated|__generated__)($|[/._-])|_pb$|_pb\.js$`)
	// outputFolder matches a path into what a compiler makes of the project's sources.
	outputFolder = regexp.MustCompile(`(^|/)(dist|build|lib|out|es|esm|cjs|\.next|\.output)(/|$)`)
	dataEndings  = regexp.MustCompile(`\.(json5?|ya?ml|s?css|sass|less|styl|svg|png|jpe?g|gif|webp|ico|woff2?|ttf|html|md|txt|graphql|gql|mp[34]|wasm|node)$`)
)

// absentCode looks at the imports that find nothing. If one is of the project's own
// code, which is generated or in a submodule, it returns that gap. Otherwise it may
// return what a dismissal has to assume of them.
func absentCode(solver *flow.Solver, tree *source.Tree, started []checkout.Gap) (gap *reach.Gap, assumption string) {
	compiled := slices.ContainsFunc(tree.Files, func(file string) bool {
		return summary.IsCode(file) && (strings.Contains("/"+file, "/src/") || path.Ext(file) == ".ts")
	})
	for _, absent := range started {
		if !compiled || generatedName.MatchString(absent.Path) {
			return &reach.Gap{Why: absent.Path + " " + absent.Why}, ""
		}
	}
	for _, absent := range solver.AbsentImports() {
		specifier, _, _ := strings.Cut(absent.Symbol, "?")
		own, name := program.IsRelative(specifier), path.Join(path.Dir(absent.File), specifier)
		found := func(why string) *reach.Gap {
			return &reach.Gap{Why: fmt.Sprintf("%s is imported at %s:%d, and %s", specifier, absent.File, absent.Line, why), Steps: []vuln.Evidence{absent.Evidence}}
		}
		at := slices.IndexFunc(tree.Gaps, func(gap source.Gap) bool {
			return gap.Kind != source.Special && strings.Contains("/"+specifier+"/", "/"+path.Base(gap.Path)+"/")
		})
		switch {
		case absent.Folder:
			if why := reach.WhyPluginsLack(tree, absent.File, specifier, ".js"); why != "" {
				return found(why), ""
			}
		case dataEndings.MatchString(specifier), own && (tree.Has(name+".d.ts") || tree.Has(name+"/index.d.ts") || tree.IsExcluded(name) || tree.IsExcluded(name+".js")):
		case at >= 0:
			return found(tree.Gaps[at].Path + " " + tree.Gaps[at].Why), ""
		case generatedName.MatchString(specifier) && !valuesOnly.MatchString(specifier):
			return found("is generated code that the checkout lacks; generate it, and triage again"), ""
		case absent.Optional || !own && !isIgnoredAlias(tree, absent.File, specifier):
		case !valuesOnly.MatchString(specifier) && (!compiled || !outputFolder.MatchString(specifier)):
			return found("is not in the checkout; if a build writes it, triage after that"), ""
		case assumption == "":
			assumption = fmt.Sprintf("%s, which is imported at %s:%d and is not in the checkout, does not use it", specifier, absent.File, absent.Line)
		}
	}
	for _, gap := range tree.Gaps {
		if gap.Kind == source.Submodule && assumption == "" {
			assumption = fmt.Sprintf("the submodule %s, which is not checked out and which nothing imports, does not use it", gap.Path)
		}
	}
	return nil, assumption
}

// isIgnoredAlias reports whether a specifier such as "@/api/client" may mean a path that git ignores.
func isIgnoredAlias(tree *source.Tree, from, specifier string) bool {
	_, tail, aliased := strings.Cut(specifier, "/")
	for dir := path.Dir(from); aliased; dir = path.Dir(dir) {
		if name := path.Join(dir, tail); tree.IsIgnored(name) || tree.IsIgnored(name+".ts") || tree.IsIgnored(name+".js") {
			return true
		}
		aliased = dir != "."
	}
	return false
}
