package python

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sort"
	"sync"

	"golang.org/x/sync/errgroup"

	"salve/internal/pep508"
	"salve/internal/registry/pypi"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

const parallelReads = 8

// A solver raises the fewest packages by the least, until their requirements
// agree again. Versions only go up, so it ends.
type solver struct {
	*Manager
	documents []*document
	goal      string
	// before has the packages as they were, and at their versions so far.
	before map[string]vuln.Package
	at     map[string]string
	// moved lists those that were raised, the goal first.
	moved []string
	// ladders has the versions that each package may take, ascending.
	ladders map[string][]string
	// raiseFloor also moves the goal's lower bounds, for want of a pin.
	raiseFloor bool
}

// An edge is one package's requirement of another.
type edge struct {
	parent string
	pep508.Requirement
}

func (m *Manager) newSolver(ctx context.Context, goal vuln.Package) (*solver, error) {
	documents, err := m.documents()
	if err != nil {
		return nil, err
	}
	packages, err := m.Packages(ctx)
	if err != nil {
		return nil, err
	}
	s := &solver{
		Manager: m, documents: documents, goal: goal.Name, raiseFloor: goal.Resolved,
		before: map[string]vuln.Package{}, at: map[string]string{}, ladders: map[string][]string{},
	}
	// Of several versions, the one that is installed with the goal counts.
	for _, pkg := range append(slices.Clone(packages), goal) {
		if _, seen := s.before[pkg.Name]; !seen || slices.Contains(places(pkg), goal.File) {
			s.before[pkg.Name], s.at[pkg.Name] = pkg, pkg.Version
		}
	}
	return s, nil
}

func (m *Manager) solve(ctx context.Context, goal manager.Goal) (*solver, error) {
	if err := checkSupported(goal.Package); err != nil {
		return nil, err
	}
	s, err := m.newSolver(ctx, goal.Package)
	if err != nil {
		return nil, err
	}
	if s.ladders[s.goal], err = s.usable(ctx, goal.Package, goal.Versions); err != nil {
		return nil, err
	}
	if err := s.move(s.goal, s.ladders[s.goal][0]); err != nil {
		return nil, err
	}
	for {
		edges := s.edges(ctx)
		i := slices.IndexFunc(edges, s.isBroken)
		if i < 0 {
			return s, ctx.Err()
		}
		if err := s.mend(ctx, edges[i]); err != nil {
			return nil, err
		}
	}
}

// usable drops the versions that the interpreter or a "!=" rules out. It fails
// if that leaves none.
func (s *solver) usable(ctx context.Context, pkg vuln.Package, versions []string) ([]string, error) {
	releases, err := s.releases(ctx, pkg)
	if err != nil {
		return nil, err
	}
	var fit []string
	var refusal error
	for _, version := range slices.Backward(versions) {
		i := slices.IndexFunc(releases, func(r pypi.Version) bool { return r.Version == version })
		switch place := s.excluding(pkg.Name, version); {
		case i < 0:
			refusal = manager.Block(manager.NoFix, "the index has no release %s of %s", version, pkg.Name)
		case place != "":
			refusal = manager.Block(manager.OwnCap, "%s excludes %s %s", place, pkg.Name, version)
		case !s.runs(releases[i]):
			refusal = manager.Block(manager.Runtime, "%s %s needs Python %s, and the project runs on %s", pkg.Name, version, releases[i].RequiresPython, s.version)
		default:
			fit = append(fit, version)
		}
	}
	if slices.Reverse(fit); len(fit) == 0 {
		return nil, refusal
	}
	return fit, nil
}

// runs is true where either version is not known, as it is to installers.
func (s *solver) runs(r pypi.Version) bool {
	python, err := pep508.ParseVersion(s.version)
	needs, _ := pep508.ParseSpecifier(r.RequiresPython)
	return err != nil || needs.Allows(python)
}

func (s *solver) ladder(ctx context.Context, name string) ([]string, error) {
	if _, known := s.ladders[name]; !known {
		versions, err := s.Versions(ctx, s.before[name], nil)
		if err == nil {
			versions, err = s.Harmless(ctx, s.before[name], versions)
		}
		if err == nil {
			versions, err = s.usable(ctx, s.before[name], versions)
		}
		if _, blocked := errors.AsType[*manager.Blocked](err); err != nil && !blocked {
			return nil, err
		}
		s.ladders[name] = versions
	}
	return s.ladders[name][slices.Index(s.ladders[name], s.at[name])+1:], nil
}

// move needs no leave for a package that nothing pins or even names, since an
// installer would take any version of it.
func (s *solver) move(name, to string) error {
	pkg := s.before[name]
	if floats := pkg.Resolved && len(pkg.Via) > 0; !s.Major && !floats && manager.IsMajor(vuln.PyPI, pkg.Version, to) {
		return manager.BlockMajor(pkg, to)
	}
	if s.at[name] = to; !slices.Contains(s.moved, name) {
		s.moved = append(s.moved, name)
	}
	return nil
}

// isBroken passes over a conflict that was there before.
func (s *solver) isBroken(e edge) bool {
	child, listed := s.before[e.Name]
	return listed && !e.Allows(s.at[e.Name]) && (slices.Contains(s.moved, e.parent) || e.Allows(child.Version))
}

// mend raises the child if the parent wants a newer one, and else the parent.
func (s *solver) mend(ctx context.Context, e edge) error {
	higher, err := s.ladder(ctx, e.Name)
	if err != nil {
		return err
	}
	demand := fmt.Sprintf("%s %s requires %s%s", e.parent, s.at[e.parent], e.Name, e.Specifier)
	if i := slices.IndexFunc(higher, e.Allows); i >= 0 {
		return because(demand, s.move(e.Name, higher[i]))
	}
	parents, err := s.ladder(ctx, e.parent)
	if err != nil {
		return err
	}
	// Caps rise with time, so a search takes few of a parent's many releases.
	wanted := append([]string{s.at[e.Name]}, higher...)
	i := sort.Search(len(parents), func(i int) bool {
		return !slices.ContainsFunc(s.requires(ctx, map[string]string{e.parent: parents[i]}), func(other edge) bool {
			return other.Name == e.Name && !slices.ContainsFunc(wanted, other.Allows)
		})
	})
	if i == len(parents) {
		return manager.Block(manager.ParentCap, "%s, and no later release of %s that can be used allows %s", demand, e.parent, s.at[e.Name])
	}
	return because(demand, s.move(e.parent, parents[i]))
}

func because(demand string, err error) error {
	if blocked, ok := errors.AsType[*manager.Blocked](err); ok {
		return manager.Block(blocked.Cause, "%s, so %s", demand, blocked.Why)
	}
	return err
}

func (s *solver) edges(ctx context.Context) []edge { return s.requires(ctx, s.at) }

// requires returns what releases require here. One whose metadata cannot be had
// requires nothing, and leaves the matter to the installer.
func (s *solver) requires(ctx context.Context, releases map[string]string) []edge {
	var mu sync.Mutex
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	read := map[string][]pep508.Requirement{}
	for name, version := range releases {
		if _, known := s.requirements[name+" "+version]; !known {
			reads.Go(func() error {
				list, _ := s.Index.Requires(ctx, name, version, s.before[name].Indexes)
				mu.Lock()
				defer mu.Unlock()
				read[name+" "+version] = list
				return nil
			})
		}
	}
	_ = reads.Wait() // none fails
	maps.Copy(s.requirements, read)

	var edges []edge
	env := s.environment()
	for _, name := range slices.Sorted(maps.Keys(releases)) {
		extras := s.extras(name)
		for _, r := range s.requirements[name+" "+releases[name]] {
			if r.Name != name && r.Applies(env, extras) {
				edges = append(edges, edge{name, r})
			}
		}
	}
	return edges
}

// environment takes a recent Python when the project's is not known.
func (s *solver) environment() pep508.Environment {
	version := s.version
	if version == "" {
		version = "3.12"
	}
	env := pep508.Linux(version)
	switch runtime.GOOS {
	case "darwin":
		env["sys_platform"], env["platform_system"] = "darwin", "Darwin"
	case "windows":
		env["sys_platform"], env["platform_system"], env["os_name"] = "win32", "Windows", "nt"
	}
	return env
}

func (s *solver) extras(name string) []string {
	var extras []string
	for _, found := range s.declarationsOf(name) {
		extras = append(extras, found.extras...)
	}
	return extras
}

// pins returns the moves as requirements.
func (s *solver) pins() []string {
	var pins []string
	for _, name := range s.moved {
		pins = append(pins, name+"=="+s.at[name])
	}
	return pins
}
