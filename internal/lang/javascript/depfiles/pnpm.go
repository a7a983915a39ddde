package depfiles

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"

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
	documents, err := lockfile.ParseYAML(f.Text)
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

func (p *pnpmLock) readDocument(document lockfile.YAML) error {
	major, _, _ := strings.Cut(document.Get("lockfileVersion").Text(), ".")
	var err error
	if p.major, err = strconv.Atoi(major); err != nil {
		return lockfile.Malformed(document.Line(), "no lockfileVersion, so this is not a pnpm lockfile")
	}
	if p.major > 9 {
		return lockfile.Errorf(document.Line(), "lockfileVersion %d is newer than salve knows; update salve", p.major)
	}
	// Before version 9, "packages" holds the edges too.
	p.graph.DevStated = p.major < 7
	snapshots := document.Get("snapshots")
	if p.graph.DevStated {
		snapshots = document.Get("packages")
	} else if !snapshots.Exists() && document.Get("packages").Exists() {
		return lockfile.Truncated(p.file.Text, `it has no "snapshots" section`)
	}
	if err := p.addPackages(document.Get("packages"), snapshots); err != nil {
		return err
	}
	for parent, snapshot := range snapshots.All() {
		for _, section := range []string{sectionProd, sectionOptional} {
			for name, ref := range snapshot.Get(section).All() {
				p.link(p.prefix+parent.Name, name.Line, dependency{section, name.Name, ref.Text()}, p.resolve)
			}
		}
	}
	p.addImporters(document)
	return nil
}

// addPackages adds a node for each snapshot, which is a package with one choice
// of peers, and for each package that has none.
func (p *pnpmLock) addPackages(packages, snapshots lockfile.YAML) error {
	described := map[string]locked{}
	var cut error
	for key, entry := range packages.All() {
		described[key.Name], cut = p.describe(key, entry), nil
		if !entry.IsMapping() {
			cut = lockfile.Malformed(key.Line, "the last package is empty, so the file looks cut short")
		}
	}
	if cut != nil {
		return cut
	}
	used := map[string]bool{}
	for key, snapshot := range snapshots.All() {
		name := key.Name
		if _, ok := described[name]; !ok {
			name, _, _ = strings.Cut(name, "(")
		}
		pkg, ok := described[name]
		if !ok {
			pkg = p.describe(key, snapshot)
		}
		used[name], pkg.id = true, p.prefix+key.Name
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

func (p *pnpmLock) describe(key lockfile.Key, entry lockfile.YAML) locked {
	bare, _, _ := strings.Cut(key.Name, "(")
	name, version := splitName(strings.TrimPrefix(bare, "/"))
	if match := slashKey.FindStringSubmatch(bare); match != nil && p.major < 6 {
		name, version = match[1], match[2]
	} else if _, rest, ok := strings.Cut(bare, "/"); ok && p.major == 6 && bare[0] != '@' {
		name, version = splitName(rest) // what came before is a registry
	}
	pkg := locked{
		id: p.prefix + key.Name, line: key.Line, dev: entry.Get("dev").Text() == "true",
		name:    cmp.Or(entry.Get("name").Text(), name, key.Name),
		version: cmp.Or(entry.Get("version").Text(), pin(version)),

		integrity: entry.Get("resolution").Get("integrity").Text(), address: entry.Get("resolution").Get("tarball").Text(),
	}
	switch resolution := entry.Get("resolution"); {
	case resolution.Get("repo").Exists():
		pkg.from = fromGit
	case resolution.Get("directory").Exists():
		pkg.from = fromFolder
	default:
		pkg.from = originOf(resolution.Get("tarball").Text(), pkg.version)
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

func (p *pnpmLock) addImporters(document lockfile.YAML) {
	importers := map[string]lockfile.YAML{}
	for dir, importer := range document.Get("importers").All() {
		importers[dir.Name] = importer
	}
	if len(importers) == 0 {
		importers["."] = document
	}
	for dir, importer := range importers {
		if p.importers[dir] == nil {
			p.importers[dir] = map[string][]string{}
		}
		for heading, entries := range importer.All() {
			section, known := pnpmSections[heading.Name]
			if !known {
				continue
			}
			for name, entry := range entries.All() {
				dep := dependency{section, name.Name, cmp.Or(entry.Get("version").Text(), entry.Text())}
				ids, found := p.resolve(dep)
				p.direct(dep, ids...)
				p.importers[dir][dep.name] = append(p.importers[dir][dep.name], ids...)
				if target, linked := strings.CutPrefix(dep.spec, "link:"); linked && !importers[path.Join(dir, target)].Exists() {
					p.unchecked(name.Line, dep.name, fromFolder.why(""))
				} else if !found {
					p.missing(p.file.Path, name.Line, dep, section != sectionOptional)
				}
			}
		}
	}
}
