package managers

import (
	"slices"

	"salve/internal/deploy"
	"salve/internal/lang/python/depfiles"
)

// requirementsOf returns the project's requirements files that a command installs.
func requirementsOf(d *deploy.Deployment, c deploy.Command) []string {
	files, _ := depfiles.InstalledBy(d, c)
	return files
}

// constraints returns the files that bound what the deployment installs, whatever their
// names. One that only caps a package is the place of none, so the inventory does not tell.
func (m *Manager) constraints() []string {
	if m.bounding == nil {
		m.bounding = []string{}
		for _, c := range m.Commands {
			_, files := depfiles.InstalledBy(m.Deployment, c)
			m.bounding = append(m.bounding, files...)
		}
	}
	return m.bounding
}

// isInstalled reports whether the deployment installs a requirements file.
func (m *Manager) isInstalled(file string) bool {
	return slices.ContainsFunc(m.Commands, func(c deploy.Command) bool { return slices.Contains(requirementsOf(m.Deployment, c), file) })
}
