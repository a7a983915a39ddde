package depfiles

import (
	"testing"

	"salve/internal/inventory/lockfile/lockfiletest"
)

func TestPackageLock(t *testing.T) { lockfiletest.Run(t, Formats, packageLockCases) }
func FuzzPackageLock(f *testing.F) { lockfiletest.Fuzz(f, Formats, packageLockCases) }

var packageLockCases = []lockfiletest.Case{{
	Name: "version 3", File: "package-lock.json",
	Files: lockfiletest.Files{
		"package-lock.json": `{"lockfileVersion": 3, "packages": {
"": {"dependencies": {"web": "^1", "legacy": "npm:lodash@3", "fork": "github:o/fork"}, "devDependencies": {"check": "^2"}},
"node_modules/web": {"version": "1.0.0", "dependencies": {"@s/qs": "^6"}},
"node_modules/web/node_modules/@s/qs": {"version": "6.0.0", "inBundle": true},
"node_modules/@s/qs": {"version": "7.0.0", "dev": true},
"node_modules/check": {"version": "2.0.0", "dev": true, "dependencies": {"@s/qs": "^7"}},
"node_modules/legacy": {"name": "lodash", "version": "3.10.1"},
"node_modules/fork": {"version": "0.1.0", "resolved": "git+https://user:secret@example.com/fork.git#abc"},
"node_modules/api": {"link": true, "resolved": "apps/api"},
"apps/api": {"version": "1.0.0", "dependencies": {"db": "^1"}},
"apps/api/node_modules/db": {"version": "1.2.0"},
"../outside": {"version": "1.0.0"},
"node_modules/blank": {"optional": true}
}}
`,
		"package.json": `{"dependencies": {"web": "^1",
"added": "^1"}}`,
		"apps/api/package.json": "{}",
	},
	Want: `
		3 web 1.0.0
		4 @s/qs 6.0.0 via web
		5 @s/qs 7.0.0 dev via check
		6 check 2.0.0 dev
		7 lodash 3.10.1 as legacy
		8 fork 0.1.0
		11 db 1.2.0
		? 8 fork: installed from a git repository; matched as version 0.1.0, but its code may differ from that release
		? 12 outside: installed from a local folder...
		? 13 blank: the lockfile gives it no version...
		? package.json:2 added: required, but missing from package-lock.json...
		covers apps/api/package.json
		covers package.json`,
}, {
	Name: "version 1", File: "ui/npm-shrinkwrap.json",
	Files: lockfiletest.Files{
		"ui/npm-shrinkwrap.json": `{"lockfileVersion": 1, "dependencies": {
"web": {"version": "1.0.0", "requires": {"qs": "^6"}, "dependencies": {
  "qs": {"version": "6.0.0", "bundled": true, "resolved": false}}},
"legacy": {"version": "npm:lodash@3.10.1"},
"check": {"version": "2.0.0", "dev": true},
"fork": {"version": "github:o/fork#abc"}
}}
`,
		"ui/package.json": `{"dependencies": {"web": "^1.0.0", "legacy": "npm:lodash@3"}, "devDependencies": {"check": "^2.0.0"}}`,
	},
	Want: `
		2 web 1.0.0
		3 qs 6.0.0 via web
		4 lodash 3.10.1 as legacy
		5 check 2.0.0 dev
		? 6 fork: installed from a git repository, with no known version...
		covers ui/package.json`,
}, {
	Name: "moved to production since locking", File: "package-lock.json",
	Files: lockfiletest.Files{
		"package-lock.json": `{"packages": {"node_modules/a": {"version": "1.0.0", "dev": true}}}`,
		"package.json":      `{"dependencies": {"a": "1"}}`,
	},
	Want: `
		1 a 1.0.0
		covers package.json`,
}, {
	Name: "pinned to another version since locking", File: "package-lock.json",
	Files: lockfiletest.Files{
		"package-lock.json": `{"lockfileVersion": "3", "packages": {"node_modules/a": {"version": "2.0.0"}}}`,
		"package.json":      `{"dependencies": {"a": "1.0.0"}}`,
	},
	Want: `
		1 a 2.0.0
		? package.json:1 a: required, but missing from package-lock.json, which is out of date...
		covers package.json`,
}, {
	Name: "merge conflict", File: "package-lock.json",
	Files: lockfiletest.Files{
		"package-lock.json": "{\n<<<<<<< HEAD\n}",
	},
	Want: `error line 2: merge-conflict marker...`,
}, {
	Name: "cut short", File: "package-lock.json",
	Files: lockfiletest.Files{
		"package-lock.json": `{
"packages": {
`,
	},
	Want: `error line 2: the file looks cut short...`,
}}

func TestManifest(t *testing.T) { lockfiletest.Run(t, Formats, manifestCases) }
func FuzzManifest(f *testing.F) { lockfiletest.Fuzz(f, Formats, manifestCases) }

var manifestCases = []lockfiletest.Case{{
	Name: "pins and ranges", File: "package.json",
	Files: lockfiletest.Files{
		"package.json": `{"dependencies": {
"a": "=1.2.3",
"b": ">=2.0.0",
"legacy": "npm:lodash@3.10.1",
"sibling": "workspace:*",
"c": "o/c#main"},
"devDependencies": {"//": ["a comment"], "d": "4.0.0-rc.1"}}
`,
	},
	Want: `
		2 a 1.2.3
		4 lodash 3.10.1 as legacy
		7 d 4.0.0-rc.1 dev
		? 0: indirect dependencies are not listed...
		? 3 b: no exact version, and no lockfile; run...
		? 6 c: installed from a git repository...`,
}, {
	Name: "no dependencies", File: "package.json",
	Files: lockfiletest.Files{
		"package.json": `{"type": "module"}`,
	},
	Want: ``,
}}

func TestBun(t *testing.T) { lockfiletest.Run(t, Formats, bunCases) }
func FuzzBun(f *testing.F) { lockfiletest.Fuzz(f, Formats, bunCases) }

var bunCases = []lockfiletest.Case{{
	Name: "workspaces and nesting", File: "bun.lock",
	Files: lockfiletest.Files{
		"bun.lock": `{"lockfileVersion": 1, // a comment
"workspaces": {
  "": {"dependencies": {"@types/web": "1", "legacy": "npm:lodash@3",}, "devDependencies": {"check": "2"}},
  "apps/api": {"name": "api", "dependencies": {"node": "2"},},
},
"packages": {
  "@types/web": ["@types/web@1.0.0", "", {"dependencies": {"node": "1"}}, "sha512-//,]"],
  "@types/node": ["@types/node@9.0.0", "", {}, ""],
  "node": ["node@1.0.0", "", {}, ""],
  "api": ["api@workspace:apps/api"],
  "api/node": ["node@2.0.0", "", {}, ""],
  "legacy": ["lodash@3.10.1", "", {}, ""],
  "check": ["check@github:o/check#abc", {"dependencies": {"@types/node": "9"}}, "abc"],
}}
`,
	},
	Want: `
		7 @types/web 1.0.0
		8 @types/node 9.0.0 dev via check
		9 node 1.0.0 via @types/web
		11 node 2.0.0
		12 lodash 3.10.1 as legacy
		? 13 check: installed from a git repository...
		covers bun.lockb`,
}, {
	Name: "binary", File: "bun.lockb",
	Files: lockfiletest.Files{
		"bun.lockb": "bun",
	},
	Want: `? 0: Bun's binary lockfile cannot be read...`,
}}
