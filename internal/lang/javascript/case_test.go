package javascript_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"salve/internal/inventory"
	"salve/internal/lang"
	"salve/internal/lang/javascript"
	"salve/internal/lang/javascript/npm"
	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/symbols"
	"salve/internal/lang/langtest"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/vuln"
)

// A case is a text archive of a project and its node_modules, to which the manifests
// and the lockfile that it lacks are added. Each line of its comment is a wanted verdict:
//
//	package[@version] flaw verdict [reason [words of the justification]]
//
// The flaw is symbols joined by commas, which follow the package's name, or
// "fix:version", or the id of a note, which may be in a .jsonl file of the case's. The verdict is true, false, null, "kept" for any but false,
// or "reached" for any with a path. The reason may be "any".
type testCase struct {
	// fallback holds the last check's verdicts with no time to solve.
	fallback []vuln.Verdict
	// counters holds those of the last check's solver.
	counters reach.Counters

	dir, cache string
	// shared, if set, holds the releases and summaries of several cases.
	shared string
	wants  []want
	online bool
}

type want struct {
	line, name, version    string
	advisory               vuln.Advisory
	verdict, reason, words string
}

func parseWant(line string) want {
	fields := append(strings.Fields(line), "")
	w := want{line: line, verdict: fields[2], reason: fields[3], words: strings.TrimSpace(strings.Join(fields[4:], " "))}
	if w.name = fields[0]; strings.LastIndexByte(w.name, '@') > 0 {
		at := strings.LastIndexByte(w.name, '@')
		w.name, w.version = w.name[:at], w.name[at+1:]
	}
	w.advisory.ID = fields[1]
	if fixed, ok := strings.CutPrefix(fields[1], "fix:"); ok {
		w.advisory.FixVersions = strings.Fields(fixed)
	} else if !strings.HasPrefix(fields[1], "CVE-") && !strings.HasPrefix(fields[1], "GHSA-") {
		for symbol := range strings.SplitSeq(fields[1], ",") {
			w.advisory.Symbols = append(w.advisory.Symbols, w.name+symbol)
		}
	}
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (c *testCase) write(t *testing.T, name, text string) {
	t.Helper()
	name = filepath.Join(c.dir, name)
	must(t, os.MkdirAll(filepath.Dir(name), 0o700))
	must(t, os.WriteFile(name, []byte(text), 0o600))
}

func (c *testCase) writeJSON(t *testing.T, name string, value any) {
	t.Helper()
	text, err := json.MarshalIndent(value, "", "  ")
	must(t, err)
	c.write(t, name, string(text))
}

func newCase(t *testing.T) *testCase {
	root := t.TempDir()
	return &testCase{dir: filepath.Join(root, "project"), cache: filepath.Join(root, "cache")}
}

func layOut(t *testing.T, file string) *testCase {
	archive, err := txtar.ParseFile(filepath.Join("testdata", file))
	must(t, err)
	return layOutArchive(t, archive)
}

// split returns the cases of an archive that holds several, by name. Each begins with a
// section "case NAME" of wanted verdicts; the files before the first are shared.
func split(t *testing.T, file string) map[string]*txtar.Archive {
	archive, err := txtar.ParseFile(filepath.Join("testdata", file))
	must(t, err)
	shared, all := &txtar.Archive{}, map[string]*txtar.Archive{}
	current := shared
	for _, section := range archive.Files {
		if name, isCase := strings.CutPrefix(section.Name, "case "); isCase {
			current = &txtar.Archive{Comment: section.Data, Files: slices.Clone(shared.Files)}
			all[name] = current
		} else {
			current.Files = append(current.Files, section)
		}
	}
	return all
}

func layOutArchive(t *testing.T, archive *txtar.Archive) *testCase {
	c := newCase(t).expect(strings.Split(string(archive.Comment), "\n")...)
	manifests := map[string]map[string]any{"": {}}
	for _, file := range archive.Files {
		c.write(t, file.Name, string(file.Data))
		dir := ""
		if at := strings.LastIndex(file.Name, "node_modules/"); at >= 0 {
			name, _ := program.SplitName(file.Name[at+len("node_modules/"):])
			if dir = file.Name[:at] + "node_modules/" + name; manifests[dir] == nil {
				manifests[dir] = map[string]any{"name": name, "version": "1.0.0"}
			}
		}
		if manifest := manifests[dir]; file.Name == path.Join(dir, "package.json") {
			must(t, json.Unmarshal(file.Data, &manifest))
		}
	}
	if manifests[""]["dependencies"] == nil {
		direct := map[string]any{}
		for dir, manifest := range manifests {
			if strings.Count(dir, "node_modules/") == 1 {
				direct[strings.TrimPrefix(dir, "node_modules/")] = manifest["version"]
			}
		}
		manifests[""]["dependencies"] = direct
	}
	for dir, manifest := range manifests {
		c.writeJSON(t, path.Join(dir, "package.json"), manifest)
	}
	c.writeJSON(t, "package-lock.json", map[string]any{"lockfileVersion": 3, "packages": manifests})
	return c
}

// expect replaces the wanted verdicts.
func (c *testCase) expect(lines ...string) *testCase {
	c.wants = nil
	for _, line := range lines {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			c.wants = append(c.wants, parseWant(line))
		}
	}
	return c
}

// check analyses the case, and compares the verdicts with those wanted.
func (c *testCase) check(t *testing.T) []vuln.Verdict {
	t.Helper()
	inv, err := inventory.Scan(t.Context(), inventory.Options{Dir: c.dir, Readers: langtest.Readers(t)})
	must(t, err)
	packages := inv.Packages()
	var findings []vuln.Finding
	for _, w := range c.wants {
		at := slices.IndexFunc(packages, func(p vuln.Package) bool { return p.Name == w.name && p.Version == cmp.Or(w.version, p.Version) })
		if at < 0 {
			t.Fatalf("the project does not lock the package of %q", w.line)
		}
		findings = append(findings, vuln.Finding{Advisory: w.advisory, Package: packages[at]})
	}
	own, _ := filepath.Glob(filepath.Join(c.dir, "*.jsonl"))
	known, err := lang.Set{javascript.Language}.LoadNotes(own...)
	must(t, err)
	registry := npm.New(npm.Config{CacheDir: filepath.Join(cmp.Or(c.shared, c.cache), "npm"), Offline: !c.online})
	frontEnd := &javascript.FrontEnd{Registry: registry, Notes: known, Fixes: symbols.NewDeriver(registry, nil, filepath.Join(c.cache, "fixes")), CacheDir: filepath.Join(cmp.Or(c.shared, c.cache), "summaries"), Status: status.Discard}
	c.counters = reach.Counters{}
	driver := &reach.Driver{FrontEnd: frontEnd, Notes: known, Counters: c.counters, CacheDir: filepath.Join(c.cache, "graphs")}
	project := reach.Project{Tree: inv.Tree, Deployment: inv.Deployment, Groups: inv.Groups}
	verdicts, err := driver.Analyze(t.Context(), project, findings)
	must(t, err)
	if kept, err := driver.Analyze(t.Context(), project, findings); !reflect.DeepEqual(kept, verdicts) {
		t.Errorf("the stored graph gives other verdicts: %v\n%+v\n%+v", err, verdicts, kept)
	}
	c.fallback = checkFallback(t, frontEnd, project, findings, verdicts)
	for i, w := range c.wants {
		v := verdicts[i]
		answer, _ := v.Exploitable.MarshalJSON()
		if fits := map[string]bool{string(answer): true, "kept": v.Exploitable != vuln.Dismissed, "reached": v.HasPath()}; !fits[w.verdict] || !slices.Contains([]string{"", "any", string(v.Reason)}, w.reason) || !strings.Contains(v.Justification, w.words) {
			t.Errorf("want %s\n got %s %s %s\n%s", w.line, answer, v.Reason, v.Justification, fmt.Sprint(v.Evidence))
		}
		if v.Exploitable == vuln.Exploitable && (len(v.Evidence) == 0 || v.Evidence[0].Package != "") {
			t.Errorf("%s: the evidence does not start in the project: %+v", w.line, v.Evidence)
		}
	}
	return verdicts
}
