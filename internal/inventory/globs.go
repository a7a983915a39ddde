package inventory

import "salve/internal/source"

// ParseGlobs is [source.ParseGlobs].
func ParseGlobs(patterns []string) (source.Globs, error) { return source.ParseGlobs(patterns) }
