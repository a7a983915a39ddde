package managers

import (
	"context"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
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
	patterns := m.workspacePatterns()
	if len(patterns) == 0 {
		return manifests
	}
	// A package manager heeds no marker file. A walk fails only if it is cancelled.
	tree, _ := source.New(context.Background(), os.DirFS(filepath.Join(m.Root, m.Dir)), source.Options{Distrust: true})
	var wanted, unwanted []string
	for _, pattern := range patterns {
		// A pattern that salve cannot read leaves its workspaces' ranges as they are.
		pattern, negated := strings.CutPrefix(pattern, "!")
		if found := source.Glob(tree.Below, ".", path.Join(pattern, manifestName)); negated {
			unwanted = append(unwanted, found...)
		} else {
			wanted = append(wanted, found...)
		}
	}
	for _, name := range tree.Files {
		// Behind a link to a folder, a manifest would be edited twice.
		if dir := path.Dir(name); dir != "." && tree.Real(dir) == dir && slices.Contains(wanted, name) && !slices.Contains(unwanted, name) {
			manifests = append(manifests, m.Path(name))
		}
	}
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
