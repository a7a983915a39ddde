package mention

import "salve/internal/lang/golang/program"

// A sight is what one package's code can know of: the packages that it imports, directly or not.
type sight map[*program.Package]bool

func (ix *index) sightOf(pkg *program.Package) sight {
	if known, ok := ix.sights[pkg]; ok {
		return known
	}
	seen := sight{pkg: true}
	for queue := []*program.Package{pkg}; len(queue) > 0; queue = queue[1:] {
		for _, file := range queue[0].Files {
			for _, imported := range file.Imports {
				if next := ix.program.Package(imported.Path); next != nil && !seen[next] && file.Role != program.Tooling {
					seen[next], queue = true, append(queue, next)
				}
			}
		}
	}
	ix.sights[pkg] = seen
	return seen
}

// selectable returns the methods that a package's code may get by selecting a name: those
// in its sight, or all if an interface in its sight has that name.
func (ix *index) selectable(pkg *program.Package, name selector) (methods []*Decl) {
	if len(ix.methods[name]) == 0 || name.name == "Error" {
		return ix.methods[name]
	}
	seen := ix.sightOf(pkg)
	for asker := range ix.asked[name] {
		if seen[asker] {
			return ix.methods[name]
		}
	}
	for _, method := range ix.methods[name] {
		if seen[method.Package] {
			methods = append(methods, method)
		}
	}
	return methods
}

// ask notes that a package gets a method without knowing its type.
func (ix *index) ask(pkg *program.Package, method string) {
	name := selectorOf(method, pkg)
	if ix.asked[name] == nil {
		ix.asked[name] = map[*program.Package]bool{}
	}
	ix.asked[name][pkg] = true
}
