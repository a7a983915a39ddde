package managers

import (
	"path"

	"salve/internal/lang/python/depfiles"
	"salve/internal/skill/deps/manager"
)

// Tool returns the [manager.Tool] for pip, uv and Poetry.
func Tool(config Config) *manager.Tool {
	return &manager.Tool{
		New:       func(p manager.Project) manager.Manager { return New(p, config) },
		Exclusive: true,
		Owns: func(file string) bool {
			return depfiles.Matches(file) || path.Ext(file) == ".txt" || path.Ext(file) == ".in"
		},
		Installs: requirementsOf,
		IsLock:   IsLock,
	}
}
