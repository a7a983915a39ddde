package python_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"salve/internal/vuln"
)

// A testCase is a project, its dependencies and the verdicts that they deserve.
//
// An archive in testdata holds the cases of one topic. Each begins with a section
// "case NAME" and owns the files up to the next; files before the first are shared.
//
//	site/DIST/FILE    installed; DIST is "name" for version 1.0, or "name@version"
//	wheels/DIST/FILE  in a wheel that the index offers
//	FILE              the project's; requirements.txt pins all of site unless given
//	FILE -> TARGET    a link
//	FILE | FILTER     written through one of the filters
//
// Each line of the case's own section is a finding and its verdict:
//
//	lib.load exploitable high   a flaw whose note names lib.load
//	dist:mod.load kept          the same in another distribution; not dismissed
//	lib undecided low imported  a flaw in lib with no note
//
// A verdict is an answer, a confidence and a reason, and may stop early. "reachable" is
// short for "undecided low reachable", and "unproven" is anything but exploitable. Indented
// lines add to the finding above: "note JSON" (more fields), "fixed VERSION",
// "names SYMBOL" and "text WORDS" (the advisory's), "path FILE:LINE..." (all the
// evidence), "starts LABEL" (its entry point) and "says WORDS" (part of the justification).
type testCase struct {
	files map[string]string
	wants []want
}

type want struct {
	dist, symbol, verdict string
	details               map[string]string
}

// eachCase runs test on every case in the archives that a glob finds in testdata.
func eachCase(t *testing.T, glob string, test func(*testing.T, testCase)) {
	archives, _ := filepath.Glob(filepath.Join("testdata", glob+".txtar"))
	if len(archives) == 0 {
		t.Fatalf("no archive matches %s", glob)
	}
	for _, file := range archives {
		archive, err := txtar.ParseFile(file)
		must(t, err)
		shared := map[string]string{}
		files, cases := shared, map[string]testCase{}
		for _, section := range archive.Files {
			name, isCase := strings.CutPrefix(section.Name, "case ")
			if !isCase {
				files[section.Name] = string(section.Data)
				continue
			}
			if _, repeated := cases[name]; repeated {
				t.Fatalf("%s has two cases named %q", file, name)
			}
			files = maps.Clone(shared)
			cases[name] = testCase{files, parseWants(t, string(section.Data))}
		}
		for _, name := range slices.Sorted(maps.Keys(cases)) {
			t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar")+"/"+name, func(t *testing.T) { test(t, cases[name]) })
		}
	}
}

func parseWants(t *testing.T, text string) []want {
	var wants []want
	for line := range strings.Lines(text) {
		first, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case first == "" || first == "#":
		case line[0] != ' ' && rest != "":
			wants = append(wants, newWant(first, rest))
		case line[0] == ' ' && len(wants) > 0 && slices.Contains([]string{"note", "fixed", "names", "text", "path", "says", "starts"}, first):
			wants[len(wants)-1].details[first] = rest
		default:
			t.Fatalf("not an expectation: %q", line)
		}
	}
	if len(wants) == 0 {
		t.Fatal("a case expects nothing")
	}
	return wants
}

func newWant(subject, verdict string) want {
	dist, symbol, qualified := strings.Cut(subject, ":")
	if top, _, dotted := strings.Cut(subject, "."); !qualified && dotted {
		dist, symbol = top, subject
	}
	return want{dist, symbol, verdict, map[string]string{}}
}

func (w want) advisory(id string) vuln.Advisory {
	return vuln.Advisory{ID: id, FixedIn: w.details["fixed"], Symbols: strings.Fields(w.details["names"]), Details: w.details["text"]}
}

// note returns the finding's line in a notes file.
func (w want) note(t *testing.T, id string) string {
	if w.symbol == "" {
		return ""
	}
	note := map[string]any{"cve_id": id, "package": w.dist, "summary": "A flaw.", "guidance": "Upgrade.", "evidence": "fix", "symbols": []string{w.symbol}}
	must(t, json.Unmarshal([]byte(cmp.Or(w.details["note"], "{}")), &note))
	line, err := json.Marshal(note)
	must(t, err)
	return string(line) + "\n"
}

func (w want) check(t *testing.T, v vuln.Verdict) {
	t.Helper()
	subject, got := cmp.Or(w.symbol, w.dist), fmt.Sprint(v.Exploitable, " ", v.Confidence, " ", v.Reason)
	var steps []string
	for _, step := range v.Evidence {
		steps = append(steps, fmt.Sprintf("%s:%d", step.File, step.Line))
	}
	path := strings.Join(steps, " ")
	fits := map[string]bool{"kept": v.Exploitable != vuln.Dismissed, "unproven": v.Exploitable != vuln.Exploitable, "reachable": v.Reason == vuln.ReasonReachable}
	if !fits[w.verdict] && !strings.HasPrefix(got, w.verdict) {
		t.Errorf("%s: got %s, want %s: %s [%s]", subject, got, w.verdict, v.Justification, path)
	}
	if wanted, ok := w.details["path"]; ok && path != wanted {
		t.Errorf("%s: the evidence is %q, want %q", subject, path, wanted)
	}
	if wanted, ok := w.details["starts"]; ok && (len(v.Evidence) == 0 || !v.Evidence[0].EntryPoint || v.Evidence[0].Symbol != wanted) {
		t.Errorf("%s: the evidence %+v does not start at %q", subject, v.Evidence, wanted)
	}
	if !strings.Contains(v.Justification, w.details["says"]) {
		t.Errorf("%s: %q does not say %q", subject, v.Justification, w.details["says"])
	}
	if v.Justification == "" || v.Evidence == nil || (v.Exploitable == vuln.Undecided) != (v.Confidence == vuln.Low) ||
		v.Exploitable == vuln.Exploitable && len(v.Evidence) == 0 || (v.Reason == vuln.ReasonReachable) != (v.Question != nil) {
		t.Errorf("%s: malformed verdict %+v", subject, v)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
