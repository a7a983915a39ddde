package upgrade

import (
	"context"
	"errors"
	"slices"
	"strings"

	"salve/internal/lang/java/gradle"
	"salve/internal/lists"
	"salve/internal/skill/deps/command"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// Beside returns a tool for Gradle builds and for those of Maven's tool, which must have Owns.
func Beside(maven manager.Tool, reader *gradle.Reader) *manager.Tool {
	return &manager.Tool{
		SeveralVersions: maven.SeveralVersions,
		Owns:            func(file string) bool { return maven.Owns(file) || gradle.Scans(file) },
		New: func(p manager.Project) manager.Manager {
			if !slices.ContainsFunc(p.Listed, gradle.Scans) {
				return maven.New(p)
			}
			own := New(p, reader)
			if !slices.ContainsFunc(p.Listed, maven.Owns) {
				return own
			}
			other := maven.New(p)
			if other == nil {
				return own
			}
			// Only the tool that runs the tests can say what they used.
			b := both{own, other, maven.Owns}
			if witness, ok := other.(manager.Witness); ok && !strings.Contains(p.Test, "gradle") {
				return witnessed{b, witness}
			}
			return inspected{b, own}
		},
	}
}

// both is the manager of a folder that either tool can build. A package moves in each
// build that has it, and both must still compile.
type both struct {
	gradle, maven manager.Manager
	isPOM         func(file string) bool
}

type (
	witnessed struct {
		both
		manager.Witness
	}
	inspected struct {
		both
		manager.Inspector
	}
)

// each calls the manager of each build that has the package, with its place in that build.
func (b both) each(pkg vuln.Package, do func(manager.Manager, vuln.Package) error) error {
	places := append([]vuln.Location{{File: pkg.File, Line: pkg.Line}}, pkg.AlsoIn...)
	for i, m := range []manager.Manager{b.gradle, b.maven} {
		own := slices.DeleteFunc(slices.Clone(places), func(at vuln.Location) bool { return b.isPOM(at.File) == (i == 0) })
		if len(own) == 0 {
			continue
		}
		pkg.File, pkg.Line, pkg.AlsoIn = own[0].File, own[0].Line, own[1:]
		if err := do(m, pkg); err != nil {
			return err
		}
	}
	return nil
}

func (b both) Tracked() []string { return lists.Set(b.maven.Tracked(), b.gradle.Tracked()) }
func (b both) UsualTest() string { return b.maven.UsualTest() }

func (b both) Check(ctx context.Context) error {
	return errors.Join(b.maven.Check(ctx), b.gradle.Check(ctx))
}

func (b both) Install(ctx context.Context) error {
	if err := b.maven.Install(ctx); err != nil {
		return err
	}
	return b.gradle.Install(ctx)
}

func (b both) Activate(r command.Runner) command.Runner {
	return b.gradle.Activate(b.maven.Activate(r))
}

func (b both) Versions(ctx context.Context, pkg vuln.Package, fixes []string) ([]string, error) {
	if b.isPOM(pkg.File) {
		return b.maven.Versions(ctx, pkg, fixes)
	}
	return b.gradle.Versions(ctx, pkg, fixes)
}

func (b both) Upgrade(ctx context.Context, goal manager.Goal) (remarks []string, err error) {
	err = b.each(goal.Package, func(m manager.Manager, pkg vuln.Package) error {
		more, err := m.Upgrade(ctx, manager.Goal{Package: pkg, Versions: goal.Versions})
		remarks = append(remarks, more...)
		return err
	})
	return remarks, err
}

func (b both) Propose(ctx context.Context, pkg vuln.Package, to string) (string, error) {
	var commands []string
	err := b.each(pkg, func(m manager.Manager, pkg vuln.Package) error {
		finish, err := m.Propose(ctx, pkg, to)
		if finish != "" {
			commands = append(commands, finish)
		}
		return err
	})
	return strings.Join(commands, " && "), err
}

func (b both) Direct(pkg vuln.Package) bool {
	return b.gradle.Direct(pkg) || b.isPOM(pkg.File) && b.maven.Direct(pkg)
}

func (b both) Remove(ctx context.Context, pkg vuln.Package) error {
	return b.each(pkg, func(m manager.Manager, pkg vuln.Package) error { return m.Remove(ctx, pkg) })
}
