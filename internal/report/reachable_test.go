package report

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"salve/internal/inventory/lockfile"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/triage"
	"salve/internal/vuln"
)

const proxyQuestion = "Does a lenient proxy stand in front?"

func asking(id, pin, fact, question string) vuln.Finding {
	path := []vuln.Evidence{{File: "app.py", Line: 12, Symbol: "POST /login", EntryPoint: true}, {File: "http.py", Line: 3, Symbol: "http.parse", Package: "http@1"}}
	return finding(id, vuln.SeverityHigh, pin, "2.0", reach.Reachable("A path leads to it.", vuln.Question{Fact: fact, Text: question}, path))
}

func reachableDocument() Document {
	return documentOf(
		finding("CVE-1", vuln.SeverityHigh, "h11==1.0", "1.5", reach.Exploitable(vuln.High, "It is called.", longPath()[:1])),
		asking("CVE-2", "h11==1.0", "lenient-proxy", proxyQuestion),
		asking("CVE-3", "gunicorn==1.0", "lenient-proxy", proxyQuestion),
		asking("CVE-4", "idna==1.0", "", "Can an attacker's data come to it?"),
		finding("CVE-5", vuln.SeverityLow, "py==1.0", "", reach.Undecided(vuln.ReasonImported, "It is loaded.", nil)),
	)
}

func TestTextOpensWithUpgradesAndClosesWithQuestions(t *testing.T) {
	const want = `FIX TODAY  1 package, for 1 exploitable finding  (salve fix tries the upgrades)
  h11 1.0  → 2.0  1 exploitable, 1 more open  requirements.txt:3

EXPLOITABLE  1 finding in 1 package

  h11 1.0  → 2.0  requirements.txt:3
  ✗ CVE-1  high      A flaw in h11
      [high confidence] It is called.
      → app.py:12  yaml.load

REACHABLE  3 findings in 3 packages
  A path leads to each, but an attack is neither shown nor ruled out.

  gunicorn 1.0  → 2.0  requirements.txt:8
    CVE-3  high      A flaw in gunicorn
      → app.py:12  POST /login  … http.parse
      ? Does a lenient proxy stand in front? (fact lenient-proxy)

  h11 1.0  → 2.0  requirements.txt:3
    CVE-2  high      A flaw in h11
      → app.py:12  POST /login  … http.parse
      ? Does a lenient proxy stand in front? (fact lenient-proxy)

  idna 1.0  → 2.0  requirements.txt:4
    CVE-4  high      A flaw in idna
      → app.py:12  POST /login  … http.parse
      ? Can an attacker's data come to it?

UNDECIDED  1 finding in 1 package

  py 1.0  no fix known  requirements.txt:2
    CVE-5  low       A flaw in py
      It is loaded.

QUESTIONS  1 answer could settle 2 findings
  Paste this at the end of salve.toml. Uncomment what you know: false for no,
  which dismisses, or true for yes.

  [facts]
  # Does a lenient proxy stand in front?
  # 2 findings in gunicorn, h11
  # lenient-proxy = false

To see more, add --cve ID, --package NAME or --verbose.
Checked 5 packages from 1 file. 1 finding fails the gate (✗).
FAIL (urgent): 1 exploitable, 4 undecided, 0 dismissed, 0 unchecked; 3 of the undecided reachable
`
	if got := render(t, reachableDocument().Result, Options{}); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	expect(t, render(t, reachableDocument().Result, Options{Verbose: true}), "A path leads to it.", "→ app.py:12  POST /login\n", "http.parse  in http@1")
}

func TestEveryFormatSetsReachableApart(t *testing.T) {
	d := reachableDocument()
	for format, wanted := range map[Format][]string{
		AsJSON:      {`"reason": "reachable"`, `"fact": "lenient-proxy"`, `"entry_point": true`, `"undecided": 4`, `"reachable": 3`, `"facts": []`},
		AsSARIF:     {"CVE-2 in h11 1.0 is reachable.", "Open question: " + proxyQuestion, `"fact": "lenient-proxy"`, "[app.py:12 (POST /login)](1)"},
		AsOpenVEX:   {`"under_investigation",` + "\n" + `      "status_notes": "Salve: reachable. A path leads to it. Open question: ` + proxyQuestion},
		AsCycloneDX: {`"in_triage"`, `"value": "reachable"`, `"value": "` + proxyQuestion},
		AsGitHub:    {"::notice file=app.py,line=12,title=CVE-2 in h11 1.0::CVE-2 in h11 1.0 is reachable.", proxyQuestion},
		AsMarkdown:  {"4 undecided (3 of them reachable)", "### Fix today", "| `h11 1.0` | → 2.0 |", "<summary>3 reachable", "`app.py:12 (POST /login)`", "```toml\n[facts]\n"},
		AsHTML:      {"Fix today", `data-verdict="reachable"`, "Reachable <b>3</b>", "Undecided <b>1</b>", "entry point", "lenient-proxy = false"},
	} {
		expect(t, written(t, func(w io.Writer) error { return d.Write(w, format, Options{Gate: d.Gate}) }), wanted...)
	}
	d.Gate = triage.GateReachable
	if got := written(t, d.GitHub); strings.Count(got, "::error ") != 4 || strings.Contains(got, "CVE-5") {
		t.Errorf("got:\n%s", got)
	}
}

func TestTheQuestionsThatSettleMostComeFirst(t *testing.T) {
	var findings []vuln.Finding
	for fact := range 7 {
		for i := range fact + 1 {
			findings = append(findings, asking(fmt.Sprint("CVE-", fact, i), "lib==1", fmt.Sprint("fact-", fact), "Is it so?"))
		}
	}
	// An accepted risk asks for nothing.
	for range 20 {
		findings = append(findings, ruled(findings[0], vuln.StatusAccepted))
	}
	d := documentOf(findings...)
	d.Facts = []triage.Fact{{Name: "known", Value: true, SetBy: triage.SetByProject}}
	got := render(t, d.Result, Options{})
	expect(t, got, "4 answers could settle 22 findings  (3 more after these)", "and 47 more: 47 high", "under [facts]", "# 7 findings in lib\n  # fact-6 = false", "fact-3 =", "Facts given: known = true.")
	if strings.Contains(got, "fact-0 =") || strings.Contains(got, "  [facts]\n") {
		t.Errorf("got:\n%s", got)
	}
}

func TestAHostileQuestionStaysText(t *testing.T) {
	d := documentOf(asking("CVE-1", "lib==1", `odd:"name\`, attack+"\nfail-on = 'never'"))
	var pasted map[string]map[string]bool
	if _, err := lockfile.DecodeTOML([]byte(questionnaireOf(d.Result).TOML()), &pasted); err != nil || len(pasted["facts"]) > 0 {
		t.Errorf("pasted as it is: got %v, %v", pasted, err)
	}
	answered := strings.Replace(questionnaireOf(d.Result).TOML(), `# "odd`, `"odd`, 1)
	if _, err := lockfile.DecodeTOML([]byte(answered), &pasted); err != nil || fmt.Sprint(pasted) != `map[facts:map[odd:"name\:false]]` {
		t.Errorf("got %v, %v", pasted, err)
	}
	assertInert(t, render(t, d.Result, Options{}))
	if strings.Contains(written(t, d.HTML), "<img") {
		t.Error("the question became markup in HTML")
	}
	elements, _ := rendered(t, written(t, d.Markdown))
	for _, element := range elements {
		if element.Data == "img" || element.Data == "h1" {
			t.Errorf("the question became <%s> in Markdown", element.Data)
		}
	}
}

func TestAnUpgradeSkipsVersionsThatAnotherFindingAffects(t *testing.T) {
	open := reach.Undecided(vuln.ReasonImported, "", nil)
	branched := finding("CVE-1", vuln.SeverityHigh, "lib==3.0", "3.2", reach.Exploitable(vuln.High, "", nil))
	branched.Relapses = []vuln.Relapse{{From: "5.0", FixedIn: "5.1"}, {From: "4.0", FixedIn: "4.5"}}
	for want, other := range map[string]vuln.Finding{
		"→ 3.4":             finding("CVE-2", vuln.SeverityLow, "lib==3.0", "3.4", open),
		"→ 4.5":             finding("CVE-2", vuln.SeverityLow, "lib==3.0", "4.2", open),
		"→ 4.7":             finding("CVE-2", vuln.SeverityLow, "lib==3.0", "4.7", open),
		"→ 3.2 (1 unfixed)": finding("CVE-2", vuln.SeverityLow, "lib==3.0", "", open),
		"→ 3.2":             finding("CVE-2", vuln.SeverityLow, "lib==3.0", "4.2", reach.Dismissed(vuln.High, vuln.ReasonNotCalled, "", nil)),
	} {
		if got := upgradesForToday([]vuln.Finding{branched, other}); len(got) != 1 || got[0].Remedy() != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestANoteShowsItsPreconditions(t *testing.T) {
	note := &notes.Note{
		CVE: "CVE-1", Requires: "a shared cache",
		Via: []notes.Clause{
			{Call: []string{"lib.get"}, Argument: "url", From: notes.FromOutsideHost},
			{All: []notes.Clause{{Filter: []string{"urlize"}}, {Setting: "DEBUG", Is: []string{"True"}, Default: "False"}}},
		},
		Needs: []notes.Clause{{Fact: "lenient-proxy", Ask: proxyQuestion, Rule: []notes.Clause{{Command: []string{"nginx"}}}}},
	}
	expect(t, written(t, func(w io.Writer) error {
		return FlawsText(w, []triage.Flaw{{Package: "lib", Note: note}}, Screen{Width: 100})
	}), `  An attack starts with one of these:
    - code calls lib.get, and url is an address whose host comes from outside
    - all of these:
      - a template applies the filter urlize
      - the project has the setting DEBUG, and its value is True (by default False)
  It needs all of these:
    - the fact lenient-proxy: Does a lenient proxy stand in front?
      Code shows it by one of these:
        - production runs nginx
    - the fact cve-1: Does an attack have what it also needs: a shared cache?
`)
}

func TestANoteShowsTheClausesOfJavaScript(t *testing.T) {
	note := &notes.Note{CVE: "CVE-1", Via: []notes.Clause{
		{Call: []string{"lib.merge"}, Argument: "1,2.base", From: notes.FromOutsideObject, With: []notes.Clause{{Argument: "3", Matches: "^deep"}}},
		{Uses: []string{"lib.redirect"}, In: []string{"middleware.*"}},
		{File: []string{"pages/*"}, Exports: []string{"load"}, Directive: "use server"},
		{Not: []notes.Clause{{Release: "<2"}}},
	}}
	expect(t, written(t, func(w io.Writer) error {
		return FlawsText(w, []triage.Flaw{{Package: "lib", Note: note}}, Screen{Width: 160})
	}), `  An attack starts with one of these:
    - code calls lib.merge, and argument 1 or 2.base is or holds an object whose keys come from outside, and argument 3 matches ^deep
    - code or a setting refers to lib.redirect in middleware.*
    - the application has the file pages/*, which exports load, with the directive use server
    - none of these:
      - the release is <2
`)
}
