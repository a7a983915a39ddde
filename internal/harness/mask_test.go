package harness_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"salve/internal/harness"
	"salve/internal/secret"
)

const leaky = "ExecStart=app --requirepass opensesame; got plain-value-1"

func hasNoSecret(t *testing.T, what string, value any) {
	t.Helper()
	data, err := json.Marshal(value)
	if text := string(data); err != nil || strings.Contains(text, "sesame") || strings.Contains(text, "plain-value") || !strings.Contains(text, "--requirepass") {
		t.Errorf("%s: %s (%v)", what, text, err)
	}
}

func TestACommandsSecretsReachNeitherTheLogNorTheModel(t *testing.T) {
	failing := hard("a", harness.PackageConflict, "odd", harness.Action{Name: "nobest"})
	failing.Fails.Detail, failing.Fails.Output, failing.Notes = leaky, leaky, []string{leaky}
	tr := newTrial(t, failing)
	tr.Secrets = secret.New([]string{"APP_TOKEN=plain-value-1"})
	server := tr.script(worker(`{"name": "nobest", "cause": "it needs a missing library"}`))
	tr.work().ends(nil)
	logged, _ := tr.Log.Events(t.Context(), "run", "m")
	hasNoSecret(t, "the log", logged)
	hasNoSecret(t, "the prompts", server.Requests())
}

func TestTheErrorThatEndsASessionHasNoSecret(t *testing.T) {
	tr := newTrial(t, hard("a", harness.CleanFailure, "unclear"))
	tr.Secrets = secret.New([]string{"APP_TOKEN=plain-value-1"})
	cause := errors.New(leaky)
	tr.machine.Around = func(string, harness.Change, func() error) error { return cause }
	_, err := tr.Work(t.Context(), "m")
	if !errors.Is(err, cause) {
		t.Fatal(err)
	}
	hasNoSecret(t, "the error", err.Error())
	hasNoSecret(t, "the events", tr.events)
}
