package depfiles

import (
	"path"
	"strings"

	"salve/internal/inventory/lockfile"
)

// workspaceManifests returns the package.json beside the lockfile and those of
// the workspaces that it declares, and whether that is all of them.
func (t *tree) workspaceManifests() (manifests []*manifest, complete bool) {
	root := t.manifest(".")
	if root == nil {
		return nil, false
	}
	manifests, complete = []*manifest{root}, true
	members := map[string]bool{}
	for _, pattern := range WorkspacePatterns(root.Workspaces) {
		pattern, negated := strings.CutPrefix(pattern, "!")
		files, ok := t.file.Expand(path.Join(pattern, manifestName))
		complete = complete && ok
		for _, file := range files {
			members[file] = !negated
		}
	}
	for file, member := range members {
		if !member || file == root.path || installedName(file) != "" {
			continue
		}
		if m := t.manifestAt(file); m != nil {
			manifests = append(manifests, m)
		} else {
			complete = false
		}
	}
	return manifests, complete
}

// WorkspacePatterns reads a manifest's "workspaces": a list, or {"packages": list}.
func WorkspacePatterns(workspaces any) []string {
	value := lockfile.Value{Any: workspaces}
	return append(value.Texts(), value.At("packages").Texts()...)
}
