package usage

import (
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/javascript/framework"
	"salve/internal/lang/javascript/program"
	"salve/internal/lists"
)

// A query finds what code outside a vulnerable package does with the symbols of one clause.
type query struct {
	*Analysis
	pkg    *program.Package
	except []string
	// own lists the project's units that count, and counts its modules.
	own    []*unit
	counts func(*module) bool
	// onlyOwn says whether the project's code is being searched, or the dependencies'.
	onlyOwn bool
	// unreadFile is one of those that the clause is narrowed to, and that could not be analysed.
	unreadFile string
}

// split returns the package that a symbol starts with, and the steps after it. A package's name may hold dots.
func (q *query) split(symbol string) (name string, steps []string) {
	starts := func(name string) bool {
		rest, found := strings.CutPrefix(symbol, name)
		return found && (rest == "" || strings.ContainsAny(rest[:1], "./#("))
	}
	name, _ = program.SplitName(symbol[:strings.IndexAny(symbol+"#", "#(")])
	for !starts(q.pkg.Name) && len(q.program.Named(name)) == 0 && strings.Contains(name, ".") {
		name = name[:strings.LastIndexByte(name, '.')]
	}
	if starts(q.pkg.Name) {
		name = q.pkg.Name
	}
	return name, stepsOf(symbol[len(name):])
}

// releases returns those of a package that a symbol speaks of. Of one that wraps the vulnerable
// package, they are those that install this very release.
func (q *query) releases(name string) []*program.Package {
	if name == q.pkg.Name {
		return []*program.Package{q.pkg}
	}
	return slices.DeleteFunc(slices.Clone(q.program.Named(name)), func(wrapper *program.Package) bool {
		return !q.program.Leads(wrapper, q.pkg) && slices.ContainsFunc(q.program.Named(q.pkg.Name), func(other *program.Package) bool { return q.program.Leads(wrapper, other) })
	})
}

// ignores reports whether a package's own code does not count.
func (q *query) ignores(pkg *program.Package, symbolsOwn string) bool {
	return pkg.IsProject() != q.onlyOwn || !pkg.IsProject() && (pkg.Name == q.pkg.Name || pkg.Name == symbolsOwn || slices.Contains(q.except, pkg.Name) || q.isTool(pkg) || len(q.own) > 1)
}

func (q *query) unitsOf(pkg *program.Package) []*unit {
	if pkg.IsProject() {
		return q.own
	}
	return []*unit{q.unitOf(pkg)}
}

// hits returns what the project's own code does with a symbol, or else what the dependencies do.
func (q *query) hits(symbol string, anyUse, own bool) []hit {
	q.onlyOwn = own
	name, steps := q.split(symbol)
	s := q.newFollower()
	origins := []origin{{name: name}}
	for _, release := range q.releases(name) {
		origins = append(origins, origin{release.Name, release})
	}
	if !strings.HasPrefix(name, "node:") {
		origins = origins[1:]
	}
	for _, from := range origins {
		if at := slices.Index(steps, anywhere); at >= 0 {
			q.anywhere(s, from, q.pathOf(steps[at+1:]))
		} else {
			q.exports(s, from, steps, anyUse)
		}
	}
	return slices.DeleteFunc(s.finish(), func(h hit) bool {
		return h.by.Name == q.pkg.Name || q.isTool(h.by) || h.at.function == nil && slices.Contains(q.except, h.by.Name)
	})
}

// exports follows a path from each import of a package.
func (q *query) exports(s *follower, from origin, steps []string, anyUse bool) {
	importers := []*program.Package{q.program.Project}
	if from.release != nil {
		importers = append(importers, slices.DeleteFunc(slices.Clone(q.solver.ImportersOf(from.release)), (*program.Package).IsProject)...)
		for _, lazy := range q.unseen(s, from.release, q.pathOf(steps)) {
			importers = lists.AppendNew(importers, lazy)
		}
	}
	for _, pkg := range importers {
		if q.ignores(pkg, from.name) {
			continue
		}
		for _, u := range q.unitsOf(pkg) {
			for _, root := range u.imports {
				if *root.origin == from {
					s.enter(root, steps, anyUse)
				}
			}
			if process := u.global.children["process"]; from.name == "node:process" && process != nil {
				s.follow(process, q.pathOf(steps), false)
			}
		}
	}
}

// unseen finds the code that loads a package, and was not analysed. It returns the packages
// that load it in a way which package flow does not follow, but this one does, such as import().
func (q *query) unseen(s *follower, release *program.Package, path *accessPath) (lazy []*program.Package) {
	for _, file := range q.solver.Running(release) {
		importers, referrals := q.solver.Importers(file)
		for _, importer := range importers {
			if q.mayLoad(importer.Package, release) && q.unitOf(importer.Package).modules[importer] == nil {
				s.unread(importer, path)
			}
		}
		for _, referral := range referrals {
			switch {
			case !q.mayLoad(referral.By, release), q.isTool(release), referral.ByString && !slices.Contains(q.program.Needs(referral.By), release):
			case referral.Started:
				s.referred(referral, path)
			case slices.ContainsFunc(q.unitOf(referral.By).imports, func(root *imported) bool {
				return root.origin.release == release && !root.typesOnly && (referral.ByString || root.at.module().Path == referral.At.File)
			}):
				lazy = append(lazy, referral.By)
			default:
				s.referred(referral, path, q.except...)
			}
		}
	}
	return lazy
}

// mayLoad reports whether it counts that text which was not analysed seems to load a release. In
// a bundle, that is mostly the name of the bundle's own copy.
func (q *query) mayLoad(by, release *program.Package) bool {
	return !q.ignores(by, release.Name) && (by.IsProject() || q.program.Leads(by, release) || slices.Contains(q.program.Direct, release) && by.Manifest.PeerDependencies[release.Name] != nil)
}

// spareBuild matches the paths at which a package offers all of itself in another form.
var spareBuild = regexp.MustCompile(`(^|[/.-])(index|min|main|esm?|cjs|mjs|umd|browser|node|bundle|full|core|lib|dist|build|promises?|legacy|compat|sync|async|src)$`)

// enter follows a path from one import, whose own path may be the start of it, or the end.
func (s *follower) enter(root *imported, steps []string, anyUse bool) {
	entry, first := root.value.entry, len(s.hits)
	if anyUse && len(steps) <= len(entry) && slices.Equal(entry[:len(steps)], steps) && !root.typesOnly {
		s.add(touched, nil, root.at, false)
		return
	}
	matched := len(entry) == 0
	for start := 0; start < len(entry) && !matched; start++ {
		tail := entry[start:]
		if matched = len(tail) <= len(steps) && slices.EqualFunc(tail, steps[:len(tail)], sameName); matched {
			s.follow(root.value, s.pathOf(steps[len(tail):]), false)
		}
	}
	switch last := strings.ToLower(strings.Join(entry[max(0, len(entry)-1):], "")); {
	case len(entry) == 0, !matched && (spareBuild.MatchString(root.entry[:len(root.entry)-len(codeEnding(root.entry))]) || strings.Contains(root.entry, root.origin.name)):
		s.follow(root.value, s.pathOf(steps), false)
	case matched || len(steps) == 0 || steps[0] == result:
	case len(entry) > 1 && strings.HasPrefix(strings.ToLower(steps[0]), strings.ReplaceAll(last, "-", "")):
		s.follow(root.value, s.pathOf(steps[1:]), true)
		fallthrough
	default:
		root.unit.index()
		s.descend(root.value, s.pathOf(steps), false)
	}
	for i := first; i < len(s.hits); i++ {
		s.hits[i].reordered = slices.Contains(entry, "fp")
	}
	if root.typesOnly && !slices.Contains(steps, result) {
		s.hits = s.hits[:first]
	}
}

// sameName reports whether a file is named for an export, as min-version.js is for minVersion.
func sameName(file, export string) bool {
	return strings.EqualFold(strings.ReplaceAll(file, "-", ""), strings.ReplaceAll(export, "-", ""))
}

// anywhere follows a path from its first name, on whatever may come from a package.
func (q *query) anywhere(s *follower, from origin, path *accessPath) {
	holders := []*program.Package{q.program.Project}
	if from.release != nil {
		holders = slices.Concat(holders, q.solver.Above(from.release), q.middleware(from))
	}
	for i, pkg := range holders {
		if q.ignores(pkg, from.name) || slices.Contains(holders[:i], pkg) {
			continue
		}
		first := len(s.hits)
		s.byName(pkg, path, func(v *value) bool { return q.mayComeFrom(v, from) })
		for _, u := range q.own[1:] {
			for _, v := range u.named[path.step] {
				if pkg.IsProject() && q.mayComeFrom(v, from) {
					s.follow(v, path.rest, true)
				}
			}
		}
		// The name is sure where the value is known to be the package's.
		for i := first; i < len(s.hits); i++ {
			h := &s.hits[i]
			comes := func(test func(*origin) bool) bool {
				return h.at.function != nil && slices.ContainsFunc(h.at.module().unit.named[path.step], func(v *value) bool {
					return test(v.origin) && (h.call == nil && v.at == h.at || h.call != nil && (path.rest != nil || slices.Contains(v.calls, h.call)))
				})
			}
			if h.call != nil && len(h.call.functions) > 0 && !comes(func(own *origin) bool { return own != nil }) {
				h.kind = touched
			}
			h.byName = !comes(func(own *origin) bool { return own != nil && *own == from })
			h.computed = h.computed || h.byName && !comes(func(own *origin) bool {
				return own == nil || own.release != nil && from.release != nil && q.program.Leads(own.release, from.release)
			})
		}
	}
}

// mayComeFrom reports whether a node may be a part of something that a package made.
func (q *query) mayComeFrom(v *value, from origin) bool {
	imports := slices.ContainsFunc(v.unit.imports, func(root *imported) bool { return *root.origin == from })
	switch own := v.origin; {
	case own == nil && len(v.calls) > 0 && !slices.ContainsFunc(v.calls, func(c *call) bool { return len(c.functions) == 0 }):
		return false // the unit has such a method of its own there
	case own == nil:
		return from.release == nil || len(q.solver.Running(from.release)) > 0 &&
			(imports || len(framework.Of(from.name).Routes) > 0 || slices.Contains(q.program.Needs(v.unit.pkg), from.release))
	case *own == from:
		return true
	case own.release != nil && from.release != nil && own.name != from.name && q.program.Leads(own.release, from.release):
		// A package hands on the objects of those that it needs itself, and seldom those of theirs.
		return imports || len(framework.Of(from.name).Routes) > 0 || slices.Contains(q.solver.ImportersOf(from.release), own.release) ||
			slices.Contains(q.program.Needs(own.release), from.release)
	}
	// Another package's function may hand it back.
	if !imports || len(framework.Of(from.name).Routes) > 0 {
		return false
	} else if v.origin.name == globalName && !pureGlobals[v.spelling()[0]] {
		return true
	}
	return !v.exported && v.origin.name != from.name && v.unit.receivers(from)[v.origin]
}

// receivers returns the origins of the functions to which a unit hands anything that comes from a package.
func (u *unit) receivers(from origin) map[*origin]bool {
	if u.handsTo[from] != nil {
		return u.handsTo[from]
	}
	u.index()
	found, seen := map[*origin]bool{}, map[*value]bool{}
	todo := slices.DeleteFunc(slices.Clone(u.values[1:]), func(v *value) bool { return v.kind != node || v.origin == nil || *v.origin != from })
	for ; len(todo) > 0; todo = todo[1:] {
		if v := todo[0]; v != nil && !seen[v] {
			seen[v], todo = true, append(todo, lists.Map(v.holders, func(h holder) *value { return h.value })...)
			for _, h := range v.handed {
				for _, callee := range h.nodes {
					found[callee.origin] = true
				}
			}
		}
	}
	u.handsTo = put(u.handsTo, from, found)
	return found
}

// middleware returns the packages that may be given a server framework's objects, though they do not import
// it: those that the project mounts or hands such an object, their plugins, and all that these need.
func (q *query) middleware(server origin) (found []*program.Package) {
	if len(framework.Of(server.name).Routes) == 0 {
		return nil
	}
	u := q.project
	u.index()
	holds := func(from *origin) bool {
		return from != nil && (*from == server || slices.Contains(found, from.release))
	}
	for known := -1; known < len(found); {
		known = len(found)
		for _, v := range u.values[1:] {
			if v.kind != node || v.origin == nil || v.origin.release == nil {
				continue
			}
			isWhole := *v.origin == server && (v.step == "" || v.step == result || wrappers[v.step] || v.step == "res" || v.step == "response")
			for _, h := range v.handed {
				for _, callee := range h.nodes {
					if isWhole && callee.origin != nil && callee.origin.release != nil {
						found = lists.AppendNew(found, callee.origin.release)
					} else if h.route != nil || holds(callee.origin) && (h.name == "use" || h.name == "register" || h.name == "apply") {
						found = lists.AppendNew(found, v.origin.release)
					}
				}
			}
		}
	}
	for i := 0; i < len(found); i++ {
		if !found[i].IsProject() {
			found = append(found, lists.Without(q.program.Needs(found[i]), found)...)
		}
	}
	for _, pkg := range q.solver.Sources() {
		if framework.Of(pkg.Name).Wraps == server.name {
			found = append(found, q.solver.Above(pkg)...)
		}
	}
	// The framework's own dependencies are a part of it.
	return slices.DeleteFunc(found, func(pkg *program.Package) bool {
		return pkg.IsProject() || !slices.Contains(q.program.Direct, pkg) && q.program.Leads(server.release, pkg)
	})
}
