package manager

import (
	"salve/internal/deploy"
	"salve/internal/vuln"
)

// A Tool is how one ecosystem's packages are upgraded. Only New is required.
type Tool struct {
	New func(Project) Manager
	// SeveralVersions is set if a project can hold several versions of a package, so that
	// a lower one which appears is no downgrade.
	SeveralVersions bool
	// Exclusive is set if a command can run in only one of the ecosystem's environments.
	Exclusive bool
	// Owns reports whether a file that was read is the ecosystem's, though it places no package.
	Owns func(file string) bool
	// Installs returns the requirements files that a command installs. Those that go into one
	// environment are upgraded together, unless IsLock holds for a file of their folder.
	Installs func(*deploy.Deployment, deploy.Command) []string
	IsLock   func(file string) bool
}

// Tools has an entry for each ecosystem that can be upgraded.
type Tools map[vuln.Ecosystem]Tool

// New returns the Manager of a project, or nil if its ecosystem has none.
func (t Tools) New(project Project) Manager {
	if tool, ok := t[project.Ecosystem]; ok {
		return tool.New(project)
	}
	return nil
}
