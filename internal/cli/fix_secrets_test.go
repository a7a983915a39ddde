//go:build unix

package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"salve/internal/llm/llmtest"
)

func TestFixKeepsSecretsOutOfTheBodyTheStoreAndTheModel(t *testing.T) {
	p := newGoodGoProject(t)
	p.env = append(p.env, "DEPLOY_TOKEN=sesame-in-the-environment")
	p.write(".env", "SESSION_SECRET=sesame-in-a-file\n")
	p.write("check.sh", `grep -q 'good v1.0.0' go.mod && exit
		. ./.env
		echo "cannot reach postgres://app:sesame-1@db/x"; echo "got $DEPLOY_TOKEN, $SESSION_SECRET and $DB_PASS"; exit 1`)
	model := llmtest.Serve(t, func(llmtest.Request) llmtest.Reply { return llmtest.Say("{}") })
	run := p.salve("fix", "--yes", "--verbose", "--format", "markdown", "--model", "m", "--model-url", model.URL, "--agent", "tools",
		"--test", "DB_PASS=sesame-in-the-command sh check.sh")
	sent, _ := json.Marshal(model.Requests())
	stored := p.shell(`find "$SALVE_HOME" -name 'salve.db*' -exec cat {} +`)
	for where, text := range map[string]string{"the output": run.stdout + run.stderr, "the prompts": string(sent), "the store": stored} {
		if i := strings.Index(text, "sesame"); i >= 0 {
			t.Errorf("a secret is in %s: %.80q", where, text[i:])
		}
		if !strings.Contains(text, "got [withheld], [withheld] and [withheld]") {
			t.Errorf("the tests' output is not in %s", where)
		}
	}
}
