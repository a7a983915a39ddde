package program

import (
	"path"
	"path/filepath"
)

// Workspaces holds what every subproject needs to know of the whole project. It is read once,
// and is for one goroutine's use at a time.
type Workspaces struct {
	// folders holds those of the project's own packages, by name, and manifests their
	// package.json, by folder.
	folders   map[string]string
	manifests map[string]Manifest
	// forBrowser is set if a file shows that code is also built for one.
	forBrowser bool
	// entries holds the result of [Program.Entries], by whether code is bundled.
	entries map[bool][]string
}

// ReadWorkspaces reads the manifests among a project's files.
func ReadWorkspaces(root string, files []string) *Workspaces {
	w := &Workspaces{folders: map[string]string{}, manifests: map[string]Manifest{}, entries: map[bool][]string{}}
	for _, file := range files {
		switch path.Ext(file) {
		case ".html", ".jsx", ".tsx", ".vue", ".svelte":
			w.forBrowser = true
		case ".json":
			if path.Base(file) != manifestName {
				continue
			}
			m := ReadManifest(filepath.Join(root, file))
			if w.manifests[path.Dir(file)] = m; m.Name != "" && w.folders[m.Name] == "" {
				w.folders[m.Name] = path.Dir(file)
			}
		}
	}
	return w
}

// Declaring returns the folders above a file of the project's whose manifests ask for a package.
// For the empty name, it returns the nearest that has a manifest.
func (p *Program) Declaring(file, name string) (dirs []string) {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		m, found := p.config.Workspaces.manifests[dir]
		if name == "" && found {
			return []string{dir}
		}
		if m.Dependencies[name] != nil || m.DevDependencies[name] != nil || m.OptionalDependencies[name] != nil {
			dirs = append(dirs, dir)
		}
		if dir == "." {
			return dirs
		}
	}
}

// IsPublished reports whether a file of the project's is in a package that others can install and import.
func (p *Program) IsPublished(file File) bool {
	m := p.manifest(p.Project, p.scope(file))
	return m.Private != true && m.Private != "true" && m.Main+m.Module+string(m.Exports) != ""
}
