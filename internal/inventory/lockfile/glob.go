package lockfile

import (
	"path"
	"strings"
)

// maxGlobDepth is how many folders "**" spans.
const maxGlobDepth = 8

var escapeGlob = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// Expand returns the project paths that a workspace pattern names, relative to
// the file's folder. A pattern with no wildcard gives its path even if that is
// missing. ok is false when the pattern cannot be expanded.
func (f File) Expand(pattern string) (files []string, ok bool) {
	if !strings.ContainsAny(pattern, "*?[{(") {
		return []string{f.Beside(pattern)}, true
	}
	if f.Glob == nil || strings.ContainsAny(pattern, "{(") || strings.Count(pattern, "**") > 1 {
		return nil, false
	}
	dir := escapeGlob.Replace(path.Dir(f.Path))
	before, after, deep := strings.Cut(pattern, "**")
	if !deep {
		return f.Glob(path.Join(dir, pattern)), true
	}
	for depth := range maxGlobDepth + 1 {
		files = append(files, f.Glob(path.Join(dir, before+strings.Repeat("*/", depth)+after))...)
	}
	return files, true
}
