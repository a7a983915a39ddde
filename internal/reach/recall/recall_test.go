package recall_test

import (
	"testing"

	"salve/internal/reach/recall"
	"salve/internal/vuln"
)

func TestVerdictsStandUntilSomethingChanges(t *testing.T) {
	ask := func(values ...any) string {
		q := recall.NewQuestion()
		q.Add(values...)
		return q.Digest()
	}
	cache := recall.Cache(t.TempDir())
	cache.Put("slot", recall.Answer{
		Question: ask("a", "b"), Code: map[string]string{"file": "1"}, Fixes: map[int]string{0: "fix"},
		Verdicts: []vuln.Verdict{{Justification: "kept"}},
	})
	for name, change := range map[string]func(*recall.Current){
		"nothing":      func(*recall.Current) {},
		"the question": func(now *recall.Current) { now.Question = ask("ab") },
		"the findings": func(now *recall.Current) { now.Findings = 2 },
		"the code":     func(now *recall.Current) { now.Unchanged = func(map[string]string) bool { return false } },
		"the fix":      func(now *recall.Current) { now.Fix = func(int) string { return "another" } },
	} {
		now := recall.Current{
			Question: ask("a", "b"), Findings: 1,
			Unchanged: func(code map[string]string) bool { return code["file"] == "1" },
			Fix:       func(int) string { return "fix" },
		}
		change(&now)
		if verdicts, ok := cache.Get("slot", now); ok != (name == "nothing") || ok && verdicts[0].Justification != "kept" {
			t.Errorf("with %s changed: got %v, %t", name, verdicts, ok)
		}
	}
}
