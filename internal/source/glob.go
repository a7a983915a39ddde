package source

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Globs is a set of patterns for paths.
type Globs []string

// ParseGlobs checks the patterns and returns them ready to match. One with no
// slash matches a name at any depth, and "**" matches any folders.
func ParseGlobs(patterns []string) (Globs, error) {
	var globs Globs
	for _, glob := range patterns {
		if !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("cannot exclude %q: %w", glob, path.ErrBadPattern)
		}
		globs = append(globs, anchored(filepath.ToSlash(glob)))
	}
	return globs, nil
}

// anchored returns a pattern as it matches a whole relative path.
func anchored(glob string) string {
	if glob = strings.TrimRight(glob, "/"); !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	return strings.TrimPrefix(path.Clean(glob), "/")
}

// Match reports whether a path fits any pattern.
func (g Globs) Match(name string) bool {
	return slices.ContainsFunc(g, func(glob string) bool { return Match(glob, name) })
}

// Match reports whether a whole path fits a pattern, in which "**" matches any
// folders. A malformed pattern matches nothing.
func Match(pattern, name string) bool {
	matches, _ := doublestar.Match(pattern, name)
	return matches
}

var escapeGlob = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `{`, `\{`)

// Glob returns the files that fit a pattern, which is relative to a folder. Below
// lists the files to choose from, as [Tree.Below] does.
func Glob(below func(dir string) []string, dir, pattern string) []string {
	pattern = path.Join(escapeGlob.Replace(dir), pattern)
	base, _ := doublestar.SplitPattern(pattern)
	// Most files are ruled out by the pattern's plain end.
	end := pattern[strings.LastIndexAny(pattern, `*?]}\/`)+1:]
	var found []string
	for _, file := range below(base) {
		if strings.HasSuffix(file, end) && Match(pattern, file) {
			found = append(found, file)
		}
	}
	return found
}
