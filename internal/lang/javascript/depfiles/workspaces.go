package depfiles

import (
	"path"
	"strings"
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
	for _, pattern := range root.workspacePatterns() {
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

// workspacePatterns reads both a list and {"packages": list}.
func (m *manifest) workspacePatterns() []string {
	value := m.Workspaces
	if object, ok := value.(map[string]any); ok {
		value = object["packages"]
	}
	list, _ := value.([]any)
	var patterns []string
	for _, item := range list {
		if pattern, ok := item.(string); ok {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}
