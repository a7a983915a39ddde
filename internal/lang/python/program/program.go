// Package program lays a project and its dependencies out as the modules that
// Python would find, and reads each one when it is first needed.
package program

import (
	"maps"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/python/pep508"
	"salve/internal/lang/python/pydist"
	"salve/internal/vuln"
)

// An Owner is the project or one of its dependencies.
type Owner struct {
	// Package and Dist are zero for the project.
	Package vuln.Package
	Dist    *pydist.Distribution
	// Root is the folder that its files are relative to.
	Root string
	// needs holds its requirements, as false for those that only an extra has.
	needs map[string]bool
}

// IsProject reports whether o is the project itself.
func (o *Owner) IsProject() bool { return o.Dist == nil }

// Requires reports whether o declares other as a dependency, in any extra.
func (o *Owner) Requires(other *Owner) bool {
	_, declared := o.requirements()[other.Package.Name]
	return declared
}

// Needs reports whether o declares other as a dependency outside its extras.
func (o *Owner) Needs(other *Owner) bool { return o.requirements()[other.Package.Name] }

// SatisfiedBy reports whether o is a dependency, and all that it needs is among others.
func (o *Owner) SatisfiedBy(others []*Owner) bool {
	for name, needed := range o.requirements() {
		if needed && !slices.ContainsFunc(others, func(other *Owner) bool { return other.Package.Name == name }) {
			return false
		}
	}
	return !o.IsProject()
}

func (o *Owner) requirements() map[string]bool {
	if o.needs == nil && o.Dist != nil {
		o.needs = map[string]bool{}
		for _, text := range o.Dist.Requires {
			if r, err := pep508.Parse(text); err == nil {
				o.needs[r.Name] = o.needs[r.Name] || !r.NeedsExtra(nil)
			}
		}
	}
	return o.needs
}

// TopLevel returns the names by which a dependency's modules are imported.
func (o *Owner) TopLevel() []string {
	var names []string
	for _, file := range o.Dist.Files {
		if IsSource(file) || IsNative(file) {
			names = append(names, topLevel(file))
		}
	}
	return slices.Compact(names)
}

func topLevel(file string) string { return file[:strings.IndexAny(file, "/.")] }

// A Module is something that can be imported or run.
type Module struct {
	// Name is its dotted name.
	Name  string
	Owner *Owner
	// File is its source and Native its compiled form, relative to the owner's
	// root. A folder with no __init__.py has neither.
	File, Native string
	// Inline is its source, where File is of another kind. Opaque is set if only
	// the names in that can be read.
	Inline string
	Opaque bool
	Parent *Module
	// Shadowed lists the other distributions that install the same file.
	Shadowed []*Owner
	children map[string]*Module
}

// Child returns the submodule of that name, or nil.
func (m *Module) Child(name string) *Module { return m.children[name] }

// Children returns the submodules, by name.
func (m *Module) Children() []*Module {
	children := make([]*Module, 0, len(m.children))
	for _, name := range slices.Sorted(maps.Keys(m.children)) {
		children = append(children, m.children[name])
	}
	return children
}

// IsPackage reports whether the module is a folder.
func (m *Module) IsPackage() bool { return m.children != nil }

// Package returns the folder that the module's relative imports start from.
func (m *Module) Package() *Module {
	if m.IsPackage() {
		return m
	}
	return m.Parent
}

// A Program is a project with one set of installed dependencies.
type Program struct {
	Dependencies []*Owner
	*Reader

	*Layout

	// site is the folder of the dependencies.
	site *Module
	// unlaid holds the dependencies' files by top-level name, until it is used.
	unlaid map[string][]ownedFile
	// onPath gives the full names of the modules that a .pth file makes top-level.
	onPath     map[string]string
	standalone map[string]*Module
}

type ownedFile struct {
	owner *Owner
	file  string
}

// A Layout is the project's own modules. It does not change, so programs can share it.
type Layout struct {
	Project  *Owner
	checkout *Module
	// local holds the modules that a top-level import could find.
	local  map[string][]*Module
	byFile map[string]*Module
}

// LayOut lays out the project's files, which are relative to dir.
func LayOut(dir string, files []string) *Layout {
	l := &Layout{Project: &Owner{Root: dir}, local: map[string][]*Module{}, byFile: map[string]*Module{}}
	l.checkout = &Module{Owner: l.Project, children: map[string]*Module{}}
	for _, file := range files {
		l.byFile[file] = l.checkout.add(ownedFile{owner: l.Project, file: file})
	}
	l.nameLocal(l.checkout)
	return l
}

// New lays out the dependencies beside a project.
func New(project *Layout, dependencies []*Owner, reader *Reader) *Program {
	p := &Program{
		Layout: project, Dependencies: dependencies, Reader: reader, site: &Module{children: map[string]*Module{}},
		onPath: map[string]string{}, unlaid: map[string][]ownedFile{}, standalone: map[string]*Module{},
	}
	for _, owner := range dependencies {
		folders := owner.pathFolders()
		for _, file := range owner.Dist.Files {
			if !IsSource(file) && !IsNative(file) {
				continue
			}
			p.unlaid[topLevel(file)] = append(p.unlaid[topLevel(file)], ownedFile{owner, file})
			for _, folder := range folders {
				if rest, below := strings.CutPrefix(file, folder); below {
					p.onPath[topLevel(rest)] = strings.ReplaceAll(folder, "/", ".") + topLevel(rest)
				}
			}
		}
	}
	return p
}

// IsSource reports whether a file is an importable source file.
func IsSource(file string) bool { return strings.HasSuffix(file, ".py") }

// IsNative reports whether a file is an importable compiled module.
func IsNative(file string) bool {
	return strings.HasSuffix(file, ".so") || strings.HasSuffix(file, ".pyd") || strings.HasSuffix(file, ".pyc")
}

// add returns the module for a file below the folder m, making it if need be.
func (m *Module) add(f ownedFile) *Module {
	owner, file := f.owner, f.file
	dir, base := path.Split(file)
	for part := range strings.FieldsFuncSeq(dir, func(r rune) bool { return r == '/' }) {
		if m = m.ensure(owner, part); m.children == nil {
			m.children = map[string]*Module{}
		}
	}
	// A file that cannot be imported keeps its whole name, so that it meets no other.
	name := base
	if IsNative(base) {
		name, _, _ = strings.Cut(base, ".")
	} else if IsSource(base) {
		name = strings.TrimSuffix(base, ".py")
	}
	if name != "__init__" {
		m = m.ensure(owner, name)
	}
	switch {
	case m.File == "" && m.Native == "":
		m.Owner = owner
	case m.Owner != owner:
		m.Shadowed = append(m.Shadowed, owner)
		return m
	}
	switch {
	case IsNative(base):
		m.Native = file
	case m.File == "" || name == "__init__" && !owner.IsProject():
		m.File = file
	default:
		// x.py beside x/__init__.py. Both are code that the project could run.
		m = m.Parent.ensure(owner, file)
		m.File = file
	}
	return m
}

func (m *Module) ensure(owner *Owner, name string) *Module {
	child := m.children[name]
	if child == nil {
		child = &Module{Name: strings.TrimPrefix(m.Name+"."+name, "."), Owner: owner, Parent: m}
		m.children[name] = child
	}
	return child
}

// nameLocal names the project's modules below dir as Python would if each
// folder that is not a package were on its path.
func (l *Layout) nameLocal(dir *Module) {
	onPath := dir == l.checkout || dir.File == ""
	for _, name := range slices.Sorted(maps.Keys(dir.children)) {
		m := dir.children[name]
		if m.Name = dir.Name + "." + name; onPath {
			m.Name = name
			l.local[name] = append(l.local[name], m)
		}
		if m.IsPackage() {
			l.nameLocal(m)
		}
	}
}

// Installed returns the dependencies' top-level module of that name, or nil.
func (p *Program) Installed(name string) *Module {
	if files := p.unlaid[name]; files != nil {
		for _, f := range files {
			p.site.add(f)
		}
		delete(p.unlaid, name)
	}
	if full := p.onPath[name]; full != "" && p.site.children[name] == nil && !strings.HasPrefix(full, name+".") {
		if m, rest := p.Locate(full); len(rest) == 0 {
			return m
		}
	}
	return p.site.children[name]
}

// Vendored returns the copy of a top-level module that from's package bundles and
// may put on the path, or nil.
func (p *Program) Vendored(from *Module, name string) *Module {
	for from.Parent != nil && from.Parent != p.site {
		from = from.Parent
	}
	for _, folder := range []string{"_vendor", "vendor", "vendored", "_vendored", "third_party"} {
		if bundle := from.Child(folder); bundle != nil && bundle.Child(name) != nil {
			return bundle.Child(name)
		}
	}
	return nil
}

// InstalledNames returns the names of the dependencies' top-level modules.
func (p *Program) InstalledNames() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(p.unlaid)), maps.Keys(p.site.children))
	slices.Sort(names)
	return names
}

// Local returns the project's modules that "import name" could find. Which of
// them does depends on how the project is started.
func (p *Program) Local(name string) []*Module { return p.local[name] }

// ProjectModule returns the module of one of the project's files.
func (p *Program) ProjectModule(file string) *Module { return p.byFile[file] }

// Locate splits a dotted name into the longest prefix that is a dependency's
// module, and the rest. The module is nil if there is none.
func (p *Program) Locate(dotted string) (*Module, []string) {
	top, _, _ := strings.Cut(dotted, ".")
	m := p.Installed(top)
	if m == nil {
		return nil, nil
	}
	return m.Descend(strings.Split(dotted, ".")[1:])
}

// Descend follows parts through submodules as far as they go.
func (m *Module) Descend(parts []string) (*Module, []string) {
	for len(parts) > 0 && m.Child(parts[0]) != nil {
		m, parts = m.Child(parts[0]), parts[1:]
	}
	return m, parts
}

// Standalone returns a dependency's file that is run without being imported.
func (p *Program) Standalone(owner *Owner, file string) *Module {
	key := owner.Root + "/" + file
	if p.standalone[key] == nil {
		p.standalone[key] = &Module{Name: path.Base(file), Owner: owner, File: file, Parent: p.site}
	}
	return p.standalone[key]
}

// Inline returns a module for the code inside one of the project's other files.
func (p *Program) Inline(file, code string, opaque bool) *Module {
	return &Module{Name: path.Base(file), Owner: p.Project, File: file, Inline: code, Opaque: opaque, Parent: p.checkout}
}

// Folder returns the path, in its owner's root, of the folder that holds a module's
// neighbours. That of a package is its own.
func (m *Module) Folder() string {
	pkg := m.Package()
	if pkg == nil || pkg.Parent == nil {
		return "."
	}
	return path.Join(pkg.Parent.Folder(), pkg.Name[strings.LastIndexByte(pkg.Name, '.')+1:])
}
