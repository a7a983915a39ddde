// Package rust reads Cargo.lock, versions 1 to 4. A Cargo.toml that has
// dependencies and no lockfile is unchecked.
//
// Workspace members are the project's own code, and what they depend on is
// direct. A crate from another folder, from git or from a private registry is not
// its public namesake, and so is unchecked. A crate that Cargo.toml or a locked
// crate names, but that the lockfile lacks, is unchecked.
//
// A crate is dev only if nothing but the members' [dev-dependencies] leads to
// it. Build dependencies are not dev, since they can write the shipped code.
package rust

import (
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

// Formats returns the crates.io ecosystem's dependency files.
func Formats() []lockfile.Format {
	return []lockfile.Format{
		{Ecosystem: Ecosystem, Matches: lockfile.Named("Cargo.lock"), Read: lockfile.Reader(readLock)},
		{Ecosystem: Ecosystem, Matches: lockfile.Named(manifestName), Manifest: true, Read: lockfile.Reader(readManifest)},
		{Ecosystem: Ecosystem, Matches: func(string) bool { return true }, Folder: true, Read: readVendored},
	}
}

type crate struct {
	Name, Version, Source string
	Dependencies          []string

	line int
}

func (c crate) id() string { return c.Name + " " + c.Version + " (" + c.Source + ")" }

// references returns the ways in which a dependency list can name the crate.
func (c crate) references() []string {
	unpinned, _, _ := strings.Cut(c.Source, "#")
	return slices.Compact([]string{c.Name, c.Name + " " + c.Version, c.Name + " " + c.Version + " (" + unpinned + ")", c.id()})
}

func parseLock(text []byte) ([]crate, error) {
	var lock struct {
		Package []crate
		Root    *crate // the project itself, in the oldest files
	}
	positions, err := lockfile.DecodeTOML(text, &lock)
	if err != nil {
		return nil, err
	}
	for i := range lock.Package {
		lock.Package[i].line = positions.Line("package", i, "name")
	}
	if lock.Root != nil {
		lock.Root.line = positions.Line("root", "name")
		lock.Package = append(lock.Package, *lock.Root)
	}
	if len(lock.Package) == 0 {
		return nil, lockfile.Truncated(text, "it has no [[package]]")
	}
	for _, c := range lock.Package {
		if c.Name == "" || c.Version == "" {
			return nil, lockfile.Malformed(c.line, "the package lacks a name or a version, so the file looks cut short")
		}
	}
	return lock.Package, nil
}

type lock struct {
	file    lockfile.File
	crates  map[string]crate // by each reference
	members workspace
	graph   lockfile.Graph
	result  lockfile.Result
}

func readLock(f lockfile.File) (lockfile.Result, error) {
	crates, err := parseLock(f.Text)
	if err != nil {
		return lockfile.Result{}, err
	}
	l := lock{file: f, crates: map[string]crate{}, members: openWorkspace(f)}
	for _, c := range crates {
		for _, reference := range c.references() {
			// A reference with no source means the local crate, if there is one.
			if _, taken := l.crates[reference]; !taken || c.Source == "" {
				l.crates[reference] = c
			}
		}
	}
	for _, c := range crates {
		l.add(c)
	}
	for _, m := range l.members.manifests {
		l.result.Covers = append(l.result.Covers, m.path)
		for _, dep := range m.dependencies {
			if _, ok := l.crates[dep.crate]; !ok {
				l.missing(m.path, dep.line, dep.crate, dep.dev)
			}
		}
	}
	l.result.Packages = l.graph.Packages()
	l.graph.MarkDev(l.result.Unchecked)
	return l.result, nil
}

func (l *lock) add(c crate) {
	devOnly, known := l.members.devOnly[c.Name]
	member := c.Source == "" && (known || !l.members.complete)
	switch {
	case member:
	case c.Source == "":
		l.unchecked(c, "built from a local folder, which no advisory describes; review that code yourself")
	case strings.HasPrefix(c.Source, "git+"):
		l.unchecked(c, "built from a git repository, which no advisory describes; depend on a published release, or review that code yourself")
	case !isPublic(c.Source):
		l.unchecked(c, "it comes from a private registry, which no advisory describes; review that code yourself")
	default:
		l.graph.Add(c.id(), l.file.Package(Ecosystem, c.line, c.Name, c.Version))
	}
	for _, reference := range c.Dependencies {
		switch child, ok := l.crates[reference]; {
		case !ok:
			name, _, _ := strings.Cut(reference, " ")
			l.missing(l.file.Path, c.line, name, false)
		case !member:
			l.graph.Link(c.id(), child.id())
		case devOnly[child.Name]:
			l.graph.DevRoot(child.id())
		default:
			l.graph.Root(child.id())
		}
	}
}

// isPublic reports whether a source is the public registry, by its git index or its
// sparse one. A lockfile names it even where a mirror stands in for it.
func isPublic(source string) bool {
	source = strings.TrimSuffix(strings.TrimSuffix(source, "/"), ".git")
	return strings.HasSuffix(source, "/rust-lang/"+string(Ecosystem)+"-index") || strings.HasSuffix(source, "://index."+string(Ecosystem))
}

// unchecked adds a crate that is no public release, and so only carries edges.
func (l *lock) unchecked(c crate, why string) {
	l.graph.Add(c.id(), l.file.Package(Ecosystem, c.line, c.Name, ""))
	l.result.Unchecked = append(l.result.Unchecked, l.file.Unchecked(c.line, c.Name, why))
}

func (l *lock) missing(file string, line int, name string, dev bool) {
	l.result.Unchecked = append(l.result.Unchecked, vuln.Unchecked{File: file, Line: line, Name: name, Fault: true, Dev: dev,
		Why: "required, but missing from " + l.file.Path + ", which is out of date or cut short; run `cargo update --workspace`"})
}
