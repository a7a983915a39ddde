package cli

import (
	"strings"
	"testing"

	"salve/internal/harness"
	"salve/internal/lang/langtest"
	"salve/internal/vuln"
)

const (
	pyAnswers = "def answer():\n    return 42\n"
	pyApp     = "import good, bad, big, parent, stubborn\n\nassert good.answer() == bad.answer() == parent.answer() == 42\n"
)

type needs = map[string]string

// publishPython has an upgrade of each kind. good's first fixed release is yanked,
// and its second has another flaw.
func (p *fixProject) publishPython() {
	for _, r := range []published{
		{Name: "good", Version: "0.9.4"}, {Name: "good", Version: "1.0.0"}, {Name: "good", Version: "1.0.1", Withdrawn: true},
		{Name: "good", Version: "1.0.2"}, {Name: "good", Version: "1.0.3rc1"}, {Name: "good", Version: "1.0.3", Requires: needs{"fresh": ">=1"}},
		{Name: "good", Version: "1.1.0"}, {Name: "fresh", Version: "1.0.0"},
		{Name: "bad", Version: "1.0.0"}, {Name: "bad", Version: "1.1.0", Code: "def reply():\n    return 42\n"},
		{Name: "big", Version: "1.0.0"}, {Name: "big", Version: "2.0.0"},
		{Name: "leaf", Version: "1.0.0"}, {Name: "leaf", Version: "1.1.0"}, {Name: "leaf", Version: "1.2.0"},
		{Name: "parent", Version: "1.0.0", Requires: needs{"leaf": "<1.1"}, Code: "from leaf import answer\n"},
		{Name: "parent", Version: "1.0.1", Requires: needs{"leaf": "<1.1"}},
		{Name: "parent", Version: "1.1.0", Requires: needs{"leaf": "<2"}, Code: "from leaf import answer\n"},
		{Name: "parent", Version: "1.2.0", Requires: needs{"leaf": "<2"}},
		{Name: "stuck", Version: "1.0.0"}, {Name: "stuck", Version: "1.1.0"},
		{Name: "stubborn", Version: "1.0.0", Requires: needs{"stuck": "<1.1"}, Code: "import stuck\n"},
		{Name: "modern", Version: "1.0.0"}, {Name: "modern", Version: "1.1.0", Runtime: ">=3.999"},
	} {
		if r.Code == "" {
			r.Code = pyAnswers
		}
		p.index.Python(r)
	}
	p.flawsOfEachKind(langtest.PyPI)
	p.flaw(langtest.PyPI, "TEST-modern", "modern", "0", "1.1.0")
}

func (p *fixProject) flawsOfEachKind(eco vuln.Ecosystem) {
	p.flaw(eco, "TEST-good", "good", "1.0.0", "1.0.1")
	p.flaw(eco, "TEST-later", "good", "1.0.2", "1.0.3rc1")
	p.flaw(eco, "TEST-big", "big", "0", "2.0.0")
	for _, name := range []string{"bad", "leaf", "stuck"} {
		p.flaw(eco, "TEST-"+name, name, "0", "1.1.0")
	}
}

// hasEachKind checks the upgrades of [fixProject.flawsOfEachKind].
func (r fixResult) hasEachKind() {
	r.Helper()
	if good := r.has("good@1.0.0", harness.Applied, "good 1.0.0 → 1.0.3"); !good.Tested {
		r.Errorf("not tested: %+v", good)
	}
	r.has("leaf@1.0.0", harness.Applied, "parent 1.0.0 → 1.1.0")
	r.has("bad@1.0.0", harness.HealthFailure, "bad 1.0.0 → 1.1.0", "answer")
	r.has("stuck@1.0.0", harness.PackageConflict, "stubborn 1.0.0 requires stuck", "no later release of stubborn")
	r.has("big@1.0.0", harness.PolicyViolation, "big 2.0.0, a new major version")
	if r.After.Findings != 3 || strings.Contains(r.Diff, "salve") {
		r.Errorf("%v are left after:\n%s", r.After, r.Diff)
	}
}

func TestProposalsKeepEachWayOfWritingAVersion(t *testing.T) {
	p := newFixProject(t)
	p.publishPython()
	p.write("pyproject.toml", `[build-system]
requires = ["big>=1"]
[project]
name = "app"
keywords = ["big"]
dependencies = [
  "Big[x] >= 1.0, <2.0 ; os_name == 'posix'",  # "big==1.0.0"
  'leaf~=1.0.0', "good==1.0.*",
]
`)
	p.write("requirements.txt", "big==1.0.0\nleaf==1.0.0\ngood==1.0.0\n")
	_, call := p.connect("--no-reach")
	for pin, want := range map[string]string{
		"big==2.0.0":  `+  "Big[x] >= 2.0.0, <3.0 ; os_name == 'posix'",  # "big==1.0.0"` + "\n",
		"leaf==1.1.0": `+  'leaf~=1.1.0', "good==1.0.*",` + "\n",
		"good==1.1.0": `+  'leaf~=1.0.0', "good==1.1.*",` + "\n",
	} {
		name, _, _ := strings.Cut(pin, "==")
		diff := call("propose_patch", map[string]any{"package": name, "pin": pin})
		if p.holds(diff, want, "+"+pin); strings.Count(diff, "\n-") != 4 {
			t.Errorf("more than two lines change:\n%s", diff)
		}
	}
}
