package pypi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"salve/internal/lang/python/pep508"
)

// The budget for backtracking, counted in versions tried and rejected.
const (
	maxRejectedPerSearch = 500
	maxRejected          = 2000
	// maxPackages bounds the packages that one resolution chooses versions for.
	maxPackages = 5000
	// After this many rejections of a package over another's version, the two
	// swap turns. That spares a walk through hundreds of boto3 releases.
	swapAfter = 4
	// lookAhead older versions are fetched at once when backtracking.
	lookAhead = 6
)

// A solver searches depth first, and on a conflict jumps back to the latest
// choice that had a part in it. When no choice helps, it gives up on that one
// conflict and searches again.
type solver struct {
	facts       *facts
	target      target
	roots       []need
	resolution  Resolution
	constraints map[string][]need
	// pins never change, so prefetching goroutines may read them.
	pins map[string]string

	chosen   map[string]string
	active   map[string][]*need
	versions map[string]pep508.Version
	// abandoned says why a package has no version. waived holds the (parent,
	// pin) pairs whose conflict no choice avoids.
	abandoned map[string]string
	waived    map[[2]string]bool
	// unlisted holds the errors of the listings that could not be fetched.
	unlisted map[string]error
	priority map[string]int
	swaps    map[[2]string]int

	rejected, limit int
	restart         bool
	// conflicts are those of the current search, in the order met.
	conflicts []conflict

	prefetched sync.Map
	prefetches atomic.Int64
}

// A conflict is a package whose demands no version meets.
type conflict struct{ name, parent, why string }

func newSolver(f *facts, t target, req Request) *solver {
	s := &solver{
		facts: f, target: t, resolution: req.Resolution, constraints: map[string][]need{}, pins: map[string]string{}, active: map[string][]*need{},
		versions: map[string]pep508.Version{}, unlisted: map[string]error{},
		abandoned: map[string]string{}, waived: map[[2]string]bool{}, priority: map[string]int{}, swaps: map[[2]string]int{},
	}
	for i, r := range slices.Concat(req.Requirements, req.Constraints) {
		if !r.Applies(t.env, nil) {
			continue
		}
		if version, ok := r.Pin(); ok && s.pins[r.Name] == "" {
			s.pins[r.Name] = version
		}
		if i < len(req.Requirements) {
			s.roots = append(s.roots, newNeed(r))
		} else {
			s.constraints[r.Name] = append(s.constraints[r.Name], newNeed(r))
		}
	}
	for _, root := range s.roots {
		s.prefetch(root)
	}
	return s
}

// prefetch fetches the likeliest version for a need, and so on down, well
// ahead of the search.
func (s *solver) prefetch(n need) {
	_, again := s.prefetched.LoadOrStore(n.Name+n.Specifier+strings.Join(n.Extras, ","), true)
	if again || n.URL != "" || s.facts.ctx.Err() != nil || s.prefetches.Add(1) > maxPackages {
		return
	}
	s.facts.running.Go(func() {
		version := s.pins[n.Name]
		if version == "" {
			options := s.fitting(n.Name, append([]need{n}, s.constraints[n.Name]...))
			if len(options) == 0 {
				return
			}
			version = options[0].String()
		}
		for _, below := range s.facts.release(n.Name, version).wait().needs {
			if below.Applies(s.target.env, n.Extras) {
				s.prefetch(below)
			}
		}
	})
}

func (s *solver) solve() *graph {
	for {
		s.chosen, s.conflicts, s.restart = maps.Clone(s.pins), nil, false
		s.limit = min(s.rejected+maxRejectedPerSearch, maxRejected)
		g, _ := s.search()
		switch {
		case g != nil:
			return g
		case !s.restart:
			s.giveUp()
		}
	}
}

// giveUp sets aside the conflict that the failed search met most often.
func (s *solver) giveUp() {
	counts := map[string]int{}
	for _, c := range s.conflicts {
		counts[c.name]++
	}
	worst := slices.MaxFunc(s.conflicts, func(a, b conflict) int { return cmp.Compare(counts[a.name], counts[b.name]) })
	switch {
	case s.pins[worst.name] != "":
		s.waived[[2]string{worst.parent, worst.name}] = true
	case s.rejected > s.limit:
		s.abandoned[worst.name] = worst.why + "; the search for other versions ran out of its budget; pin it"
	default:
		s.abandoned[worst.name] = worst.why
	}
}

// search returns a finished graph, or else the packages to blame.
func (s *solver) search() (*graph, map[string]bool) {
	g := s.expand()
	if s.facts.ctx.Err() != nil {
		return g, nil
	}
	if culprits := s.violation(g); culprits != nil {
		return nil, culprits
	}
	n := s.next(g)
	if n == nil {
		return g, nil
	}
	culprits := map[string]bool{}
	options, met := s.options(n), len(s.conflicts)
	for i, version := range options {
		if i > 1 {
			for _, older := range options[i:min(i+lookAhead, len(options))] {
				s.facts.release(n.name, older.String())
			}
		}
		r := s.facts.release(n.name, version.String()).wait()
		// Not every listing states Requires-Python. And a release that hides its
		// requirements has not thereby solved a conflict.
		unfit := !supports(r.requiresPython, s.target.python) && i+1 < len(options)
		if !unfit && (r.doubt == "" || len(s.conflicts) == met) {
			s.chosen[n.name] = version.String()
			done, blamed := s.search()
			if done != nil {
				return done, nil
			}
			delete(s.chosen, n.name)
			if !blamed[n.name] {
				return nil, blamed
			}
			delete(blamed, n.name)
			maps.Copy(culprits, blamed)
			if i+1 == swapAfter {
				s.goFirst(n.name, culprits, 1)
			} else if i+1 > swapAfter && i+1 == len(options) {
				s.goFirst(n.name, culprits, 2) // The other order may end sooner.
			}
		}
		if s.rejected++; s.rejected > s.limit || s.restart {
			culprits = nil // Nothing is to blame, so the search unwinds.
			break
		}
	}
	if len(s.conflicts) == met {
		s.conflicts = append(s.conflicts, conflict{name: n.name, why: s.explain(n)})
	}
	if culprits != nil {
		for _, d := range n.demands {
			d.blame(culprits)
		}
	}
	return nil, culprits
}

// goFirst restarts the search with name ahead of the packages that it keeps
// losing to, unless a pair has already swapped turns maxSwaps times.
func (s *solver) goFirst(name string, winners map[string]bool, maxSwaps int) {
	for other := range winners {
		pair := [2]string{min(name, other), max(name, other)}
		if s.pins[other] == "" && s.swaps[pair] < maxSwaps && s.rejected < s.limit {
			s.swaps[pair]++
			s.priority[other], s.restart = min(s.priority[other], s.priority[name]-1), true
		}
	}
}

// violation looks for a demand that rules out a version already chosen.
func (s *solver) violation(g *graph) map[string]bool {
	for _, n := range g.order {
		version, ok := s.parsed(n.version)
		if !ok {
			continue
		}
		for _, d := range n.demands {
			if d.specifier.Allows(version) || d.parent == nil || d.parent == n {
				continue
			}
			if s.pins[n.name] != "" && (s.pins[d.parent.name] != "" || s.waived[[2]string{d.parent.name, n.name}]) {
				continue
			}
			s.conflicts = append(s.conflicts, conflict{name: n.name, parent: d.parent.name, why: s.explain(n)})
			culprits := map[string]bool{n.name: true}
			d.blame(culprits)
			return culprits
		}
	}
	return nil
}

// parsed is ParseVersion, remembered: every step checks every version again.
func (s *solver) parsed(text string) (pep508.Version, bool) {
	version, known := s.versions[text]
	if !known {
		version, _ = pep508.ParseVersion(text)
		s.versions[text] = version
	}
	return version, version.String() != ""
}

// next returns the package to choose a version for, or nil when all are done.
// It abandons those that no choice could help.
func (s *solver) next(g *graph) *node {
	for {
		var best *node
		for _, n := range g.order {
			if n.version == "" && s.abandoned[n.name] == "" && (best == nil || s.before(n, best)) {
				best = n
			}
		}
		if best == nil {
			return nil
		}
		if slices.ContainsFunc(best.demands, func(d demand) bool { return d.URL != "" }) {
			s.abandoned[best.name] = "it is installed from a URL, not from an index"
		} else if len(s.chosen)-len(s.pins) >= maxPackages {
			s.abandoned[best.name] = fmt.Sprintf("more than %d packages have no pin; lock the project", maxPackages)
		} else if err := s.facts.catalog(best.name, s.target.python).wait().err; err != nil {
			s.abandoned[best.name], s.unlisted[best.name] = err.Error(), err
		} else {
			return best
		}
	}
}

// before puts a package that something pins first, as it has no choice to make.
func (s *solver) before(a, b *node) bool {
	exact := func(d demand) bool {
		_, ok := d.specifier.Pin()
		return ok
	}
	if s.priority[a.name] != s.priority[b.name] {
		return s.priority[a.name] > s.priority[b.name]
	}
	return slices.ContainsFunc(a.demands, exact) && !slices.ContainsFunc(b.demands, exact)
}

func (s *solver) options(n *node) []pep508.Version {
	needs := slices.Clone(s.constraints[n.name])
	for _, d := range n.demands {
		needs = append(needs, *d.need)
	}
	return s.fitting(n.name, needs)
}

// fitting returns the versions that satisfy all of needs, the preferred one first.
func (s *solver) fitting(name string, needs []need) []pep508.Version {
	options := s.facts.catalog(name, s.target.python).wait().options(needs, s.target)
	if s.resolution.PrefersLowest(slices.ContainsFunc(s.roots, func(root need) bool { return root.Name == name })) {
		slices.Reverse(options)
	}
	return options
}

func (s *solver) explain(n *node) string {
	var reasons []string
	for _, d := range n.demands {
		if d.Specifier != "" {
			reasons = append(reasons, d.String())
		}
	}
	for _, c := range s.constraints[n.name] {
		reasons = append(reasons, "a constraint needs "+c.Name+c.Specifier)
	}
	why := "no release fits on Python " + s.target.env["python_version"]
	if len(reasons) > 0 {
		why += ": " + strings.Join(reasons, ", ")
	}
	return why
}
