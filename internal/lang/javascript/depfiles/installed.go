package depfiles

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/javascript/ecosystem"
	"salve/internal/vuln"
)

// installed holds the manifests in a node_modules folder by their locations, such
// as "node_modules/a/node_modules/b".
type installed map[string]*manifest

// readInstalled reads the node_modules folder that is f, or lies beside it. Links
// are not followed: they lead to the project's own code, or into pnpm's store,
// which is read by itself.
func readInstalled(f lockfile.File) installed {
	found := installed{}
	var visit func(dir string)
	visit = func(dir string) {
		for _, entry := range f.List(f.Beside(dir)) {
			switch location := path.Join(dir, entry.Name()); {
			case !entry.IsDir() || strings.Count(location, "/") > lockfile.MaxDepth:
			case entry.Name()[0] == '@':
				visit(location)
			case entry.Name() == ".pnpm", entry.Name() == ".deno", entry.Name() == ".bun", entry.Name() == ".store":
				for _, stored := range f.List(f.Beside(location)) {
					visit(path.Join(location, stored.Name(), modulesDir))
				}
			case entry.Name()[0] != '.':
				file := f.Beside(location, manifestName)
				if text, err := f.Open(file); err == nil {
					found[location] = cmp.Or(parsedOrNil(file, text), &manifest{path: file})
				}
				visit(path.Join(location, modulesDir))
			}
		}
	}
	visit(path.Clean(modulesDir))
	return found
}

func parsedOrNil(file string, text []byte) *manifest {
	m, _ := parseManifest(file, text)
	return m
}

// packageAt returns the release that is installed at a location. It has no version
// if it was never published.
func (in installed) packageAt(location string) vuln.Package {
	m := in[location]
	name, version := m.release()
	if m.Private == true {
		version = ""
	}
	return vuln.Package{Ecosystem: ecosystem.NPM, Name: cmp.Or(name, installedName(location)), Version: version, File: m.path, Line: 1}
}

// satisfies reports whether a dependency of the project is installed, and at its
// pin if it has one.
func (in installed) satisfies(dep dependency) bool {
	if in[modulesDir+dep.name] == nil {
		return false
	}
	_, spec := unalias(dep.name, dep.spec)
	version := in.packageAt(modulesDir + dep.name).Version
	return version != "" && (pin(spec) == "" || pin(spec) == version)
}

// addTo adds what the project's manifest leads to, as a lockfile would list it.
func (in installed) addTo(t *tree, m *manifest) {
	entries := layout{}
	for location := range in {
		entries[location] = lockEntry{}
	}
	var queue []string
	for dep := range m.all() {
		if _, spec := unalias(dep.name, dep.spec); in.satisfies(dep) && originOf(spec, "") == fromRegistry {
			location := modulesDir + dep.name
			pkg := in.packageAt(location)
			pkg.File, pkg.Line = m.path, m.positions.Line(dep.section, dep.name)
			t.graph.Add(location, pkg)
			t.direct(dep, location)
			t.graph.Declare(location, m.path)
			t.addRange(m, dep, pkg.Version)
			queue = append(queue, location)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for dep := range in[queue[0]].all() {
			if dep.section == sectionDev {
				continue
			}
			ids, found := entries.resolver(queue[0])(dep)
			if !found && dep.section == sectionProd {
				t.result.Unchecked = append(t.result.Unchecked, vuln.Unchecked{File: in[queue[0]].path, Line: 1, Name: dep.name,
					Why: "required, but neither installed nor locked; " + makeLockfile})
			}
			for _, id := range ids {
				if !t.graph.Has(id) {
					t.graph.Add(id, in.packageAt(id))
					queue = append(queue, id)
				}
				t.graph.Link(queue[0], id)
				t.graph.Alias(id, dep.name)
			}
		}
	}
}

// readModules lists every release in a node_modules folder.
func readModules(f lockfile.File) (lockfile.Result, error) {
	var result lockfile.Result
	in := readInstalled(f)
	for _, location := range slices.Sorted(maps.Keys(in)) {
		pkg := in.packageAt(location)
		pkg.Dev, pkg.Unmanaged = lockfile.IsTestInput(f.Path), "it is installed at a version that no dependency file lists"
		if pkg.Version != "" {
			result.Copies = append(result.Copies, pkg)
		} else if in[location].positions == nil {
			result.Unchecked = append(result.Unchecked, vuln.Unchecked{File: pkg.File, Name: pkg.Name, Why: "its package.json is broken; install the package again"})
		}
	}
	return result, nil
}

// readBower lists the components in a bower_components folder.
func readBower(f lockfile.File) (lockfile.Result, error) {
	var result lockfile.Result
	for _, entry := range f.List(f.Path) {
		pkg := vuln.Package{Ecosystem: ecosystem.NPM, Name: libraryName(entry.Name()), File: path.Join(f.Path, entry.Name()), Line: 1,
			Unmanaged: "Bower installed it", Unpublished: true, Dev: lockfile.IsForDevelopers(f.Path)}
		for _, name := range []string{".bower.json", "bower.json", manifestName} {
			text, _ := f.Open(path.Join(f.Path, entry.Name(), name))
			if m := parsedOrNil(name, text); m != nil && pkg.Version == "" {
				if _, pkg.Version = m.release(); pkg.Version != "" {
					pkg.File = path.Join(pkg.File, name)
				}
			}
		}
		if pkg.Version != "" {
			result.Packages = append(result.Packages, pkg)
		} else if entry.IsDir() {
			result.Unchecked = append(result.Unchecked, vuln.Unchecked{File: pkg.File, Name: pkg.Name, Dev: pkg.Dev, Why: "the component states no version; run `bower install` again"})
		}
	}
	return result, nil
}

// copiedPackage returns the package that a manifest belongs to, if it was copied
// into a folder such as vendor.
func copiedPackage(f lockfile.File, m *manifest) []vuln.Package {
	if lockfile.VendorFolder(f.Path) == "" {
		return nil
	}
	return copyOf(f, m)
}

func copyOf(f lockfile.File, m *manifest) []vuln.Package {
	name, version := m.release()
	if name == "" || version == "" || !m.isPublishable() {
		return nil
	}
	pkg := f.Package(ecosystem.NPM, 1, name, version)
	pkg.Unmanaged, pkg.Unpublished, pkg.Dev = copiedIn, true, lockfile.IsForDevelopers(f.Path)
	return []vuln.Package{pkg}
}

// readTarball reads a packed package, unless it is the project's own.
func readTarball(f lockfile.File) (lockfile.Result, error) {
	// Most archives are something else, and some cannot be opened.
	text, _ := f.TarMember(func(name string) bool { return name == "package/"+manifestName })
	m := parsedOrNil(f.Path, text)
	if m == nil {
		return lockfile.Result{}, nil
	}
	if name, _ := m.release(); isOwn(f, name) {
		return lockfile.Result{}, nil
	}
	return lockfile.Result{Copies: copyOf(f, m)}, nil
}

// isOwn reports whether a file belongs to the project's package of that name.
func isOwn(f lockfile.File, name string) bool {
	file, text := f.Nearest(manifestName)
	m := parsedOrNil(file, text)
	if m == nil || lockfile.VendorFolder(file) != "" {
		return false
	}
	own, _ := m.release()
	return own != "" && libraryName(path.Base(own)) == libraryName(path.Base(name))
}
