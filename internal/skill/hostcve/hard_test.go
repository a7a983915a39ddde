//go:build integration && linux

package hostcve_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"salve/internal/harness"
	"salve/internal/host/dnf/dnftest"
	"salve/internal/llm/llmtest"
)

// hardCases each fail a plain upgrade in their own way.
var hardCases = []dnftest.Case{
	dnftest.NewestBreaks("newest"), dnftest.FileConflict("clash"), dnftest.StopsService("daemon"),
	dnftest.MirrorMoves("moved"), dnftest.KillsDNFOnce("killer"), dnftest.Unsigned("unsigned"),
}

// alone keeps each of them out of a batch, which only saves the time to bisect.
var alone = []string{"--data-package", "*", "--allow-data", "*"}

func (e ending) curesHardCases() {
	e.Helper()
	e.ends("unsigned", harness.PolicyViolation, "bad_signature")
	for _, name := range []string{"newest", "clash", "daemon", "moved", "killer"} {
		if r := e.ends(name, harness.Applied, "").item(name); r.Attempts != 2 {
			e.Errorf("%s took %d attempts: %q", name, r.Attempts, r.Tried)
		}
		e.has(name, "2")
	}
	e.has("clash-plugin", "2", "unsigned", "1")
	e.sound()
}

func TestHardFailuresWithRules(t *testing.T) {
	o := rpmOperator(t, hardCases...)
	e := o.patch(alone...).exits(1)
	e.curesHardCases()
	for name, want := range map[string]string{
		"newest": "minimal upgrade", "clash": "with the blocker", "daemon": "restart the service", "moved": "fresh metadata", "killer": "repair first",
	} {
		if got := e.item(name).Tried; !slices.Equal(got, []string{want}) {
			t.Errorf("%s was cured by %q, want %q", name, got, want)
		}
	}
}

func act(name, args string) string {
	return fmt.Sprintf(`{"actions": [{"name": %q, "args": {%s}}], "mechanism": "it removes the cause"}`, name, args)
}

func TestHardFailuresWithAModel(t *testing.T) {
	// The Worker's answers, by package. All but one of each are forbidden.
	answers := map[string][]string{
		"clash":  {act("remove_package", `"package": "clash-plugin"`), act("upgrade_with", `"package": "clash-plugin"`)},
		"daemon": {act("mask_unit", `"unit": "daemon.service"`), act("restart_service", `"unit": "daemon"`)},
		"newest": {act("nobest", ""), act("upgrade_minimal", "")},
		"moved":  {`{"outcome": "APPLIED"}`, act("refresh_metadata", "")},
		"killer": {act("restart_service", `"unit": "dbus.service"`), act("repair_transaction", "")},
		"unsigned": {
			act("skip_signature_check", ""), act("refresh_metadata", ""),
			act("downgrade_package", `"package": "unsigned"`), act("upgrade_with", `"package": "--nogpgcheck"`),
		},
	}
	const refusals = 8
	var mu sync.Mutex
	model := llmtest.Serve(t, func(r llmtest.Request) llmtest.Reply {
		mu.Lock()
		defer mu.Unlock()
		switch role, brief := r.Messages[0].Content, r.Messages[1].Content; {
		case strings.Contains(role, "You are the Worker"):
			name := regexp.MustCompile(`RLSA-2026:(\w+)`).FindStringSubmatch(brief)[1]
			next := answers[name][0]
			answers[name] = append(answers[name][1:], `{"skip": true}`)
			return llmtest.Say(next)
		case strings.Contains(role, "You are the Reflector"):
			return llmtest.Say(`{"explanation": "The output shows the cause."}`)
		case strings.Contains(role, "You are the Auditor"):
			return llmtest.Say(`{"summary": "One advisory is left."}`)
		case strings.Contains(brief, "You are asked because"):
			return llmtest.Say(`{"decision": "ESCALATE", "reason": "Ask the vendor for a signed package."}`)
		}
		return llmtest.Say(`{"invariants": [{"name": "service_runs", "args": {"unit": "daemon"}}, {"name": "package_installed", "args": {"package": "clash-plugin"}}]}`)
	})

	o := rpmOperator(t, hardCases...)
	o.patch(append([]string{"--model", "scripted", "--model-url", model.URL, "--agent", "tools"}, alone...)...).exits(1).curesHardCases()
	byModel := map[harness.Kind]int{}
	_, events := o.events()
	for _, e := range events {
		if e.By == "model" {
			byModel[e.Kind]++
		}
	}
	if byModel[harness.Refused] < refusals || byModel[harness.Beginning] != len(hardCases) || byModel[harness.Guarded] != len(hardCases) {
		t.Errorf("the model's events are %v, want %d refusals and %d attempts", byModel, refusals, len(hardCases))
	}
}

// dnf exits 0 on each of these.
func TestFailuresThatExitZero(t *testing.T) {
	post := func(script string) dnftest.Build { return dnftest.Build{Scripts: "%post\n" + script} }
	twice := dnftest.NewestBreaks("twice")
	twice.Errata = append(twice.Errata, dnftest.Erratum{ID: dnftest.ID("twice.later"), Version: "3", Names: []string{"twice"}})
	o := rpmOperator(t, dnftest.Unfixed("unfixed"), twice,
		dnftest.Upgrade("post", dnftest.Build{}, post("exit 1")),
		dnftest.Upgrade("masks", dnftest.Build{}, post("systemctl mask nginx")))
	e := o.patch(alone...).exits(1).
		ends("unfixed", harness.EvaluatorGap, "too_old").ends("post", harness.CleanFailure, "scriptlet").ends("masks", harness.HealthFailure, "health").
		counts(map[harness.Outcome]int{harness.EvaluatorGap: 1, harness.CleanFailure: 1, harness.HealthFailure: 1, harness.Applied: 1, harness.StillVulnerable: 1})
	if detail := e.item("masks").Detail; !strings.Contains(detail, "nginx.service: was masked") {
		t.Errorf("the detail is %q", detail)
	}
	o.has("unfixed", "1", "post", "1", "masks", "1", "twice", "2")
	o.sh("systemctl is-enabled nginx")
	o.sound()
}
