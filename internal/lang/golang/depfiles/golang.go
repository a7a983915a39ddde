// Package depfiles reads go.mod.
//
// A replaced module is judged by its replacement, from go.work or from go.mod.
// One replaced by a folder or by another module is unchecked, and so is a version that is both
// required and excluded. Before go 1.17, go.mod leaves out indirect modules, so
// those whose code go.sum lists are added.
//
// The package "stdlib" has the releases that the project builds with, and never
// that of the machine which scans it.
//
// go.mod does not tell which modules only tests use, so nothing is dev.
package depfiles

import (
	"errors"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"salve/internal/deploy"
	"salve/internal/inventory/lockfile"
	"salve/internal/lang/golang/ecosystem"
	"salve/internal/vuln"
)

// A Toolchain is the installed Go.
type Toolchain interface {
	// Requirements returns the modules that a release requires, if they are known.
	Requirements(release module.Version) []string
}

// Formats returns the Go ecosystem's dependency files. installed and deployment
// may be nil.
func Formats(installed Toolchain, deployment *deploy.Deployment) []lockfile.Format {
	var runtimes []deploy.Runtime
	var images []deploy.Image
	if deployment != nil {
		runtimes, images = deployment.Runtimes("go", "golang"), deployment.Images
	}
	read := func(f lockfile.File) (lockfile.Result, error) {
		return read(build{file: f, installed: installed, runtimes: runtimes, images: images})
	}
	return []lockfile.Format{
		{Ecosystem: ecosystem.Go, Matches: lockfile.Named("go.mod"), Read: lockfile.Reader(read)},
		{Ecosystem: ecosystem.Go, Matches: lockfile.Named("vendor"), Folder: true, Read: readVendor},
		{Ecosystem: ecosystem.Go, Matches: mayBeProgram, Probe: true, Unopened: true, Read: readProgram},
	}
}

// A build gathers the modules of one go.mod.
type build struct {
	file      lockfile.File
	installed Toolchain
	runtimes  []deploy.Runtime
	images    []deploy.Image
	// replaces holds go.work's replacements, then go.mod's.
	replaces []map[module.Version]replacement
	excluded map[module.Version]bool
	required map[string]*modfile.Require
	added    map[module.Version]bool
	result   lockfile.Result
}

type replacement struct {
	module.Version
	at vuln.Location
}

func read(b build) (lockfile.Result, error) {
	f := b.file
	mod, err := modfile.Parse(f.Path, f.Text, nil)
	if err != nil {
		return lockfile.Result{}, explain(err)
	}
	b.excluded, b.required, b.added = map[module.Version]bool{}, map[string]*modfile.Require{}, map[module.Version]bool{}
	work, workPath := b.workspace()
	b.replaces = append(b.replaces, indexReplaces(workPath, work.Replace), indexReplaces(f.Path, mod.Replace))
	for _, exclude := range mod.Exclude {
		b.excluded[exclude.Mod] = true
	}
	for _, require := range mod.Require {
		if other := b.required[require.Mod.Path]; other == nil || semver.Compare(require.Mod.Version, other.Mod.Version) > 0 {
			b.required[require.Mod.Path] = require
		}
	}
	for _, require := range mod.Require {
		switch line := require.Syntax.Start.Line; {
		case b.required[require.Mod.Path] != require:
		case b.excluded[require.Mod]:
			b.fault(vuln.Location{File: f.Path, Line: line}, require.Mod.Path, "the required version is also excluded, so the go command picks another; run `go mod tidy`")
		default:
			b.add(require.Mod, vuln.Location{File: f.Path, Line: line})
		}
	}
	if len(mod.Require) > 0 && (mod.Go == nil || semver.Compare("v"+ecosystem.Release(mod.Go.Version), "v1.17.0-0") < 0) {
		b.addFromSum()
	}
	b.traceVia(mod)
	b.addStdlib(mod, work, workPath)
	return b.result, nil
}

func explain(err error) error {
	if faults, ok := errors.AsType[modfile.ErrorList](err); ok && len(faults) > 0 {
		return lockfile.Malformed(faults[0].Pos.Line, "%w", faults[0].Err)
	}
	return lockfile.Malformed(0, "%w", err)
}

func indexReplaces(file string, replaces []*modfile.Replace) map[module.Version]replacement {
	index := map[module.Version]replacement{}
	for _, r := range replaces {
		index[r.Old] = replacement{r.New, vuln.Location{File: file, Line: r.Syntax.Start.Line}}
	}
	return index
}

// replace returns what is built for mod, which is declared at a line.
func (b *build) replace(mod module.Version, at vuln.Location) replacement {
	for _, replaces := range b.replaces {
		for _, old := range [...]module.Version{mod, {Path: mod.Path}} {
			if r, ok := replaces[old]; ok {
				return r
			}
		}
	}
	return replacement{mod, at}
}

func (b *build) add(mod module.Version, at vuln.Location) {
	built := b.replace(mod, at)
	if built.Version.Version == "" {
		b.unchecked(built.at, mod.Path, "replaced by a local folder, which no advisory describes; review that code yourself")
		return
	}
	if b.added[built.Version] {
		return
	}
	b.added[built.Version] = true
	pkg := vuln.Package{Ecosystem: ecosystem.Go, Name: built.Path, Version: strings.TrimPrefix(built.Version.Version, "v"), File: built.at.File, Line: built.at.Line}
	if built.Path != mod.Path {
		pkg.ImportAs = []string{mod.Path}
		b.unchecked(built.at, mod.Path, "replaced by "+built.Path+", which its advisories do not name; check whether that fork has their fixes")
	}
	b.result.Packages = append(b.result.Packages, pkg)
}

func (b *build) unchecked(at vuln.Location, name, why string) {
	b.result.Unchecked = append(b.result.Unchecked, vuln.Unchecked{File: at.File, Line: at.Line, Name: name, Why: why})
}

func (b *build) fault(at vuln.Location, name, why string) {
	b.result.Unchecked = append(b.result.Unchecked, vuln.Unchecked{File: at.File, Line: at.Line, Name: name, Why: why, Fault: true})
}

// addFromSum adds the modules whose code go.sum lists, except versions that the
// go command cannot select.
func (b *build) addFromSum() {
	path := b.file.Beside("go.sum")
	text, err := b.file.Open(path)
	if err != nil {
		b.fault(vuln.Location{File: b.file.Path}, "", "before go 1.17, go.mod leaves out indirect modules, and go.sum could not be read; run `go mod tidy -go=1.17`")
		return
	}
	at := vuln.Location{File: path}
	for line := range strings.Lines(string(text)) {
		at.Line++
		fields := strings.Fields(line)
		if len(fields) == 0 || len(fields) == 3 && strings.HasSuffix(fields[1], "/go.mod") {
			continue
		}
		if len(fields) != 3 || !semver.IsValid(fields[1]) {
			b.fault(at, "", `not a line of the form "module version hash"; finish any merge, then run `+"`go mod tidy`")
			continue
		}
		mod := module.Version{Path: fields[0], Version: fields[1]}
		if require := b.required[mod.Path]; !b.excluded[mod] && (require == nil || semver.Compare(mod.Version, require.Mod.Version) > 0) {
			b.add(mod, at)
		}
	}
}
