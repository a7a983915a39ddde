package managers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lang/python/pep508"
	"salve/internal/lang/python/pypi"
	"salve/internal/skill/deps/manager"
)

// The tests run on a Python of this machine, which need not be the one that the
// project is deployed on. A release must suit both.

// deployedOn returns the Pythons of the deployment, the oldest first.
func (m *Manager) deployedOn() []deploy.Runtime {
	if m.deployed == nil {
		m.deployed = append([]deploy.Runtime{}, m.Runtimes("python")...)
		m.deployed = slices.DeleteFunc(m.deployed, func(r deploy.Runtime) bool { return !minorVersion.MatchString(r.Version) })
		slices.SortStableFunc(m.deployed, func(a, b deploy.Runtime) int { return pythonOf(a).Compare(pythonOf(b)) })
	}
	return m.deployed
}

func pythonOf(r deploy.Runtime) pep508.Version {
	version, _ := pep508.ParseVersion(manager.Newest(r)) // it is three numbers
	return version
}

// target returns the Python that versions are chosen for, or "" if none is known.
func (m *Manager) target() string {
	if deployed := m.deployedOn(); len(deployed) > 0 {
		return manager.Newest(deployed[0])
	}
	return m.version
}

// lacks returns what keeps a Python from installing a release, or "".
func lacks(r pypi.Version, python pep508.Version) string {
	if needs, _ := pep508.ParseSpecifier(r.RequiresPython); !needs.Allows(python) {
		return "needs Python " + r.RequiresPython
	}
	if r.OnlyFor != "" && !slices.ContainsFunc(strings.Fields(r.OnlyFor), func(tag string) bool { return suits(tag, python) }) {
		return fmt.Sprintf("has no wheel for Python %d.%d and no source", python.Segment(0), python.Segment(1))
	}
	return ""
}

// suits reads a wheel's tag, such as cp311-cp311, or cp38-abi3, which later Pythons take too.
func suits(tag string, python pep508.Version) bool {
	var major, minor int
	n, _ := fmt.Sscanf(tag[min(2, len(tag)):], "%1d%d", &major, &minor)
	isFloor := strings.HasPrefix(tag, "py") || strings.Contains(tag, "abi3")
	return n == 0 || major == python.Segment(0) && (n == 1 || minor == python.Segment(1) || isFloor && minor < python.Segment(1))
}

// checkRuntime fails if a Python that installs the release in use cannot install the next.
func (s *solver) checkRuntime(name string, inUse, next pypi.Version) error {
	for _, r := range s.deployedOn() {
		if why := lacks(next, pythonOf(r)); why != "" && lacks(inUse, pythonOf(r)) == "" {
			return manager.BlockRuntime(fmt.Sprintf("%s %s %s", name, next.Version, why), r)
		}
	}
	if python, err := pep508.ParseVersion(s.version); err == nil && lacks(next, python) != "" {
		return manager.Block(manager.Runtime, "%s %s %s, and the project runs on %s", name, next.Version, lacks(next, python), s.version)
	}
	return nil
}

// checkAdded fails if the deployment cannot install what the moved packages newly require.
func (s *solver) checkAdded(ctx context.Context) error {
	for _, r := range s.deployedOn() {
		unresolved := func(version func(name string) string) ([]pypi.Unresolved, error) {
			request := pypi.Request{Python: manager.Newest(r), Indexes: s.before[s.goal].Indexes}
			for _, name := range s.moved {
				request.Requirements = append(request.Requirements, pep508.Requirement{Name: name, Extras: s.extras(name), Specifier: "==" + version(name)})
			}
			_, left, err := s.Index.Resolve(ctx, request)
			return slices.DeleteFunc(left, func(u pypi.Unresolved) bool { return u.Pinned || u.Err != nil }), err
		}
		after, err := unresolved(func(name string) string { return s.at[name] })
		if err != nil {
			return err
		} else if len(after) == 0 {
			continue
		}
		before, err := unresolved(func(name string) string { return s.before[name].Version })
		for _, u := range after {
			if !slices.ContainsFunc(before, func(old pypi.Unresolved) bool { return old.Name == u.Name }) {
				return cmp.Or(err, manager.BlockRuntime(fmt.Sprintf("%s %s takes a release of %s that needs another Python", s.goal, s.at[s.goal], u.Name), r))
			}
		}
	}
	return nil
}
