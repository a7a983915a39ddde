package memory

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"sync"
	"testing"

	"salve/internal/store"
)

func open(t *testing.T, path string) *Memory {
	t.Helper()
	s, err := store.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return &Memory{s}
}

func fresh(t *testing.T) *Memory { return open(t, filepath.Join(t.TempDir(), "salve.db")) }

func lesson(action, item string) Lesson {
	return Lesson{
		Skill: "s", Text: "Use " + action, Mechanism: "It helps.", Actions: []Action{{Name: action}},
		When: Conditions{Cause: "stale", Items: []string{item}, Symptom: "cannot download " + item},
	}
}

func uses(l Lesson, category string, scores ...Score) (all []Use) {
	for i, score := range scores {
		all = append(all, Use{Tip: l.id(), Attempt: category + strconv.Itoa(i), Category: category, Score: score})
	}
	return all
}

func consolidate(t *testing.T, m *Memory, lessons []Lesson, uses ...Use) (Consolidation, []Tip) {
	t.Helper()
	done, err := m.Consolidate(t.Context(), lessons, uses)
	tips, readErr := m.Tips(t.Context())
	if err := errors.Join(err, readErr); err != nil {
		t.Error(err)
	}
	return done, tips
}

func TestConsolidationIsSafeToRunTwice(t *testing.T) {
	m, a, b := fresh(t), lesson("refresh", "a"), lesson("refresh", "b")
	outcomes := append(uses(a, "web", Applied, Failed), uses(b, "db", NeedsReboot)...)
	done, tips := consolidate(t, m, []Lesson{a, b}, outcomes...)
	if done != (Consolidation{Added: 2, Merged: 1}) || len(tips) != 1 {
		t.Fatalf("got %+v, %+v", done, tips)
	}
	tip := tips[0]
	if tip.Uses != 3 || math.Abs(tip.Utility-1.4/3) > 1e-9 || tip.ByCategory["web"] != (Credit{2, 0.5}) || len(tip.When.Items) != 2 {
		t.Errorf("got %+v", tip)
	}
	if done, again := consolidate(t, m, []Lesson{a, b}, outcomes...); done != (Consolidation{}) || !reflect.DeepEqual(again, tips) {
		t.Errorf("the second pass did %+v, and left %+v", done, again)
	}
}

func TestSeveralProcessesConsolidateAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "salve.db")
	var all sync.WaitGroup
	for i := range 4 {
		m, l := open(t, path), lesson("refresh", strconv.Itoa(i))
		all.Go(func() { consolidate(t, m, []Lesson{l}, uses(l, "web", Applied)...) })
	}
	all.Wait()
	if _, tips := consolidate(t, open(t, path), nil); len(tips) != 1 || tips[0].Uses != 4 || len(tips[0].When.Items) != 4 {
		t.Errorf("got %+v", tips)
	}
}

func TestRetirement(t *testing.T) {
	for _, c := range []struct {
		scores  []Score
		retired bool
	}{
		{[]Score{Failed, Failed}, false},
		{[]Score{Failed, Failed, Applied}, false},
		{[]Score{Failed, NeedsReboot, NeedsReboot}, true},
		{[]Score{Failed, Failed, Failed, Applied}, true},
	} {
		m, l := fresh(t), lesson("refresh", "a")
		consolidate(t, m, []Lesson{l}, uses(l, "web", c.scores...)...)
		// To learn it again does not bring it back.
		if _, tips := consolidate(t, m, []Lesson{l}); (tips[0].Retired != nil) != c.retired || (Recall(tips, "s", l.When) == nil) != c.retired {
			t.Errorf("%v: got %+v", c.scores, tips)
		}
	}
}

func TestRecallRanksBySimilarityAndUtility(t *testing.T) {
	m, a, b := fresh(t), lesson("refresh", "alpha"), lesson("retry", "beta")
	first := func(tips []Tip, failure Conditions) string {
		if found := Recall(tips, "s", failure); len(found) > 0 {
			return found[0].Actions[0].Name
		}
		return "none"
	}
	_, tips := consolidate(t, m, []Lesson{a, b}, append(uses(a, "web", Applied, Applied), append(uses(a, "db", Failed), uses(b, "db", Applied)...)...)...)
	for want, failures := range map[string][]Conditions{
		"refresh": {a.When, {Cause: "stale", Category: "web", Symptom: "cannot download"}},
		"retry":   {b.When, {Cause: "stale", Category: "db", Symptom: "cannot download"}},
		"none":    {{Cause: "other", Symptom: a.When.Symptom}, {Cause: "stale", Symptom: "the clock is wrong"}},
	} {
		for _, failure := range failures {
			if got := first(tips, failure); got != want {
				t.Errorf("%+v: got %s, want %s", failure, got, want)
			}
		}
	}
	if Recall(tips, "another skill", a.When) != nil || Recall(nil, "s", a.When) != nil {
		t.Error("recalled something from nothing")
	}
}

func TestATipNeedsAMechanism(t *testing.T) {
	m, l := fresh(t), lesson("refresh", "a")
	l.Mechanism = " "
	_, err := m.Consolidate(t.Context(), []Lesson{lesson("retry", "b"), l}, nil)
	if tips, _ := m.Tips(t.Context()); err == nil || len(tips) > 0 {
		t.Errorf("got %v, and %d tips", err, len(tips))
	}
}

func TestTheReleasedFormatStillReads(t *testing.T) {
	path := filepath.Join(t.TempDir(), "salve.db")
	data, err := os.ReadFile("../store/testdata/format-4.db")
	if err := errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	if tip, err := open(t, path).Find(t.Context(), "0A1B"); err != nil || tip.Actions[0].Name != "refresh" || tip.Credit != (Credit{1, 0.4}) {
		t.Errorf("got %+v, %v", tip, err)
	}
}
