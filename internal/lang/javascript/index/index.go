// Package index finds a JavaScript package's symbols in a graph, without the solver
// that made it.
package index

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/reach"
)

// A Package is the stored index of one package that runs.
type Package struct {
	// Functions holds the path to each function that runs, by file and by its number
	// there. Every file that was read has an entry.
	Functions map[string]map[int32]reach.Path
	// Loaded lists the files that run.
	Loaded []string
	// Opaque lists those of them whose functions cannot be told by name.
	Opaque []Opaque
	// Native is a file that shows it to hold compiled code, or is empty.
	Native string
	// ByTooling is set if tests or tools use it too.
	ByTooling bool

	// The rest is kept only for a package with a finding. Exports holds, for each of its
	// main modules, the numbers in Objects of what that exports.
	Exports [][]int32
	Objects []Object
	Uses    []Use
	// Lookups holds the names that each importer looks up on values of unknown type.
	Lookups map[string]map[string]Site

	source    *program.Package
	summaries summary.Cache
	texts     map[string][]byte
	read      map[string]*summary.Module
}

// An Object is an exported object. Function names it if it is one.
type Object struct {
	Function string
	Path     reach.Path
	Fields   map[string][]int32
}

// A Definition is a symbol in one file.
type Definition struct {
	// Name starts with the module's.
	Name string
	// Loaded is set if its file was read for the program.
	Loaded bool
	Path   reach.Path

	file string
	// functions are the numbers there of those that it is, unless it is a value.
	functions []int32
}

// Open gives the index the package's files, which it reads as it is asked for names.
func (ix *Package) Open(source reach.Source, summaries summary.Cache) *Package {
	if ix.source == nil {
		ix.summaries, ix.texts = summaries, map[string][]byte{}
		ix.source, ix.read = &program.Package{Package: source.Package, Root: source.Root, Files: source.Files}, map[string]*summary.Module{}
	}
	return ix
}

func (ix *Package) text(file string) []byte {
	text, known := ix.texts[file]
	if !known {
		text, _ = program.File{Package: ix.source, Path: file}.Read() // an unread file defines nothing
		ix.texts[file] = text
	}
	return text
}

func (ix *Package) summary(file string) *summary.Module {
	if ix.read[file] == nil {
		if ix.read[file] = summary.OfData(nil); summary.IsScript(file) {
			ix.read[file] = ix.summaries.Of(file, ix.text(file))
		}
	}
	return ix.read[file]
}

func segments(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return r == '/' || r == '.' })
}

// inPackage returns what follows a package's name in a symbol. A symbol that does
// not start with the name is taken as an export.
func inPackage(pkg *program.Package, symbol string) string {
	if rest, ok := strings.CutPrefix(symbol, pkg.Name); ok && (rest == "" || rest[0] == '.' || rest[0] == '/') {
		return rest
	}
	return "." + symbol
}

// Resolve returns the definitions that a symbol may mean: "pkg/lib/file.A.b" is
// one in that file, and "pkg.A.b" is an export, or one in any file.
func (ix *Package) Resolve(symbol string) (found []Definition) {
	rest := inPackage(ix.source, symbol)
	if inFile, ok := strings.CutPrefix(rest, "/"); ok {
		for _, file := range ix.source.Under(inFile[:strings.IndexByte(inFile+".", '.')]) {
			if name, ok := strings.CutPrefix(inFile+".", program.ModuleName("", file)+"."); ok && summary.IsScript(file) {
				found = append(found, ix.define(file, strings.TrimSuffix(name, "."))...)
			}
		}
		return found
	}
	if found = ix.exported(segments(rest)); rest == "" {
		return found
	}
	for _, file := range ix.Loaded {
		found = append(found, ix.defineAnywhere(file, rest[1:])...)
	}
	for _, file := range ix.source.Files {
		if len(found) == 0 && summary.IsCode(file) && !program.IsDevelopment(file) {
			found = ix.defineAnywhere(file, rest[1:])
		}
	}
	return found
}

// define finds a name in a file. The empty name is its top-level code.
func (ix *Package) define(file, name string) []Definition {
	read := ix.summary(file)
	// These are the functions that run it, or that read it if it is a value.
	functions, isValue := read.Values[name]
	if functions = slices.Clone(functions); name == "" {
		functions = []int32{0}
	}
	for _, nested := range []bool{false, true} { // an object stands for its methods
		for i, f := range read.Functions {
			if name != "" && (f.Name == name && !nested || nested && strings.HasPrefix(f.Name, name+".")) {
				functions = append(functions, int32(i))
			}
		}
		if len(functions) > 0 || isValue {
			paths, loaded := ix.Functions[file]
			d := Definition{Name: strings.TrimSuffix(program.ModuleName(ix.source.Name, file)+"."+name, "."), Loaded: loaded, file: file}
			if !isValue {
				d.functions = functions
			}
			for _, number := range functions {
				if path, runs := paths[number]; runs && (d.Path.Phase == reach.Unreached || path.Cost < d.Path.Cost) {
					d.Path = path
				}
			}
			return []Definition{d}
		}
	}
	return nil
}

// defineAnywhere also finds a name inside a function, as in a library that is one big closure.
func (ix *Package) defineAnywhere(file, name string) []Definition {
	// A file that does not spell the name need not be parsed. A default export takes its file's.
	if last := name[strings.LastIndexByte(name, '.')+1:]; last != "default" && path.Base(program.ModuleName("", file)) != name && !bytes.Contains(ix.text(file), []byte(last)) {
		return nil
	}
	found := ix.define(file, name)
	for _, f := range ix.summary(file).Functions {
		if strings.HasSuffix(f.Name, "."+name) || f.Name == "default" && path.Base(program.ModuleName("", file)) == name {
			found = append(found, ix.define(file, f.Name)...)
		}
	}
	return found
}

// exported returns the functions that the package's main modules export under a path.
func (ix *Package) exported(parts []string) (found []Definition) {
	field := func(objects []int32, name string) (values []int32) {
		for _, o := range objects {
			values = append(values, ix.Objects[o].Fields[name]...)
		}
		return values
	}
	for _, objects := range ix.Exports {
		objects = slices.Concat(objects, field(objects, "default"))
		for _, part := range parts {
			objects = field(slices.Concat(objects, field(objects, "prototype")), part)
		}
		for _, o := range objects {
			if object := ix.Objects[o]; object.Function != "" {
				found = append(found, Definition{Name: object.Function, Loaded: true, Path: object.Path})
			}
		}
	}
	return found
}
