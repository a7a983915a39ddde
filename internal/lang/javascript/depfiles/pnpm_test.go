package depfiles

import (
	"strings"
	"testing"

	"salve/internal/inventory/lockfile/lockfiletest"
)

func TestPnpm(t *testing.T) { lockfiletest.Run(t, Formats, pnpmCases) }
func FuzzPnpm(f *testing.F) { lockfiletest.Fuzz(f, Formats, pnpmCases) }

var pnpmCases = []lockfiletest.Case{{
	Name: "version 9", File: "pnpm-lock.yaml",
	Files: lockfiletest.Files{
		"pnpm-lock.yaml": `---
lockfileVersion: '9.0'
importers:
  .:
    configDependencies:
      tool: {specifier: 1.0.0, version: 1.0.0}
packages:
  tool@1.0.0: {resolution: {integrity: x}}
snapshots:
  tool@1.0.0: {}
---
lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      api: {version: 'link:apps/api'}
      vendored: {version: 'link:../vendored'}
      legacy: {version: lodash@3.10.1}
    devDependencies:
      check: {version: 2.0.0}
  apps/api:
    dependencies:
      '@s/web': {version: 1.0.0(qs@6.0.0)}
packages:
  '@s/web@1.0.0': {resolution: {integrity: x}}
  check@2.0.0: {resolution: {integrity: x}}
  lodash@3.10.1: {resolution: {integrity: x}}
  qs@6.0.0: {resolution: {integrity: x}}
snapshots:
  '@s/web@1.0.0(qs@6.0.0)':
    dependencies: {qs: 6.0.0}
  check@2.0.0:
    dependencies: {qs: 6.0.0, gone: 1.0.0}
  lodash@3.10.1: {}
  qs@6.0.0: {}
`,
		"apps/api/package.json": "{}",
	},
	Want: `
		8 tool 1.0.0 dev
		25 @s/web 1.0.0
		26 check 2.0.0 dev
		27 lodash 3.10.1 as legacy
		28 qs 6.0.0 via @s/web
		? 17 vendored: installed from a local folder...
		? 33 gone: required, but missing...
		covers apps/api/package.json`,
}, {
	Name: "version 6", File: "pnpm-lock.yaml",
	Files: lockfiletest.Files{
		"pnpm-lock.yaml": `lockfileVersion: '6.0'
dependencies:
  web: {version: 1.0.0(@s/qs@6.0.0)}
  legacy: {version: /lodash@3.10.1}
devDependencies:
  check: {version: example.com/o/check/abc}
packages:
  /web@1.0.0(@s/qs@6.0.0):
    dependencies: {'@s/qs': 6.0.0}
  /@s/qs@6.0.0: {dev: false}
  /lodash@3.10.1: {dev: false}
  example.com/o/check/abc: {resolution: {repo: x, commit: abc}, name: check, version: 2.0.0, dev: true}
`,
		"package.json": `{"dependencies": {"web": "^1.0.0", "legacy": "npm:lodash@3"}, "devDependencies": {"check": "^2.0.0"}}`,
	},
	Want: `
		8 web 1.0.0
		10 @s/qs 6.0.0 via web
		11 lodash 3.10.1 as legacy
		12 check 2.0.0 dev
		? 12 check: installed from a git repository...
		covers package.json`,
}, {
	Name: "version 5", File: "pnpm-lock.yaml",
	Files: lockfiletest.Files{
		"pnpm-lock.yaml": `lockfileVersion: 5.4
dependencies:
  my_web: 1.0.0_@s+qs@6.0.0
packages:
  /my_web/1.0.0_@s+qs@6.0.0:
    dependencies: {'@s/qs': 6.0.0}
  /@s/qs/6.0.0: &shared {dev: false}
  example.com/other/2.0.0: *shared
`,
	},
	Want: `
		5 my_web 1.0.0
		7 @s/qs 6.0.0 via my_web
		8 other 2.0.0`,
}, {
	Name: "cut before the snapshots", File: "pnpm-lock.yaml",
	Files: lockfiletest.Files{
		"pnpm-lock.yaml": "lockfileVersion: '9.0'\npackages:\n  a@1.0.0: {}\n",
	},
	Want: `error line 3: the file looks cut short...`,
}, {
	Name: "cut in a package", File: "pnpm-lock.yaml",
	Files: lockfiletest.Files{
		"pnpm-lock.yaml": "lockfileVersion: '6.0'\npackages:\n  /a@1.0.0:\n",
	},
	Want: `error line 3: the last package is empty...`,
}, {
	Name: "aliases past the limit", File: "pnpm-lock.yaml",
	Files: lockfiletest.Files{
		"pnpm-lock.yaml": "a: &a [" + strings.Repeat("x,", 400) + "]\nb: [" + strings.Repeat("*a,", 400) + "]",
	},
	Want: `error line 2: YAML aliases expand to more than 100000 values...`,
}, {
	Name: "an alias of itself", File: "pnpm-lock.yaml",
	Files: lockfiletest.Files{
		"pnpm-lock.yaml": "a: &a [*a]",
	},
	Want: `error line 1: nested more than 200 levels...`,
}}
