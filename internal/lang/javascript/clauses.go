package javascript

import (
	"context"
	"fmt"
	"slices"

	"salve/internal/lang/javascript/flow"
	"salve/internal/lang/javascript/usage"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// A noted is a note on one release.
type noted struct {
	label string
	notes.Note
}

func (n noted) key() string {
	return reach.Digest(n.label, n.Via, n.Needs, n.Condition, n.DirectSymbols, n.AppliesTo)
}

// conditionOn returns a note's condition on one of its direct symbols as a clause, if it has one.
func conditionOn(note notes.Note, symbol string) (notes.Clause, bool) {
	tests := note.ClausesOn(symbol)
	return notes.Clause{Call: []string{symbol}, With: tests}, len(tests) > 0
}

// checkClauses decides those of each note on a package that may matter.
func (sub *subproject) checkClauses(ctx context.Context, solver *flow.Solver, uses *usage.Analysis) {
	sub.table.Checks = map[string]reach.Checks{}
	for _, pkg := range solver.Program.All {
		known := map[string]reach.Check{}
		for _, n := range sub.notes {
			if n.label != pkg.Label() || ctx.Err() != nil {
				continue
			}
			check := func(clause notes.Clause) reach.Check {
				key := reach.Digest(clause, n.AppliesTo)
				if _, checked := known[key]; !checked {
					known[key] = uses.Check(pkg, n.Note, clause)
				}
				return known[key]
			}
			checks := reach.Checks{}
			if solver.Loaded(pkg).Phase == reach.Production || n.AppliesTo == notes.Output {
				checks = reach.CheckClauses(n.Note, check)
				for _, symbol := range n.DirectSymbols {
					if clause, given := conditionOn(n.Note, symbol); given {
						checks[reach.Digest(clause)] = check(clause)
					}
				}
			}
			sub.table.Checks[n.key()] = checks
		}
	}
}

// placeNames returns where a package runs, as verdicts say it. It returns nil if that is not known.
func placeNames(place usage.Place) []vuln.Place {
	return map[usage.Place][]vuln.Place{
		usage.Server: {vuln.OnServer}, usage.Browser: {vuln.InBrowser}, usage.Server | usage.Browser: {vuln.OnServer, vuln.InBrowser},
	}[place]
}

// excuse returns why a note's flaw cannot be where a package runs, or "".
func (sub *subproject) excuse(pkg *reach.Package, note notes.Note) string {
	only := func(place vuln.Place) bool { return slices.Equal(pkg.RunsIn, []vuln.Place{place}) && pkg.Gap == nil }
	switch name := pkg.Package.Name; {
	case note.AppliesTo == notes.Server && only(vuln.InBrowser):
		return fmt.Sprintf("The flaw needs a server, and only the browser's bundle holds %s. This assumes that no server runs that code.", name)
	case note.AppliesTo == notes.Browser && only(vuln.OnServer):
		return fmt.Sprintf("The flaw needs a browser, and only the server loads %s. This assumes that no page gets it another way.", name)
	case note.Platform == notes.Windows:
		if image, found := sub.deployment.LinuxImage(sub.files.Files); found {
			return fmt.Sprintf("The flaw exists only on Windows. This assumes that the project runs elsewhere, as it is deployed by %s.", image.File)
		}
	}
	return ""
}
