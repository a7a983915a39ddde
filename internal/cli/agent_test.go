package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"salve/internal/llm/llmtest"
	"salve/internal/status"
	"salve/internal/vuln"
)

const (
	rustMain = "src/main.rs"
	javaMain = "src/main/java/App.java"
)

func TestModelDismissesInCargoWithTools(t *testing.T) {
	w := newWorkspace(t)
	server := llmtest.Script(t,
		llmtest.Call("search_usage", `{"pattern":"insert_many"}`),
		llmtest.Call("search_usage", `{"pattern":"insert_many","package":"smallvec"}`),
		llmtest.Call("read_file", `{"path":".env"}`),
		llmtest.Call("read_file", `{"path":"src/main.rs"}`),
		llmtest.Say(verdictJSON(false, rustMain, 3, 5, 6)))
	if run := w.salve("triage", "cargo", "--fail-on", "undecided"); run.code != status.ExitGateFailed {
		t.Fatalf("without a model: %+v", run)
	}
	result, run := w.askJSON(server, "cargo", "--verbose", "--fail-on", "undecided")

	f, requests := result.Findings[0], server.Requests()
	if v := f.Verdict; run.code != status.ExitOK || v.Exploitable != vuln.Dismissed || v.Confidence != vuln.Medium || v.DecidedBy != vuln.ByModel ||
		len(v.Evidence) != 2 || v.Evidence[1] != (vuln.Evidence{File: rustMain, Line: 6, Symbol: "sizes.push(1);"}) || f.Analysis.Exploitable != vuln.Undecided {
		t.Errorf("exit code %d, verdict %+v", run.code, v)
	}
	if o := f.Opinion; !o.Grounded || o.Steps != 5 || o.Tokens == 0 || o.Mode != "tools" || result.Agent.Tokens != o.Tokens || result.Agent.Decided != 1 {
		t.Errorf("opinion %+v, summary %+v", o, result.Agent)
	}
	w.holds(f.Verdict.RecommendedAction, "Nothing now")
	w.holds(requests[0].Header.Get("Authorization"), testKey)
	w.holds(requests[1].Last(), "No match")
	w.holds(requests[2].Last(), "vendor/smallvec/src/lib.rs:1: pub fn insert_many")
	w.holds(requests[3].Last(), "withheld")
	w.holds(run.stderr, "CVE-2021-25900  action  step 1, ", `search_usage({`, "tokens")
}

func TestModelConfirmsInMavenWithReAct(t *testing.T) {
	w := newWorkspace(t)
	server := llmtest.Script(t,
		llmtest.Say("Thought: Find the logging.\nAction: search_usage(\"LogManager\")"),
		llmtest.Say("Final Answer: "+verdictJSON(true, javaMain, 5)))
	run := w.ask(server, "maven", "--agent", "react", "--cve", "CVE-2021-44228", "--fail-on", "high")
	w.holds(run.stdout, "EXPLOITABLE", `[by the model, medium confidence] I read it.\x1b[2J`, "→ "+javaMain+":5")
	if run.code != status.ExitOK || strings.Contains(run.stdout+run.stderr, "\x1b") || server.Requests()[0].Has("tools") {
		t.Errorf("got %+v", run)
	}
}

func TestModelCannotDismissKEV(t *testing.T) {
	w := newWorkspace(t)
	w.write("maven/"+javaMain, "import org.apache.logging.log4j.LogManager;\nclass App {\n  static Logger log = LogManager.getLogger(\"app\");\n}\n")
	// With no jar the analysis has no route, so only the catalogue stands against the model.
	if err := os.RemoveAll(filepath.Join(w.dir, ".m2")); err != nil {
		t.Fatal(err)
	}
	server := reader(t, javaMain, 7, verdictJSON(false, javaMain, 3))
	w.ask(server, "maven") // the cached dismissal must meet the newer catalogue
	run := w.ask(server, "maven", "--kev", "kev.json")
	w.holds(run.stdout, "UNDECIDED  1 finding", "The model says not exploitable, but a model cannot dismiss a flaw in CISA KEV", "1 by the model", "(2 cached)", "FAIL")
	if result, _ := w.askJSON(server, "maven", "--kev", "kev.json"); result.Findings[0].Opinion.Outcome != vuln.Overruled {
		t.Errorf("got %+v", result.Findings[0])
	}
}

func TestModelCannotClearACriticalFindingFromTheGate(t *testing.T) {
	w := newWorkspace(t)
	w.write("advisories/cargo.json", `{"id": "CVE-2021-25900", "modified": "2021-01-08T00:00:00Z", "database_specific": {"severity": "CRITICAL"},
		"affected": [{"package": {"ecosystem": "crates.io", "name": "smallvec"}, "versions": ["1.6.0"]}]}`)
	run := w.ask(reader(t, rustMain, 7, verdictJSON(false, rustMain, 5)), "cargo")
	w.holds(run.stdout, "UNDECIDED  1 finding", "a model cannot dismiss a critical flaw", "FAIL (urgent)")
	if run.code != status.ExitGateFailed {
		t.Errorf("got %+v", run)
	}
}

func TestUngroundedDismissalsDecideNothing(t *testing.T) {
	python := []string{"python", "--python-env", "site"}
	for why, c := range map[string]struct {
		read   string
		lines  int
		answer string
		args   []string
	}{
		"src/main.rs:6, which it was not shown": {rustMain, 5, verdictJSON(false, rustMain, 5, 6), []string{"cargo"}},
		"other.rs:1, which it was not shown":    {rustMain, 7, verdictJSON(false, "other.rs", 1), []string{"cargo"}},
		"only comments":                         {rustMain, 7, verdictJSON(false, rustMain, 2, 3, 7), []string{"cargo"}},
		"no line":                               {rustMain, 7, verdictJSON(false, ""), []string{"cargo"}},
		"none of the project's own code":        {"tiny.py", 5, verdictJSON(true, "tiny.py", 2), python},
		"(app.py:4), it did not read":           {"app.py", 3, verdictJSON(false, "app.py", 3), python},
	} {
		t.Run(why, func(t *testing.T) {
			w := newWorkspace(t)
			result, _ := w.askJSON(reader(t, c.read, c.lines, c.answer), c.args...)
			f := result.Findings[0]
			if f.Verdict.DecidedBy != vuln.ByAnalysis || f.Verdict.Exploitable == vuln.Dismissed || f.Opinion.Grounded || f.Opinion.Outcome != vuln.Ungrounded {
				t.Errorf("verdict %+v, opinion %+v", f.Verdict, f.Opinion)
			}
			w.holds(f.Opinion.Why, why)
		})
	}
}

func TestForcedAnswerDecidesNothing(t *testing.T) {
	w := newWorkspace(t)
	server := llmtest.Script(t, llmtest.Call("read_file", `{"path":"src/main.rs"}`), llmtest.Say(verdictJSON(false, rustMain, 6)))
	result, _ := w.askJSON(server, "cargo", "--agent", "tools", "--max-steps", "1")
	if f := result.Findings[0]; f.Verdict.Exploitable != vuln.Undecided || !f.Opinion.Forced || f.Opinion.Confidence != vuln.Low {
		t.Errorf("verdict %+v, opinion %+v", f.Verdict, f.Opinion)
	}
}

func TestAnUnchangedProjectCostsNoTokensTwice(t *testing.T) {
	w := newWorkspace(t)
	server := reader(t, rustMain, 7, verdictJSON(false, rustMain, 5))
	for _, step := range []struct {
		file   string
		args   []string
		cached bool
	}{
		{}, {cached: true}, {file: "cargo/ci.log", cached: true}, {file: "cargo/src/new.rs", cached: true},
		{args: []string{"--ask-again"}}, {args: []string{"--model", "other"}}, {args: []string{"--no-rag"}}, {cached: true},
	} {
		if step.file != "" {
			w.write(step.file, "fn more() {}")
		}
		before := len(server.Requests())
		result, _ := w.askJSON(server, append(step.args, "cargo")...)
		f := result.Findings[0]
		if f.Opinion.Cached != step.cached || (len(server.Requests()) == before) != step.cached || (result.Agent.Tokens == 0) != step.cached || f.Verdict.DecidedBy != vuln.ByModel {
			t.Errorf("%+v: got %+v", step, f.Opinion)
		}
	}
}

func TestFaultsLeaveTheVerdictsWithOneWarning(t *testing.T) {
	for name, reply := range map[string]llmtest.Reply{
		"wrong key": llmtest.Fail(401, "bad key "+testKey),
		"dead":      llmtest.Fail(503, "down"),
		"babbling":  llmtest.Say("la la " + testKey),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			result, run := w.askJSON(llmtest.Serve(t, func(llmtest.Request) llmtest.Reply { return reply }), "maven", "--parallel", "2", "--fail-on", "undecided")
			for _, f := range result.Findings {
				if f.Verdict.Exploitable != vuln.Undecided || f.Verdict.DecidedBy != vuln.ByAnalysis {
					t.Errorf("verdict %+v", f.Verdict)
				}
			}
			stored := w.salve("runs", "export", "--all")
			if run.code != status.ExitGateFailed || strings.Count(run.stderr, "\n") != 1 || stored.stdout == "" || strings.Contains(fmt.Sprint(run, stored), testKey) {
				t.Errorf("got %+v, and stored %+v", run, stored)
			}
			w.holds(run.stderr, "warning: the analysis' verdict stands for 2 of 2 findings")
		})
	}
}

func TestOnlyTheUserNamesAModel(t *testing.T) {
	w := newWorkspace(t)
	server := llmtest.Script(t) // any request fails the test
	w.write("cargo/salve.toml", fmt.Sprintf("model = 'm'\nmodel-url = %q\nembed-url = %[1]q\nask = 'all'\nmax-steps = 99\nnvd = %[1]q\n", server.URL))
	if run := w.salve("triage", "cargo"); strings.Count(run.stderr, "a project cannot set it") != 6 {
		t.Errorf("got %+v", run)
	}
	w.holds(w.ask(server, "cargo", "--agent", "off").stdout, "1 undecided")
	w.holds(w.salve("triage", "cargo", "--model", "m").stderr, "--model needs --model-url")
	w.holds(w.salve("triage", "cargo", "--agent", "react").stderr, "need a model")
	w.holds(w.ask(server, "cargo", "--parallel", "0").stderr, "must be above 0")
}

func TestRetrieval(t *testing.T) {
	w := newWorkspace(t)
	answer := llmtest.Say(verdictJSON(true, "")) // it is refused, and given again
	chat, embedder := llmtest.Script(t, llmtest.Call("similar_cves", `{"query":"TEST-1"}`), answer, answer, answer, answer), llmtest.Script(t)
	args := []string{"python", "--python-env", "site", "--embed-model", "e", "--embed-url", embedder.URL}
	w.askJSON(chat, args...)
	w.holds(chat.Requests()[0].Last(), "Start with similar_cves")
	w.holds(chat.Requests()[1].Last(), "Parse only trusted text.")
	embedded := len(embedder.Requests())
	if embedded < 2 || strings.Contains(embedder.Requests()[0].Header.Get("Authorization"), testKey) {
		t.Errorf("%d requests to embed, or the chat key went with them", embedded)
	}
	w.askJSON(chat, append(args, "--no-rag")...)
	if r := chat.Requests()[3]; strings.Contains(r.Last()+string(r.Fields["tools"]), "similar_cves") || len(embedder.Requests()) != embedded {
		t.Error("--no-rag left retrieval on")
	}
}

func TestFixHonoursTheModelsVerdicts(t *testing.T) {
	w := newWorkspace(t)
	server := reader(t, "app.py", 4, verdictJSON(false, "app.py", 3, 4))
	result, _ := w.askJSON(server, "python", "--python-env", "site")
	if f := result.Findings[0]; f.Analysis == nil || f.Analysis.Reason != vuln.ReasonReachable || f.Verdict.Exploitable != vuln.Dismissed {
		t.Fatalf("verdict %+v, opinion %+v", f.Verdict, f.Opinion)
	}
	asked, fix := len(server.Requests()), []string{"fix", "python", "--python-env", "site", "--dry-run"}
	if run := w.salve(fix...); strings.Contains(run.stdout, "Nothing to upgrade") {
		t.Errorf("without the model: %+v", run)
	}
	run := w.salve(append(fix, "--model", "scripted", "--model-url", server.URL)...)
	if run.code != status.ExitOK || !strings.Contains(run.stdout, "Nothing to upgrade") || len(server.Requests()) != asked {
		t.Errorf("with the model, which was asked %d more times: %+v", len(server.Requests())-asked, run)
	}
}
