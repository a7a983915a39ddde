package npm

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"salve/internal/inventory/lockfile"
)

// pnpmSections maps an importer's sections to package.json's. The last two
// install tools for pnpm itself.
var pnpmSections = map[string]string{
	sectionProd: sectionProd, sectionOptional: sectionOptional, sectionDev: sectionDev,
	"configDependencies": sectionDev, "packageManagerDependencies": sectionDev,
}

type pnpmLock struct {
	tree
	// importers holds, by folder and dependency name, the ids installed.
	importers map[string]map[string][]string

	// These describe the document being read.
	prefix string // of its ids
	major  int
}

func readPnpm(f lockfile.File) (lockfile.Result, error) {
	documents, err := parseYAML(f.Text)
	if err != nil {
		return lockfile.Result{}, err
	}
	if len(documents) == 0 {
		return lockfile.Result{}, lockfile.Truncated(f.Text, "it is empty")
	}
	lock := pnpmLock{tree: tree{file: f, install: "pnpm install --lockfile-only"}, importers: map[string]map[string][]string{}}
	for i, document := range documents {
		lock.prefix = strconv.Itoa(i) + " "
		if err := lock.readDocument(document); err != nil {
			return lockfile.Result{}, err
		}
	}
	for dir, installed := range lock.importers {
		lock.cover(lock.manifest(dir), func(dep dependency) ([]string, bool) {
			ids, found := installed[dep.name]
			return ids, found
		})
	}
	return lock.finish(), nil
}

func (p *pnpmLock) readDocument(document mapping) error {
	major, _, _ := strings.Cut(document.get("lockfileVersion").text(), ".")
	var err error
	if p.major, err = strconv.Atoi(major); err != nil {
		return lockfile.Malformed(document.node.Line, "no lockfileVersion, so this is not a pnpm lockfile")
	}
	if p.major > 9 {
		return lockfile.Errorf(document.node.Line, "lockfileVersion %d is newer than salve knows; update salve", p.major)
	}
	// Before version 9, "packages" holds the edges too.
	p.graph.DevStated = p.major < 7
	snapshots := document.get("snapshots")
	if p.graph.DevStated {
		snapshots = document.get("packages")
	} else if !snapshots.exists() && document.get("packages").exists() {
		return lockfile.Truncated(p.file.Text, `it has no "snapshots" section`)
	}
	if err := p.addPackages(document.get("packages"), snapshots); err != nil {
		return err
	}
	for parent, snapshot := range snapshots.all() {
		for _, section := range []string{sectionProd, sectionOptional} {
			for name, ref := range snapshot.get(section).all() {
				p.link(p.prefix+parent.name, name.line, dependency{section, name.name, ref.text()}, p.resolve)
			}
		}
	}
	p.addImporters(document)
	return nil
}

// addPackages adds a node for each snapshot, which is a package with one choice
// of peers, and for each package that has none.
func (p *pnpmLock) addPackages(packages, snapshots mapping) error {
	described := map[string]locked{}
	var cut error
	for key, entry := range packages.all() {
		described[key.name], cut = p.describe(key, entry), nil
		if entry.node.Kind != yaml.MappingNode {
			cut = lockfile.Malformed(key.line, "the last package is empty, so the file looks cut short")
		}
	}
	if cut != nil {
		return cut
	}
	used := map[string]bool{}
	for key, snapshot := range snapshots.all() {
		name := key.name
		if _, ok := described[name]; !ok {
			name, _, _ = strings.Cut(name, "(")
		}
		pkg, ok := described[name]
		if !ok {
			pkg = p.describe(key, snapshot)
		}
		used[name], pkg.id = true, p.prefix+key.name
		p.add(pkg)
	}
	for name, pkg := range described {
		if !used[name] {
			p.add(pkg)
		}
	}
	return nil
}

// slashKey is version 5's "registry/name/version_peers".
var slashKey = regexp.MustCompile(`^[^/]*/((?:@[^/]+/)?[^/]+)/(\d[^_/]*)`)

func (p *pnpmLock) describe(key key, entry mapping) locked {
	bare, _, _ := strings.Cut(key.name, "(")
	name, version := splitName(strings.TrimPrefix(bare, "/"))
	if match := slashKey.FindStringSubmatch(bare); match != nil && p.major < 6 {
		name, version = match[1], match[2]
	} else if _, rest, ok := strings.Cut(bare, "/"); ok && p.major == 6 && bare[0] != '@' {
		name, version = splitName(rest) // what came before is a registry
	}
	pkg := locked{
		id: p.prefix + key.name, line: key.line, dev: entry.get("dev").text() == "true",
		name:    cmp.Or(entry.get("name").text(), name, key.name),
		version: cmp.Or(entry.get("version").text(), pin(version)),

		integrity: entry.get("resolution").get("integrity").text(), address: entry.get("resolution").get("tarball").text(),
	}
	switch resolution := entry.get("resolution"); {
	case resolution.get("repo").exists():
		pkg.from = fromGit
	case resolution.get("directory").exists():
		pkg.from = fromFolder
	default:
		pkg.from = originOf(resolution.get("tarball").text(), pkg.version)
	}
	return pkg
}

// resolve takes a dependency whose spec is pnpm's reference: a version with its
// peers, or the whole key of a package.
func (p *pnpmLock) resolve(dep dependency) ([]string, bool) {
	for _, key := range [...]string{dep.name + "@" + dep.spec, "/" + dep.name + "@" + dep.spec, "/" + dep.name + "/" + dep.spec, dep.spec} {
		if p.graph.Has(p.prefix + key) {
			return []string{p.prefix + key}, true
		}
	}
	return nil, strings.HasPrefix(dep.spec, "link:")
}

func (p *pnpmLock) addImporters(document mapping) {
	importers := map[string]mapping{}
	for dir, importer := range document.get("importers").all() {
		importers[dir.name] = importer
	}
	if len(importers) == 0 {
		importers["."] = document
	}
	for dir, importer := range importers {
		if p.importers[dir] == nil {
			p.importers[dir] = map[string][]string{}
		}
		for heading, entries := range importer.all() {
			section, known := pnpmSections[heading.name]
			if !known {
				continue
			}
			for name, entry := range entries.all() {
				dep := dependency{section, name.name, cmp.Or(entry.get("version").text(), entry.text())}
				ids, found := p.resolve(dep)
				p.direct(dep, ids...)
				p.importers[dir][dep.name] = append(p.importers[dir][dep.name], ids...)
				if target, linked := strings.CutPrefix(dep.spec, "link:"); linked && !importers[path.Join(dir, target)].exists() {
					p.unchecked(name.line, dep.name, fromFolder.why(""))
				} else if !found {
					p.missing(p.file.Path, name.line, dep, section != sectionOptional)
				}
			}
		}
	}
}
