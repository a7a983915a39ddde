package apichange

import (
	"cmp"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

type files = map[string]string

func mapOf(all files) fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range all {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

func index(code string) files { return files{"index.js": code} }

func TestCompare(t *testing.T) {
	const (
		callsA   = "const lib = require('lib')\nlib.a()"
		aIsGone  = "app.js:2 uses lib.a, which is gone"
		isModule = `{"type": "module"}`
		client   = "class Client { constructor() { this.id = 1 } send() {} %s }\nexports.Client = Client\nexports.connect = async () => new Client()"
	)
	hasA, hasB := index("exports.a = () => 1"), index("exports.b = () => 1")
	closes, staysOpen := index(strings.Replace(client, "%s", "close() {}", 1)), index(strings.Replace(client, "%s", "", 1))
	for _, c := range []struct {
		name, app       string
		more, old, next files
		requiresModules bool
		want            string
	}{
		{name: "an export goes", next: hasB, want: aIsGone},
		{name: "an export stays", next: index("module.exports = {a() {}}")},
		{name: "it never was there", old: hasB, next: hasB},
		{name: "destructured", app: "\nconst {a} = require('lib'); a()", next: hasB, want: aIsGone},
		{name: "named import", app: "\nimport {a} from 'lib'; a()", next: hasB, want: aIsGone},
		{name: "default import", app: "import lib from 'lib'\nlib.a()", next: hasB, want: aIsGone},
		{name: "through a file of the project", app: "const {lib} = require('./db')\nlib.a()", more: files{"db.js": "exports.lib = require('lib')"}, next: hasB, want: aIsGone},
		{name: "moved to an inner file", next: files{"index.js": "module.exports = {...require('./x')}", "x.js": "exports.a = () => 1"}},
		{name: "gone from an inner file", next: files{"index.js": "export * from './x.js'", "x.js": "export const b = 1"}, want: aIsGone},
		{name: "compiled getter", next: index("Object.defineProperty(exports, 'a', {get: function () { return f }}); function f() {}")},

		{name: "computed", next: index("for (const k of ['x']) exports[k] = () => 1")},
		{name: "computed by a helper", next: index("function fill(t, k) { t[k] = 1 }\nfill(exports, process.env.K)")},
		{name: "computed on this", next: index("exports.init = function (k) { this[k] = 1 }")},
		{name: "handed to another package", next: index("require('mixin')(exports)")},
		{name: "taken from another package", next: index("module.exports = require('other')")},
		{name: "spread from another package", next: index("export * from 'other'")},
		{name: "a proxy", next: index("module.exports = new Proxy({}, {})")},
		{name: "defineProperties", next: index("Object.defineProperties(exports, {a: {value() {}}})")},
		{name: "minified", next: index(strings.Repeat("exports.b=function(){return 1};", 60))},
		{name: "unparsable", next: index("exports.b = (")},
		{name: "added by a plugin", next: files{"index.js": "exports.b = 1; require('./p/' + process.env.P)", "p/x.js": "require('..').a = () => 1"}},
		{name: "universal module", next: index("(function (g, f) { typeof exports === 'object' ? f(exports) : f(g.lib = {}) })(this, function (e) { e.a = () => 1 })")},

		{name: "tested for", app: "const lib = require('lib')\nif (lib.a) lib.a()", next: hasB},
		{name: "one of two", app: "const lib = require('lib')\nconst f = lib.a || lib.b; f()", next: hasB},
		{name: "optional import", app: "try { require('lib').a() } catch {}", next: hasB},
		{name: "set by the project", more: files{"setup.js": "require('lib').a = () => 1"}, next: hasB},
		{name: "another manifest's version", app: " ", more: files{"sub/package.json": `{"dependencies": {"lib": "1"}}`, "sub/x.js": callsA}, next: hasB},

		{name: "a method goes", app: "const c = new (require('lib').Client)()\nc.send(c.id); c.close()", old: closes, next: staysOpen, want: "app.js:2 uses new lib.Client().close, which is gone"},
		{name: "a method of a result goes", app: "async function f() { const c = await require('lib').connect()\nc.close() }", old: closes, next: staysOpen, want: "app.js:2 uses lib.connect().close, which is gone"},
		{name: "another object's method", app: "require('lib').connect(); require('fs').close()", old: closes, next: staysOpen},
		{name: "a method moves up", app: "new (require('lib').Client)().close()", old: closes, next: index("class B { close() {} }\nexports.Client = class extends B {}")},
		{name: "a foreign base class", app: "new (require('lib').Client)().close()", old: closes, next: index("exports.Client = class extends require('net').Socket {}")},
		{name: "no function", app: "require('lib')()", old: index("module.exports = () => 1"), next: hasB, want: "app.js:1 calls lib, which is no function"},
		{name: "the default export goes", app: "import f from 'lib'; f()", old: index("export default () => 1"), next: index("export const f = () => 1"), want: "app.js:1 uses the default export of lib, which is gone"},

		{name: "a file goes", app: "require('lib/v4')", old: files{"v4.js": ""}, next: hasA, want: "app.js:1 loads lib/v4, which is gone"},
		{name: "a map hides a file", app: "require('lib/v4')", old: files{"v4.js": ""}, next: files{"v4.js": "", "package.json": `{"exports": "./v4.js"}`}, want: "app.js:1 loads lib/v4, which is not exported"},
		{name: "a pattern exports a file", app: "require('lib/v4')", old: files{"v4.js": ""}, next: files{"d/v4.js": "", "package.json": `{"exports": {"./*": {"types": "./x", "require": "./d/*.js"}}}`}},
		{name: "a tool's own condition", app: "import 'lib/v4'", old: files{"v4.js": ""}, next: files{"v4.js": "", "package.json": `{"exports": {"./v4": {"svelte": "./v4.js"}}}`}},
		{name: "built at install", next: files{"package.json": `{"scripts": {"install": "make"}}`}},

		{name: "ESM only", next: files{"index.js": "export const a = () => 1", "package.json": isModule}, want: "app.js:1 requires lib, which is only an ES module"},
		{name: "ESM only on a new Node", next: files{"index.js": "export const a = () => 1", "package.json": isModule}, requiresModules: true},
		{name: "ESM only and imported", app: "import {a} from 'lib'; a()", next: files{"index.js": "export const a = () => 1", "package.json": isModule}},
		{name: "only an import condition", next: files{"i.mjs": "", "package.json": `{"exports": {"import": "./i.mjs"}}`}, requiresModules: true, want: "app.js:1 requires lib, which is only an ES module"},
		{name: "both formats", next: files{"i.js": "", "c/i.js": "exports.a = () => 1", "c/package.json": "{}", "package.json": `{"type": "module", "exports": {"import": "./i.js", "require": "./c/i.js"}}`}},
		{
			name: "TypeScript that compiles to require", app: " ", more: files{"x.ts": "import {a} from 'lib'; a()", "tsconfig.json": `{"compilerOptions": {"module": "CommonJS"}}`},
			next: files{"index.js": "export const a = () => 1", "package.json": isModule}, want: "x.ts:1 requires lib, which is only an ES module",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			root, project := t.TempDir(), mapOf(c.more)
			project["app.js"] = &fstest.MapFile{Data: []byte(cmp.Or(c.app, callsA))}
			project["package.json"] = &fstest.MapFile{Data: []byte(`{"dependencies": {"lib": "1"}}`)}
			if err := os.CopyFS(root, project); err != nil {
				t.Fatal(err)
			}
			if c.old == nil {
				c.old = hasA
			}
			warnings := ReadProject(t.Context(), root, ".").Compare(t.Context(), Upgrade{
				Old: &Release{Files: mapOf(c.old)}, New: &Release{Name: "lib", Version: "2.0.0", Files: mapOf(c.next)},
				Names: []string{"lib"}, Manifests: []string{"package.json"}, RequiresModules: c.requiresModules,
			})
			if got := strings.TrimSuffix(strings.Join(warnings, "\n"), " in lib 2.0.0"); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
