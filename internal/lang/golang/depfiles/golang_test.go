package depfiles

import (
	"testing"

	"golang.org/x/mod/module"

	"salve/internal/inventory/lockfile"
	"salve/internal/inventory/lockfile/lockfiletest"
)

func withoutGo() []lockfile.Format { return Formats(nil, nil) }

func TestGoMod(t *testing.T) { lockfiletest.Run(t, withoutGo, goModCases) }
func FuzzGoMod(f *testing.F) { lockfiletest.Fuzz(f, withoutGo, goModCases) }

// installed holds each release's requirements.
type installed map[string][]string

func (i installed) Requirements(release module.Version) []string { return i[release.String()] }

func TestInstalledToolchain(t *testing.T) {
	formats := func() []lockfile.Format {
		return Formats(installed{"a.com/a@v1.0.0": {"b.com/b", "d.com/d"}, "b.com/b@v1.1.0": {"a.com/a", "c.com/c"}}, nil)
	}
	lockfiletest.Run(t, formats, []lockfiletest.Case{{
		Name: "does not give stdlib its version", File: "go.mod", Files: lockfiletest.Files{"go.mod": "module m\ngo 1.21\n"},
		Want: `? 2 stdlib: the go line is only a minimum...`,
	}, {
		Name: "yields to the toolchain line", File: "go.mod", Files: lockfiletest.Files{"go.mod": "module m\ngo 1.21\ntoolchain go1.22.3\n"},
		Want: `3 stdlib 1.22.3`,
	}, {
		Name: "is below the minimum", File: "go.mod", Files: lockfiletest.Files{"go.mod": "module m\ngo 1.25.0\n"},
		Want: `? 2 stdlib: the go line is only a minimum...`,
	}, {
		Name: "tells who needs an indirect module", File: "go.mod",
		Files: lockfiletest.Files{"go.mod": `go 1.21.3
require a.com/a v1.0.0
require b.com/b v1.1.0 // indirect
require c.com/c v1.0.0 // indirect
require d.com/d v1.0.0
`},
		Want: `
			1 stdlib 1.21.3
			2 a.com/a 1.0.0
			3 b.com/b 1.1.0 via a.com/a
			4 c.com/c 1.0.0 via a.com/a>b.com/b
			5 d.com/d 1.0.0`,
	}})
}

var goModCases = []lockfiletest.Case{{
	Name: "replacements", File: "go.mod",
	Files: lockfiletest.Files{
		"go.mod": `module example.com/app
go 1.21
toolchain go1.22.3
require (
	example.com/plain v2.0.0+incompatible // indirect
	example.com/forked v1.0.0
	example.com/local v1.0.0
	example.com/other v1.0.0
	example.com/banned v1.0.0
)
replace example.com/forked v1.0.0 => example.com/fork v1.1.0
replace example.com/forked => example.com/loses v1.0.0
replace example.com/local => ../local
replace example.com/other v0.9.0 => example.com/unused v1.0.0
exclude example.com/banned v1.0.0
`,
	},
	Want: `
		3 stdlib 1.22.3
		5 example.com/plain 2.0.0+incompatible
		8 example.com/other 1.0.0
		11 example.com/fork 1.1.0 as example.com/forked
		? 9 example.com/banned: the required version is also excluded...
		? 11 example.com/forked: replaced by example.com/fork...
		? 13 example.com/local: replaced by a local folder...`,
}, {
	Name: "the go line is only a minimum", File: "go.mod",
	Files: lockfiletest.Files{
		"go.mod": "module m\ngo 1.21.0\n",
	},
	Want: `? 2 stdlib: the go line is only a minimum...`,
}, {
	Name: "a toolchain below the minimum", File: "go.mod",
	Files: lockfiletest.Files{
		"go.mod": "module m\ngo 1.22.0\ntoolchain go1.21.0\n",
	},
	Want: `? 2 stdlib: the go line is only a minimum...`,
}, {
	Name: "workspace", File: "svc/go.mod",
	Files: lockfiletest.Files{
		"svc/go.mod": `module m
go 1.21
require a.com/a v1.0.0
replace a.com/a => a.com/a v1.1.0
`,
		"go.work": `go 1.21
toolchain go1.23rc1
use ./svc
replace a.com/a => a.com/a v1.2.0
`,
	},
	Want: `
		go.work:2 stdlib 1.23.0-rc.1
		go.work:4 a.com/a 1.2.0`,
}, {
	Name: "outside the workspace", File: "svc/go.mod",
	Files: lockfiletest.Files{
		"svc/go.mod": "go 1.21\ntoolchain go1.21.1\nrequire a.com/a v1.0.0\n",
		"go.work":    "use ./other\nreplace a.com/a => a.com/a v1.2.0\n",
	},
	Want: `
		2 stdlib 1.21.1
		3 a.com/a 1.0.0`,
}, {
	Name: "before go 1.17", File: "go.mod",
	Files: lockfiletest.Files{
		"go.mod": "module m\ngo 1.16\nrequire a.com/a v1.1.0\n",
		"go.sum": `a.com/a v1.0.0 h1:x
a.com/a v1.1.0 h1:x
b.com/b v0.2.0 h1:x
c.com/c v0.3.0/go.mod h1:x
d.com/d v0.
`,
	},
	Want: `
		3 a.com/a 1.1.0
		go.sum:3 b.com/b 0.2.0
		? 2 stdlib...
		? go.sum:5: not a line of the form...`,
}, {
	Name: "before go 1.17, with no go.sum", File: "go.mod",
	Files: lockfiletest.Files{
		"go.mod": "module m\ngo 1.16\nrequire a.com/a v1.1.0\n",
	},
	Want: `
		3 a.com/a 1.1.0
		? 0: before go 1.17...
		? 2 stdlib...`,
}, {
	Name: "cut short", File: "go.mod",
	Files: lockfiletest.Files{
		"go.mod": "module m\nrequire (\n\ta.com/a v1.1.0\n",
	},
	Want: `error line 4: syntax error (unterminated block...`,
}}
