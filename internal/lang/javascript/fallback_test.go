package javascript_test

import (
	"testing"
	"time"

	"salve/internal/limit"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// checkFallback checks that a case's fallback dismisses nothing that its analysis keeps,
// and returns its verdicts.
func checkFallback(t *testing.T, frontEnd reach.FrontEnd, project reach.Project, findings []vuln.Finding, solved []vuln.Verdict) []vuln.Verdict {
	t.Helper()
	driver := &reach.Driver{FrontEnd: frontEnd, Budget: limit.Limits{Time: time.Nanosecond}.Start()}
	verdicts, err := driver.Analyze(t.Context(), project, findings)
	must(t, err)
	for i, v := range verdicts {
		if v.Exploitable == vuln.Dismissed && solved[i].Exploitable != vuln.Dismissed {
			t.Errorf("the fallback dismisses %s, of which the analysis says: %s", findings[i].Package.Name, solved[i].Justification)
		}
	}
	return verdicts
}

func TestFallbackDismissesOnlyWhatNothingNames(t *testing.T) {
	c := layOut(t, "small.txtar")
	c.write(t, "main.js", "require('lib')")
	c.expect("lib .risky false").check(t)
	if v := c.fallback[0]; v.Exploitable != vuln.Undecided {
		t.Errorf("a package that is loaded: %+v", v)
	}
	c.write(t, "main.js", "console.log(1)")
	c.check(t)
	if v := c.fallback[0]; v.Reason != vuln.ReasonNotImported || v.Confidence != vuln.Medium {
		t.Errorf("a package that nothing names: %+v", v)
	}
}
