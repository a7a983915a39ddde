package inventory

import "salve/internal/source"

// Globs is [source.Globs].
type Globs = source.Globs

// ParseGlobs is [source.ParseGlobs].
func ParseGlobs(patterns []string) (Globs, error) { return source.ParseGlobs(patterns) }
