package reach

import (
	"fmt"
	"strings"
	"testing"

	"salve/internal/notes"
	"salve/internal/vuln"
)

// A scene is all that a verdict rests on. It starts as a proven attack.
type scene struct {
	pkg   vuln.Package
	note  notes.Note
	use   Use
	steps []vuln.Evidence
	facts Facts
}

func (s scene) verdict() vuln.Verdict {
	g := &Graph{}
	s.use.Path.Trail = g.Extend(0, s.steps...)
	return judgeUses(g, s.pkg, Noted(s.note), Search{Uses: []Use{s.use}, Checks: checksOfCode()}, s.facts)
}

func TestLadder(t *testing.T) {
	needsProxy := func(facts Facts) func(*scene) {
		return func(s *scene) { s.note.Needs, s.facts = []notes.Clause{fact("proxy")}, facts }
	}
	for name, c := range map[string]struct {
		change     func(*scene)
		want, says string
	}{
		"nothing in doubt":      {func(*scene) {}, "exploitable high", "A path from POST /login leads to lib.parse"},
		"a shown precondition":  {func(s *scene) { s.note.Needs = []notes.Clause{met} }, "exploitable high", "lib.Met is used"},
		"a confirmed symbol":    {func(s *scene) { s.use.Suspect.Weight = Confirmed }, "exploitable medium", "derived from the fix"},
		"an inferred dispatch":  {func(s *scene) { s.use.Path.Guessed, s.use.Path.Inferred = true, true }, "exploitable medium", "inferred"},
		"a development package": {func(s *scene) { s.pkg.Dev = true }, "exploitable medium", "development only"},
		"a guess":               {func(s *scene) { s.use.Path.Guessed, s.steps[1].Guess = true, "by name" }, "reachable low", "Does app.py:14 really lead to lib.parse?"},
		"an unconfirmed symbol": {func(s *scene) { s.use.Suspect.Weight = Changed }, "reachable low", "Is lib.parse where the flaw lies?"},
		"no entry point":        {func(s *scene) { s.use.Path.Unexposed = true }, "reachable low", "Can an attacker's data come to lib.parse?"},
		"an open condition":     {func(s *scene) { s.use.Outcome = Open }, "reachable low", "meet the condition"},
		"an open way in":        {func(s *scene) { s.note.Via = []notes.Clause{unmet, unknown} }, "reachable low", "Is DEBUG set"},
		"an open fact":          {needsProxy(nil), "reachable low", "{proxy Is it proxy?}"},
		"prose":                 {func(s *scene) { s.note.Requires = "a proxy" }, "reachable low", "{cve-1 Does an attack have what it also needs: a proxy?}"},
		"a fact before a guess": {func(s *scene) { needsProxy(nil)(s); s.use.Path.Guessed = true }, "reachable low", "{proxy "},
		"a true fact":           {needsProxy(Facts{"proxy": true}), "exploitable high", "the fact proxy is given as true"},
		"a false fact":          {needsProxy(Facts{"proxy": false}), "dismissed medium", "This assumes that the answer is right"},
		"no way in":             {func(s *scene) { s.note.Via = []notes.Clause{unmet} }, "dismissed medium", "nothing uses lib.Unmet"},
	} {
		s := scene{
			note:  notes.Note{CVE: "CVE-1", Symbols: []string{"lib.parse"}, Source: notes.BuiltIn},
			use:   Use{Suspect: Suspect{Name: "lib.parse", Weight: Stated}, Outcome: Shown, Path: Path{Phase: Production}},
			steps: []vuln.Evidence{{File: "app.py", Line: 12, Symbol: "POST /login", EntryPoint: true}, {File: "app.py", Line: 14, Symbol: "lib.parse"}},
		}
		c.change(&s)
		v := s.verdict()
		got, said := fmt.Sprint(v.Class(), " ", v.Confidence), fmt.Sprint(v.Justification, v.Question)
		if got != c.want || !strings.Contains(said, c.says) || (v.Question != nil) != (v.Class() == vuln.ClassReachable) {
			t.Errorf("%s: got %s: %s", name, got, said)
		}
		if v.HasPath() && !v.Evidence[0].EntryPoint {
			t.Errorf("%s: the evidence starts at %+v", name, v.Evidence[0])
		}
	}
}
