package compile

import (
	"strings"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/jdk"
	"salve/internal/lang/java/syntax"
)

// importedType returns the class that a simple name means at the top of the file, or nil.
func (u *unit) importedType(key typeKey) *class {
	name := key.name
	for _, i := range u.tree.Imports {
		if owner, isIt := importedFrom(i, name); isIt && !i.Static {
			return u.qualified(i.Name, true)
		} else if isIt {
			if k := u.memberType(u.qualified(owner, true), name); k != nil {
				return k
			}
		}
	}
	if k := u.find(qualify(u.tree.Package, name), u); k != nil {
		return k
	}
	for _, i := range u.onDemand {
		k := u.find(i.Name+"."+name, u)
		if owner := u.qualified(i.Name, false); k == nil && owner != nil {
			// Only a static import brings the member types that a class inherits.
			if k = u.find(owner.name+"$"+name, u); i.Static {
				k = u.memberType(owner, name)
			}
		}
		if k != nil && (k.flags.Has(code.Public|code.Protected) || k.pkg() == u.tree.Package && !k.flags.Has(code.Private)) {
			return k
		}
	}
	return nil
}

// importedFrom returns what comes before a name in an import of it alone.
func importedFrom(i syntax.Import, name string) (owner string, isIt bool) {
	rest, ends := strings.CutSuffix(i.Name, name)
	owner, whole := strings.CutSuffix(rest, ".")
	return owner, ends && whole && !i.OnDemand && !i.Module
}

// importsOnDemand puts those that hide others first.
func importsOnDemand(f *syntax.File) (all []syntax.Import) {
	var modules []string
	for _, i := range f.Imports {
		if i.OnDemand {
			all = append(all, i)
		} else if i.Module {
			modules = append(modules, i.Name)
			modules = append(modules, requiredModules[i.Name]...)
		}
	}
	if all = append(all, syntax.Import{Name: "java.lang"}); f.Compact {
		modules = append(modules, "java.base")
	}
	for _, module := range modules {
		for _, name := range jdk.Exports(module) {
			all = append(all, syntax.Import{Name: name})
		}
	}
	return all
}

// requiredModules holds what importing one of the platform's modules imports besides.
var requiredModules = map[string][]string{
	"java.desktop":        {"java.datatransfer", "java.xml"},
	"java.management.rmi": {"java.management", "java.rmi"},
	"java.sql":            {"java.logging", "java.transaction.xa", "java.xml"},
	"java.sql.rowset":     {"java.logging", "java.naming", "java.sql", "java.transaction.xa", "java.xml"},
	"java.xml.crypto":     {"java.xml"},
	"java.se": strings.Fields(`java.base java.compiler java.datatransfer java.desktop java.instrument java.logging java.management
		java.management.rmi java.naming java.net.http java.prefs java.rmi java.scripting java.security.jgss java.security.sasl
		java.sql java.sql.rowset java.transaction.xa java.xml java.xml.crypto`),
}

// staticImports returns the classes from which a member of some name may be imported: by that name, and on demand.
func (u *unit) staticImports(name string) (single, onDemand []*class) {
	for _, i := range u.tree.Imports {
		if owner, isIt := importedFrom(i, name); isIt && i.Static {
			single = append(single, u.qualified(owner, true))
		} else if i.Static && i.OnDemand {
			onDemand = append(onDemand, u.qualified(i.Name, true))
		}
	}
	return single, onDemand
}
