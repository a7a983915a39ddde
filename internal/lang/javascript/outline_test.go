package javascript_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// withOther lays out a project that imports or starts "other", a package of many files or of one large one.
func withOther(t *testing.T, manifest, main, code string, files int, padding string) *testCase {
	archive := &txtar.Archive{}
	add := func(name, text string) {
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(text)})
	}
	add("package.json", manifest)
	add("main.js", main)
	add("node_modules/lib/index.js", "exports.risky = function () {}\nexports.Box = class { open() {} idle() {} }")
	add("node_modules/idle/index.js", "exports.risky = function () {}")
	add("node_modules/other/index.js", code+padding)
	add("node_modules/other/parts/worker.js", "require('lib').risky()")
	if strings.Contains(manifest, "devDependencies") {
		add("node_modules/other/package.json", `{"dev": true, "bin": "index.js"}`)
		add("node_modules/idle/package.json", `{"dev": true}`)
	}
	for i := range files {
		add(fmt.Sprintf("node_modules/other/more/%d.js", i), "")
	}
	return layOutArchive(t, archive)
}

func TestAnOutlineKeepsWhatItsCodeCanDo(t *testing.T) {
	const manifest = `{"dependencies": {"lib": "1.0.0", "other": "1.0.0", "idle": "1.0.0"}}`
	for name, c := range map[string]struct{ main, code, want string }{
		"it calls a method of what it is given": {"require('other')(new (require('lib').Box)())", "module.exports = box => box.open()", "lib .Box.open reached"},
		"it takes a method apart":               {"require('other')(new (require('lib').Box)())", "module.exports = ({ open }) => open()", "lib .Box.open reached"},
		"it calls a function that it is given":  {"require('other')(require('lib').risky)", "module.exports = f => f()", "lib .risky reached"},
		"it imports what it does not declare":   {"require('other')()", "module.exports = () => require('lib').risky()", "lib .risky reached"},
		"it builds a path":                      {"require('other')('worker')", "module.exports = name => require('./parts/' + name)", "lib .risky reached"},
		"it renames require":                    {"require('other')", "var load = require; load('./parts/worker')", "lib .risky reached"},
		"it starts a worker":                    {"require('other')", "require('child_process').fork(__dirname + '/parts/worker.js')", "lib .risky reached"},
		"it never spells a method":              {"require('other')(new (require('lib').Box)())", "module.exports = box => box.open()", "lib .Box.idle false"},
		"it never names a package":              {"require('other')()", "module.exports = () => require('lib')", "idle .risky false not_imported"},
	} {
		t.Run(name+", in one of many files", func(t *testing.T) {
			withOther(t, manifest, c.main, c.code, 100, "").expect(c.want).check(t)
		})
		t.Run(name+", in a large file", func(t *testing.T) {
			withOther(t, manifest, c.main, c.code, 0, strings.Repeat("\n;[1, 2, 3, 4, 5, 6, 7]", 12_000)).expect(c.want).check(t)
		})
	}
}

func TestAnOutlineCostsNoFunction(t *testing.T) {
	const manifest = `{"dependencies": {"lib": "1.0.0", "other": "1.0.0"}}`
	code := "module.exports = [" + strings.Repeat("() => {}, ", 500) + "]"
	met := func(want string) int {
		c := withOther(t, manifest, "require('other').forEach(f => f())", code, 100, "")
		c.expect(want).check(t)
		return c.counters["javascript: functions met"]
	}
	if outlined, followed := met("lib .risky false"), met("other .missing null"); outlined > 20 || followed < 500 {
		t.Errorf("the solver met %d functions with no finding in the package, and %d with one", outlined, followed)
	}
}

func TestAToolThatIsNotAllReadLeavesDevelopmentPackagesUndecided(t *testing.T) {
	for files, want := range map[int]string{10: "idle .risky false tests_only", 1100: "idle .risky null unread_code"} {
		code := "for (const name of require('fs').readdirSync(__dirname + '/more')) require('./more/' + name)"
		c := withOther(t, `{"dependencies": {"lib": "1.0.0"}, "devDependencies": {"other": "1.0.0", "idle": "1.0.0"}, "scripts": {"start": "other main.js"}}`, "", code, files, "")
		c.expect(want).check(t)
	}
}
