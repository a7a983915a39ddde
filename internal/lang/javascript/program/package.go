package program

import (
	"encoding/json"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"salve/internal/lang/javascript/summary"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

// MaxFileBytes is the size of the largest file that is read.
const MaxFileBytes = 32 << 20

// A Package is the project, or one version of a dependency.
type Package struct {
	// Package has no name for the project, and no version for a dependency that
	// the lockfile gives none.
	vuln.Package

	// The fields below are set by [Program.Open].
	Root string
	// Files are relative to Root, slash-separated and sorted.
	Files    []string
	Manifest Manifest
	// Commands holds the file behind each command that it installs.
	Commands map[string]string
	// Downloaded is set if Root is in the cache, where a release never changes.
	Downloaded bool
	// Missing says why there is no source, or is nil.
	Missing error

	opened, fetched sync.Once
	// scripts holds the result of ScriptsNamed.
	scripts map[string][]string
}

// IsProject reports whether p is the project itself.
func (p *Package) IsProject() bool { return p.Name == "" }

// Label returns "name@version", or "" for the project.
func (p *Package) Label() string { return strings.TrimSuffix(p.Name+"@"+p.Version, "@") }

// Has reports whether the package holds a file.
func (p *Package) Has(file string) bool {
	_, found := slices.BinarySearch(p.Files, file)
	return found
}

// Under returns the files whose paths start with prefix.
func (p *Package) Under(prefix string) []string {
	start, _ := slices.BinarySearch(p.Files, prefix)
	end := start
	for end < len(p.Files) && strings.HasPrefix(p.Files[end], prefix) {
		end++
	}
	return p.Files[start:end]
}

// ScriptsNamed returns the files of code that have a base name, with or without their
// extension. It leaves out those of the package's own development.
func (p *Package) ScriptsNamed(name string) []string {
	if p.scripts == nil {
		p.scripts = map[string][]string{}
		for _, file := range p.Files {
			if base := path.Base(file); summary.IsCode(file) && !IsDevelopment(file) {
				stem := strings.TrimSuffix(base, path.Ext(base))
				p.scripts[base], p.scripts[stem] = append(p.scripts[base], file), append(p.scripts[stem], file)
			}
		}
	}
	return p.scripts[name]
}

// Native returns a file that shows the package to hold compiled code, or "".
func (p *Package) Native() string {
	for _, file := range p.Files {
		if path.Ext(file) == ".node" || path.Ext(file) == ".wasm" || file == "binding.gyp" {
			return file
		}
	}
	return ""
}

var development = regexp.MustCompile(`^(tests?|spec|examples?|benchmarks?|coverage|docs|\.\w+)/|(^|/)__tests__/|^test\.\w+$|[.](test|spec)\.\w+$`)

// IsDevelopment reports whether only a package's own development uses a file.
func IsDevelopment(file string) bool { return development.MatchString(file) }

// A File is one of a package's.
type File struct {
	Package *Package
	Path    string
}

// Location returns the file's place on disk.
func (f File) Location() string { return filepath.Join(f.Package.Root, filepath.FromSlash(f.Path)) }

// Read returns the file's text.
func (f File) Read() ([]byte, error) { return textfile.Read(f.Location(), MaxFileBytes) }

// ModuleName returns the name that symbols in a package's file start with.
func ModuleName(pkg, file string) string {
	return strings.TrimPrefix(pkg+"/"+strings.TrimSuffix(file, path.Ext(file)), "/")
}

// ListFiles returns the regular files of an unpacked package, without those of
// the packages that are installed inside it.
func ListFiles(root string) ([]string, error) {
	var files []string
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name == filepath.Join(root, modulesDir):
			return fs.SkipDir
		case entry.Type().IsRegular():
			files = append(files, filepath.ToSlash(name[len(root)+1:]))
		}
		return nil
	})
	slices.Sort(files)
	return files, err
}

// A Manifest is a package.json. Fields of an unexpected type are left empty.
type Manifest struct {
	Name, Version, Main, Module string
	Browser, Bin, Private       any
	// Exports and Imports stay text, since the order of their keys counts.
	Exports, Imports json.RawMessage

	Dependencies, OptionalDependencies, PeerDependencies, DevDependencies map[string]any
}

// ReadManifest returns the empty Manifest for a file that is missing or broken.
func ReadManifest(file string) Manifest {
	var m Manifest
	if text, err := textfile.Read(file, MaxFileBytes); err == nil {
		_ = json.Unmarshal(text, &m) // it goes on past a field of another type
	}
	return m
}

func (m Manifest) commands() map[string]string {
	commands := map[string]string{}
	switch bin := m.Bin.(type) {
	case string:
		commands[path.Base(m.Name)] = path.Clean(bin)
	case map[string]any:
		for name, file := range bin {
			if file, ok := file.(string); ok {
				commands[name] = path.Clean(file)
			}
		}
	}
	return commands
}

// NeededByUnlisted reports whether a package with no known release needs this one.
func (p *Package) NeededByUnlisted() bool {
	return slices.ContainsFunc(p.RequiredBy, func(parent string) bool { return strings.HasSuffix(parent, "@") })
}
