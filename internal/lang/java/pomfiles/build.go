// Package pomfiles takes the inventory of a project's Maven builds.
//
// Each build, which is a pom.xml with the modules that it lists, is one group. Every module
// is resolved by itself, under the profiles that Maven would activate, and again under
// those that the project's own commands choose. Any other profile that would bring a
// package is unchecked, unless all are asked for. Build plugins are not read.
package pomfiles

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"salve/internal/deploy"
	"salve/internal/lang/java/maven"
	"salve/internal/vuln"
)

// parallelModules keeps the repository busy while a module waits for its next level.
const parallelModules = 8

// Options say how builds are resolved.
type Options struct {
	Ecosystem vuln.Ecosystem
	Client    *maven.Client
	NoResolve bool
	// AllProfiles also resolves each inactive profile, by itself.
	AllProfiles bool
}

// A Graph is one module, as one Maven command resolves it.
type Graph struct {
	File string
	// Arguments are the command's, beyond those of .mvn/maven.config.
	Arguments maven.Arguments
	// Model is nil if Err says that the POM cannot be read.
	Model *maven.Model
	Nodes []*maven.Node
	Err   error
	// Unchosen are the module's other forms, under the profiles that nothing activates.
	Unchosen []Variant
}

// A Variant is a module with one more profile.
type Variant struct {
	maven.Profile
	Model *maven.Model
}

// Resolve returns one module's graph.
func Resolve(ctx context.Context, build *maven.Project, file string, args maven.Arguments) *Graph {
	if len(args.Profiles)+len(args.Properties) > 0 {
		build = build.With(args)
	}
	g := &Graph{File: file, Arguments: args}
	if g.Model, g.Err = build.Module(ctx, file); g.Err == nil {
		g.Nodes, g.Err = build.Resolve(ctx, g.Model)
	}
	return g
}

// Graphs resolves some of a build's modules. Each one's usual graph comes before its others.
func (o Options) Graphs(ctx context.Context, build *maven.Project, modules []string, commands []deploy.Command) []*Graph {
	graphs, chosen := make([][]*Graph, len(modules)), commandArguments(commands)
	var group errgroup.Group
	group.SetLimit(parallelModules)
	for i, file := range modules {
		group.Go(func() error {
			graphs[i] = o.graphsOf(ctx, build, file, chosen)
			return nil
		})
	}
	_ = group.Wait() // each graph holds its own error
	return slices.Concat(graphs...)
}

func (o Options) graphsOf(ctx context.Context, build *maven.Project, file string, chosen []maven.Arguments) []*Graph {
	base := maven.Arguments{Profiles: build.ProfilesFor(file)}
	usual := Resolve(ctx, build, file, base)
	graphs := []*Graph{usual}
	if usual.Model == nil {
		return graphs
	}
	// differing returns the module's model under more options, if no graph has one like it.
	differing := func(args maven.Arguments) *maven.Model {
		m, err := build.With(args).Module(ctx, file)
		if err != nil || slices.ContainsFunc(graphs, func(g *Graph) bool { return g.Model != nil && resolveAlike(g.Model, m) }) {
			return nil
		}
		return m
	}
	for _, args := range chosen {
		if args = base.With(args); differing(args) != nil {
			graphs = append(graphs, Resolve(ctx, build, file, args))
		}
	}
	for _, profile := range usual.Model.Inactive {
		args := base.With(maven.Arguments{Profiles: []string{profile.ID}})
		if m := differing(args); m != nil && o.AllProfiles {
			graphs = append(graphs, Resolve(ctx, build, file, args))
		} else if m != nil {
			usual.Unchosen = append(usual.Unchosen, Variant{profile, m})
		}
	}
	return graphs
}

func resolveAlike(a, b *maven.Model) bool {
	same := func(a, b maven.Dependency) bool {
		return a.Artifact == b.Artifact && a.Scope == b.Scope && slices.Equal(a.Exclusions, b.Exclusions)
	}
	return len(a.Faults) == len(b.Faults) && slices.EqualFunc(a.Dependencies, b.Dependencies, same) && slices.EqualFunc(a.Managed, b.Managed, same)
}

// commandArguments returns the distinct options with which the project runs Maven for production.
func commandArguments(commands []deploy.Command) (all []maven.Arguments) {
	seen := map[string]bool{fmt.Sprint([]string{}, map[string]string{}): true}
	for _, c := range commands {
		if program := strings.TrimSuffix(c.Program(), ".cmd"); c.Stage == deploy.Develop || program != "mvn" && program != "mvnw" {
			continue
		}
		args := maven.ParseArguments(c.Args[1:])
		maps.DeleteFunc(args.Properties, func(_, value string) bool { return strings.Contains(value, "${") })
		if id := fmt.Sprint(args.Profiles, args.Properties); !seen[id] {
			seen[id], all = true, append(all, args)
		}
	}
	return all
}
