// Package builds reads how a project says that its Go code is built: for which
// platforms, with which tags, which programs it ships, and which of its code is
// written only at build time. It runs nothing.
package builds

import (
	"fmt"
	"go/build"
	"go/build/constraint"
	"io"
	"path"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lang/golang/gotool"
	"salve/internal/source"
	"salve/internal/vuln"
)

// A Plan is all that a project says of its builds. It holds no pointers, so that
// it can be digested.
type Plan struct {
	// Stated are the builds that commands spell out, without [Plain].
	Stated []Build
	// Possible covers the settings that could not be tied to a command.
	Possible Possible
	// Products are what production runs, whatever their names suggest.
	Products []Product
	// Generators are the folders of programs that only help to build it.
	Generators []string
	// Absent is the code that a build has, and the checkout lacks.
	Absent []Absence
	// Deployed is a file that runs the project on a Linux server, or is empty.
	Deployed string
}

// A Build is one set of the settings that select files.
type Build struct {
	gotool.Target
	// At is where the project states it. It is zero for the user's own setting.
	At vuln.Evidence
}

// Plain is `go build` with no settings on a Linux server. It is always analysed,
// and is the same on every machine.
var Plain = Build{Target: gotool.Target{OS: "linux", Arch: "amd64", Cgo: true}}

// Read finds a project's plan. user is a build to add to the project's own.
func Read(tree *source.Tree, deployment *deploy.Deployment, user gotool.Target) Plan {
	r := &reader{tree: tree, deployment: deployment, commands: slices.Concat(deployment.Commands, spawned(deployment))}
	r.add(Build{Target: user})
	for _, c := range r.commands {
		r.readCommand(c)
	}
	for _, file := range tree.Files {
		r.readReleaser(file)
		r.readMentions(file)
		r.readDeployment(file)
	}
	r.readReleases()
	r.findAbsent()
	if len(deployment.Unread) > 0 {
		r.Possible.AnyTag = true
		r.Possible.note(vuln.Evidence{File: deployment.Unread[0].Path, Line: 1})
	}
	// A build with more tags has the files of one with fewer, mostly.
	slices.SortStableFunc(r.Stated, func(a, b Build) int { return len(b.Tags) - len(a.Tags) })
	return r.Plan
}

type reader struct {
	Plan
	tree       *source.Tree
	deployment *deploy.Deployment
	commands   []deploy.Command
}

// readDeployment notes the first container image, Procfile or systemd unit.
func (r *reader) readDeployment(file string) {
	name := strings.ToLower(path.Base(file))
	if r.Deployed == "" && !strings.Contains(file, ".devcontainer/") &&
		(strings.Contains(name, "dockerfile") || name == "containerfile" || name == "procfile" || path.Ext(name) == ".service") && path.Ext(name) != ".go" {
		r.Deployed = file
	}
}

// spawned returns the commands that the project's code starts, but for its tests'.
func spawned(deployment *deploy.Deployment) []deploy.Command {
	return slices.DeleteFunc(slices.Clone(deployment.Spawned()), func(c deploy.Command) bool { return strings.HasSuffix(c.Origin, "_test.go") })
}

func (r *reader) add(b Build) {
	b.Tags = slices.Compact(slices.Sorted(slices.Values(b.Tags)))
	same := func(other Build) bool { return other.Settings() == b.Settings() }
	if !same(Plain) && !slices.ContainsFunc(r.Stated, same) {
		r.Stated = append(r.Stated, b)
	}
}

// Settings returns the build as one would set it for the go command.
func (b Build) Settings() string {
	text := fmt.Sprintf("GOOS=%s GOARCH=%s", b.OS, b.Arch)
	if !b.Cgo {
		text += " CGO_ENABLED=0"
	}
	if len(b.Tags) > 0 {
		text += " -tags=" + strings.Join(b.Tags, ",")
	}
	return text
}

// String names the build for a reader.
func (b Build) String() string {
	if b.At.File == "" {
		return fmt.Sprintf("the build with %s", b.Settings())
	}
	return fmt.Sprintf("the build at %s:%d (%s)", b.At.File, b.At.Line, b.Settings())
}

// A File is what decides whether a build compiles a Go file.
type File struct {
	Name string
	// Rule is its build constraint, or nil.
	Rule constraint.Expr
	// Cgo is set if it imports "C".
	Cgo bool
}

// Compiles reports whether the build has a file.
func (b Build) Compiles(f File) bool { return b.compiles(f, build.Default.ReleaseTags) }

func (b Build) compiles(f File, releases []string) bool {
	header := "package p\n"
	if f.Rule != nil {
		header = "//go:build " + f.Rule.String() + "\n\n" + header
	}
	context := build.Context{
		GOOS: b.OS, GOARCH: b.Arch, CgoEnabled: b.Cgo, Compiler: "gc", BuildTags: b.Tags, ReleaseTags: releases,
		ToolTags: slices.DeleteFunc(slices.Clone(build.Default.ToolTags), func(tag string) bool { return !strings.HasPrefix(tag, "goexperiment.") }),
		OpenFile: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(header)), nil },
	}
	matches, err := context.MatchFile(".", f.Name)
	return err == nil && matches && (b.Cgo || !f.Cgo)
}
