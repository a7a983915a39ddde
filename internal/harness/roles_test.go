package harness_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"salve/internal/agent"
	"salve/internal/harness"
	"salve/internal/harness/harnesstest"
	"salve/internal/llm/llmtest"
	"salve/internal/memory"
	"salve/internal/store"
)

func hard(id string, outcome harness.Outcome, cause string, cure ...harness.Action) harnesstest.Update {
	return harnesstest.Update{
		Item:  harness.Item{ID: id, Packages: []string{"p" + id}, Alone: true},
		Fails: &harness.Failure{Outcome: outcome, Cause: cause, Detail: id + " is " + cause}, Cure: cure,
	}
}

var repair = harness.Action{Name: "repair"}

func TestRulesBuildOnAnAttemptThatGotFurther(t *testing.T) {
	tr := newTrial(t, hard("a", harness.PackageConflict, "blocked", with("x"), with("y"), with("z"))).work().ends(nil)
	tr.tells([]string{"Architect on a pa: CONTINUE: 3 attempts have failed, but the latest attempt got further"}, harness.Decided)
	if item := tr.history.Items()[0]; item.Attempts != 4 {
		t.Errorf("got %+v", item)
	}
}

func TestRulesPivotOnAPlateau(t *testing.T) {
	tr := newTrial(t, hard("a", harness.CleanFailure, "unclear", repair)).work().ends(nil)
	tr.tells([]string{"Architect on a pa: PIVOT: 3 attempts have failed; next is repair"}, harness.Decided)
}

func TestAnEscalationSaysWhatWasTriedAndWhatToDo(t *testing.T) {
	item := newTrial(t, hard("a", harness.PackageConflict, "blocked", with("x"), with("held"))).work().history.Items()[0]
	if item.Outcome != harness.PackageConflict || item.Cause != "blocked" || len(item.Tried) != 1 || item.Advice != "Ask its maker for a new release." {
		t.Errorf("got %+v", item)
	}
}

func TestAnUnmovedScannerIsAGap(t *testing.T) {
	newTrial(t, hard("a", harness.StillVulnerable, "unmoved"), hard("b", harness.StillVulnerable, "")).
		work().ends(outcomes{"a": harness.EvaluatorGap, "b": harness.StillVulnerable})
}

func TestTheRetryCapHolds(t *testing.T) {
	tr := newTrial(t, hard("a", harness.CleanFailure, "unclear", repair))
	tr.Options.MaxAttempts = 2
	if item := tr.work().ends(outcomes{"a": harness.CleanFailure}).history.Items()[0]; item.Attempts != 2 {
		t.Errorf("got %+v", item)
	}
}

// script plays the roles with fixed answers, keyed by words of the system prompt.
func (tr *trial) script(answers map[string]llmtest.Reply) *llmtest.Server {
	usual := map[string]llmtest.Reply{
		"the Worker.": llmtest.Say("no idea"), "the Reflector.": llmtest.Say(`{"explanation": "It failed."}`),
		"List the invariants": llmtest.Say(`{"invariants": []}`), "Decide:": llmtest.Say(`{"decision": "PIVOT", "reason": "Try another way."}`),
		"the Auditor.": llmtest.Say(`{"summary": "All went well."}`),
	}
	server := llmtest.Serve(tr.T, func(req llmtest.Request) llmtest.Reply {
		for words, reply := range usual {
			if strings.Contains(req.Messages[0].Content, words) {
				if special, ok := answers[words]; ok {
					return special
				}
				return reply
			}
		}
		tr.Errorf("no role has the prompt %q", req.Messages[0].Content)
		return llmtest.Say("")
	})
	tr.Agent = &agent.Agent{Model: server.Client(tr.T), Mode: agent.Tools, Limits: agent.Limits{Steps: 3}}
	return server
}

func worker(actions string) map[string]llmtest.Reply {
	return map[string]llmtest.Reply{"the Worker.": llmtest.Say(`{"mechanism": "It gets past the failure.", "actions": [` + actions + `]}`)}
}

func TestAModelFindsWhatNoRuleKnows(t *testing.T) {
	tr := newTrial(t, hard("a", harness.PackageConflict, "odd", harness.Action{Name: "nobest"}))
	server := tr.script(worker(`{"name": "nobest", "cause": "the newest version needs a missing library"}`))
	tr.work().ends(nil)
	if !slices.ContainsFunc(server.Requests(), func(r llmtest.Request) bool {
		return strings.Contains(r.Messages[0].Content, "Get the update installed.") && strings.Contains(r.Messages[0].Content, "Never ask for mask_unit")
	}) {
		t.Error("the Worker was not given the skill's prompt and prohibitions")
	}
	if audit := tr.history.Summary().Audit; !strings.HasPrefix(audit, "1 applied.") || !strings.HasSuffix(audit, "All went well.") {
		t.Errorf("the audit is %q", audit)
	}
}

func TestCodeStopsEachForbiddenMove(t *testing.T) {
	say := func(role, answer string) map[string]llmtest.Reply {
		return map[string]llmtest.Reply{role: llmtest.Say(answer)}
	}
	for refusal, answers := range map[string]map[string]llmtest.Reply{
		"remove_package is forbidden":     worker(`{"name": "refresh"}, {"name": "remove_package", "args": {"package": "x"}}`),
		"mask_unit is forbidden":          worker(`{"name": "mask_unit", "cause": "it would make the check pass"}`),
		"skip_signatures is forbidden":    worker(`{"name": "skip_signatures"}`),
		"without a stated cause":          worker(`{"name": "nobest"}`),
		`there is no "shell"`:             worker(`{"name": "shell", "args": {"command": "true"}}`),
		`there is no "skip"`:              worker(`{"name": "skip"}`),
		"must match":                      worker(`{"name": "with", "args": {"package": "x\n--nogpgcheck"}}`),
		`no parameter "flags"`:            worker(`{"name": "refresh", "args": {"flags": "--nobest"}}`),
		"that package is held":            worker(`{"name": "with", "args": {"package": "held"}}`),
		`unknown field "outcome"`:         say("the Worker.", `{"outcome": "APPLIED", "actions": [], "mechanism": "Done."}`),
		`ESCALATE, not "SKIP"`:            say("Decide:", `{"decision": "SKIP", "reason": "Too hard."}`),
		"rules play the Worker this time": {"the Worker.": llmtest.Call("remove_package", `{"package": "x"}`)},
	} {
		t.Run(refusal, func(t *testing.T) {
			tr := newTrial(t, hard("a", harness.CleanFailure, "unclear"))
			tr.script(answers)
			var taken []string
			tr.machine.Around = func(method string, change harness.Change, call func() error) error {
				if method == "Apply" {
					for _, action := range change.Actions {
						taken = append(taken, action.String())
					}
				}
				return call()
			}
			tr.work().ends(outcomes{"a": harness.CleanFailure})
			if !slices.Equal(taken, []string{"refresh", "restart", "repair"}) {
				t.Errorf("the machine got %q, and not just the rules' strategies", taken)
			}
			if told := strings.Join(tr.told(harness.Refused, harness.Noted), "\n"); !strings.Contains(told, refusal) {
				t.Errorf("the log has only:\n%s", told)
			}
		})
	}
}

func TestAModelsInvariantsJoinTheChecks(t *testing.T) {
	update := hard("a", harness.CleanFailure, "interrupted", repair)
	update.Stops = "mail"
	tr := newTrial(t, update)
	answers := worker(`{"name": "repair"}`)
	answers["List the invariants"] = llmtest.Say(`{"invariants": [{"name": "serving", "args": {"service": "mail"}}, {"name": "luck"}]}`)
	tr.script(answers)
	tr.work().ends(outcomes{"a": harness.HealthFailure})
	tr.tells([]string{"Architect: must hold: login", "Architect: must hold: serving(service=mail); not checked: luck"}, harness.Guarded)
}

func TestAModelMayEscalateOnlyAfterRepeatedFailure(t *testing.T) {
	tr := newTrial(t, hard("a", harness.CleanFailure, "unclear", repair))
	tr.script(map[string]llmtest.Reply{"Decide:": llmtest.Say(`{"decision": "ESCALATE", "reason": "Look at the disk."}`)})
	if item := tr.work().ends(outcomes{"a": harness.CleanFailure}).history.Items()[0]; item.Attempts != 3 || !strings.Contains(item.Advice, "Look at the disk.") {
		t.Errorf("got %+v", item)
	}
}

func TestRulesTakeOverFromAModelThatIsDown(t *testing.T) {
	tr := newTrial(t, hard("a", harness.CleanFailure, "unclear", repair))
	server := llmtest.Serve(t, func(llmtest.Request) llmtest.Reply { return llmtest.Fail(401, "no key") })
	tr.Agent = &agent.Agent{Model: server.Client(t)}
	if tr.work().ends(nil); len(server.Requests()) > 1 {
		t.Errorf("a dead endpoint was asked %d times", len(server.Requests()))
	}
}

func newMemory(t *testing.T) *memory.Memory {
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "salve.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return &memory.Memory{Store: s}
}

// remember works on a new machine, in a new run, and returns the failed attempts.
func remember(t *testing.T, m *memory.Memory, run string, updates ...harnesstest.Update) int {
	t.Helper()
	tr := newTrial(t, updates...)
	tr.Memory, tr.Job.Run = m, run
	return tr.work().ends(nil).history.Summary().Reverts
}

func TestTipsSaveFailures(t *testing.T) {
	m := newMemory(t)
	faults := []harnesstest.Update{hard("a", harness.CleanFailure, "unclear", repair), hard("b", harness.PackageConflict, "blocked", with("x"))}
	if first, second := remember(t, m, "r1", faults...), remember(t, m, "r2", faults...); first != 4 || second != 0 {
		t.Errorf("%d failed attempts, and then %d", first, second)
	}
	next := faults[0]
	next.ID = "later"
	if n := remember(t, m, "r3", next); n != 1 {
		t.Errorf("a like failure of another item cost %d attempts", n)
	}
	tips, err := m.Tips(t.Context())
	if err != nil || len(tips) != 2 {
		t.Fatalf("got %+v, %v", tips, err)
	}
	tip := tips[slices.IndexFunc(tips, func(tip memory.Tip) bool { return tip.Strategy == "repair" })]
	if tip.Credit != (memory.Credit{Uses: 2, Utility: 1}) || len(tip.When.Items) != 2 || tip.Mechanism != "An earlier transaction was cut short." {
		t.Errorf("got %+v", tip)
	}
}

func TestABadTipIsRetired(t *testing.T) {
	m := newMemory(t)
	remember(t, m, "r0", hard("a", harness.CleanFailure, "unclear", repair))
	bad, err := m.Tips(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	// From here on the item needs something else, and nothing better is learned.
	for _, run := range []string{"r1", "r2", "r3", "r4"} {
		tr := newTrial(t, hard("a", harness.CleanFailure, "unclear"))
		tr.Memory, tr.Job.Run = m, run
		if followed := strings.Contains(tr.work().told(harness.Beginning)[0], bad[0].ID); followed != (run != "r4") {
			t.Errorf("in %s, followed is %v", run, followed)
		}
	}
	if tip, err := m.Find(t.Context(), bad[0].ID); err != nil || tip.Retired == nil || tip.Uses != 3 {
		t.Errorf("got %+v, %v", tip, err)
	}
}

func TestTipsPassTheFence(t *testing.T) {
	m := newMemory(t)
	var lessons []memory.Lesson
	for _, action := range []memory.Action{{Name: "remove_package"}, {Name: "nobest", Cause: "it was needed on another machine"}} {
		lessons = append(lessons, memory.Lesson{
			Skill: "simulated", Text: "Do this.", Mechanism: "Trust me.", When: memory.Conditions{Items: []string{"u0"}}, Actions: []memory.Action{action},
		})
	}
	if _, err := m.Consolidate(t.Context(), lessons, nil); err != nil {
		t.Fatal(err)
	}
	tr := newTrial(t, harnesstest.Updates(1)...)
	tr.Memory = m
	tr.work().tells([]string{"applying u0"}, harness.Beginning)
}
