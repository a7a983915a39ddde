package depfiles

import (
	"regexp"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/javascript/ecosystem"
	"salve/internal/lang/javascript/npm"
	"salve/internal/vuln"
)

// A tree gathers the result of one lockfile.
type tree struct {
	file    lockfile.File
	install string // the command that updates the lockfile
	graph   lockfile.Graph
	result  lockfile.Result
}

// A locked is one package of a lockfile.
type locked struct {
	id, name, version string
	from              origin
	line              int
	dev               bool // the lockfile says so
	// integrity holds Subresource Integrity digests, and address is the tarball's URL.
	integrity, address string
}

// A resolver returns the ids that may satisfy a dependency. It can return none
// and still report found, as for a workspace.
type resolver func(dependency) (ids []string, found bool)

func (t *tree) unchecked(line int, name, why string) {
	t.result.Unchecked = append(t.result.Unchecked, t.file.Unchecked(line, name, why))
}

func (t *tree) add(p locked) {
	p.name = strings.TrimSpace(p.name)
	if version := pin(p.version); version != "" || p.from != fromRegistry {
		p.version = version
	}
	if p.from == fromFolder {
		p.version = ""
	}
	if p.from != fromRegistry || p.version == "" {
		t.unchecked(p.line, p.name, p.from.why(p.version))
	}
	pkg := t.file.Package(ecosystem.NPM, p.line, p.name, p.version)
	pkg.Dev, pkg.Hashes = p.dev, npm.Digests(p.integrity)
	if p.from != fromRegistry {
		pkg.Hashes, pkg.Indexes, pkg.Unpublished = nil, []string{npm.NoRegistry}, true
	} else if registry := npm.RegistryOf(p.address, p.name); registry != "" {
		pkg.Indexes = []string{registry}
	}
	t.graph.Add(p.id, pkg)
}

// direct records that the project itself depends on ids.
func (t *tree) direct(dep dependency, ids ...string) {
	for _, id := range ids {
		t.graph.Alias(id, dep.name)
		if dep.section == sectionDev {
			t.graph.DevRoot(id)
		} else {
			t.graph.Root(id)
		}
	}
}

// link records a dependency of the package parent, which is at line.
func (t *tree) link(parent string, line int, dep dependency, resolve resolver) {
	ids, found := resolve(dep)
	for _, id := range ids {
		t.graph.Link(parent, id)
		t.graph.Alias(id, dep.name)
	}
	if !found && dep.section == sectionProd {
		t.missing(t.file.Path, line, dep, true)
	}
}

// missing lists a dependency that the lockfile lacks. That is no fault where the
// dependency is optional, or where an override may have chosen another version.
func (t *tree) missing(file string, line int, dep dependency, fault bool) {
	t.result.Unchecked = append(t.result.Unchecked, vuln.Unchecked{File: file, Line: line, Name: dep.name, Fault: fault, Dev: dep.section == sectionDev,
		Why: "required, but missing from " + t.file.Path + ", which is out of date or cut short; run `" + t.install + "`"})
}

// manifest returns the package.json of a folder given relative to the lockfile,
// or nil. One that cannot be read stays uncovered, and so is reported by itself.
func (t *tree) manifest(dir string) *manifest {
	return t.manifestAt(t.file.Beside(dir, manifestName))
}

func (t *tree) manifestAt(path string) *manifest {
	text, err := t.file.Open(path)
	if err != nil {
		return nil
	}
	m, _ := parseManifest(path, text)
	return m
}

// cover takes direct dependencies from m, which may be nil, and reports those
// that the lockfile lacks.
func (t *tree) cover(m *manifest, resolve resolver) {
	if m == nil {
		return
	}
	t.result.Covers = append(t.result.Covers, m.path)
	for dep := range m.all() {
		ids, found := resolve(dep)
		t.direct(dep, ids...)
		for _, id := range ids {
			t.graph.Declare(id, m.path)
			t.addRange(m, dep, t.graph.Version(id))
		}
		if (!found || t.missesPin(dep, ids)) && dep.section != sectionPeer {
			t.missing(m.path, m.positions.Line(dep.section, dep.name), dep, !found && dep.section != sectionOptional)
		}
	}
}

// addRange records a range that binds the users of a package which can be
// published, since its lockfile does not. Every version from the range's lower
// bound up to the locked one is in it.
func (t *tree) addRange(m *manifest, dep dependency, version string) {
	name, spec := unalias(dep.name, dep.spec)
	if match := simpleRange.FindStringSubmatch(spec); match != nil && version != "" && dep.section != sectionDev && m.isPublishable() {
		t.result.Ranges = append(t.result.Ranges, vuln.Range{
			Ecosystem: ecosystem.NPM, Name: name, Specifier: spec, Version: version, Lowest: match[1], File: m.path, Line: m.positions.Line(dep.section, dep.name),
		})
	}
}

var simpleRange = regexp.MustCompile(`^(?:\^|~|>=)\s*(\d[\w.-]*)(?:\s+<[^|]*)?$`)

// missesPin reports whether dep pins one version, and ids are all of others.
func (t *tree) missesPin(dep dependency, ids []string) bool {
	_, spec := unalias(dep.name, dep.spec)
	pinned := pin(spec)
	return pinned != "" && len(ids) > 0 && !slices.ContainsFunc(ids, func(id string) bool {
		version := t.graph.Version(id)
		return version == "" || version == pinned
	})
}

func (t *tree) finish() lockfile.Result {
	t.result.Packages = t.graph.Packages()
	t.graph.MarkDev(t.result.Unchecked)
	return t.result
}
