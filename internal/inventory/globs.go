package inventory

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Globs is a set of patterns for paths, as in [Options.Exclude].
type Globs [][]string

// ParseGlobs checks the patterns and returns them ready to match.
func ParseGlobs(patterns []string) (Globs, error) {
	var globs Globs
	for _, glob := range patterns {
		if _, err := path.Match(glob, ""); err != nil {
			return nil, fmt.Errorf("cannot exclude %q: %w", glob, err)
		}
		glob = strings.TrimRight(filepath.ToSlash(glob), "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		globs = append(globs, strings.Split(strings.TrimPrefix(path.Clean(glob), "/"), "/"))
	}
	return globs, nil
}

// Match reports whether a slash-separated relative path fits any pattern.
func (g Globs) Match(name string) bool {
	return slices.ContainsFunc(g, func(glob []string) bool { return matchGlob(glob, strings.Split(name, "/")) })
}

func matchGlob(glob, name []string) bool {
	switch {
	case len(glob) == 0:
		return len(name) == 0
	case glob[0] == "**":
		return matchGlob(glob[1:], name) || len(name) > 0 && matchGlob(glob, name[1:])
	case len(name) == 0:
		return false
	}
	matches, _ := path.Match(glob[0], name[0])
	return matches && matchGlob(glob[1:], name[1:])
}
