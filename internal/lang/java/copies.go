package java

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/jar"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// holds reports whether an archive has the description that Maven puts in a package's jar, and that a merged jar keeps.
func holds(archive *callgraph.Archive, pkg vuln.Package) bool {
	folder := "META-INF/maven/" + strings.Replace(pkg.Name, ":", "/", 1) + "/"
	return slices.ContainsFunc(archive.Resources, func(r jar.Resource) bool { return strings.HasPrefix(r.Path, folder) })
}

// keptCopy returns a jar in the project that holds a package, or "".
func (a *analysis) keptCopy(pkg vuln.Package) string {
	_, artifact, _ := strings.Cut(pkg.Name, ":")
	for _, file := range a.files.Archives {
		if path.Base(file) == artifact+"-"+pkg.Version+".jar" || a.program != nil &&
			slices.ContainsFunc(a.program.Archives, func(archive *callgraph.Archive) bool { return archive.Name == file && holds(archive, pkg) }) {
			return file
		}
	}
	return ""
}

// relocated returns the loaded classes that are copies of a package's under other names, in the packages that require it.
func (a *analysis) relocated(pkg vuln.Package) (copies []*callgraph.Class) {
	var names map[string]bool
	for _, holder := range a.program.Archives {
		if holder.Loaded == nil || !slices.Contains(pkg.RequiredBy, holder.Label()) {
			continue
		} else if names == nil {
			names = a.classesOf(pkg)
		}
		merged := holds(holder, pkg)
		for _, e := range holder.Classes {
			if c := a.program.Class(e.Name); !names[e.Name] && c.IsLoaded() && isRenamed(e.Name, names, merged) {
				copies = append(copies, c)
			}
		}
	}
	return copies
}

// relocatedGap returns a gap if a flaw's code may be in such a copy, where neither its symbols nor its note's clauses would find it.
func (a *analysis) relocatedGap(pkg vuln.Package, flaw reach.Flaw) *reach.Gap {
	for _, c := range a.relocated(pkg) {
		if len(flaw.Suspects) == 0 || slices.ContainsFunc(flaw.Suspects, func(suspect reach.Suspect) bool {
			original := a.program.Symbol(suspect.Name).Class
			return original != nil && path.Ext(original.Name) == path.Ext(c.Name)
		}) {
			return &reach.Gap{Why: fmt.Sprintf("%s runs its own copy of the code, as %s", c.Archives()[0].Label(), c.Name), Steps: a.program.PathToClass(c).Steps}
		}
	}
	return nil
}

// classesOf returns the names of a package's classes, each also as "*.Name".
func (a *analysis) classesOf(pkg vuln.Package) map[string]bool {
	names := map[string]bool{}
	for _, archive := range a.archivesOf(pkg) {
		for _, e := range archive.Classes {
			names[e.Name], names["*"+path.Ext(e.Name)] = true, true
		}
	}
	return names
}

// isRenamed reports whether a name ends in one of a package's. In a jar that is known to have merged it, the simple name is enough.
func isRenamed(name string, names map[string]bool, merged bool) bool {
	for rest := name; strings.Count(rest, ".") > 1; {
		if _, rest, _ = strings.Cut(rest, "."); names[rest] {
			return true
		}
	}
	return merged && names["*"+path.Ext(name)]
}
