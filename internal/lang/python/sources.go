package python

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"salve/internal/download"
	"salve/internal/inventory"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/program"
	"salve/internal/lang/python/pydist"
	"salve/internal/lang/python/pypi"
	"salve/internal/status"
	"salve/internal/version"
	"salve/internal/vuln"
)

// parallelFetches bounds the releases that are fetched or compared at once.
const parallelFetches = 8

// sources is the code of an environment's packages.
type sources struct {
	read    []*program.Owner
	missing []missingSource
}

type missingSource struct {
	vuln.Package
	why string
}

func (m missingSource) label() string { return strings.TrimSpace(m.Name + " " + m.Version) }

// sources finds each package's code: in the environment if that has the very
// release, else from the index.
func (f *FrontEnd) sources(ctx context.Context, env environment) sources {
	packages := slices.Clone(env.packages)
	pinned := len(packages)
	for _, pkg := range env.group.Unknown {
		if !slices.ContainsFunc(packages, func(known vuln.Package) bool { return known.Name == pkg.Name }) {
			packages = append(packages, pkg)
		}
	}
	dists, failures := make([]*pydist.Distribution, len(packages)), make([]error, len(packages))
	task := f.Status.Begin("Reading dependencies", int64(len(packages)), status.Items)
	var fetches errgroup.Group
	fetches.SetLimit(parallelFetches)
	for i, pkg := range packages {
		fetches.Go(func() error {
			defer task.Add(1)
			if dists[i] = installed(env.group, pkg); dists[i] != nil {
				return nil
			}
			if failures[i] = errors.New("its release is not known"); i < pinned {
				dists[i], failures[i] = f.Index.Source(ctx, pypi.Release{Name: pkg.Name, Version: pkg.Version, Hashes: pkg.Hashes, Indexes: pkg.Indexes})
			}
			return nil
		})
	}
	_ = fetches.Wait() // failures are kept by package
	task.Done()

	reportFailures(ctx, packages[:pinned], failures)
	var found sources
	for i, pkg := range packages {
		if failures[i] == nil {
			pkg.Version = dists[i].Version
			if i < pinned {
				pkg.Version = packages[i].Version
			}
			found.read = append(found.read, &program.Owner{Package: pkg, Dist: dists[i], Root: dists[i].Root})
		} else {
			found.missing = append(found.missing, missingSource{pkg, explainMissing(env.group, pkg, failures[i])})
		}
	}
	if len(found.missing) > 0 && ctx.Err() == nil {
		first := found.missing[0]
		f.Status.Warn(fmt.Sprintf("the source of %s was not read: %s. Findings that it could affect stay undecided; "+
			"to decide them, install the project and name its environment with --python-env", others(first.label(), len(found.missing)-1), first.why))
	}
	return found
}

// installed returns the environment's copy of a package, if it is the one declared.
func installed(group inventory.Group, pkg vuln.Package) *pydist.Distribution {
	env, ok := group.Env.(*pydist.Env)
	if !ok {
		return nil
	}
	fromURL := slices.ContainsFunc(group.Unknown, func(unknown vuln.Package) bool { return unknown.Name == pkg.Name })
	var found *pydist.Distribution
	for _, dist := range env.Distributions {
		if dist.Name != pkg.Name {
			continue
		}
		order, err := version.Compare(ecosystem.PyPI, dist.Version, pkg.Version)
		same := pkg.Version == "" || dist.Version == pkg.Version || err == nil && order == 0
		// Two versions in one folder leave it open whose files are there.
		if found != nil || !same || dist.DirectURL != "" && (!fromURL || isEditable(dist)) {
			return nil
		}
		found = dist
	}
	return found
}

// isEditable reports whether an install only points to code elsewhere.
func isEditable(dist *pydist.Distribution) bool {
	return !slices.ContainsFunc(dist.Files, func(file string) bool {
		return program.IsSource(file) && !strings.HasPrefix(file, "__editable__")
	})
}

func explainMissing(group inventory.Group, pkg vuln.Package, err error) string {
	why := err.Error()
	if errors.Is(err, download.ErrOffline) {
		why = "it is not in the cache, and downloads are off"
	}
	if env, ok := group.Env.(*pydist.Env); ok {
		for _, dist := range env.Distributions {
			if dist.Name == pkg.Name && pkg.Version != "" && dist.Version != pkg.Version {
				return fmt.Sprintf("the environment has %s instead, and %s", dist.Version, why)
			}
		}
	}
	return why
}

// others returns "first", or "first and 3 more".
func others(first string, more int) string {
	if more <= 0 {
		return first
	}
	return fmt.Sprintf("%s and %d more", first, more)
}
