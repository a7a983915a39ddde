package ruby

import (
	"testing"

	"salve/internal/inventory/lockfile/lockfiletest"
)

func TestLock(t *testing.T) { lockfiletest.Run(t, Formats, lockCases) }
func FuzzLock(f *testing.F) { lockfiletest.Fuzz(f, Formats, lockCases) }

var lockCases = []lockfiletest.Case{{
	Name: "sources and groups", File: "Gemfile.lock",
	Files: lockfiletest.Files{
		"Gemfile.lock": `GIT
  remote: https://example.com/fork.git
  revision: abc
  specs:
    fork (0.1.0)

PATH
  remote: .
  specs:
    mine (1.0.0)
      rack (>= 2)

PATH
  remote: engines/admin
  specs:
    admin (0.1.0)
      bundler
      parser (~> 1.0)

GEM
  remote: https://example.com/
  specs:
    check (3.0.0)
      diff
      rack
    diff (1.5.0)
    lint (1.0.0.rc1)
    parser (1.13.0-arm64-darwin)
    parser (1.13.0-x86_64-linux)
    rack (2.0.0)

PLATFORMS
  ruby

DEPENDENCIES
  admin!
  check (~> 3.0)
  fork!
  lint
  mine!

BUNDLED WITH
   2.4.0
`,
		"Gemfile": `gemspec
group :development, :test do # until the end
  if ENV["CI"]
    gem "maybe"
  end
  gem "check", "~> 3.0"
end
gem "admin", path: "engines/admin"
gem "fork", groups: [:test, :staging]
gem 'lint', require: false,
  :group => :development
gem "added"
`,
	},
	Want: `
		5 fork 0.1.0
		23 check 3.0.0 dev
		26 diff 1.5.0 dev via check
		27 lint 1.0.0.rc1 dev
		28 parser 1.13.0 via admin
		30 rack 2.0.0
		? Gemfile:12 added: required, but missing...
		? 5 fork: installed from a git source...
		? 16 admin: installed from a local folder...
		covers Gemfile`,
}, {
	Name: "gems.rb", File: "gems.locked",
	Files: lockfiletest.Files{
		"gems.locked": `GEM
  specs:
    a (1.0)

DEPENDENCIES
  a
`,
		"gems.rb": "gem 'a', group: :test\n",
	},
	Want: `
		3 a 1.0 dev
		covers gems.rb`,
}, {
	Name: "blocks that cannot be followed", File: "Gemfile.lock",
	Files: lockfiletest.Files{
		"Gemfile.lock": `GEM
  specs:
    a (1.0)

DEPENDENCIES
  a
`,
		"Gemfile": "group :test do\ngem 'a'\n",
	},
	Want: `
		3 a 1.0
		covers Gemfile`,
}, {
	Name: "another file is loaded", File: "Gemfile.lock",
	Files: lockfiletest.Files{
		"Gemfile.lock": `GEM
  specs:
    a (1.0)

DEPENDENCIES
  a
`,
		"Gemfile": "gem 'a', group: :test\neval_gemfile 'more'\n",
	},
	Want: `
		3 a 1.0
		covers Gemfile`,
}, {
	Name: "cut in a line", File: "Gemfile.lock",
	Files: lockfiletest.Files{
		"Gemfile.lock": "GEM\n  specs:\n    a (1.",
	},
	Want: `error line 3: expected "name (version)"...`,
}, {
	Name: "cut between lines", File: "Gemfile.lock",
	Files: lockfiletest.Files{
		"Gemfile.lock": "GEM\n  specs:\n    a (1.0)\n",
	},
	Want: `
		3 a 1.0
		? 3: it has no DEPENDENCIES section...`,
}, {
	Name: "no lockfile", File: "Gemfile",
	Files: lockfiletest.Files{
		"Gemfile": "gem 'a'\n",
	},
	Want: `? 0: no lockfile pins its gems...`,
}}
