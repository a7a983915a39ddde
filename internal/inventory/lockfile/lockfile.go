// Package lockfile holds what the readers of dependency files share: the
// contract between a reader and the walker, the dependency graph, and decoders
// that keep line numbers.
//
// A file that holds merge-conflict markers, or that nests more than [MaxDepth]
// levels deep, is refused. A chain of parents is cut in the middle past
// [MaxVia] names.
package lockfile

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/source"
	"salve/internal/vuln"
)

// A File is one dependency file of the project.
type File struct {
	// Path is slash-separated and relative to the project.
	Path string
	// Text is the content, after textfile.Decode.
	Text []byte
	// Open returns another file's decoded text, by its path relative to the
	// project. It refuses paths that leave the project. For a missing file the
	// error wraps fs.ErrNotExist.
	Open func(path string) ([]byte, error)
	// Files returns the project's files in a folder, at any depth, as Open names them.
	Files func(dir string) []string
	// FS is the whole project, with its installed packages. It may be nil for the
	// formats that are given their Text.
	FS fs.FS
}

// Beside returns the project path of a name given relative to the file's folder.
func (f File) Beside(name ...string) string {
	return path.Join(path.Dir(f.Path), path.Join(name...))
}

// Expand returns the project paths that a workspace pattern names, relative to the
// file's folder. A pattern with no wildcard gives its path even if that is missing.
// ok is false for the shell's extended patterns, such as "+(a|b)", and for braces.
func (f File) Expand(pattern string) (files []string, ok bool) {
	if !strings.ContainsAny(pattern, "*?[{(") {
		return []string{f.Beside(pattern)}, true
	}
	if f.Files == nil || strings.ContainsAny(pattern, "{(") {
		return nil, false
	}
	return source.Glob(f.Files, path.Dir(f.Path), pattern), true
}

// List returns the entries of a folder of the project, or none if it cannot be read.
func (f File) List(dir string) []fs.DirEntry {
	if f.FS == nil {
		return nil
	}
	entries, _ := fs.ReadDir(f.FS, dir)
	return entries
}

// Nearest returns the path and the text of the file of that name that is beside
// this one or nearest above it. The path is empty if there is none.
func (f File) Nearest(name string) (file string, text []byte) {
	for dir := path.Dir(f.Path); ; dir = path.Dir(dir) {
		if text, err := f.Open(path.Join(dir, name)); err == nil {
			return path.Join(dir, name), text
		}
		if dir == path.Dir(dir) {
			return "", nil
		}
	}
}

// Fault returns the entry for something in this file that is broken or out of
// date, and so has no verdict until it is repaired.
func (f File) Fault(line int, name, why string) vuln.Unchecked {
	return vuln.Unchecked{File: f.Path, Line: line, Name: name, Why: why, Fault: true}
}

// Unchecked returns the entry for a lasting limit, such as a git dependency.
func (f File) Unchecked(line int, name, why string) vuln.Unchecked {
	return vuln.Unchecked{File: f.Path, Line: line, Name: name, Why: why}
}

// Package returns the entry for a version that this file declares.
func (f File) Package(eco vuln.Ecosystem, line int, name, version string) vuln.Package {
	return vuln.Package{Ecosystem: eco, Name: name, Version: version, File: f.Path, Line: line}
}

// A Result is what one file declares.
type Result struct {
	Packages []vuln.Package
	// Copies are installed or bundled releases, each with Unmanaged set. They count
	// only where no dependency file at or above them declares the same release.
	Copies []vuln.Package
	// Ranges are the requirements that others resolve for themselves.
	Ranges    []vuln.Range
	Unchecked []vuln.Unchecked
	// Covers lists the manifests that this file accounts for, by project path.
	// They need not exist.
	Covers []string
	// Installed is a folder whose packages this file lists. The dependency files in
	// it are theirs, and not the project's.
	Installed string
}

// A Format is one kind of dependency file.
type Format struct {
	Ecosystem vuln.Ecosystem
	// Matches takes a slash-separated path relative to the project.
	Matches func(path string) bool
	// Manifest is set when the file is read only if no lockfile Covers it.
	Manifest bool
	// First is set for a file that may name an Installed folder.
	First bool
	// Probe is set when most files that match are no dependency files, such as web
	// pages. One counts as read only if something is found in it.
	Probe bool
	// Unopened is set for archives and programs. Read then gets no Text.
	Unopened bool
	// Folder is set when Matches takes the folders of installed packages, and no
	// files. Such a format is an unopened probe.
	Folder bool
	// Read returns an [*Error] when the file is malformed.
	Read func(File) (Result, error)
}

// Named returns a Matches function for files with one of these base names.
func Named(names ...string) func(string) bool {
	return func(file string) bool { return slices.Contains(names, path.Base(file)) }
}

// Ending returns a Matches function for files whose names end in one of these
// ways, in any letter case.
func Ending(endings ...string) func(string) bool {
	return func(file string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool {
			return len(file) >= len(ending) && strings.EqualFold(file[len(file)-len(ending):], ending)
		})
	}
}

// Reader adds to read what every format needs: merge conflicts are refused,
// and the result comes in the file's own order.
func Reader(read func(File) (Result, error)) func(File) (Result, error) {
	return func(f File) (Result, error) {
		if err := CheckConflicts(f.Text); err != nil {
			return Result{}, err
		}
		result, err := read(f)
		if err != nil {
			return Result{}, err
		}
		slices.SortStableFunc(result.Packages, func(a, b vuln.Package) int {
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
				cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
		})
		slices.SortFunc(result.Unchecked, func(a, b vuln.Unchecked) int {
			return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
				cmp.Compare(a.Name, b.Name), cmp.Compare(a.Why, b.Why))
		})
		result.Unchecked = slices.Compact(result.Unchecked)
		result.Covers = lists.Set(result.Covers)
		return result, nil
	}
}
