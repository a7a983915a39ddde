package gradle

import (
	"context"
	"slices"

	"salve/internal/lang/java/gradle/build"
	"salve/internal/lang/java/gradle/resolve"
	"salve/internal/lang/java/maven"
)

// A Resolved is one classpath of one project, with its packages.
type Resolved struct {
	Project   *build.Project
	Classpath build.Classpath
	Packages  []resolve.Package
	// Managed is nil without Spring's dependency management.
	Managed map[string]Managed
	// Locked has the versions of its lockfile, or is nil.
	Locked map[string]string
	// Gaps are the BOMs that could not be read.
	Gaps []build.Gap
}

func (r *Reader) repositoryOf(b *build.Build) *repository {
	var named []maven.Repository
	for _, address := range b.Repositories {
		named = append(named, maven.Repository{ID: address, URL: address})
	}
	return &repository{Resolver: r.Client.Resolver(named...)}
}

// Source returns the repositories that a build takes its packages from.
func (r *Reader) Source(b *build.Build) resolve.Source { return r.repositoryOf(b) }

// Resolve returns each classpath of a build as its scripts alone decide it.
func (r *Reader) Resolve(ctx context.Context, b *build.Build) ([]Resolved, error) {
	return r.resolve(ctx, b, nil)
}

// resolve takes the locks by their project's folder.
func (r *Reader) resolve(ctx context.Context, b *build.Build, locks map[string][]lock) (all []Resolved, _ error) {
	repo := r.repositoryOf(b)
	var source resolve.Source = repo
	if r.NoResolve {
		source = fixed{repo}
	}
	for _, p := range b.Projects {
		shared, request := Resolved{Project: p}, resolve.Request{Build: b, Project: p}
		paths := p.Classpaths()
		if p.Managed != nil && len(paths) > 0 {
			shared.Managed, shared.Gaps = repo.managed(ctx, p)
			request.Managed = map[string]*build.Dependency{}
			for name, m := range shared.Managed {
				request.Managed[name] = m.Dependency
			}
		}
		for _, path := range paths {
			one := shared
			one.Classpath, one.Locked = path, lockOf(locks[p.Dir], path.Name)
			if one.Locked == nil && path.Name == p.Runtime() {
				one.Locked = lockOf(locks[p.Dir], "runtimeClasspath")
			}
			request.Classpath, request.Locked = path, one.Locked
			var err error
			if one.Packages, err = resolve.Resolve(ctx, source, request); err != nil {
				return nil, err
			}
			all = append(all, one)
		}
	}
	return all, nil
}

func lockOf(locks []lock, configuration string) map[string]string {
	if i := slices.IndexFunc(locks, func(l lock) bool { return l.versions[configuration] != nil }); i >= 0 {
		return locks[i].versions[configuration]
	}
	return nil
}

// Manages returns the version that a release of a BOM gives a package, or "".
func (r *Reader) Manages(ctx context.Context, b *build.Build, bom, version, name string) (string, error) {
	model, err := r.repositoryOf(b).model(ctx, bom, version)
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(model.Managed, func(d maven.Dependency) bool { return d.Name() == name }); i >= 0 {
		return model.Managed[i].Version, nil
	}
	return "", nil
}
