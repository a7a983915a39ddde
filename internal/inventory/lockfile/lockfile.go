// Package lockfile holds what the readers of dependency files share: the
// contract between a reader and the walker, the dependency graph, and decoders
// that keep line numbers.
//
// A file that holds merge-conflict markers, or that nests more than [MaxDepth]
// levels deep, is refused. A chain of parents is cut in the middle past
// [MaxVia] names. In a workspace pattern, "**" spans at most 8 folders.
package lockfile

import (
	"cmp"
	"path"
	"slices"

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
	// Glob returns the project's files that match a [path.Match] pattern, as
	// Open names them. It may be nil; readers then claim less.
	Glob func(pattern string) []string
}

// Beside returns the project path of a name given relative to the file's folder.
func (f File) Beside(name ...string) string {
	return path.Join(path.Dir(f.Path), path.Join(name...))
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
	Packages  []vuln.Package
	Unchecked []vuln.Unchecked
	// Covers lists the manifests that this file accounts for, by project path.
	// They need not exist.
	Covers []string
}

// A Format is one kind of dependency file.
type Format struct {
	Ecosystem vuln.Ecosystem
	// Matches takes a slash-separated path relative to the project.
	Matches func(path string) bool
	// Manifest is set when the file is read only if no lockfile Covers it.
	Manifest bool
	// Read returns an [*Error] when the file is malformed.
	Read func(File) (Result, error)
}

// Named returns a Matches function for files with one of these base names.
func Named(names ...string) func(string) bool {
	return func(file string) bool { return slices.Contains(names, path.Base(file)) }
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
		slices.Sort(result.Covers)
		result.Covers = slices.Compact(result.Covers)
		return result, nil
	}
}
