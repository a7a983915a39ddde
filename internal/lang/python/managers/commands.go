package managers

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/inventory/lockfile"
)

// Installed has the project's files that a command gives to pip or uv.
type Installed struct{ Requirements, Constraints []string }

var installer = regexp.MustCompile(`^(pip[\d.]*|uv)$`)

// Installs returns nothing for a command that is not theirs.
func Installs(d *deploy.Deployment, c deploy.Command) (files Installed) {
	at := slices.IndexFunc(c.Args, func(arg string) bool { return installer.MatchString(path.Base(arg)) })
	if at < 0 {
		return files
	}
	resolve := func(names []string) (found []string) {
		for _, name := range names {
			found = append(found, d.Resolve(c, name)...)
		}
		return found
	}
	const requirements, constraints = "-r --requirement --requirements", "-c --constraint --constraints --override --overrides"
	args := lockfile.ParseArguments(c.Args[at+1:], requirements+" "+constraints)
	files.Requirements = resolve(args.Values(strings.Fields(requirements)...))
	files.Constraints = resolve(append(args.Values(strings.Fields(constraints)...), strings.Fields(c.Env["PIP_CONSTRAINT"]+" "+c.Env["UV_CONSTRAINT"])...))
	return files
}

// constraints returns the files that bound what the deployment installs, whatever their
// names. One that only caps a package is the place of none, so the inventory does not tell.
func (m *Manager) constraints() []string {
	if m.bounding == nil {
		m.bounding = []string{}
		for _, c := range m.Commands {
			m.bounding = append(m.bounding, Installs(m.Deployment, c).Constraints...)
		}
	}
	return m.bounding
}

// isInstalled reports whether the deployment installs a requirements file.
func (m *Manager) isInstalled(file string) bool {
	return slices.ContainsFunc(m.Commands, func(c deploy.Command) bool { return slices.Contains(Installs(m.Deployment, c).Requirements, file) })
}
