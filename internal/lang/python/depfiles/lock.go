package depfiles

import (
	"path"
	"strconv"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pep508"
	"salve/internal/vuln"
)

// A lock is a lockfile's content, whichever tool wrote it.
type lock struct {
	entries []locked
	// devStated is set when the file gives each entry's dev status. Otherwise it
	// follows from what the project asks for.
	devStated bool
	// indexFromManifest is set when the file does not say which index it used.
	indexFromManifest bool
	faults            []vuln.Unchecked
}

type locked struct {
	vuln.Package
	origin origin
	needs  []need
}

// A need is an edge to the entries of one name, or of one version of it.
type need struct {
	name, version string
	// dev is set on the edges from the project's own dev groups.
	dev bool
}

func newLocked(f lockfile.File, line int, name, version string) locked {
	return locked{Package: f.Package(ecosystem.PyPI, line, ecosystem.PyPI.Normalize(strings.TrimSpace(name)), strings.TrimSpace(version))}
}

func lockReader(file string) func(lockfile.File) (*lock, error) {
	switch name := strings.ToLower(path.Base(file)); {
	case name == "poetry.lock":
		return readPoetryLock
	case isCondaLock(file):
		return readCondaLock
	case name == "uv.lock", isScriptLock(name):
		return readUVLock
	case name == "pdm.lock":
		return readPDMLock
	case name == "pipfile.lock":
		return readPipfileLock
	case strings.HasPrefix(name, "pylock.") && strings.HasSuffix(name, ".toml"):
		return readPylock
	}
	return nil
}

// addLock takes a lock's packages. The subproject's manifests say which of
// them are direct.
func (p *subproject) addLock(l *lock) {
	p.addFaults(l.faults)
	graph := lockfile.Graph{DevStated: l.devStated}
	ids := map[need][]string{}
	for i, e := range l.entries {
		for _, key := range []need{{name: e.Name}, {name: e.Name, version: e.Version}} {
			ids[key] = append(ids[key], strconv.Itoa(i))
		}
	}
	markDirect := func(n need) {
		p.direct[n.name] = true
		for _, id := range ids[need{name: n.name, version: n.version}] {
			if n.dev {
				graph.DevRoot(id)
			} else {
				graph.Root(id)
			}
		}
	}
	var indexes []string
	for _, manifest := range p.manifests {
		indexes = append(indexes, manifest.indexes...)
		for _, d := range manifest.declarations {
			markDirect(need{name: d.Name, dev: d.dev})
		}
	}
	for i, e := range l.entries {
		if e.origin.folder != "" {
			p.own[e.Name] = true
			p.Folders = append(p.Folders, e.origin.folder)
			for _, n := range e.needs {
				markDirect(n)
			}
			continue
		}
		if l.indexFromManifest {
			e.Indexes = indexes
		}
		graph.Add(strconv.Itoa(i), p.admit(e))
		for _, n := range e.needs {
			p.link(e.Name, n.name)
			for _, child := range ids[need{name: n.name, version: n.version}] {
				graph.Link(strconv.Itoa(i), child)
			}
		}
	}
	for _, pkg := range graph.Packages() {
		p.Packages = append(p.Packages, pkg)
		p.pins[pkg.Name] = append(p.pins[pkg.Name], pinned{version: pkg.Version, closed: true})
	}
}

// admit returns an entry's package. A checkout or an archive is still matched
// by the version that it declares. Its address then stands as its index, so
// that the public release's source is never taken for its own.
func (p *subproject) admit(e locked) vuln.Package {
	switch {
	case e.origin.isSet():
		if e.Indexes = privateIndexes(e.origin.address); len(e.Indexes) == 0 {
			e.Version = ""
		}
		e.Unpublished = true
		p.addUnknown(e.Package, e.origin.why)
		p.unreleased[e.Name] = true
	case !pep508.ValidName(e.Name) || e.Version == "":
		e.Version = ""
		p.addUnknown(e.Package, "the entry lacks a valid name or version; generate the lockfile again")
	}
	return e.Package
}
