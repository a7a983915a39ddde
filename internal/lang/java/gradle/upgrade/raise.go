package upgrade

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"salve/internal/lang/java/gradle"
	"salve/internal/lang/java/gradle/build"
	"salve/internal/lang/java/gradle/resolve"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// A state is the build as its files are at one moment.
type state struct {
	*build.Build
	paths []gradle.Resolved
}

// A use is a package on one classpath.
type use struct {
	resolve.Package
	on gradle.Resolved
}

func (m *Manager) state(ctx context.Context) (s state, err error) {
	if s.Build, err = m.load(ctx); err == nil {
		s.paths, err = m.reader.Resolve(ctx, s.Build)
	}
	return s, err
}

// uses returns those for which a test holds. Production's come first, and of those the
// ones in the project that brings the package in, since its constraint reaches the others.
func (s state) uses(holds func(resolve.Package) bool) (all []use) {
	for _, path := range s.paths {
		for _, p := range path.Packages {
			if holds(p) {
				all = append(all, use{p, path})
			}
		}
	}
	rank := func(u use) (n int) {
		for _, later := range []bool{u.on.Classpath.Dev, u.declaredIn() == "", u.on.Classpath.Compile} {
			if n *= 2; later {
				n++
			}
		}
		return n
	}
	slices.SortStableFunc(all, func(a, b use) int { return rank(a) - rank(b) })
	return all
}

// declaredIn returns the project's configuration that the chain starts in, or "" if it starts in another project.
func (u use) declaredIn() (found string) {
	for name, c := range u.on.Project.Configurations {
		if slices.ContainsFunc(c.Dependencies, func(d *build.Dependency) bool { return d.At == u.At }) && (found == "" || name < found) {
			found = name
		}
	}
	return found
}

// faults counts what is unknown about the build. No edit may add to that.
func (s state) faults() int {
	count := len(s.Gaps) + len(s.uses(func(p resolve.Package) bool { return p.Err != nil }))
	for _, path := range s.paths {
		count += len(path.Gaps)
	}
	return count
}

// A raising is the work on one goal.
type raising struct {
	*Manager
	pkg vuln.Package
	// versions are those of the goal that the user's policy allows.
	versions []string
	now      state
}

func (r *raising) isOld(p resolve.Package) bool {
	return p.Name == r.pkg.Name && p.Version == r.pkg.Version
}

// raise edits the scripts until no classpath has the package's version.
func (m *Manager) raise(ctx context.Context, goal manager.Goal) (remarks []string, _ *build.Build, err error) {
	r := &raising{Manager: m, pkg: goal.Package}
	r.versions = slices.DeleteFunc(slices.Clone(goal.Versions), func(v string) bool { return !m.Major && m.Ecosystem.Rules().IsMajor(r.pkg.Version, v) })
	if len(r.versions) == 0 {
		return nil, nil, manager.BlockMajor(r.pkg, goal.Versions[0])
	}
	if m.Has("gradle/verification-metadata.xml") {
		return nil, nil, manager.Block(manager.Unsupported, "the build verifies checksums, which are yours to trust; raise it to %s, and run `%s --write-verification-metadata sha256`", r.versions[0], m.program())
	}
	if r.now, err = m.state(ctx); err != nil {
		return nil, nil, err
	}
	if len(r.now.uses(r.isOld)) == 0 && m.relocking(r.now.Build, r.pkg.Name) == nil {
		return nil, nil, manager.Block(manager.NotPinned, "no script is seen to ask for %s %s", r.pkg.Name, r.pkg.Version)
	}
	for old := r.now.uses(r.isOld); len(old) > 0; old = r.now.uses(r.isOld) {
		remark, err := r.raiseOne(ctx, old[0])
		if err != nil {
			return nil, nil, err
		} else if remark != "" && !slices.Contains(remarks, remark) {
			remarks = append(remarks, remark)
		}
	}
	return remarks, r.now.Build, nil
}

// raiseOne keeps the first remedy that works.
func (r *raising) raiseOne(ctx context.Context, u use) (remark string, err error) {
	why := fmt.Sprintf("salve finds no place to set the version of %s for %s:%d", u.Name, u.At.File, u.At.Line)
	for remedy := range r.remedies(ctx, u) {
		restore, err := r.Remember([]string{remedy.file})
		if err != nil {
			return "", err
		}
		if err = r.change(remedy.file, remedy.edit); err == nil {
			err = r.accept(ctx, remedy.wide)
		}
		blocked, ok := errors.AsType[*manager.Blocked](err)
		if !ok {
			return remedy.remark, err
		}
		if err := restore(); err != nil {
			return "", err
		}
		why = blocked.Why
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if u.Pinned && u.Cause != nil && u.Cause.At.File == "" && u.on.Managed == nil {
		return "", manager.Block(manager.ParentCap, "an enforced platform or a library's strict version holds %s at %s", u.Name, u.Version)
	}
	return "", manager.Block(manager.Conflict, "%s", why)
}

// accept takes the files as the new state, unless the edit missed or did harm. After a wide
// one, which a narrower can replace, no other package may have gained a flaw.
func (r *raising) accept(ctx context.Context, wide bool) error {
	next, err := r.state(ctx)
	if err != nil {
		return err
	}
	if next.faults() > r.now.faults() {
		return manager.Block(manager.Conflict, "with %s raised, some dependencies no longer resolve", r.pkg.Name)
	}
	if len(next.uses(r.isOld)) >= len(r.now.uses(r.isOld)) {
		return manager.Block(manager.Unmoved, "%s stays at %s after its version is set", r.pkg.Name, r.pkg.Version)
	}
	type place struct{ project, classpath, name string }
	before := map[place]string{}
	for _, u := range r.now.uses(func(p resolve.Package) bool { return !p.Platform }) {
		before[place{u.on.Project.Path, u.on.Classpath.Name, u.Name}] = u.Version
	}
	checked := map[[3]string]bool{}
	for _, u := range next.uses(func(p resolve.Package) bool { return p.Version != "" }) {
		from := before[place{u.on.Project.Path, u.on.Classpath.Name, u.Name}]
		if from == "" || from == u.Version || checked[[3]string{u.Name, from, u.Version}] {
			continue
		}
		checked[[3]string{u.Name, from, u.Version}] = true
		if resolve.Compare(u.Version, from) < 0 {
			return manager.Block(manager.Downgrade, "it would take %s down from %s to %s", u.Name, from, u.Version)
		}
		if !wide {
			continue
		}
		harmless, err := r.Harmless(ctx, vuln.Package{Ecosystem: r.Ecosystem, Name: u.Name, Version: from}, []string{u.Version})
		if err != nil {
			return err
		} else if len(harmless) == 0 {
			return manager.Block(manager.NewFinding, "it would bring %s %s, which has a flaw that %s lacks", u.Name, u.Version, from)
		}
	}
	r.now = next
	return nil
}
