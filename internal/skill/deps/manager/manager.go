// Package manager defines what upgrading takes from an ecosystem's package
// manager. Each language drives its own tools.
package manager

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"salve/internal/deploy"
	"salve/internal/inventory"
	"salve/internal/reach"
	"salve/internal/skill/deps/command"
	"salve/internal/vuln"
)

// A Manager changes and installs the dependencies of one (sub)project. After an
// error, its caller restores the files. An error that is no [*Blocked] ends the run.
type Manager interface {
	// Tracked lists the files that it may change. A folder ends with a slash.
	Tracked() []string
	// Check fails if a program that the work takes is not installed.
	Check(context.Context) error
	// Versions lists the releases that can be had, in any order, without those
	// that were withdrawn. Fixes are the versions that advisories name.
	Versions(ctx context.Context, pkg vuln.Package, fixes []string) ([]string, error)
	// Upgrade moves a package to the lowest of the goal's versions that it can,
	// with whatever else that takes. It returns remarks for the user.
	Upgrade(context.Context, Goal) (remarks []string, err error)
	// Propose makes the edits to hand-kept files that a version takes, and runs no
	// program. It returns the command that would finish the job, if any.
	Propose(ctx context.Context, pkg vuln.Package, to string) (finish string, err error)
	// Direct reports whether the project asks for the package itself.
	Direct(vuln.Package) bool
	// Remove drops a direct dependency.
	Remove(context.Context, vuln.Package) error
	// Install makes an environment that holds what the files say, and no more.
	Install(context.Context) error
	// Activate returns a runner whose commands use that environment.
	Activate(command.Runner) command.Runner
	// UsualTest is the command that such a project is likely tested with.
	UsualTest() string
}

// An Inspector's environment need not hold every package that the files list.
type Inspector interface {
	// Installed returns a package's version in the environment, or "".
	Installed(ctx context.Context, name string) string
}

// A Supplier adds test runners that the project does not list to its environment.
type Supplier interface {
	// Supply installs those that the last test run asked for, and reports whether there were any.
	Supply(context.Context) (bool, error)
}

// A Forecaster can tell from a project's code what the moves that were just made
// may break. Each warning names a call's place.
type Forecaster interface {
	Breaks(ctx context.Context, moves []Move, calls reach.Explorer) []string
}

// A Goal is a package, and the versions that would do.
type Goal struct {
	Package vuln.Package
	// Versions is ascending, and never empty. It may go on past a major version.
	Versions []string
	// Partial lets the copies that cannot move stay, as long as another moves. Only a [Batcher] is given it.
	Partial bool
}

// Files reads and writes the project's files, by their slash-separated paths.
type Files interface {
	Read(name string) ([]byte, error)
	// Write removes the file if data is nil.
	Write(name string, data []byte) error
}

// A Project is what a Manager works on.
type Project struct {
	// Group is as it was before any change, and Listed has its dependency files.
	inventory.Group
	Listed []string
	// Scripts are those of the listed files that hold commands, as a Dockerfile does.
	Scripts []string
	// Commands are those of the Deployment that build or run the group in production.
	Deployment *deploy.Deployment
	Commands   []deploy.Command
	// Runtimes returns the versions of a runtime, by any of its names, that the group is deployed on.
	Runtimes func(names ...string) []deploy.Runtime
	Files
	// Root is the folder that paths are relative to. Runner starts in the group's
	// own. Spare is a folder outside Root for the Manager alone; it may not exist.
	Root, Spare string
	// Origin is the user's folder, of which Root is a copy.
	Origin string
	Runner command.Runner
	// Test is the user's test command, or empty.
	Test string
	// Major allows new major versions, and lifting the project's own upper bounds.
	Major bool
	// Packages returns the group's packages as the files have them now.
	Packages func(context.Context) ([]vuln.Package, error)
	// Harmless returns, ascending, those of the versions that are above the
	// package's, are no pre-releases, and have no flaw that it lacks.
	Harmless func(ctx context.Context, pkg vuln.Package, versions []string) ([]string, error)
	// Flawed reports whether a release has any known flaw.
	Flawed  func(context.Context, vuln.Package) (bool, error)
	Consent Consent
}

// Consent is the user's leave to run code that the project chooses.
type Consent interface {
	Given() bool
	// Grant notes that the user has agreed to the work, which runs such code anyway.
	Grant()
	// Ask fails unless the user agrees. The reason completes "Choosing versions ...".
	Ask(reason string) error
}

// Path returns the project's path of a file in the group's folder.
func (p Project) Path(name string) string { return path.Join(p.Dir, name) }

// Has reports whether the group's folder has a file.
func (p Project) Has(name string) bool {
	_, err := p.Read(p.Path(name))
	return err == nil
}

// Remember returns a function that puts the files back as they are now. It removes
// those that do not exist now.
func (p Project) Remember(files []string) (restore func() error, err error) {
	kept := map[string][]byte{}
	for _, name := range files {
		if kept[name], err = p.Read(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return func() (err error) {
		for name, data := range kept {
			err = errors.Join(err, p.Write(name, data))
		}
		return err
	}, nil
}

// Needs fails unless a program is installed. The file is the reason for it.
func (p Project) Needs(program, file string) error {
	if _, err := p.Runner.Find(program); err != nil {
		return fmt.Errorf("%w, and %s cannot be upgraded without it; install it, or leave that file out with --exclude", err, p.Path(file))
	}
	return nil
}

// A Move is a package's change of version. One that is added has no From, and
// one that is dropped no To.
type Move struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
}

func (m Move) String() string {
	switch {
	case m.From == "":
		return m.Name + " " + m.To + " added"
	case m.To == "":
		return m.Name + " " + m.From + " removed"
	}
	return m.Name + " " + m.From + " → " + m.To
}
