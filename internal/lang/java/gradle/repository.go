package gradle

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"

	"salve/internal/download"
	"salve/internal/lang/java/gradle/build"
	"salve/internal/lang/java/gradle/resolve"
	"salve/internal/lang/java/maven"
)

// A repository reads the Maven repositories of one build as Gradle does. It is a [resolve.Source].
type repository struct {
	*maven.Resolver
	// releases and lists hold a function for each answer, which works it out once.
	releases, lists sync.Map
}

// A release has metadata only if its POM says so.
type release struct {
	model    *maven.Model
	metadata *resolve.Metadata
}

func once[T any](answers *sync.Map, key string, work func() (T, error)) (T, error) {
	answer, _ := answers.LoadOrStore(key, sync.OnceValues(work))
	return answer.(func() (T, error))()
}

func artifact(name, version, kind string) maven.Artifact {
	group, id, _ := strings.Cut(name, ":")
	return maven.Artifact{Group: group, ID: id, Version: version, Type: kind}
}

func (r *repository) model(ctx context.Context, name, version string) (*maven.Model, error) {
	return r.Model(ctx, artifact(name, version, "pom"))
}

func (r *repository) release(ctx context.Context, name, version string) (release, error) {
	return once(&r.releases, name+":"+version, func() (release, error) {
		model, err := r.model(ctx, name, version)
		if err != nil || !model.GradleMetadata {
			return release{model: model}, err
		}
		file, err := r.File(ctx, artifact(name, version, "module"))
		if errors.Is(err, download.ErrNotFound) {
			return release{model: model}, nil
		} else if err != nil {
			return release{}, err
		}
		data, err := os.ReadFile(file)
		if err != nil {
			return release{}, err
		}
		metadata, err := resolve.ParseMetadata(data)
		return release{model, metadata}, err
	})
}

// Declared implements [resolve.Source].
func (r *repository) Declared(ctx context.Context, name, version string, use resolve.Use) (declared resolve.Declared, _ error) {
	found, err := r.release(ctx, name, version)
	switch {
	case err != nil:
		return declared, err
	case found.metadata != nil:
		return found.metadata.Select(name, use)
	case found.model.Relocation != nil && found.model.Relocation.Name() != name:
		moved := fromPOM(maven.Dependency{Artifact: *found.model.Relocation})
		moved.Platform = use.Platform
		return resolve.Declared{Dependencies: []*build.Dependency{moved}}, nil
	}
	inScope := func(d maven.Dependency) bool {
		return d.Scope == "" || d.Scope == "compile" || d.Scope == "runtime" && !use.Compile
	}
	if use.Platform {
		for _, d := range found.model.Managed {
			if inScope(d) {
				declared.Constraints = append(declared.Constraints, fromPOM(d))
			}
		}
		return declared, nil
	}
	for _, d := range found.model.Dependencies {
		if inScope(d) && !d.Optional {
			declared.Dependencies = append(declared.Dependencies, fromPOM(d))
		}
	}
	return declared, nil
}

// Versions implements [resolve.Source].
func (r *repository) Versions(ctx context.Context, name string) ([]string, error) {
	return once(&r.lists, name, func() ([]string, error) {
		a := artifact(name, "", "")
		return r.Resolver.Versions(ctx, a.Group, a.ID)
	})
}

func fromPOM(d maven.Dependency) *build.Dependency {
	version := d.Version
	switch {
	case version == "LATEST":
		version = "latest.integration"
	case version == "RELEASE":
		version = "latest.release"
	case strings.HasPrefix(version, "[") && !strings.Contains(version, ","):
		version = strings.Trim(version, "[]")
	}
	converted := &build.Dependency{Name: d.Name(), Version: build.Plain(version)}
	for _, e := range d.Exclusions {
		converted.Excludes = append(converted.Excludes, build.Exclusion{Group: e.Group, Module: e.ID})
	}
	return converted
}

// errNotChosen is the error of a [fixed] source.
var errNotChosen = errors.New("its version is a range, and --no-resolve is set; pin it, or " + writeLocks)

// fixed is a source that chooses no version.
type fixed struct{ resolve.Source }

func (fixed) Versions(context.Context, string) ([]string, error) { return nil, errNotChosen }
