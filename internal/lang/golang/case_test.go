package golang_test

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/mod/zip"
	"golang.org/x/tools/txtar"

	"salve/internal/inventory"
	"salve/internal/lang"
	"salve/internal/lang/golang"
	"salve/internal/lang/golang/gotool"
	"salve/internal/lang/golang/symbols"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/vuln"
)

// A case is a text archive. Files under "module@version/" are releases on a proxy,
// and the others are the project. Each line of its comment is a wanted verdict:
//
//	module[@version] flaw verdict reason [words of the justification]
//
// The flaw is symbols joined by commas, where "." stands for the module's path, or
// "fix:version". The verdict is such as "true/high". A line that starts with "$" is a
// command that builds and runs the project as production does. A file notes.jsonl holds
// notes, in which the id of a flaw is "TEST-" and the flaw as that line has it.
type testCase struct {
	dir, cache string
	wants      []want
	offline    bool
	exclude    []string
	notes      []string
	commands   []string
	// counters, if set, gets those of each analysis.
	counters reach.Counters
}

type want struct {
	line                   string
	module, version        string
	advisory               vuln.Advisory
	verdict, reason, words string
}

func parseWant(line string) want {
	fields := strings.Fields(line)
	w := want{line: line, verdict: fields[2], reason: fields[3], words: strings.Join(fields[4:], " ")}
	w.module, w.version, _ = strings.Cut(fields[0], "@")
	w.advisory.ID = "TEST-" + fields[1]
	if fixed, ok := strings.CutPrefix(fields[1], "fix:"); ok {
		w.advisory.FixVersions = strings.Fields(fixed)
		return w
	}
	for symbol := range strings.SplitSeq(fields[1], ",") {
		if symbol[0] == '.' || symbol[0] == '/' {
			symbol = strings.TrimSuffix(w.module+symbol, ".")
		}
		w.advisory.Symbols = append(w.advisory.Symbols, symbol)
	}
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, name, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o700))
	must(t, os.WriteFile(name, []byte(text), 0o600))
}

// layOut writes a case, and points the go command at its proxy and an empty module cache.
func layOut(t testing.TB, name string) *testCase {
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	must(t, err)
	return layOutArchive(t, archive)
}

func layOutArchive(t testing.TB, archive *txtar.Archive) *testCase {
	root := t.TempDir()
	c := &testCase{dir: filepath.Join(root, "project"), cache: filepath.Join(root, "cache")}
	for line := range strings.Lines(string(archive.Comment)) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "$ ") {
			c.commands = append(c.commands, line[2:])
		} else if line != "" && line[0] != '#' {
			c.wants = append(c.wants, parseWant(line))
		}
	}
	var releases []module.Version
	for _, file := range archive.Files {
		name, rest, released := strings.Cut(file.Name, "@")
		if file.Name == "notes.jsonl" {
			c.notes = []string{filepath.Join(c.dir, file.Name)}
		}
		if !released {
			write(t, filepath.Join(c.dir, file.Name), string(file.Data))
			continue
		}
		write(t, filepath.Join(root, "source", file.Name), string(file.Data))
		if version, _, _ := strings.Cut(rest, "/"); !slices.Contains(releases, module.Version{Path: name, Version: version}) {
			releases = append(releases, module.Version{Path: name, Version: version})
		}
	}
	sums := ""
	for _, release := range releases {
		sums += publish(t, root, release)
	}
	for _, file := range archive.Files {
		if path.Base(file.Name) == "go.mod" && !strings.Contains(file.Name, "@") {
			write(t, filepath.Join(c.dir, path.Dir(file.Name), "go.sum"), sums)
		}
	}
	for key, value := range map[string]string{
		"GOPROXY": "file://" + filepath.ToSlash(filepath.Join(root, "proxy")), "GOMODCACHE": filepath.Join(root, "modules"),
		"GOSUMDB": "off", "GOFLAGS": "-modcacherw", "GOENV": "off", "GOPRIVATE": "", "GONOPROXY": "", "GOOS": "linux",
	} {
		t.Setenv(key, value)
	}
	return c
}

// publish puts a release on the proxy, and returns its lines of go.sum.
func publish(t testing.TB, root string, release module.Version) string {
	source, base := filepath.Join(root, "source", release.String()), filepath.Join(root, "proxy", release.Path, "@v", release.Version)
	mod, _ := os.ReadFile(filepath.Join(source, "go.mod"))
	text := cmp.Or(string(mod), "module "+release.Path+"\ngo 1.18\n")
	write(t, filepath.Join(source, "go.mod"), text)
	write(t, base+".mod", text)
	write(t, base+".info", fmt.Sprintf(`{"Version": %q}`, release.Version))
	list, _ := os.ReadFile(filepath.Join(filepath.Dir(base), "list"))
	write(t, filepath.Join(filepath.Dir(base), "list"), string(list)+release.Version+"\n")
	var packed strings.Builder
	must(t, zip.CreateFromDir(&packed, release, source))
	write(t, base+".zip", packed.String())
	codeSum, err := dirhash.HashZip(base+".zip", dirhash.Hash1)
	must(t, err)
	modSum, err := dirhash.Hash1([]string{"go.mod"}, func(string) (io.ReadCloser, error) { return os.Open(base + ".mod") })
	must(t, err)
	return fmt.Sprintf("%s %s %s\n%[1]s %[2]s/go.mod %[4]s\n", release.Path, release.Version, codeSum, modSum)
}

func (c *testCase) analyzer(t testing.TB) *reach.Driver {
	known, err := lang.Set{golang.Language}.LoadNotes(c.notes...)
	must(t, err)
	tool := gotool.New(c.offline)
	frontEnd := &golang.FrontEnd{Tool: tool, Fixes: symbols.NewDeriver(tool, nil, filepath.Join(c.cache, "fixes")), Notes: known, Status: status.Discard, CacheDir: c.cache}
	return &reach.Driver{FrontEnd: frontEnd, Notes: known, CacheDir: filepath.Join(c.cache, "graphs"), Counters: c.counters}
}

func (c *testCase) findings(t testing.TB) (reach.Project, []vuln.Finding) {
	languages, err := lang.Set{golang.Language}.Open(lang.Config{Offline: true})
	must(t, err)
	inv, err := inventory.Scan(t.Context(), inventory.Options{Dir: c.dir, Exclude: c.exclude, Readers: languages.Readers()})
	must(t, err)
	packages := inv.Packages()
	var findings []vuln.Finding
	for _, w := range c.wants {
		at := slices.IndexFunc(packages, func(p vuln.Package) bool { return p.Name == w.module && (w.version == "" || p.Version == w.version) })
		if at < 0 {
			t.Fatalf("the project does not require the module of %q", w.line)
		}
		findings = append(findings, vuln.Finding{Advisory: w.advisory, Package: packages[at]})
	}
	return reach.Project{Tree: inv.Tree, Deployment: inv.Deployment, Groups: inv.Groups}, findings
}

// check analyses the case, and compares the verdicts with those wanted.
func (c *testCase) check(t testing.TB) []vuln.Verdict {
	t.Helper()
	project, findings := c.findings(t)
	verdicts, err := c.analyzer(t).Analyze(t.Context(), project, findings)
	must(t, err)
	for i, w := range c.wants {
		v := verdicts[i]
		answer, _ := v.Exploitable.MarshalJSON()
		if fmt.Sprintf("%s/%s", answer, v.Confidence) != w.verdict || string(v.Reason) != w.reason || !strings.Contains(v.Justification, w.words) {
			t.Errorf("want %s\n got %s/%s %s %s\n%+v", w.line, answer, v.Confidence, v.Reason, v.Justification, v.Evidence)
		}
		if v.Exploitable == vuln.Exploitable && (len(v.Evidence) == 0 || v.Evidence[0].Package != "" || !v.Evidence[0].EntryPoint) {
			t.Errorf("%s: the evidence does not start at an entry point of the project: %+v", w.line, v.Evidence)
		}
	}
	return verdicts
}

// expect replaces the wanted verdicts.
func (c *testCase) expect(lines ...string) *testCase {
	c.wants = nil
	for _, line := range lines {
		c.wants = append(c.wants, parseWant(line))
	}
	return c
}
