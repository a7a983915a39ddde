package golang

import (
	"slices"
	"strings"

	"salve/internal/lang/golang/mention"
	"salve/internal/lang/golang/program"
)

// A depth says whose functions a call graph follows. Each includes those before it.
type depth int

const (
	// projectOnly is enough where no flaw is within the bound. It still shows whether the project compiles.
	projectOnly depth = iota
	// aboveRuntime leaves out the runtime. That is a fifth of most programs, and what it
	// calls back (timers, finalizers, goroutines) is seen where it is handed over.
	aboveRuntime
	everything
)

// depthFor returns how far calls have to be followed to decide on some flaws.
func (a *analysis) depthFor(lookups []*lookup) depth {
	var wanted []*mention.Decl
	for _, l := range lookups {
		for _, s := range l.flaw.Suspects {
			// The import of the runtime is path enough to the whole of it.
			if t := a.locate(l.finding.Package, s.Name); t.whole && isRuntime(t.pkg) {
				wanted = append(wanted, t.decls[0])
			} else {
				wanted = append(wanted, t.decls...)
			}
		}
	}
	if loader := a.program.Package("plugin"); loader != nil {
		wanted = append(wanted, a.bound.Named(loader, "Open")...)
	}
	wanted = slices.DeleteFunc(wanted, func(d *mention.Decl) bool { return a.bound.Phase(d) > mention.Reflected })
	// A linkname can make the runtime call a function that nothing hands over.
	isHook := func(call mention.HiddenCall) bool { return strings.HasPrefix(call.From, "runtime.") }
	switch {
	case len(wanted) > 0 && slices.ContainsFunc(a.bound.HiddenCalls(), isHook), slices.ContainsFunc(wanted, func(d *mention.Decl) bool { return d.File != nil && a.isBelowRuntime(d.Package) }):
		return everything
	case len(wanted) > 0:
		return aboveRuntime
	}
	return projectOnly
}

func isRuntime(pkg *program.Package) bool { return pkg.Path == "runtime" && pkg.Std() }

// isBelowRuntime reports whether the runtime may import a package, or is it.
func (a *analysis) isBelowRuntime(pkg *program.Package) bool {
	if a.belowRuntime == nil {
		a.belowRuntime = map[*program.Package]bool{}
		for queue := []*program.Package{a.program.Package("runtime")}; len(queue) > 0; queue = queue[1:] {
			if queue[0] == nil || a.belowRuntime[queue[0]] {
				continue
			}
			a.belowRuntime[queue[0]] = true
			for _, file := range queue[0].Files {
				for _, imported := range file.Imports {
					queue = append(queue, a.program.Package(imported.Path))
				}
			}
		}
	}
	return a.belowRuntime[pkg]
}

func (d depth) follows(pkg *program.Package) bool {
	return d == everything || d == aboveRuntime && !isRuntime(pkg)
}
