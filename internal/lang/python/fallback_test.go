package python_test

import (
	"testing"
	"time"

	"salve/internal/limit"
	"salve/internal/vuln"
)

func (l layout) fallBack(t *testing.T, wants []want) []vuln.Verdict {
	driver, project, findings := l.prepare(t, wants)
	driver.Budget = limit.Limits{Time: time.Nanosecond}.Start()
	verdicts, err := driver.Analyze(t.Context(), project, findings)
	must(t, err)
	return verdicts
}

// checkFallback checks that a case's fallback dismisses nothing that its analysis keeps.
func checkFallback(t *testing.T, l layout, wants []want, solved []vuln.Verdict) {
	for i, v := range l.fallBack(t, wants) {
		if v.Exploitable == vuln.Dismissed && solved[i].Exploitable != vuln.Dismissed {
			t.Errorf("the fallback dismisses %s, of which the analysis says: %s", wants[i].dist, solved[i].Justification)
		}
	}
}

func TestFallbackDismissesOnlyWhatNothingNames(t *testing.T) {
	l := layOut(t, testCase{files: map[string]string{
		"app.py": "import lib\n", "tests/test_app.py": "import mocks\n",
		"site/lib/lib.py": "def later(): import extra\n", "site/extra/extra.py": "", "site/mocks/mocks.py": "", "site/unused/unused.py": "",
	}})
	wants := []want{newWant("lib", ""), newWant("extra", ""), newWant("mocks", ""), newWant("unused", "")}
	for i, v := range l.fallBack(t, wants) {
		if reason := []vuln.Reason{vuln.ReasonNotAnalyzed, vuln.ReasonNotAnalyzed, vuln.ReasonTestsOnly, vuln.ReasonNotImported}[i]; v.Reason != reason || v.Confidence == vuln.High {
			t.Errorf("%s: %+v", wants[i].dist, v)
		}
	}
}
