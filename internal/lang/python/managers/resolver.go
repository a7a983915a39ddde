package managers

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pep508"
	"salve/internal/skill/deps/manager"
)

// The solver never goes back on a choice, and does not see the requirements of packages
// that an upgrade adds. So no conflict is reported on its word, or for its choice of
// pins, before a real resolver has been asked.

// isArguable reports whether other versions of other packages might get past an obstacle.
func isArguable(err error) bool {
	blocked, ok := errors.AsType[*manager.Blocked](err)
	return ok && slices.Contains([]manager.Cause{manager.ParentCap, manager.Conflict, manager.OwnCap, manager.NeedsMajor}, blocked.Cause)
}

// upgradeAnyWay tries the smallest change first. If nothing works, the error is that one's.
func (m *Manager) upgradeAnyWay(ctx context.Context, goal manager.Goal) error {
	ways := []func(*solver, context.Context) error{(*solver).solve, (*solver).leaveToLock, (*solver).followResolver}
	restore, err := m.Remember(m.Tracked())
	if err != nil {
		return err
	}
	var first error
	for _, way := range ways {
		s, err := m.begin(ctx, goal)
		if err == nil {
			err = s.checkOwnBounds(ctx)
		}
		if err != nil {
			return err // the goal itself is ruled out
		}
		if err = way(s, ctx); err == nil {
			err = s.write(ctx)
		}
		if _, blocked := errors.AsType[*manager.Blocked](err); !blocked || first == nil && !isArguable(err) {
			return err
		}
		if first == nil {
			first = err
		}
		if err := restore(); err != nil {
			return err
		}
	}
	return first
}

// checkOwnBounds fails if the project's files rule out the goal's version.
func (s *solver) checkOwnBounds(ctx context.Context) error {
	for d, found := range s.declarationsOf(s.goal) {
		if _, err := s.changesTo(ctx, d, found); err != nil {
			return err
		}
	}
	return nil
}

// write carries the moves into every file.
func (s *solver) write(ctx context.Context) error {
	if err := s.checkAdded(ctx); err != nil {
		return err
	}
	if err := s.rewrite(ctx); err != nil {
		return err
	}
	if err := s.completeFiles(ctx, s.recompile); err != nil {
		return err
	}
	return s.lock(ctx, s.pins())
}

var errNoAnswer = &manager.Blocked{Cause: manager.Conflict, Why: "the resolver finds no set of versions"}

// leaveToLock has uv or Poetry lock the goal alone, and takes over the moves that it makes.
func (s *solver) leaveToLock(ctx context.Context) error {
	if !s.Has(uvLock) && !s.Has(poetryLock) {
		return errNoAnswer
	}
	if err := s.write(ctx); err != nil {
		return err
	}
	locked, err := s.Packages(ctx)
	for _, pkg := range locked {
		old, listed := s.before[pkg.Name]
		if err == nil && listed && slices.ContainsFunc(pkg.Files(), IsLock) && !pkg.IsAmong(s.packages) && pkg.Version != old.Version {
			err = s.move(pkg.Name, pkg.Version)
		}
	}
	return err
}

// followResolver has pip or uv find versions that agree, with every pin loosened, and
// then makes only those of its moves that some requirement calls for.
func (s *solver) followResolver(ctx context.Context) error {
	answer, err := s.askResolver(ctx, s.candidates[s.goal][:1])
	if errors.Is(err, errNoAnswer) && len(s.candidates[s.goal]) > 1 {
		answer, err = s.askResolver(ctx, s.candidates[s.goal])
	}
	if err != nil {
		return err
	}
	for name := s.goal; ; {
		if err := s.move(name, answer[name]); err != nil {
			return err
		}
		edges := s.edges(ctx)
		i := slices.IndexFunc(edges, s.isBroken)
		if i < 0 {
			return ctx.Err()
		}
		canMove := func(name string) bool { return answer[name] != "" && answer[name] != s.at[name] }
		switch e := edges[i]; {
		case canMove(e.Name) && e.Allows(answer[e.Name]):
			name = e.Name
		case canMove(e.parent):
			name = e.parent
		default:
			return errNoAnswer
		}
	}
}

// askResolver resolves the goal and the packages that lead to it.
func (s *solver) askResolver(ctx context.Context, goalVersions []string) (map[string]string, error) {
	edges := s.edges(ctx)
	roots := closure([]string{s.goal}, edges, func(e edge) (string, string) { return e.Name, e.parent })
	seen := closure(roots, edges, func(e edge) (string, string) { return e.parent, e.Name })
	var requirements []string
	for _, name := range roots {
		versions, err := goalVersions, error(nil)
		if name != s.goal {
			versions, err = s.higherCandidates(ctx, name)
			versions = append([]string{s.at[name]}, versions...)
		}
		var only string
		if err == nil {
			only, err = s.onlyAmong(ctx, name, versions)
		}
		if err != nil {
			return nil, err
		}
		requirements = append(requirements, name+"["+strings.Join(s.extras(name), ",")+"]"+only)
	}
	// The resolver does not see the other packages, which may cap those that it does.
	constraints := s.bounds()
	for _, e := range edges {
		if !slices.Contains(seen, e.parent) && e.Specifier != "" && e.Allows(s.at[e.Name]) {
			constraints = append(constraints, e.Name+e.Specifier)
		}
	}
	answer, err := s.runResolver(ctx, requirements, constraints)
	if _, blocked := errors.AsType[*manager.Blocked](err); blocked || err == nil && answer[s.goal] == "" {
		return nil, errNoAnswer
	}
	return answer, err
}

// closure returns the packages that can be reached from some, along or against the edges.
func closure(start []string, edges []edge, direction func(edge) (from, to string)) []string {
	reached := slices.Clone(start)
	for i := 0; i < len(reached); i++ {
		for _, e := range edges {
			if from, to := direction(e); from == reached[i] && !slices.Contains(reached, to) {
				reached = append(reached, to)
			}
		}
	}
	return reached
}

// onlyAmong returns a specifier that allows the given releases, which are ascending, and no other.
func (s *solver) onlyAmong(ctx context.Context, name string, versions []string) (string, error) {
	releases, err := s.releases(ctx, s.before[name])
	clauses := []string{">=" + versions[0], "<=" + versions[len(versions)-1]}
	between := pep508.Requirement{Specifier: strings.Join(clauses, ",")}
	for _, r := range releases {
		if between.Allows(r.Version) && !slices.Contains(versions, r.Version) {
			clauses = append(clauses, "!="+r.Version)
		}
	}
	return strings.Join(clauses, ","), err
}

// bounds keeps every package from going down, and from passing what takes --major.
func (s *solver) bounds() []string {
	var bounds []string
	for _, name := range slices.Sorted(maps.Keys(s.before)) {
		pkg := s.before[name]
		if pkg.Resolved && len(pkg.Via) > 0 {
			continue
		}
		version, _, _ := strings.Cut(pkg.Version, "+")
		if bounds = append(bounds, name+">="+version); s.Major {
			continue
		}
		if next := successor(version, 1); ecosystem.PyPI.Rules().IsMajor(version, next) {
			bounds = append(bounds, name+"<"+next)
		}
		for d, found := range s.declarationsOf(name) {
			clauses, _ := d.specifierOf(found).branch(pkg.Version)
			for _, c := range clauses {
				if c.isCap() {
					bounds = append(bounds, name+c.operator+c.version)
				}
			}
		}
	}
	return bounds
}

// runResolver installs nothing, and builds nothing without consent. It runs outside the
// project, so that only the user's own settings and allowed indexes count.
func (s *solver) runResolver(ctx context.Context, requirements, constraints []string) (map[string]string, error) {
	runner := s.tool()
	runner.Dir = filepath.Join(s.Spare, "resolver")
	for _, index := range s.before[s.goal].Indexes {
		requirements = append(requirements, "--extra-index-url "+index)
	}
	write := func(name string, lines []string) error {
		return os.WriteFile(filepath.Join(runner.Dir, name), []byte(strings.ReplaceAll(strings.Join(lines, "\n"), "[]", "")+"\n"), 0o600)
	}
	if err := errors.Join(os.MkdirAll(runner.Dir, 0o700), write("in.txt", requirements), write("bounds.txt", constraints)); err != nil {
		return nil, err
	}
	options := []string{"--constraint", "bounds.txt"}
	if !s.Consent.Given() {
		options = append(options, "--only-binary", ":all:")
	}
	answer := map[string]string{}
	if s.Has(uvLock) {
		out, err := runner.Run(ctx, "uv", append([]string{"pip", "compile", "in.txt", "--python", s.program, "--no-header", "--no-annotate"}, options...)...)
		for line := range strings.FieldsSeq(out) {
			name, version, _ := strings.Cut(line, "==")
			answer[name] = version
		}
		return answer, manager.Explain(err)
	}
	python := filepath.Join(runner.Dir, "venv", filepath.Base(s.bin()), "python")
	if _, err := runner.Find(python); err != nil {
		if _, err := runner.Run(ctx, s.program, "-I", "-m", "venv", "venv"); err != nil {
			python = s.program // Debian's comes without the module that installs pip, and may have pip itself
		}
	}
	out, err := runner.Run(ctx, python, append([]string{"-I", "-m", "pip", "install", "--quiet", "--dry-run", "--ignore-installed", "--report", "-", "--requirement", "in.txt"}, options...)...)
	var report struct {
		Install []struct {
			Metadata struct{ Name, Version string }
		}
	}
	_ = json.Unmarshal([]byte(out), &report) // what cannot be read is no answer
	for _, item := range report.Install {
		answer[ecosystem.PyPI.Normalize(item.Metadata.Name)] = item.Metadata.Version
	}
	return answer, manager.Explain(err)
}
