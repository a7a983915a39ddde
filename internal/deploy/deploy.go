// Package deploy reads what a project says it installs and runs: Dockerfiles,
// Compose and Kubernetes files, Procfiles, units, crontabs, serverless and
// process-manager settings, CI files, Makefiles, package scripts, and the shell
// scripts that any of those start. It runs none of them.
//
// The result is a flat list of commands, each with the [Stage] at which it runs.
// What a command means, such as that "pip install -r x" installs x's packages or
// that "node a.js" runs a.js, is left to each language.
//
// The reading errs towards more commands: every branch of a script is taken, and
// a file that cannot be parsed is read line by line.
package deploy

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"salve/internal/source"
)

// A Deployment is what a project's files say of how it is built and run. It is
// safe for concurrent use, and must not be changed.
type Deployment struct {
	Commands []Command
	// Inline holds the files whose text stands inside another file.
	Inline []Inline
	// Images are the container images that the project builds on or runs.
	Images []Image
	// Unread lists the files that may hold commands, and could not be read.
	Unread []source.Gap

	tree *source.Tree
	// runtimes are the versions that settings give, beside those of images.
	runtimes []Runtime
	byBase   func() map[string][]string
	spawned  func() *Deployment
}

// A Command is one program that is started. Wrappers such as sudo, env, "sh -c"
// and "poetry run" are taken off, and a script of the project's is listed along
// with the commands in it.
type Command struct {
	// Args is never empty. Variables are expanded; one whose value is not known
	// stays as "${NAME}". Where an image's entry point is not known, Args holds
	// only what is passed to it. For a serverless function it holds the handler.
	Args []string
	// Env holds the variables that the project sets for the command.
	Env map[string]string
	// Stdin is the here-document or the echoed text that the command reads.
	Stdin string
	Stage Stage
	File  string
	Line  int
	// StdinLine is the line of File at which Stdin starts.
	StdinLine int
	// Origin is the file from which the command was reached, such as the
	// Dockerfile that runs File. It is File if nothing else is.
	Origin string
	// Dir is the project's folder that the command runs in, as far as is known.
	// Use [Deployment.Resolve] to find what an argument names.
	Dir string

	container container
}

// Program returns the name of the command's program, without its folder or ".exe".
func (c Command) Program() string { return programName(c.Args[0]) }

func programName(word string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path.Base(strings.ReplaceAll(word, `\`, "/")), ".exe"), ".cmd")
}

// An Inline is a file that a deployment writes out, such as a here-document that
// is sent to a file, or an entry of a ConfigMap.
type Inline struct {
	// Name is the path that it is written to.
	Name, Text string
	Stage      Stage
	// File and Line are where Text starts.
	File string
	Line int
}

// An Image is a reference to a container image.
type Image struct {
	// Name has no tag or digest, as in "docker.io/library/python".
	Name, Tag string
	// Platform is set where the project names one, as in "linux/arm64".
	Platform string
	// Stage is Run for what the project ships, and Build for an earlier stage of a Dockerfile.
	Stage Stage
	File  string
	Line  int
}

// Limits on what is read. Past them, a file is listed in [Deployment.Unread].
const (
	// MaxFileSize is the size in bytes of the largest file that is read for commands.
	MaxFileSize = 16 << 20
	maxCommands = 200_000
	// maxDepth is how deeply scripts may start each other.
	maxDepth = 24
)

// Read finds a project's commands. It fails only when ctx ends.
func Read(ctx context.Context, tree *source.Tree) (*Deployment, error) {
	d := &Deployment{tree: tree}
	d.byBase = sync.OnceValue(d.indexByBase)
	d.spawned = sync.OnceValue(d.readSpawned)
	r := newReader(d)
	// Scripts come last, so that those which something starts are known by then.
	var scripts []string
	for _, file := range tree.Files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		switch format := r.formatOf(file); format {
		case noFormat:
		case shellFormat, makeFormat, packageFormat:
			scripts = append(scripts, file)
		default:
			r.readFile(file, format)
		}
	}
	for _, file := range scripts {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		r.readFile(file, r.formatOf(file))
	}
	r.finish()
	return d, nil
}

// A reader gathers a Deployment.
type reader struct {
	*Deployment
	// listed holds each command by its place, words and stage.
	listed map[string]bool
	// entered holds each way in which a script, a target or a package script was read.
	entered map[entry]bool
	// started holds the scripts, targets and package scripts that something
	// other than development starts.
	started   map[string]bool
	makefiles map[string]*makefile
	packages  map[string]*packageScripts
}

type entry struct {
	name, dir, args, origin string
	stage                   Stage
}

func newReader(d *Deployment) *reader {
	return &reader{
		Deployment: d, listed: map[string]bool{}, entered: map[entry]bool{}, started: map[string]bool{},
		makefiles: map[string]*makefile{}, packages: map[string]*packageScripts{},
	}
}

// enter reports whether a script is still to be read in this way.
func (r *reader) enter(name string, s scope, args []string) bool {
	key := entry{name, s.dir, strings.Join(args, " "), s.origin, s.stage}
	if s.depth > maxDepth || r.entered[key] || len(r.entered) > maxCommands {
		return false
	}
	r.entered[key] = true
	r.started[name] = r.started[name] || s.stage > Develop
	return true
}

// text returns a file's content, or records why it cannot.
func (r *reader) text(file string) (string, bool) {
	text, err := r.tree.Text(file, MaxFileSize)
	if err != nil {
		r.unread(file, "cannot be read for its commands: "+err.Error())
	}
	return string(text), err == nil
}

func (r *reader) unread(file, why string) {
	if !slices.ContainsFunc(r.Unread, func(gap source.Gap) bool { return gap.Path == file }) {
		r.Unread = append(r.Unread, source.Gap{Path: file, Kind: source.Unreadable, Why: why})
	}
}

// finish drops the commands that a stage nearer to production has too.
func (r *reader) finish() {
	nearest := map[string]Stage{}
	for _, c := range r.Commands {
		nearest[c.key()] = max(nearest[c.key()], c.Stage)
	}
	r.Commands = slices.DeleteFunc(r.Commands, func(c Command) bool { return c.Stage == Develop && nearest[c.key()] > Develop })
}
