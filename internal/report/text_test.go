package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"salve/internal/lang/langtest"
	"salve/internal/reach"
	"salve/internal/triage"
	"salve/internal/vuln"
)

func finding(id string, severity vuln.Severity, pin, fixedIn string, verdict vuln.Verdict) vuln.Finding {
	name, version, _ := strings.Cut(pin, "==")
	return vuln.Finding{
		Advisory: vuln.Advisory{ID: id, Summary: "A flaw in " + name, Severity: severity, FixedIn: fixedIn},
		Package:  vuln.Package{Ecosystem: langtest.PyPI, Name: name, Version: version, File: "requirements.txt", Line: len(name)},
		Verdict:  verdict,
	}
}

func longPath() []vuln.Evidence {
	path := []vuln.Evidence{{File: "app.py", Line: 12, Symbol: "yaml.load"}}
	for i := 1; i <= 6; i++ {
		path = append(path, vuln.Evidence{File: "yaml/load.py", Line: i, Symbol: fmt.Sprint("yaml.step", i), Package: "pyyaml@5.3"})
	}
	path[3].Guess, path[6].Guess = "by its name", "by its name"
	return path
}

func sample() *triage.Result {
	called := reach.Exploitable(vuln.High, "The request's body reaches the loader.", longPath())
	unanalysed := reach.Undecided(vuln.ReasonNotAnalyzed, "Its use was not analysed.", nil)
	return &triage.Result{
		SchemaVersion: 1, Packages: 9, Files: []string{"requirements.txt"},
		Findings: []vuln.Finding{
			finding("CVE-1", vuln.SeverityCritical, "pyyaml==5.3", "5.9", called),
			finding("CVE-2", vuln.SeverityHigh, "pyyaml==5.3", "5.10", called),
			finding("CVE-3", vuln.SeverityHigh, "idna==2.7", "3.7", unanalysed),
			finding("CVE-4", vuln.SeverityMedium, "lxml==4.0", "", reach.Undecided(vuln.ReasonImported, "The fix is in native code.", longPath())),
			finding("CVE-5", vuln.SeverityLow, "py==1.0", "1.1", unanalysed),
			finding("CVE-6", vuln.SeverityCritical, "requests==2.19.1", "2.20.0", reach.Dismissed(vuln.High, vuln.ReasonNotImported, "Nothing loads it.", nil)),
		},
		Unchecked: []vuln.Unchecked{
			{File: "requirements.txt", Line: 7, Name: "tool", Why: "installed from a git URL"},
			{File: "web/yarn.lock", Line: 3, Why: "it has a merge conflict"},
		},
	}
}

func render(t *testing.T, result *triage.Result, opts Options) string {
	t.Helper()
	if opts.Gate == "" {
		opts.Gate = triage.GateUrgent
	}
	var out strings.Builder
	if err := Text(&out, result, opts); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func expect(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("missing %q in:\n%s", want, got)
		}
	}
}

func TestText(t *testing.T) {
	const want = `FIX TODAY  1 package, for 2 exploitable findings  (salve fix tries the upgrades)
  pyyaml 5.3  → 5.10  2 exploitable  requirements.txt:6

EXPLOITABLE  2 findings in 1 package

  pyyaml 5.3  → 5.10  requirements.txt:6
  ✗ CVE-1  critical  A flaw in pyyaml
  ✗ CVE-2  high      A flaw in pyyaml
      [high confidence] The request's body reaches the loader.
      → app.py:12  yaml.load
      → yaml/load.py:1  yaml.step1
      ⋮ 3 more steps, 1 guessed
      → yaml/load.py:5  yaml.step5
      → yaml/load.py:6  yaml.step6  (guess)

UNDECIDED  3 findings in 3 packages

  lxml 4.0  no fix known  requirements.txt:4
    CVE-4  medium    A flaw in lxml
      The fix is in native code.
      → app.py:12  yaml.load

  Its use was not analysed.

  idna 2.7  → 3.7  requirements.txt:4
    CVE-3  high      A flaw in idna
  py 1.0  → 1.1  requirements.txt:2
    CVE-5  low       A flaw in py

DISMISSED  1 finding  (--show-dismissed gives the proofs)
  1 never imported:  requests

UNCHECKED  1 file and 1 package
  web/yarn.lock:3
      it has a merge conflict
  requirements.txt:7  tool
      installed from a git URL

To see more, add --cve ID, --package NAME or --verbose.
Checked 9 packages from 1 file. 2 findings fail the gate (✗).
FAIL (urgent): 2 exploitable, 3 undecided, 1 dismissed, 2 unchecked
`
	if got := render(t, sample(), Options{}); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestVerboseLeavesNothingOut(t *testing.T) {
	got := render(t, sample(), Options{Verbose: true, ShowDismissed: true})
	expect(t, got, "yaml.step3  in pyyaml@5.3", "guess: by its name", "fixed in 5.9", "[high confidence] Nothing loads it.")
	if strings.Contains(got, "⋮") || strings.Contains(got, "--verbose") {
		t.Errorf("something was shortened:\n%s", got)
	}
}

func TestLimitChangesNeitherTheGateNorTheUpgrade(t *testing.T) {
	got := render(t, sample(), Options{Limit: 1})
	expect(t, got, "→ 5.10", "(1 not shown: --limit 1)", "(3 not shown: --limit 1)", "FAIL (urgent): 2 exploitable, 3 undecided")
	if n := strings.Count(got, "CVE-"); n != 1 {
		t.Errorf("%d findings are listed:\n%s", n, got)
	}
}

func TestQuietPassStillCountsWhatIsOpen(t *testing.T) {
	const want = "PASS (never): 2 exploitable, 3 undecided, 1 dismissed, 2 unchecked\n"
	if got := render(t, sample(), Options{Gate: triage.GateNever, Quiet: true}); got != want {
		t.Errorf("got %q", got)
	}
}

func TestMalwareIsRemovedNotUpgraded(t *testing.T) {
	result := sample()
	result.Findings[0].Malware = true
	result.Findings[0].Verdict.RecommendedAction = "Replace every secret."
	expect(t, render(t, result, Options{}), "malware: remove it", "Replace every secret.")
}

func TestFiveHundredFindingsStayReadable(t *testing.T) {
	result := &triage.Result{}
	for i := range 500 {
		why := fmt.Sprintf("Reason %d. %s", i, strings.Repeat("很长的 explanation ", 30))
		verdict := reach.Undecided(vuln.ReasonImported, why, longPath())
		if i < 50 {
			path := longPath()
			path[1].Line = i
			verdict = reach.Exploitable(vuln.Medium, why, path)
		}
		f := finding(fmt.Sprint("CVE-2024-", 10000+i), vuln.SeverityHigh, fmt.Sprintf("package%d==1.0", i/25), "2.0", verdict)
		f.Summary = why
		result.Findings = append(result.Findings, f)
		result.Unchecked = append(result.Unchecked, vuln.Unchecked{File: fmt.Sprint("file", i%7), Name: fmt.Sprint("tool", i), Why: fmt.Sprint("cause ", i%20)})
	}
	got := render(t, result, Options{Screen: Screen{Width: 80}})
	lines := strings.Split(got, "\n")
	if len(lines) > 150 {
		t.Errorf("%d lines:\n%s", len(lines), got)
	}
	for _, line := range lines {
		if width(line) > 80 {
			t.Errorf("too wide: %s", line)
		}
	}
	expect(t, got, "package19 1.0", "and 24 more: 24 high", "50 exploitable, 450 undecided, 0 dismissed, 500 unchecked")
	if n := strings.Count(render(t, result, Options{EveryFinding: true}), "CVE-2024-"); n < 500 {
		t.Errorf("only %d of every finding", n)
	}
}

func TestLongTableKeepsEveryGravePackage(t *testing.T) {
	result := &triage.Result{}
	for i := range 100 {
		f := finding(fmt.Sprint("CVE-", i), vuln.SeverityLow, fmt.Sprintf("package%d==1.0", i), "2.0",
			reach.Undecided(vuln.ReasonNotAnalyzed, "Not analysed.", nil))
		if i < 30 {
			f.KEV = vuln.KEVListed
		}
		result.Findings = append(result.Findings, f)
	}
	got := render(t, result, Options{})
	expect(t, got, "✗ package29 1.0  KEV  CVE-29  → 2.0", "And 70 more packages, with 70 low.", "30 findings fail the gate")
}

const hostile = "a\x1b[2J\x1b]0;title\a\u009b31m\u202e\u2066\u2028\r\n\b\x7f\U000E0041z"

func hostileResult() *triage.Result {
	result := sample()
	for i := range result.Findings {
		f := &result.Findings[i]
		f.ID, f.Summary, f.FixedIn, f.Aliases = hostile, hostile, hostile, []string{hostile}
		f.Package = vuln.Package{Name: hostile, Version: hostile, File: hostile, Via: []string{hostile}, AlsoIn: []vuln.Location{{File: hostile}}}
		f.Verdict.Justification = hostile
		f.Verdict.Evidence = []vuln.Evidence{{File: hostile, Symbol: hostile, Package: hostile, Guess: hostile}}
	}
	result.Unchecked = []vuln.Unchecked{{File: hostile, Name: hostile, Why: hostile}, {File: hostile + "\x9b", Why: hostile}}
	return result
}

func assertInert(t *testing.T, out string) {
	t.Helper()
	if !utf8.ValidString(out) || strings.ContainsAny(out, "\x1b\a\u009b\u202e\u2066\u2028\r\b\x7f\U000E0041") {
		t.Errorf("a control character got through: %q", out)
	}
}

func TestUntrustedTextIsInert(t *testing.T) {
	assertInert(t, render(t, hostileResult(), Options{}))
	assertInert(t, render(t, hostileResult(), Options{Verbose: true, ShowDismissed: true}))
	if got, want := Safe("naïve 日本\t\x1b[0m\u202e"), `naïve 日本 \x1b[0m\u202e`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestColorChangesNoLayout(t *testing.T) {
	got := render(t, sample(), Options{Screen: Screen{Color: true}})
	expect(t, got, "\x1b[1;31mFAIL\x1b[0m")
	for _, style := range []Style{"0", Bold, Faint, Alarm, Caution, Good, red, yellow, cyan} {
		got = strings.ReplaceAll(got, "\x1b["+string(style)+"m", "")
	}
	if want := render(t, sample(), Options{}); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestJSON(t *testing.T) {
	for _, result := range []*triage.Result{sample(), hostileResult()} {
		var out strings.Builder
		if err := JSON(&out, result, Options{Gate: triage.GateAny, Limit: 2}); err != nil {
			t.Fatal(err)
		}
		assertInert(t, out.String())
		for _, name := range []string{"aliases", "via", "also_in", "evidence"} {
			expect(t, out.String(), `"`+name+`": [`)
		}
		var got struct {
			triage.Result
			Summary outcome
		}
		if err := json.Unmarshal([]byte(out.String()), &got); err != nil {
			t.Fatal(err)
		}
		if len(got.Findings) != 2 || got.Findings[0].Summary != result.Findings[0].Summary {
			t.Errorf("findings: %+v", got.Findings)
		}
		want := outcome{FailOn: "any", Failing: 6, Exploitable: 2, Undecided: 3, Dismissed: 1, Unchecked: 2, Omitted: 4}
		if got.Summary != want {
			t.Errorf("got %+v, want %+v", got.Summary, want)
		}
	}
}
