package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"salve/internal/lang/langtest"
	"salve/internal/llm/llmtest"
	"salve/internal/notes"
	"salve/internal/status"
	"salve/internal/vuln"
)

const draftedLibrary = `def load(text, strict=False):
    return _parse(text)

def load_file(path):
    return _parse(open(path).read())

def _parse(text):
    return BODY

def dump(value):
    return repr(value)
`

func newDraftProject(t *testing.T) *fixProject {
	p := newFixProject(t)
	p.index.Python(
		published{Name: "demo", Version: "1.0", Code: strings.Replace(draftedLibrary, "BODY", "eval(text)", 1)},
		published{Name: "demo", Version: "1.1", Code: strings.Replace(draftedLibrary, "BODY", "_literal(text)", 1) + "def _literal(text): pass\n"})
	p.flaw(langtest.PyPI, "TEST-9", "demo", "0", "1.1")
	return p
}

func (p *fixProject) draft(server *llmtest.Server, args ...string) finished {
	return p.salve(append([]string{"notes", "draft", "TEST-9", "--model", "m", "--model-url", server.URL}, args...)...)
}

func noteWith(fields string) llmtest.Reply {
	return llmtest.Say(`{"summary": "It runs its input.", "guidance": "Upgrade.", "evidence": "fix", "triggers": "x", ` + fields + `}`)
}

func TestADraftKeepsOnlyWhatTheReleasesBearOut(t *testing.T) {
	const parse, both = `"symbols": "demo._parse"`, `{"call": ["demo.load", "demo.load_file"]}`
	for name, c := range map[string]struct {
		fields string
		// told is a part of what the model is sent back, and kept of the note. Without kept, there is no note.
		told, kept, lacks string
	}{
		"the changed function":          {parse, "", `"symbols":["demo._parse"]`, "triggers"},
		"all its callers":               {`"symbols": ["demo.load", "demo.load_file"]`, "", `"demo.load_file"]`, "_parse"},
		"one caller of two":             {`"symbols": "demo.load", "condition": {"argument": "text", "from": "outside"}`, "", `"demo._parse"],"condition":[{"argument":"text","on":["demo.load"]`, "via"},
		"an invented symbol":            {`"symbols": "demo.read"`, "has no demo.read", "", ""},
		"what the fix added":            {`"symbols": "demo._literal"`, "has no demo._literal", "", ""},
		"an unrelated symbol":           {`"symbols": "demo.dump", "unrelated": ["demo._parse"]`, "neither is nor leads to", "", ""},
		"an invented argument":          {parse + `, "condition": {"argument": "data", "from": "outside"}`, "takes no argument data", "_parse", "condition"},
		"every way in":                  {parse + `, "via": ` + both, "", `"via":[{"call"`, "needs"},
		"one way in of two":             {parse + `, "via": {"call": "demo.load"}`, "demo.load_file may be another way in", "_parse", "via"},
		"an invented setting":           {parse + `, "needs": {"setting": "UNSAFE"}`, "never names UNSAFE", "_parse", "needs"},
		"a need with no ground":         {parse + `, "needs": {"call": "demo.load", "argument": "strict", "is": "False"}`, "name load", "_parse", "needs"},
		"a need that the package meets": {parse + `, "needs": {"call": "demo._parse"}`, "may be another way in, to demo._parse", "_parse", "needs"},
		"a fact":                        {parse + `, "needs": {"fact": "open-port", "ask": "Is it open?"}`, "", `"fact":"open-port"`, "via"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newDraftProject(t)
			server := llmtest.Serve(t, func(llmtest.Request) llmtest.Reply { return noteWith(c.fields) })
			run := p.draft(server)
			requests := server.Requests()
			if len(requests) != 1+min(len(c.told), 1) || (run.code == status.ExitOK) != (c.kept != "") || strings.Contains(run.stdout, `"`+c.lacks+`"`) {
				t.Fatalf("after %d requests: %+v", len(requests), run)
			}
			p.holds(requests[0].Last(), "-    return eval(text)")
			p.holds(requests[len(requests)-1].Last(), c.told)
			p.holds(run.stderr, c.told)
			p.holds(run.stdout, c.kept)
		})
	}
}

func TestADraftedNoteDecidesAtMediumConfidence(t *testing.T) {
	p := newDraftProject(t)
	p.write("../ours.jsonl", "# no line end")
	server := llmtest.Script(t, llmtest.Call("read_symbol", `{"name": "demo.load"}`), noteWith(`"symbols": "demo.read"`), noteWith(`"symbols": "demo._parse"`))
	if run := p.draft(server, "--append", "../ours.jsonl"); run.code != status.ExitOK || run.stdout != "" {
		t.Fatalf("got %+v", run)
	}
	p.holds(server.Requests()[1].Last(), "def load(text, strict=False):\n    return _parse(text)")
	p.holds(p.read("../ours.jsonl"), "end\n{", `"checked_in":["1.0"],"evidence":"`+string(notes.EvidenceDraft)+`"}`)
	p.holds(p.draft(server, "--append", "../ours.jsonl").stderr, "already has a note")

	p.write("requirements.txt", "demo==1.0\n")
	for call, want := range map[string]vuln.Exploitability{"load": vuln.Exploitable, "dump": vuln.Dismissed} {
		p.write("app.py", "import sys\nimport demo\n\nif __name__ == '__main__':\n    demo."+call+"(sys.argv[1])\n")
		var result struct{ Findings []vuln.Finding }
		run := p.salve("triage", "--notes", "../ours.jsonl", "--format", "json")
		if err := json.Unmarshal([]byte(run.stdout), &result); err != nil || len(result.Findings) != 1 {
			t.Fatalf("got %+v", run)
		}
		if v := result.Findings[0].Verdict; v.Exploitable != want || v.Confidence != vuln.Medium {
			t.Errorf("%s: got %+v", call, v)
		}
	}
}
