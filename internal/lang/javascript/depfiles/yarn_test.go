package depfiles

import (
	"testing"

	"salve/internal/inventory/lockfile/lockfiletest"
)

func TestYarn(t *testing.T) { lockfiletest.Run(t, Formats, yarnCases) }
func FuzzYarn(f *testing.F) { lockfiletest.Fuzz(f, Formats, yarnCases) }

var yarnCases = []lockfiletest.Case{{
	Name: "classic", File: "yarn.lock",
	Files: lockfiletest.Files{
		"yarn.lock": `# yarn lockfile v1

"@s/qs@^6.0.0", "@s/qs@^6.1.0":
  version "6.1.0"

check@^2.0.0:
  version "2.0.0"
  dependencies:
    "@s/qs" "^6.1.0"
    db "^1.0.0"

db@^1.0.0:
  version "1.2.0"

"legacy@npm:lodash@3":
  version "3.10.1"

web@^1.0.0:
  version "1.0.0"
  resolved "https://example.com/web/-/web-1.0.0.tgz#abc"
  dependencies:
    "@s/qs" "^6.0.0"
`,
		"package.json": `{"dependencies": {"web": "^1.0.0", "legacy": "npm:lodash@3"}, "devDependencies": {"check": "^2.0.0"}}`,
	},
	Want: `
		3 @s/qs 6.1.0 via web
		6 check 2.0.0 dev
		12 db 1.2.0 dev via check
		15 lodash 3.10.1 as legacy
		18 web 1.0.0
		covers package.json`,
}, {
	Name: "a workspace needs it in production", File: "yarn.lock",
	Files: lockfiletest.Files{
		"yarn.lock": `check@^2.0.0:
  version "2.0.0"
  dependencies:
    db "^1"
db@^1:
  version "1.2.0"
`,
		"package.json":          `{"workspaces": ["apps/**", "!apps/old"], "devDependencies": {"check": "^2.0.0"}}`,
		"apps/a/b/package.json": `{"name": "b", "dependencies": {"db": "^1"}}`,
		"apps/c/package.json":   `{"dependencies": {"b": "*"}}`,
		"apps/old/package.json": "{}",
	},
	Want: `
		1 check 2.0.0 dev
		5 db 1.2.0
		covers apps/a/b/package.json
		covers apps/c/package.json
		covers package.json`,
}, {
	Name: "nothing is dev while a workspace is unread", File: "yarn.lock",
	Files: lockfiletest.Files{
		"yarn.lock": `check@^2.0.0:
  version "2.0.0"
`,
		"package.json":        `{"workspaces": ["apps/**", "!apps/old"], "devDependencies": {"check": "^2.0.0"}}`,
		"apps/a/package.json": "{",
	},
	Want: `
		1 check 2.0.0
		covers package.json`,
}, {
	Name: "berry", File: "yarn.lock",
	Files: lockfiletest.Files{
		"yarn.lock": `__metadata:
  version: 8
"app@workspace:.":
  version: 0.0.0-use.local
  resolution: "app@workspace:."
  dependencies: {web: "npm:^1.0.0", legacy: "npm:lodash@3", check: "npm:^2.0.0"}
"check@npm:^2.0.0":
  version: 2.0.0
  resolution: "check@npm:2.0.0"
"check@patch:check@npm%3A^2.0.0#optional!builtin<compat/check>":
  version: 2.0.0
  resolution: "check@patch:check@npm%3A2.0.0#optional!builtin<compat/check>::version=2.0.0"
"legacy@npm:lodash@3":
  version: 3.10.1
  resolution: "lodash@npm:3.10.1"
"qs@npm:6.5.0":
  version: 6.5.0
  resolution: "qs@npm:6.5.0"
"web@npm:^1.0.0":
  version: 1.0.0
  resolution: "web@npm:1.0.0"
  dependencies: {qs: "npm:^6.0.0", local: "portal:./local"}
"local@portal:./local::locator=app":
  version: 0.0.0-use.local
  resolution: "local@portal:./local::locator=app"
`,
		"package.json": `{"dependencies": {"web": "^1.0.0", "legacy": "npm:lodash@3"}, "devDependencies": {"check": "^2.0.0"}}`,
	},
	Want: `
		7 check 2.0.0 dev
		13 lodash 3.10.1 as legacy
		16 qs 6.5.0 via web
		19 web 1.0.0
		? 23 local: installed from a local folder...
		covers package.json`,
}, {
	Name: "cut in a value", File: "yarn.lock",
	Files: lockfiletest.Files{
		"yarn.lock": `a@1:
  version "1.`,
	},
	Want: `error line 2: a quote is not closed...`,
}, {
	Name: "cut between entries", File: "yarn.lock",
	Files: lockfiletest.Files{
		"yarn.lock": `a@1:
  version "1.0.0"
  dependencies:
    b "1"
`,
	},
	Want: `
		1 a 1.0.0
		? 1 b: required, but missing from yarn.lock, which is out of date or cut short...`,
}}
