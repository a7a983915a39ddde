//go:build integration

package javascript_test

import (
	"fmt"
	"slices"
	"testing"

	"salve/internal/lang"
	"salve/internal/lang/javascript"
	"salve/internal/lang/javascript/ecosystem"
	"salve/internal/notes"
)

// uses holds, for each package with built-in notes, code that meets all of them.
// The package is m, and req is a request.
var uses = map[string]string{
	"axios":                "m.get(req.url)",
	"body-parser":          "m.urlencoded({extended: true})(req)",
	"braces":               "m(req.url)",
	"cookie":               "m.serialize(req.url, 'v')",
	"cross-spawn":          "m('ls', [req.url])",
	"decode-uri-component": "m(req.url)",
	"express":              "m().get('/', (req, res) => res.redirect(req.query.to)).listen()",
	"glob-parent":          "m(req.url)",
	"ini":                  "m.parse(req.url)",
	"json5":                "m.parse(req.url)",
	"jsonwebtoken":         "m.verify(req.url, 'key')",
	"lodash":               "m.merge({}, req.body); m.set({}, req.url, 1); m.template('', req.body); m.trim(req.url)",
	"minimatch":            "m('a', req.url)",
	"minimist":             "m(process.argv)",
	"moment":               "m.locale(req.url); m(req.url)",
	"qs":                   "m.parse(req.url)",
	"semver":               "m.satisfies('1.0.0', req.url)",
	"send":                 "m(req, req.url).pipe(res)",
	"serve-static":         "m('public')(req, res)",
	"word-wrap":            "m(req.url)",
	"ws":                   "new m.Server({port: 1})",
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

func TestBuiltInNotesHoldInTheirReleases(t *testing.T) {
	set, err := lang.Set{javascript.Language}.LoadNotes()
	must(t, err)
	byRelease := map[[2]string][]string{}
	for _, note := range slices.DeleteFunc(set.All(), func(n notes.Note) bool { return n.Ecosystem != ecosystem.NPM }) {
		for _, version := range note.CheckedIn {
			release := [2]string{note.Package, version}
			byRelease[release] = append(byRelease[release], fmt.Sprintf("%s %s reached any from the built-in note", note.Package, note.CVE))
		}
	}
	for release, wants := range byRelease {
		name, version := release[0], release[1]
		t.Run(name+"@"+version, func(t *testing.T) {
			t.Parallel()
			locking(t, name, version).serving(t, name, uses[name]).expect(wants...).check(t)
		})
	}
}

func TestArgumentsDecideANotesCondition(t *testing.T) {
	t.Parallel()
	c := locking(t, "lodash", "4.17.4")
	for code, verdict := range map[string]string{
		"m.merge(req.body, {a: 1})":                           "false condition_not_met",
		"m.assign({}, req.body)":                              "false not_called",
		"m.merge({}, {a: 1}, req.body)":                       "true",
		"m.merge({}, ...req.body)":                            "null reachable",
		"m.merge.apply(req.body, [])":                         "null reachable",
		"m({}).merge(req.body).value()":                       "null reachable",
		"require('lodash/merge')({}, req.body)":               "true",
		"require('lodash/fp').defaultsDeep(req.body, {a: 1})": "null reachable",
	} {
		t.Run(code, func(t *testing.T) { c.serving(t, "lodash", code).expect("lodash CVE-2018-3721 " + verdict).check(t) })
	}
}

func TestSymbolsAreDerivedFromTheFix(t *testing.T) {
	t.Parallel()
	c := locking(t, "ini", "1.3.5")
	c.serving(t, "ini", "m.parse(req.url)").expect("ini fix:1.3.6 true").check(t)
	c.serving(t, "ini", "m.stringify({})").expect("ini fix:1.3.6 false not_called ini.decode").check(t)
}
