package managers

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"salve/internal/lang/javascript/depfiles"
	"salve/internal/source"
	"salve/internal/textfile"
)

// findManifests returns the root's package.json, and those of its workspaces.
func (m *Manager) findManifests() []string {
	manifests := []string{m.Path(manifestName)}
	var wanted, unwanted []string
	for _, pattern := range m.workspacePatterns() {
		if rest, negated := strings.CutPrefix(pattern, "!"); negated {
			unwanted = append(unwanted, path.Join(m.Dir, rest, manifestName))
		} else {
			wanted = append(wanted, path.Join(m.Dir, pattern, manifestName))
		}
	}
	// A pattern that salve cannot read leaves its workspaces' ranges as they are.
	included, _ := source.ParseGlobs(wanted)
	excluded, _ := source.ParseGlobs(unwanted)
	if len(wanted) == 0 {
		return manifests
	}
	_ = fs.WalkDir(os.DirFS(m.Root), m.Dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git"):
			return fs.SkipDir
		case isManifest(name) && included.Match(name) && !excluded.Match(name) && !slices.Contains(manifests, name):
			manifests = append(manifests, name)
		}
		return nil
	})
	return manifests
}

func (m *Manager) workspacePatterns() []string {
	var listed struct{ Packages []string }
	if data, err := m.Read(m.Path(pnpmWorkspace)); err == nil && yaml.Unmarshal(textfile.Decode(data), &listed) == nil {
		return listed.Packages
	}
	var manifest struct{ Workspaces any }
	data, _ := m.Read(m.Path(manifestName))
	_ = json.Unmarshal(textfile.Decode(data), &manifest) // the package manager reports a broken file
	return depfiles.WorkspacePatterns(manifest.Workspaces)
}
