package reach

import (
	"testing"

	"salve/internal/vuln"
)

func TestAFlawInAToolsOutputIsNotDismissed(t *testing.T) {
	tooling := Dismissed(vuln.Medium, vuln.ReasonTestsOnly, "Only tooling loads it.", nil)
	for summary, want := range map[string]vuln.Exploitability{
		"A DOM clobbering gadget in bundled scripts leads to XSS":    vuln.Undecided,
		"Slow regular expressions in generated code":                 vuln.Undecided,
		"Comparisons are mishandled during minification":             vuln.Undecided,
		"The development server reads any file, resulting in a leak": vuln.Dismissed,
	} {
		if got := forOutput(vuln.Advisory{Summary: summary}, tooling).Exploitable; got != want {
			t.Errorf("%s: got %s", summary, got)
		}
	}
}
