package managers

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sort"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pep508"
	"salve/internal/lang/python/pypi"
	"salve/internal/lists"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

const (
	parallelReads = 8
	// parentsTried is how many of a parent's releases are read one by one.
	parentsTried = 20
)

// A solver raises the fewest packages by the least, until their requirements
// agree again. Versions only go up, so it ends.
type solver struct {
	*Manager
	documents []*document
	packages  []vuln.Package
	goal      string
	// before has the packages as they were, and at their versions so far.
	before map[string]vuln.Package
	at     map[string]string
	// moved lists those that were raised, the goal first.
	moved []string
	// candidates has the versions that each package may take, ascending.
	candidates map[string][]string
	// asked has the extras that other packages ask of each.
	asked map[string][]string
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
		Manager: m, documents: documents, packages: packages, asked: map[string][]string{}, goal: goal.Name, raiseFloor: goal.Resolved,
		before: map[string]vuln.Package{}, at: map[string]string{}, candidates: map[string][]string{},
	}
	// Of several versions, the one that is installed with the goal counts.
	for _, pkg := range append(slices.Clone(packages), goal) {
		if _, seen := s.before[pkg.Name]; !seen || slices.Contains(pkg.Files(), goal.File) {
			s.before[pkg.Name], s.at[pkg.Name] = pkg, pkg.Version
		}
	}
	return s, nil
}

// begin returns a solver that has moved the goal, and nothing else.
func (m *Manager) begin(ctx context.Context, goal manager.Goal) (*solver, error) {
	if err := checkSupported(goal.Package); err != nil {
		return nil, err
	}
	s, err := m.newSolver(ctx, goal.Package)
	if err != nil {
		return nil, err
	}
	if s.candidates[s.goal], err = s.usable(ctx, goal.Package, goal.Versions); err != nil {
		return nil, err
	}
	return s, s.move(s.goal, s.candidates[s.goal][0])
}

func (s *solver) solve(ctx context.Context) error {
	for {
		edges := s.edges(ctx)
		i := slices.IndexFunc(edges, s.isBroken)
		if i < 0 {
			return ctx.Err()
		}
		if err := s.mend(ctx, edges[i]); err != nil {
			return err
		}
	}
}

// usable drops the versions that a Python of the project's or a "!=" rules out. It fails
// if that leaves none.
func (s *solver) usable(ctx context.Context, pkg vuln.Package, versions []string) ([]string, error) {
	releases, err := s.releases(ctx, pkg)
	if err != nil {
		return nil, err
	}
	var inUse pypi.Version
	if i := slices.IndexFunc(releases, func(r pypi.Version) bool { return r.Version == pkg.Version }); i >= 0 {
		inUse = releases[i]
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
		case s.checkRuntime(pkg.Name, inUse, releases[i]) != nil:
			refusal = s.checkRuntime(pkg.Name, inUse, releases[i])
		default:
			fit = append(fit, version)
		}
	}
	if slices.Reverse(fit); len(fit) == 0 {
		return nil, refusal
	}
	return fit, nil
}

func (s *solver) higherCandidates(ctx context.Context, name string) ([]string, error) {
	if _, known := s.candidates[name]; !known {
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
		s.candidates[name] = versions
	}
	return s.candidates[name][slices.Index(s.candidates[name], s.at[name])+1:], nil
}

// move needs no leave for a package that nothing pins or even names, since an
// installer would take any version of it.
func (s *solver) move(name, to string) error {
	pkg := s.before[name]
	if floats := pkg.Resolved && len(pkg.Via) > 0; !s.Major && !floats && ecosystem.PyPI.Rules().IsMajor(pkg.Version, to) {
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
	higher, err := s.higherCandidates(ctx, e.Name)
	if err != nil {
		return err
	}
	demand := fmt.Sprintf("%s %s requires %s%s", e.parent, s.at[e.parent], e.Name, e.Specifier)
	if i := slices.IndexFunc(higher, e.Allows); i >= 0 {
		return because(demand, s.move(e.Name, higher[i]))
	}
	// The parent was raised, and wants more of the child than can be had.
	if refusal := s.whyNot(ctx, e); refusal != nil {
		return because(demand, refusal)
	}
	parents, err := s.higherCandidates(ctx, e.parent)
	if err != nil {
		return err
	}
	// Caps rise with time, so a search takes few of a parent's many releases. Floors
	// rise too, and may pass every wanted version: the search looks at the caps alone.
	wanted := append([]string{s.at[e.Name]}, higher...)
	refuses := func(parent string, refusal func(edge) bool) bool {
		return slices.ContainsFunc(s.requires(ctx, map[string]string{e.parent: parent}), func(other edge) bool {
			return other.Name == e.Name && refusal(other)
		})
	}
	first := sort.Search(len(parents), func(i int) bool {
		return !refuses(parents[i], func(other edge) bool { return capsOf(other.Requirement).refusesAll(wanted) })
	})
	parents = parents[first:min(len(parents), first+parentsTried)]
	i := slices.IndexFunc(parents, func(parent string) bool {
		return !refuses(parent, func(other edge) bool { return other.refusesAll(wanted) })
	})
	if i < 0 {
		return manager.Block(manager.ParentCap, "%s, and no later release of %s that can be used allows %s", demand, e.parent, s.at[e.Name])
	}
	return because(demand, s.move(e.parent, parents[i]))
}

// whyNot returns the runtime that stands in the way of every release which an edge asks for, or nil.
func (s *solver) whyNot(ctx context.Context, e edge) error {
	child := s.before[e.Name]
	versions, _ := s.Versions(ctx, child, nil) // higherCandidates has reported any error
	if versions = slices.DeleteFunc(versions, func(v string) bool { return !e.Allows(v) }); len(versions) == 0 || !slices.Contains(s.moved, e.parent) {
		return nil
	}
	_, err := s.usable(ctx, child, versions)
	if blocked, ok := errors.AsType[*manager.Blocked](err); ok && blocked.Cause == manager.Runtime {
		return err
	}
	return nil
}

func (e edge) refusesAll(versions []string) bool { return !slices.ContainsFunc(versions, e.Allows) }

// capsOf returns a requirement's upper bounds, with a pin as the bound that it is.
func capsOf(r pep508.Requirement) edge {
	var caps []string
	for _, match := range clausePattern.FindAllStringSubmatch(r.Specifier, -1) {
		version, wildcard := strings.CutSuffix(match[2], ".*")
		switch precision := strings.Count(version, ".") + 1; {
		case match[1] == "<", match[1] == "<=":
			caps = append(caps, match[1]+version)
		case match[1] == "==" && wildcard:
			caps = append(caps, "<"+successor(version, precision))
		case match[1] == "==":
			caps = append(caps, "<="+version)
		case match[1] == "~=" && precision > 1:
			caps = append(caps, "<"+successor(version, precision-1))
		}
	}
	return edge{Requirement: pep508.Requirement{Specifier: strings.Join(caps, ",")}}
}

func because(demand string, err error) error {
	if blocked, ok := errors.AsType[*manager.Blocked](err); ok {
		return manager.Block(blocked.Cause, "%s, so %s", demand, blocked.Why)
	}
	return err
}

// edges also follows the extras that packages ask of each other.
func (s *solver) edges(ctx context.Context) []edge {
	for {
		edges, complete := s.requires(ctx, s.at), true
		for _, e := range edges {
			for _, extra := range e.Extras {
				if !slices.Contains(s.asked[e.Name], extra) {
					s.asked[e.Name], complete = append(s.asked[e.Name], extra), false
				}
			}
		}
		if complete {
			return edges
		}
	}
}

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
	version := s.target()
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
	extras := slices.Clone(s.asked[name])
	for _, found := range s.declarationsOf(name) {
		extras = append(extras, found.extras...)
	}
	return extras
}

// pins returns the moves as requirements.
func (s *solver) pins() []string {
	return lists.Map(s.moved, func(name string) string { return name + "==" + s.at[name] })
}
