package usage

import (
	"path"
	"slices"
	"strings"

	"salve/internal/lang/javascript/framework"
	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
)

// globalName stands for the package of the language's and the platform's globals.
const globalName = "global"

// dataPrefix starts the name of the origin of a module that holds no code, such as JSON.
const dataPrefix = "data:"

// An origin is the package that a node comes from. One of Node's own has a name such as "node:fs", and no release.
type origin struct {
	name    string
	release *program.Package
}

func (u *unit) originOf(name string, release *program.Package) *origin {
	key := origin{name, release}
	if u.origins[key] == nil {
		u.origins[key] = &key
	}
	return u.origins[key]
}

// originNamed returns the origin that a package's name has in a module.
func (m *module) originNamed(name string) *origin {
	if meant := m.unit.analysis.program.Meant(m.File, name); len(meant) > 0 {
		return m.unit.originOf(meant[0].Name, meant[0])
	}
	return m.unit.originOf(name, nil)
}

func (o *origin) isPlatform() bool { return o.name == globalName || strings.Contains(o.name, ":") }

// An imported is the node of what one import gives.
type imported struct {
	*value
	// entry is the path after the package's name, and files are what it resolves to.
	entry     string
	files     []program.File
	typesOnly bool
}

func (u *unit) importInto(dst Var, op *summary.Op, at site) {
	m, specifier, typesOnly := at.module(), op.Name.Prefix, op.Kind == summary.TypeImport
	if !op.Name.Exact {
		u.importsUnseen = true
		u.bear(dst, u.unknown)
		return
	}
	name, entry := program.SplitName(strings.TrimPrefix(specifier, "node:"))
	found := program.Resolution{Packages: u.analysis.program.Meant(m.File, name), Entry: entry}
	// A package that nothing runs is not fetched for this.
	if !typesOnly && !u.isBuild || len(found.Packages) == 0 {
		found = u.analysis.program.Resolve(m.File, specifier, op.Kind != summary.Require)
	}
	root := func(from *origin) {
		v := u.newValue(node, at)
		v.origin, v.exported, v.entry = from, true, stepsOf(strings.TrimSuffix(found.Entry, codeEnding(found.Entry)))
		u.imports = append(u.imports, &imported{v, found.Entry, found.Files, typesOnly})
		u.bear(dst, v)
	}
	releases := slices.Clone(found.Packages)
	for _, file := range found.Files {
		if file.Package == u.pkg {
			u.importOwn(dst, file, op, at)
		} else if !slices.Contains(releases, file.Package) {
			releases = append(releases, file.Package)
		}
	}
	for _, release := range releases {
		if release != u.pkg {
			root(u.originOf(release.Name, release))
		}
	}
	switch {
	case found.External && program.IsBuiltIn(name) && builtInEntries[entry]:
		found.Entry = entry
		root(u.originOf("node:"+name, nil))
	case len(releases)+len(found.Files) > 0:
	case u.pkg.IsProject(): // it may be an alias, or be generated
		found.Entry = entry
		root(u.originOf(name, nil))
		u.importsUnseen = u.importsUnseen || !typesOnly && !found.External || program.IsBuiltIn(name)
	}
}

var builtInEntries = map[string]bool{"": true, "promises": true, "posix": true, "win32": true, "web": true, "strict": true, "types": true, "consumers": true}

func codeEnding(file string) string {
	if summary.IsCode(file) {
		return path.Ext(file)
	}
	return ""
}

func (u *unit) importOwn(dst Var, file program.File, op *summary.Op, at site) {
	target := u.modules[file]
	if u.isBuild {
		target = u.read(file)
	}
	switch {
	case target == nil && op.Kind == summary.TypeImport:
		return
	case target == nil && summary.IsScript(file.Path):
		u.bear(dst, u.unknown)
		return
	case target == nil:
		v := u.newValue(node, at)
		v.origin, v.exported = u.originOf(dataPrefix+file.Path, nil), true
		u.imports = append(u.imports, &imported{value: v})
		u.bear(dst, v)
		return
	case op.Kind == summary.Require || target.ESM:
		u.copy(target.exports, dst)
	default:
		if target.namespace == nothing {
			namespace := u.newValue(object, at)
			target.namespace = u.holder(namespace)
			u.inherit(namespace, target.exports, at)
			u.copy(target.exports, u.field(namespace, "default"))
		}
		u.copy(target.namespace, dst)
	}
	if op.Kind != summary.TypeImport {
		at.module().imports = append(at.module().imports, target)
	}
}

// isOffered reports whether code that the unit does not hold may use a module's exports.
func (u *unit) isOffered(m *module) bool {
	importers, unseen := u.analysis.solver.Importers(m.File)
	return len(unseen) > 0 || m.isAutoImported() || u.pkg.IsProject() && (len(importers) == 0 || slices.Contains(u.analysis.program.Entries(), m.File)) ||
		slices.ContainsFunc(importers, func(file program.File) bool { return u.modules[file] == nil })
}

// isAutoImported reports whether other files of the project's may use a module's exports with no import.
func (m *module) isAutoImported() bool {
	if !m.Package.IsProject() {
		return false
	}
	return slices.ContainsFunc(framework.Models(), func(model *framework.Model) bool {
		return len(model.AutoImports) > 0 && slices.ContainsFunc(m.declared(model), func(pkg declaration) bool {
			_, fits := m.fitsIn(pkg.dir, model.AutoImports)
			return fits
		})
	})
}

// mayMean reports whether an import that finds nothing may be an alias of a module: it ends in the name of that, or of its folder.
func (root *imported) mayMean(m *module) bool {
	last := path.Base(program.ModuleName("", path.Join(root.origin.name, root.entry)))
	return strings.Contains("/"+program.ModuleName("", m.Path)+"/", "/"+strings.TrimLeft(last, "@~#$")+"/")
}
