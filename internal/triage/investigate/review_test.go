package investigate

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"salve/internal/agent"
	"salve/internal/deploy"
	"salve/internal/llm/llmtest"
	"salve/internal/reach"
	"salve/internal/source"
	"salve/internal/status"
	"salve/internal/triage"
	"salve/internal/triage/codebase"
	"salve/internal/triage/toolbox"
	"salve/internal/vuln"
)

type files = map[string]string

var stencil = files{"stencil.py": `def render(template, values=None, sandbox=False):
    if not sandbox:
        _run_directives(template)
    return fill(template, values)

def _run_directives(template): pass

def include_remote(url): pass

STENCIL_DIRECTIVES = True
`}

// A scene is a project with one finding in the package stencil.
type scene struct {
	*testing.T
	dir, cache string
	finding    vuln.Finding
}

// newScene gives the finding these routes, each "file:line". With none, its verdict is "imported".
func newScene(t *testing.T, project files, routes ...string) *scene {
	s := &scene{T: t, dir: t.TempDir(), cache: t.TempDir()}
	s.write(project)
	s.finding = vuln.Finding{
		Advisory: vuln.Advisory{
			ID: "TEST-1", Summary: "Template injection, or ReDoS", Severity: vuln.SeverityHigh,
			Details: "Directives in a template are run by _run_directives unless `sandbox` is true or STENCIL_DIRECTIVES is off. They need include_remote(). Only Windows is hit.",
		},
		Package: vuln.Package{Name: "stencil", Version: "1.0", File: "requirements.txt", Line: 1},
		Verdict: reach.Undecided(vuln.ReasonImported, "It is loaded.", []vuln.Evidence{{File: "app.py", Line: 1, Symbol: "stencil"}}),
	}
	for i, route := range routes {
		at := places(route)[0]
		call := vuln.Evidence{File: at.File, Line: at.Line, Symbol: "stencil.render"}
		if i == 0 {
			s.finding.Verdict = reach.Reachable("A path leads there.", vuln.Question{Text: "Does an attacker write templates?"},
				[]vuln.Evidence{call, {Package: "stencil@1.0", File: "stencil.py", Line: 3, Symbol: "stencil._run_directives"}})
		}
		s.finding.Verdict.AddCalls([]vuln.Evidence{call})
	}
	return s
}

func (s *scene) write(project files) { writeFiles(s.T, s.dir, project) }

func writeFiles(t *testing.T, dir string, all files) string {
	for name, text := range all {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (s *scene) ask(server *llmtest.Server) vuln.Finding {
	code, err := codebase.Open(codebase.Config{Dir: s.dir, Sources: []reach.Source{
		{Package: s.finding.Package, Root: writeFiles(s.T, s.TempDir(), stencil), Files: []string{"stencil.py"}},
		{Package: vuln.Package{Name: "pages", Version: "2"}, Root: writeFiles(s.T, s.TempDir(), files{"pages.py": "def show(u):\n    stencil.include_remote(u)\n"}), Files: []string{"pages.py"}},
	}})
	if err != nil {
		s.Fatal(err)
	}
	defer code.Close()
	tree, err := source.New(s.Context(), os.DirFS(s.dir), source.Options{})
	if err != nil {
		s.Fatal(err)
	}
	deployment, err := deploy.Read(s.Context(), tree)
	if err != nil {
		s.Fatal(err)
	}
	result := &triage.Result{Findings: []vuln.Finding{s.finding}}
	if err := Run(s.Context(), result, Config{
		Model: server.Client(s.T), Mode: agent.Tools, Scope: Open, CacheDir: s.cache, Deployment: deployment, Status: status.Discard,
		Tools: toolbox.Config{Code: code, ResultBytes: 2400, Status: status.Discard},
	}); err != nil {
		s.Fatal(err)
	}
	return result.Findings[0]
}

// places reads "a.py:1 b.py:2".
func places(text string) []vuln.Location {
	all := []vuln.Location{}
	for place := range strings.FieldsSeq(text) {
		file, number, _ := strings.Cut(place, ":")
		n, _ := strconv.Atoi(number)
		all = append(all, vuln.Location{File: file, Line: n})
	}
	return all
}

// A claim is a dismissal. Each of routes holds the lines that it cites for one route.
type claim struct {
	lines, search string
	routes        []string
}

func (c claim) reply() llmtest.Reply {
	var routes []any
	for i, lines := range c.routes {
		routes = append(routes, map[string]any{"numbers": []int{i + 1}, "evidence": places(lines)})
	}
	text, _ := json.Marshal(map[string]any{
		"exploitable_here": false, "confidence": "high", "justification": "It is safe.",
		"evidence": places(c.lines), "searches": strings.Fields(c.search), "routes": routes,
	})
	return llmtest.Say(string(text))
}

// looks turns "a.py ?text" into a read of a.py and a search for text.
func looks(steps string) (replies []llmtest.Reply) {
	for step := range strings.FieldsSeq(steps) {
		if pattern, isSearch := strings.CutPrefix(step, "?"); isSearch {
			replies = append(replies, llmtest.Call("search_usage", fmt.Sprintf(`{"pattern":%q}`, pattern)))
		} else {
			replies = append(replies, llmtest.Call("read_file", fmt.Sprintf(`{"path":%q}`, step)))
		}
	}
	return replies
}

type dismissal struct {
	project       files
	routes, looks string
	claim         claim
	// via is the package that brings stencil in, and refusal a part of why the claim is refused.
	via, refusal string
}

func app(code string) files { return files{"app.py": "import stencil\n" + code} }

const (
	open    = "DEBUG = False\ndef view():\n    text = request.args['t']\n    log.info(text)\n    return stencil.render(text)\n"
	helper  = "def greet(text):\n    return stencil.render(text)\n"
	twoWays = "stencil.render('Hi')\nstencil.render(sys.argv[1])\n"
)

func TestCarelessDismissalsAreRefused(t *testing.T) {
	twoCallers := files{"app.py": "import stencil\n" + helper, "a.py": "greet('Hi')\n", "b.py": "greet(sys.argv[1])\n"}
	for name, c := range map[string]dismissal{
		"an import":             {app(open), "app.py:6", "app.py", claim{lines: "app.py:1"}, "", "an import, an unrelated line or the bare call"},
		"an unrelated line":     {app(open), "app.py:6", "app.py", claim{lines: "app.py:2"}, "", "where text comes from"},
		"the bare call":         {app(open), "app.py:6", "app.py", claim{lines: "app.py:6"}, "", "where text comes from"},
		"the attack itself":     {app(open), "app.py:6", "app.py", claim{lines: "app.py:3 app.py:4 app.py:5 app.py:6"}, "", "nothing that rules"},
		"an irrelevant option":  {app("stencil.render(x, timeout=5)\n"), "app.py:2", "app.py", claim{lines: "app.py:2"}, "", "nothing that rules"},
		"an interpolated value": {app("stencil.render(f'Hi {name}')\n"), "app.py:2", "app.py", claim{lines: "app.py:2"}, "", "where name comes from"},
		"one route of two":      {app(twoWays), "app.py:2 app.py:3", "app.py", claim{routes: []string{"app.py:2"}}, "", "route 2 (app.py:3), it gives no evidence"},
		"one line for two":      {app(twoWays), "app.py:2 app.py:3", "app.py", claim{routes: []string{"app.py:2", "app.py:2"}}, "", "route 2"},
		"one caller of two":     {twoCallers, "app.py:3", "app.py a.py", claim{lines: "a.py:1"}, "", "did not read b.py:1"},
		"a later assignment": {app("page = 'Hi'\npage += sys.argv[1]\nstencil.render(page)\n"), "app.py:4", "?Hi ?render",
			claim{lines: "app.py:2"}, "", "did not read app.py:3"},
		"an invented search":                {app(open), "app.py:6", "app.py", claim{search: "include_remote"}, "", "which it did not make"},
		"an unrelated search":               {app(open), "app.py:6", "app.py ?pickle", claim{search: "pickle"}, "", "looks for no function"},
		"a word of the prose":               {app(open), "app.py:6", "app.py ?ReDoS", claim{search: "ReDoS"}, "", "looks for no function"},
		"an internal function":              {app(open), "app.py:6", "app.py ?_run_directives", claim{search: "_run_directives"}, "", "without the project naming"},
		"a safeguard's absence":             {app(open), "app.py:6", "app.py ?sandbox", claim{search: "sandbox"}, "", "may be a safeguard"},
		"an internal function, and no path": {app(open), "", "?_run_directives", claim{search: "_run_directives"}, "", "did not read stencil@1.0/stencil.py:3"},
		"a search with a match":             {app("stencil.include_remote(x)\n"), "", "?include_remote", claim{search: "include_remote"}, "", "it matches app.py:2"},
		"a search that misses an alias": {app("from stencil import include_remote as get\nget(x)\n"), "", "?include_remote(",
			claim{search: "include_remote("}, "", "did not read app.py:2"},
		"a setting that may be withheld": {files{"app.py": "import stencil\n", ".env": "A=1\n"}, "", "?STENCIL_DIRECTIVES",
			claim{search: "STENCIL_DIRECTIVES"}, "", "may be in .env"},
		"a use by the parent":    {files{"app.py": "import pages\n"}, "", "?include_remote", claim{search: "include_remote"}, "pages", "did not read pages@2/pages.py:2"},
		"an import, and no path": {app(open), "", "app.py", claim{lines: "app.py:1 app.py:2"}, "", "nothing that rules"},
	} {
		t.Run(name, func(t *testing.T) {
			f, server := c.try(t)
			if f.Verdict.Exploitable != vuln.Undecided || f.Opinion.Outcome != vuln.Ungrounded || !strings.Contains(f.Opinion.Why, c.refusal) {
				t.Fatalf("got %s; want %q", f.Opinion.Result(), c.refusal)
			}
			if requests := server.Requests(); !strings.Contains(requests[len(requests)-1].Last(), c.refusal) {
				t.Errorf("the model was told %q", requests[len(requests)-1].Last())
			}
		})
	}
}

func TestSoundDismissalsAreAccepted(t *testing.T) {
	with := func(project files, name, text string) files { project[name] = text; return project }
	const guarded = "def view():\n    text = request.args['t']\n    if not text.isalnum():\n        abort(400)\n    return stencil.render(text)\n"
	for name, c := range map[string]dismissal{
		"a literal":         {project: app("stencil.render('Hi')\n"), routes: "app.py:2", looks: "app.py", claim: claim{lines: "app.py:2"}},
		"a constant":        {project: app("PAGE = 'Hi'\ndef view():\n    return stencil.render(PAGE)\n"), routes: "app.py:4", looks: "app.py", claim: claim{lines: "app.py:2"}},
		"a safe option":     {project: app("stencil.render(\n    text,\n    sandbox=True,\n)\n"), routes: "app.py:2", looks: "app.py", claim: claim{lines: "app.py:4"}},
		"a check":           {project: app(guarded), routes: "app.py:6", looks: "app.py", claim: claim{lines: "app.py:4 app.py:6"}},
		"the environment":   {project: app("stencil.render(os.environ['PAGE'])\n"), routes: "app.py:2", looks: "app.py", claim: claim{lines: "app.py:2"}},
		"a constant caller": {project: with(app(helper), "a.py", "greet('Hi')\n"), routes: "app.py:3", looks: "app.py ?greet", claim: claim{lines: "a.py:1"}},
		"dead code":         {project: with(app(helper), "tests/a.py", "greet(x)\n"), routes: "app.py:3", looks: "app.py ?greet", claim: claim{search: "greet"}},
		"a harmless argument": {project: app("stencil.render('Hi $n', {'n': name})\n"), routes: "app.py:2", looks: "app.py stencil.py",
			claim: claim{lines: "app.py:2 stencil.py:3"}},
		"an operator's command": {project: files{"shop/management/commands/a.py": "stencil.render(options['t'])\n"}, routes: "shop/management/commands/a.py:1",
			looks: "shop/management/commands/a.py", claim: claim{lines: "shop/management/commands/a.py:1"}},
		"a setting": {project: with(app(open), "settings.py", "STENCIL_DIRECTIVES = False\n"), routes: "app.py:6", looks: "app.py ?STENCIL_DIRECTIVES",
			claim: claim{lines: "settings.py:1"}},
		"another platform":                {project: with(app(open), "Dockerfile", "FROM python:3-slim\n"), routes: "app.py:6", looks: "app.py Dockerfile", claim: claim{lines: "Dockerfile:1"}},
		"an unused feature":               {project: app(open), routes: "app.py:6", looks: "app.py ?include_remote", claim: claim{search: "include_remote"}},
		"an unused function, and no path": {project: app("# include_remote\n"), looks: "?include_remote", claim: claim{search: "include_remote"}},
		"each of two routes": {project: app("stencil.render('Hi')\nstencil.render(x, sandbox=True)\n"), routes: "app.py:2 app.py:3", looks: "app.py",
			claim: claim{routes: []string{"app.py:2", "app.py:3"}}},
	} {
		t.Run(name, func(t *testing.T) {
			f, _ := c.try(t)
			if v := f.Verdict; v.Exploitable != vuln.Dismissed || v.Confidence != vuln.Medium || !strings.Contains(v.Justification, c.claim.search) {
				t.Errorf("got %s, and the verdict %+v", f.Opinion.Result(), v)
			}
		})
	}
}

// try has a model look and make its claim, and repeat that if it is to be refused.
func (c dismissal) try(t *testing.T) (vuln.Finding, *llmtest.Server) {
	s := newScene(t, c.project, strings.Fields(c.routes)...)
	s.finding.Package.Via = strings.Fields(c.via)
	replies := append(looks(c.looks), c.claim.reply())
	if c.refusal != "" {
		replies = append(replies, c.claim.reply())
	}
	server := llmtest.Script(t, replies...)
	return s.ask(server), server
}

func TestARouteThatIsNotTheOnlyUseSettlesNothing(t *testing.T) {
	s := newScene(t, files{"app.py": "import stencil\nstencil.render('Hi', sandbox=True)\n", "b.py": "stencil.include_remote(x)\n"}, "app.py:2")
	s.finding.Verdict.Reason = vuln.ReasonImported
	answer := claim{lines: "app.py:2"}.reply()
	if f := s.ask(llmtest.Script(t, append(looks("app.py"), answer, answer)...)); !strings.Contains(f.Opinion.Why, "did not read b.py:1") {
		t.Errorf("got %s", f.Opinion.Result())
	}
}

func TestARefusalCanBeRepaired(t *testing.T) {
	s := newScene(t, files{"app.py": "import stencil\n" + helper, "a.py": "greet('Hi')\n", "b.py": "greet('Bye')\n"}, "app.py:3")
	first, second := claim{lines: "a.py:1"}, claim{lines: "a.py:1 b.py:1"}
	server := llmtest.Script(t, append(looks("app.py a.py"), first.reply(), looks("?greet")[0], second.reply())...)
	if f := s.ask(server); f.Opinion.Outcome != vuln.Decided || len(f.Verdict.Evidence) != 2 {
		t.Errorf("got %+v", f.Opinion)
	}
}

func TestThePromptHasWhatDecides(t *testing.T) {
	project := app(twoWays)
	project["Dockerfile"] = "FROM python:3-slim\nENV MODE=sesame\nCMD [\"gunicorn\", \"app:app\"]\n"
	server := llmtest.Script(t, claim{}.reply(), claim{}.reply())
	newScene(t, project, "app.py:2", "app.py:3").ask(server)
	sent := server.Requests()[0].Messages[0].Content + server.Requests()[0].Last()
	for _, part := range []string{
		"The operator is trusted", "Dockerfile:1: image python:3-slim", "Dockerfile:3: runs gunicorn app:app, with MODE",
		"The open question: Does an attacker write templates?", "1. app.py:2 -> stencil.render\n2. app.py:3",
	} {
		if !strings.Contains(sent, part) || strings.Contains(sent, "sesame") {
			t.Errorf("%q is missing, or a variable's value is in:\n%s", part, sent)
		}
	}
}

func TestAnAnswerIsKeptWhileItsToolCallsGiveTheSame(t *testing.T) {
	for name, c := range map[string]struct {
		edit files
		kept bool
	}{
		"an unrelated file":        {files{"other.py": "x = 1\n"}, true},
		"a file that was read":     {files{"a.py": "greet(sys.argv[1])\n"}, false},
		"a match for a search":     {files{"other.py": "include_remote(x)\n"}, false},
		"a file that was missing":  {files{"local.py": "x = 1\n"}, false},
		"a caller that is unknown": {files{"other.py": "greet(x)\n"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, files{"app.py": "import stencil\n" + helper, "a.py": "greet('Hi')\n"}, "app.py:3")
			if f := s.ask(llmtest.Script(t, append(looks("app.py a.py local.py ?include_remote"), claim{lines: "a.py:1"}.reply())...)); f.Opinion.Outcome != vuln.Decided {
				t.Fatal(f.Opinion.Result())
			}
			s.write(c.edit)
			f := s.ask(llmtest.Serve(t, func(llmtest.Request) llmtest.Reply { return claim{}.reply() }))
			if f.Opinion.Cached != c.kept || (f.Verdict.Exploitable == vuln.Dismissed) != c.kept {
				t.Errorf("got %+v", f.Opinion)
			}
		})
	}
}
