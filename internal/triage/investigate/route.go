package investigate

import (
	"slices"

	"salve/internal/lists"
	"salve/internal/triage/codebase"
	"salve/internal/vuln"
)

// maxRoutes is the most routes that a model is shown, and so the most that it can rule out.
const maxRoutes = 60

// routesOf returns the distinct lines at which the project's code sets out for a flaw.
// Where no path is known, an import only shows that the package is loaded, and is no route.
func routesOf(v vuln.Verdict, code *codebase.Codebase) []vuln.Evidence {
	if v.Exploitable == vuln.Dismissed || v.Reason == vuln.ReasonMalware {
		return nil
	}
	calls := v.Calls()
	// A path may come back into the project, through a callback, and leave it again.
	for i, step := range v.Evidence {
		if step.Package == "" && (i+1 == len(v.Evidence) || v.Evidence[i+1].Package != "") {
			calls = append(calls, step)
		}
	}
	calls = lists.DistinctBy(calls, func(call vuln.Evidence) vuln.Location { return vuln.Location{File: call.File, Line: call.Line} })
	return slices.DeleteFunc(calls, func(call vuln.Evidence) bool {
		if v.HasPath() {
			return false
		}
		file, err := code.Read(call.File)
		return err == nil && (file.IsImport(call.Line) || !file.IsSource() || call.Line == 0)
	})
}
