package flow

import (
	"path"
	"slices"
	"strings"

	"salve/internal/reach/javascript/program"
	"salve/internal/reach/javascript/summary"
)

// A Definition is a symbol in one file.
type Definition struct {
	// Name starts with the module's.
	Name string
	file program.File
	// functions are those that run it, or read it if it is a value.
	functions []int32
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
func (s *Solver) Resolve(pkg *program.Package, symbol string) []Definition {
	rest := inPackage(pkg, symbol)
	var found []Definition
	if inFile, ok := strings.CutPrefix(rest, "/"); ok {
		for _, file := range pkg.Under(inFile[:strings.IndexByte(inFile+".", '.')]) {
			if name, ok := strings.CutPrefix(inFile+".", program.ModuleName("", file)+"."); ok && isScript(file) {
				found = append(found, s.define(program.File{Package: pkg, Path: file}, strings.TrimSuffix(name, "."))...)
			}
		}
		return found
	}
	if found = s.exported(pkg, segments(rest)); rest == "" {
		return found
	}
	for _, m := range s.loaded[pkg] {
		found = append(found, s.defineAnywhere(m.File, rest[1:])...)
	}
	for _, file := range pkg.Files {
		if len(found) == 0 && summary.IsCode(file) && !program.IsDevelopment(file) {
			found = s.defineAnywhere(program.File{Package: pkg, Path: file}, rest[1:])
		}
	}
	return found
}

// define finds a name in a file. The empty name is its top-level code.
func (s *Solver) define(file program.File, name string) []Definition {
	read, _ := s.reader.summary(file)() // an unread file defines nothing
	d := Definition{Name: strings.TrimSuffix(program.ModuleName(file.Package.Name, file.Path)+"."+name, "."), file: file}
	users, isValue := read.Values[name]
	if d.functions = slices.Clone(users); name == "" {
		d.functions = []int32{0}
	}
	for _, nested := range []bool{false, true} { // an object stands for its methods
		for i, f := range read.Functions {
			if name != "" && (f.Name == name && !nested || nested && strings.HasPrefix(f.Name, name+".")) {
				d.functions = append(d.functions, int32(i))
			}
		}
		if len(d.functions) > 0 || isValue {
			return []Definition{d}
		}
	}
	return nil
}

// defineAnywhere also finds a name inside a function, as in a library that is one big closure.
func (s *Solver) defineAnywhere(file program.File, name string) []Definition {
	read, _ := s.reader.summary(file)()
	found := s.define(file, name)
	for _, f := range read.Functions {
		if strings.HasSuffix(f.Name, "."+name) || f.Name == "default" && path.Base(program.ModuleName("", file.Path)) == name {
			found = append(found, s.define(file, f.Name)...)
		}
	}
	return found
}

// exported returns the functions that a package's main module exports under a path.
func (s *Solver) exported(pkg *program.Package, parts []string) []Definition {
	var found []Definition
	for _, esm := range []bool{false, true} {
		for _, file := range s.Program.Resolve(program.File{Package: pkg, Path: "package.json"}, ".", esm).Files {
			m := s.modules[file]
			if m == nil {
				continue
			}
			objects := slices.Concat(m.exports.objects, s.peek(m.exports.objects, "default"))
			for _, part := range parts {
				objects = s.peek(slices.Concat(objects, s.peek(objects, "prototype")), part)
			}
			for _, o := range objects {
				if o.kind == functionKind {
					found = append(found, Definition{o.function.label(), o.function.module.File, []int32{o.function.index}})
				}
			}
		}
	}
	return found
}

// peek returns what objects hold under a name, without counting as a use of it.
func (s *Solver) peek(objects []*object, name string) []*object {
	var found []*object
	for _, o := range objects {
		if values := o.fields[name]; values != nil {
			found = append(found, slices.DeleteFunc(slices.Clone(values.objects), func(v *object) bool { return v == s.unknown })...)
		}
	}
	return found
}

// IsLoaded reports whether the file that holds a definition runs.
func (s *Solver) IsLoaded(d Definition) bool { return s.modules[d.file] != nil }

// Reach returns the best path to a definition.
func (s *Solver) Reach(d Definition) Path {
	m := s.modules[d.file]
	if m == nil {
		return Path{}
	}
	var best *function
	for _, index := range d.functions {
		best = s.better(best, m.functions[index])
	}
	return s.pathTo(best)
}

// A Sighting is a use of an export, with the path to it.
type Sighting struct {
	Use
	Path Path
}

// Uses returns what code outside a package does with one of its exports.
func (s *Solver) Uses(pkg *program.Package, symbol string) []Sighting {
	parts := segments(inPackage(pkg, symbol))
	var found []Sighting
	for _, use := range s.uses[pkg] {
		if s.matches(use, parts) {
			if !slices.Equal(use.path(), parts) {
				use.Arguments = nil // lodash/fp reorders them, and .call shifts them
			}
			found = append(found, Sighting{use, s.pathThrough(use.at, symbol, use.phase)})
		} else if use.Returned && use.Escaped && len(parts) > 0 {
			if at, used := s.names.useIn(use.handle.importer, parts[len(parts)-1]); used {
				found = append(found, Sighting{use, s.pathThrough(at, symbol, max(use.phase, at.function.phase))})
			}
		}
	}
	return found
}
