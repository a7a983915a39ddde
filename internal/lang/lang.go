// Package lang defines what a language gives to salve. Each language is one folder below
// this one, and one line in package all. No other package knows any of them.
package lang

import (
	"context"
	"io/fs"

	"salve/internal/download"
	"salve/internal/inventory"
	"salve/internal/inventory/scanreport"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/reach/fixdiff"
	"salve/internal/skill/deps/manager"
	"salve/internal/status"
	"salve/internal/vuln"
)

// A Language is all that salve knows of one ecosystem. Only Ecosystem is required.
type Language struct {
	// Ecosystem is the result of [vuln.Define].
	Ecosystem vuln.Ecosystem
	// IDPrefix starts the ids of the advisories that only this ecosystem has.
	IDPrefix string
	Settings []Setting
	Notes    notes.Dialect
	// Reports are the formats of its own audit tools.
	Reports []scanreport.Format
	// Vendored returns where its package managers would put a copy of a package, for the
	// (sub)project in a folder of the tree.
	Vendored func(tree fs.FS, dir string, pkg vuln.Package) []Copy
	// Open returns the parts that work on one project. It must contact nothing.
	Open func(Config) (Parts, error)
}

// A Setting is a flag that only one language reads.
type Setting struct {
	// Name is the flag's, and Usage its line of help.
	Name, Usage string
	Kind        Kind
	// Choices are the values of a [Choice], the default first.
	Choices []string
}

// A Kind says what a [Setting] holds, and so who may set it and where it applies.
type Kind int

const (
	// Choice is one of some words. It applies to triage, and a project may set it.
	Choice Kind = iota
	// Folder holds something of one checkout, such as its installed packages. It applies
	// wherever that checkout is analysed, and not to a copy. A project may set it.
	Folder
	// Program is run to install and to test. Only the user may set it.
	Program
)

// A Copy is a folder that may hold a package's code. It does if ProofFile, with its
// spaces removed, holds Proof, or if Proof is empty.
type Copy struct{ Dir, ProofFile, Proof string }

// Config is what a language's parts are made from.
type Config struct {
	// CacheDir is shared by all languages and processes. Each takes folders of its own in it.
	CacheDir string
	// Offline forbids downloads, and NoResolve choosing the versions that no file pins.
	Offline, NoResolve bool
	// AllowIndexes may be contacted when a project names them.
	AllowIndexes []string
	// Settings holds the values of the languages' own settings, by name.
	Settings map[string]string
	Notes    *notes.Set
	Status   status.Sink
}

// Downloader returns a client for what no package registry serves.
func (c Config) Downloader() *download.Client {
	return &download.Client{Offline: c.Offline, Status: c.Status}
}

// Parts do a language's work. Each is optional.
type Parts struct {
	// Files reads its dependency files.
	Files inventory.Reader
	// FrontEnd reads its code. Without one, findings stay undecided.
	FrontEnd reach.FrontEnd
	// DeriveFix compares the releases on both sides of a flaw's fix. Named, which goes with
	// it, returns those of the symbols that an advisory's prose names.
	DeriveFix func(ctx context.Context, pkg string, flaw vuln.Advisory) (*fixdiff.Fix, error)
	Named     func(flaw vuln.Advisory, symbols []string) []string
	// OpenRelease reads a published release, so that a drafted note can be checked. It needs a FrontEnd.
	OpenRelease func(ctx context.Context, pkg vuln.Package) (Release, error)
	// Upgrades drives its package managers.
	Upgrades *manager.Tool
}

// FilesOnly is the [Language.Open] of a language that only has dependency files.
func FilesOnly(files inventory.Reader) func(Config) (Parts, error) {
	return func(Config) (Parts, error) { return Parts{Files: files}, nil }
}
