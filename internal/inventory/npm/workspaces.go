package npm

import (
	"path"
	"slices"
	"strings"
)

// maxGlobDepth is how many folders "**" spans.
const maxGlobDepth = 8

// workspaceManifests returns the package.json beside the lockfile and those of
// the workspaces that it declares, and whether that is all of them.
func (t *tree) workspaceManifests() (manifests []*manifest, complete bool) {
	root := t.manifest(".")
	if root == nil {
		return nil, false
	}
	manifests, complete = []*manifest{root}, true
	var files, excluded []string
	for _, pattern := range root.workspacePatterns() {
		pattern, negated := strings.CutPrefix(pattern, "!")
		for _, glob := range expandDepth(pattern) {
			glob = path.Join(escapeGlob.Replace(path.Dir(t.file.Path)), glob, manifestName)
			switch {
			case negated:
				excluded = append(excluded, glob)
			case !strings.ContainsAny(pattern, "*?[{("):
				files = append(files, t.file.Beside(pattern, manifestName))
			case t.file.Glob == nil || strings.ContainsAny(pattern, "{(") || strings.Count(pattern, "**") > 1:
				complete = false
			default:
				files = append(files, t.file.Glob(glob)...)
			}
		}
	}
	slices.Sort(files)
	for _, file := range slices.Compact(files) {
		if file == root.path || installedName(file) != "" || matchesAny(excluded, file) {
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

var escapeGlob = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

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

// expandDepth rewrites "**", which path.Match lacks, as one pattern per depth.
func expandDepth(pattern string) []string {
	before, after, found := strings.Cut(pattern, "**")
	if !found {
		return []string{pattern}
	}
	var patterns []string
	for depth := range maxGlobDepth + 1 {
		patterns = append(patterns, before+strings.Repeat("*/", depth)+after)
	}
	return patterns
}

func matchesAny(patterns []string, file string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, file)
		return matched
	})
}
