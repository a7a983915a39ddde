package rust

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

const manifestName = "Cargo.toml"

type manifest struct {
	path         string
	content      lockfile.Value
	dependencies []dependency
}

type dependency struct {
	crate  string // the real name, when the dependency is renamed
	folder string // a project path, for a path dependency
	dev    bool
	line   int
}

// parseManifest parses a Cargo.toml. root is its workspace's, or nil if it is
// the root itself.
func parseManifest(file string, text []byte, root *manifest) (*manifest, error) {
	m := &manifest{path: file}
	positions, err := lockfile.DecodeTOML(text, &m.content.Any)
	if err != nil {
		return nil, err
	}
	root = cmp.Or(root, m)
	m.addDependencies(m.content, root, func(section, name string) int { return positions.Line(section, name) })
	for _, target := range m.content.At("target").Keys() {
		m.addDependencies(m.content.At("target").At(target), root,
			func(section, name string) int { return positions.Line("target", target, section, name) })
	}
	return m, nil
}

func (m *manifest) addDependencies(from lockfile.Value, root *manifest, line func(section, name string) int) {
	for _, section := range []string{"dependencies", "build-dependencies", "build_dependencies", "dev-dependencies", "dev_dependencies"} {
		for _, name := range from.At(section).Keys() {
			detail, owner := from.At(section).At(name), m
			if detail.At("workspace").Any == true {
				detail, owner = root.content.At("workspace", "dependencies").At(name), root
			}
			dep := dependency{crate: cmp.Or(detail.Text("package"), name), dev: strings.HasPrefix(section, "dev"), line: line(section, name)}
			if folder := detail.Text("path"); folder != "" {
				dep.folder = path.Join(path.Dir(owner.path), folder)
			}
			m.dependencies = append(m.dependencies, dep)
		}
	}
}

// devOnly tells, for each crate that m names, whether only tests need it.
func (m *manifest) devOnly() map[string]bool {
	only := map[string]bool{}
	for _, dep := range m.dependencies {
		soFar, seen := only[dep.crate]
		only[dep.crate] = dep.dev && (soFar || !seen)
	}
	return only
}

// readManifest reads a Cargo.toml that no lockfile covers.
func readManifest(f lockfile.File) (lockfile.Result, error) {
	m, err := parseManifest(f.Path, f.Text, nil)
	if err != nil || len(m.dependencies) == 0 {
		return lockfile.Result{}, err
	}
	return lockfile.Result{Unchecked: []vuln.Unchecked{
		f.Unchecked(0, "", "no Cargo.lock pins its dependencies; run `cargo generate-lockfile`"),
	}}, nil
}

// A workspace is the manifests that one lockfile serves.
type workspace struct {
	manifests []*manifest
	// devOnly holds each member's [manifest.devOnly], by its name.
	devOnly map[string]map[string]bool
	// complete is set when every member was read.
	complete bool
}

func openWorkspace(f lockfile.File) workspace {
	w := workspace{devOnly: map[string]map[string]bool{}, complete: true}
	var root *manifest
	seen := map[string]bool{}
	for queue := []string{f.Beside(manifestName)}; len(queue) > 0; queue = queue[1:] {
		file := queue[0]
		if seen[file] {
			continue
		}
		seen[file] = true
		var m *manifest
		if text, err := f.Open(file); err == nil {
			m, _ = parseManifest(file, text, root) // one that is malformed stays uncovered, and is reported by itself
		}
		if m == nil {
			w.complete = false
			continue
		}
		if root == nil {
			root = m
			queue = append(queue, w.listedMembers(f, root)...)
		}
		w.manifests = append(w.manifests, m)
		name := cmp.Or(m.content.At("package").Text("name"), m.content.At("project").Text("name"))
		w.devOnly[name] = m.devOnly()
		for _, dep := range m.dependencies {
			// A path dependency below the root is a member without being listed.
			if dep.folder != "" && within(dep.folder, path.Dir(f.Path)) && !excluded(f, root, dep.folder) {
				queue = append(queue, path.Join(dep.folder, manifestName))
			}
		}
	}
	return w
}

func (w *workspace) listedMembers(f lockfile.File, root *manifest) []string {
	var files []string
	for _, pattern := range root.content.At("workspace", "members").Texts() {
		matches, ok := f.Expand(path.Join(pattern, manifestName))
		w.complete = w.complete && ok
		if strings.Contains(pattern, "*") {
			matches = slices.DeleteFunc(matches, func(file string) bool { return excluded(f, root, path.Dir(file)) })
		}
		files = append(files, matches...)
	}
	return files
}

func excluded(f lockfile.File, root *manifest, folder string) bool {
	return slices.ContainsFunc(root.content.At("workspace", "exclude").Texts(), func(dir string) bool {
		return within(folder, f.Beside(dir))
	})
}

func within(folder, parent string) bool {
	if parent == "." {
		return !strings.HasPrefix(folder+"/", "../")
	}
	return strings.HasPrefix(folder+"/", parent+"/")
}
