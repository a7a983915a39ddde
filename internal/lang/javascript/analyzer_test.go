package javascript_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"salve/internal/lang/langtest"
)

func cases(t *testing.T, pattern string) []string {
	files, err := fs.Glob(os.DirFS("testdata"), pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("no case matches %s: %v", pattern, err)
	}
	return files
}

func TestCases(t *testing.T) {
	for _, file := range append(cases(t, "*.txtar"), cases(t, "calls/*.txtar")...) {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			layOut(t, file).checkWithEdit(t)
		})
	}
}

func TestWhatRuns(t *testing.T) {
	checkCases(t, "use/*.txtar")
}

func TestConditions(t *testing.T) { checkCases(t, "conditions/*.txtar") }

func checkCases(t *testing.T, pattern string) {
	for _, file := range cases(t, pattern) {
		for name, archive := range split(t, file) {
			t.Run(file+"/"+name, func(t *testing.T) {
				t.Parallel()
				layOutArchive(t, archive).checkWithEdit(t)
			})
		}
	}
}

// checkWithEdit also moves every line of the project, after which the kept graph must give what a new one does.
func (c *testCase) checkWithEdit(t *testing.T) {
	c.check(t)
	langtest.PushDown(t, c.dir, "//", ".js", ".mjs", ".ts", ".tsx")
	moved := c.check(t)
	must(t, os.RemoveAll(filepath.Join(c.cache, "graphs")))
	if fresh := c.check(t); !reflect.DeepEqual(moved, fresh) {
		t.Errorf("after an edit, the kept graph gives other verdicts than a new one:\n%+v\n%+v", moved, fresh)
	}
}

func TestAnEditThatOnlyMovesLinesSolvesNothing(t *testing.T) {
	for _, name := range []string{"main.js", "main.ts"} {
		c := layOut(t, "small.txtar")
		c.write(t, name, "const lib = require('lib')\nsetTimeout(() => lib.risky(), 1)\n")
		c.expect("lib .risky true").check(t)
		c.write(t, name, "// The service.\nconst lib = require('lib')\n\n/* Why. */\nsetTimeout(() => lib.risky(), 1)\n")
		if steps := c.check(t)[0].Evidence; len(c.counters) > 0 || steps[0].Line != 5 {
			t.Errorf("%s: the solver counted %v, and the evidence is %v", name, c.counters, steps)
		}
	}
}

func TestALargePageIsRead(t *testing.T) {
	c := layOut(t, "small.txtar")
	c.write(t, "index.html", "<img src="+strings.Repeat("A", 3<<20)+">\n<script type=module>import {risky} from 'lib'; risky()</script>")
	c.expect("lib .risky true").check(t)
}

func TestCodeBesideTheLockfileCounts(t *testing.T) {
	c := layOut(t, "small.txtar")
	inner := filepath.Join(t.TempDir(), "build")
	must(t, os.Rename(c.dir, inner))
	c.dir = filepath.Dir(inner)
	c.write(t, "client/main.js", "import {risky} from 'lib'\nrisky()")
	c.expect("lib .risky true").check(t)
	c.write(t, "client/package.json", `{"dependencies": {"lib": "^2"}}`)
	c.expect("lib .risky false").check(t)
}

func TestADependencysManifestRenewsTheVerdict(t *testing.T) {
	c := layOut(t, "small.txtar")
	c.write(t, "node_modules/lib/other.js", "require('./index').risky(); exports.safe = () => {}")
	c.check(t)
	c.write(t, "node_modules/lib/package.json", `{"name": "lib", "version": "1.0.0", "main": "other.js"}`)
	c.expect("lib .risky true").check(t)
}

func TestAPathNamesEachLine(t *testing.T) {
	steps := layOut(t, "typescript.txtar").expect("lib .viaBarrel true").check(t)[0].Evidence
	if first := steps[0]; first.File != "src/main.ts" || first.Line != 8 {
		t.Errorf("the path starts at %s:%d, and not at the TypeScript line", first.File, first.Line)
	}
}

func TestAnEditRenewsTheVerdict(t *testing.T) {
	c := layOut(t, "small.txtar")
	c.check(t)
	c.check(t)
	c.write(t, "node_modules/lib/index.js", "exports.safe = () => exports.risky(); exports.risky = function () {}")
	c.expect("lib .risky true").check(t)
	c.write(t, "main.js", "console.log(1)")
	c.expect("lib .risky false not_imported").check(t)
}

func TestOtherEncodingsGiveTheSameVerdict(t *testing.T) {
	for name, text := range map[string]string{
		"BOM and CRLF": "\xef\xbb\xbfconst lib = require('lib')\r\nlib.risky()\r\n",
		"Latin-1":      "// caf\xe9\nrequire('lib').risky()\n",
		"hashbang":     "#!/usr/bin/env node\nrequire('lib').risky()\n",
	} {
		t.Run(name, func(t *testing.T) {
			c := layOut(t, "small.txtar")
			c.write(t, "main.js", text)
			c.expect("lib .risky true").check(t)
		})
	}
}

func TestWhatWasNotReadDismissesNothing(t *testing.T) {
	t.Run("a file in UTF-16 with no byte order mark", func(t *testing.T) {
		c := layOut(t, "small.txtar")
		c.write(t, "main.js", strings.Join(strings.Split("require('lib').risky()\n", ""), "\x00")+"\x00")
		c.expect("lib .risky null").check(t)
	})
	t.Run("a file that does not parse", func(t *testing.T) {
		c := layOut(t, "small.txtar")
		c.write(t, "other.js", "import * as all from 'lib'\nfunction ( {")
		c.expect("lib .risky reached").check(t)
	})
	t.Run("a package that cannot be had", func(t *testing.T) {
		c := layOut(t, "small.txtar")
		must(t, os.RemoveAll(filepath.Join(c.dir, "node_modules")))
		c.expect("lib .risky null").check(t)
	})
}
