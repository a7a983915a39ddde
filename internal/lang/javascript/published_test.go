//go:build integration

package javascript_test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"salve/internal/lang"
	"salve/internal/lang/javascript"
	"salve/internal/lang/javascript/ecosystem"
	"salve/internal/lang/javascript/npm"
	"salve/internal/lang/javascript/summary"
	"salve/internal/notes"
)

// TestBuiltInClausesExist catches a misspelled or misplaced name, which would dismiss every finding.
// A clause lists the spellings of all affected releases, so one of them is enough.
func TestBuiltInClausesExist(t *testing.T) {
	t.Parallel()
	set, err := lang.Set{javascript.Language}.LoadNotes()
	must(t, err)
	byRelease := map[[2]string][]notes.Note{}
	for _, note := range set.All() {
		if note.Ecosystem != ecosystem.NPM || len(ownSymbols(note))+len(note.AllSymbols()) == 0 {
			continue
		}
		if len(note.CheckedIn) == 0 && note.Evidence != notes.EvidenceAdvisory {
			t.Errorf("%s in %s records the evidence %q, and names no release", note.CVE, note.Package, note.Evidence)
		}
		for _, version := range note.CheckedIn {
			release := [2]string{note.Package, version}
			byRelease[release] = append(byRelease[release], note)
		}
	}
	cache, err := os.UserCacheDir()
	must(t, err)
	registry := npm.New(npm.Config{CacheDir: filepath.Join(cache, "salve-tests", "npm")})
	for release, its := range byRelease {
		name, version := release[0], release[1]
		t.Run(name+"@"+version, func(t *testing.T) {
			t.Parallel()
			dir, err := registry.Source(t.Context(), npm.Release{Name: name, Version: version})
			must(t, err)
			code := readRelease(t, dir)
			for _, note := range its {
				if own := ownSymbols(note); len(own) > 0 && !slices.ContainsFunc(own, func(symbol string) bool { return code.hasAll(symbol[len(name):]) }) {
					t.Errorf("%s: the release has none of %q", note.CVE, own)
				}
				for _, symbol := range note.AllSymbols() {
					if !code.defines(symbol[len(name):]) {
						t.Errorf("%s: the release does not define %s", note.CVE, symbol)
					}
				}
			}
		})
	}
}

// ownSymbols returns those of a note's clauses that are on its own package.
func ownSymbols(note notes.Note) (own []string) {
	for clause := range notes.Walk(slices.Concat(note.Via, note.Needs)...) {
		for _, symbol := range slices.Concat(clause.Call, clause.Uses) {
			if rest, found := strings.CutPrefix(symbol, note.Package); found && (rest == "" || strings.ContainsAny(rest[:1], "./#(")) {
				own = append(own, symbol)
			}
		}
	}
	return own
}

// A releaseText holds a release's paths, and the text of its package.json and its scripts.
type releaseText []string

func readRelease(t *testing.T, dir string) (texts releaseText) {
	files := os.DirFS(dir)
	must(t, fs.WalkDir(files, ".", func(file string, entry fs.DirEntry, err error) error {
		if texts = append(texts, file); err != nil || entry.IsDir() || !summary.IsScript(file) && path.Base(file) != "package.json" {
			return err
		}
		text, err := fs.ReadFile(files, file)
		texts = append(texts, string(text))
		return err
	}))
	return texts
}

func (r releaseText) matches(name, pattern string) bool {
	form := regexp.MustCompile(strings.ReplaceAll(pattern, "NAME", regexp.QuoteMeta(name)))
	return slices.ContainsFunc(r, func(text string) bool { return strings.Contains(text, name) && form.MatchString(text) })
}

// namesIn splits what follows the package's name in a symbol.
func namesIn(rest string) []string {
	return strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune("./#()", r) })
}

func (r releaseText) hasAll(rest string) bool {
	return !slices.ContainsFunc(namesIn(rest), func(name string) bool { return !r.matches(name, `(^|[^\w$])NAME($|[^\w$])`) })
}

// defines reports whether a symbol's last name is declared, assigned or written as a method.
func (r releaseText) defines(rest string) bool {
	names := namesIn(rest)
	return len(names) == 0 || r.hasAll(rest) && r.matches(names[len(names)-1], `(function\*?|class)\s+NAME\b|\bNAME\s*([:=]|\([^()]*\)\s*\{)`)
}

// locking returns a project that locks one published release, and installs nothing.
func locking(t *testing.T, name, version string) *testCase {
	c := newCase(t)
	c.online = true
	c.writeJSON(t, "package.json", map[string]any{"dependencies": map[string]string{name: version}})
	c.run(t, "npm", "install", "--package-lock-only", "--ignore-scripts", "--no-audit", "--prefer-offline")
	return c
}

func (c *testCase) serving(t *testing.T, name, code string) *testCase {
	c.write(t, "main.js", fmt.Sprintf("const m = require(%q)\nrequire('http').createServer((req, res) => { %s })\n", name, code))
	return c
}

func TestArgumentsDecideANotesCondition(t *testing.T) {
	t.Parallel()
	c := locking(t, "lodash", "4.17.4")
	c.write(t, "notes.jsonl", `{"cve_id":"CVE-2018-3721","ecosystem":"npm","package":"lodash","summary":"A deep merge follows a __proto__ key.",`+
		`"guidance":"Upgrade.","direct_symbols":["lodash.merge","lodash.defaultsDeep"],"condition":[{"argument":"2+","from":"outside"}]}`)
	for _, test := range []struct{ name, code, verdict string }{
		{"only the target", "m.merge(req.body, {a: 1})", "false condition_not_met"},
		{"another function", "m.assign({}, req.body)", "false not_called"},
		{"a later source", "m.merge({}, {a: 1}, req.body)", "true"},
		{"spread sources", "m.merge({}, ...req.body)", "true"},
		{"only the receiver of apply", "m.merge.apply(req.body, [])", "false condition_not_met"},
		{"the arguments of apply", "m.merge.apply(null, req.body)", "kept"},
		{"a chain", "m({}).merge(req.body).value()", "null reachable"},
		{"a file of its own", "require('lodash/merge')({}, req.body)", "true"},
		{"reordered arguments", "require('lodash/fp').defaultsDeep(req.body, {a: 1})", "null reachable"},
	} {
		t.Run(test.name, func(t *testing.T) {
			c.serving(t, "lodash", test.code).expect("lodash CVE-2018-3721 " + test.verdict).check(t)
		})
	}
}

func TestSymbolsAreDerivedFromTheFix(t *testing.T) {
	t.Parallel()
	c := locking(t, "ini", "1.3.5")
	c.serving(t, "ini", "m.parse(req.url)").expect("ini fix:1.3.6 true").check(t)
	c.serving(t, "ini", "m.stringify({})").expect("ini fix:1.3.6 false not_called ini.decode").check(t)
}
