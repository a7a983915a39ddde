// Package resolve works out the releases on a classpath, by Gradle's rules.
//
// Each round walks the graph with the versions of the round before, collects every request
// that it meets, and chooses again, until nothing changes. So a release that loses a
// conflict takes its own requests with it. The order of precedence is: a lockfile, an
// eachDependency rule, Spring's dependency management, a forced version, the nearest strict
// one, and then the highest. A package is excluded only if it is so on every path to it.
package resolve

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"salve/internal/lang/java/gradle/build"
	"salve/internal/vuln"
)

// A Source has what releases declare. It is used concurrently, and should remember its answers.
type Source interface {
	// Declared returns the dependencies and constraints of one variant of a release.
	Declared(ctx context.Context, name, version string, use Use) (Declared, error)
	// Versions lists a package's releases, in any order.
	Versions(ctx context.Context, name string) ([]string, error)
}

// A Use says which variant of a release is wanted.
type Use struct {
	Compile, Platform bool
	Feature           string
}

// Declared is what a variant declares.
type Declared struct {
	Dependencies, Constraints []*build.Dependency
	// Redirects is set if the variant is published as another package, its one dependency.
	Redirects bool
}

// A Request is one classpath to resolve.
type Request struct {
	Build     *build.Build
	Project   *build.Project
	Classpath build.Classpath
	// Managed is nil without Spring's dependency management. It has the entries by name.
	Managed map[string]*build.Dependency
	// Locked has a lockfile's versions, by name.
	Locked map[string]string
}

// A Package is one on the classpath.
type Package struct {
	// Version is empty if none could be chosen.
	Name, Version string
	// Via is the shortest chain to it, and At the declaration at the top of that.
	Via []string
	At  vuln.Location
	// Cause is the request that gave the version, and Through the declaration of the platform
	// or BOM that holds that request, if one does.
	Cause, Through *build.Dependency
	// Pinned is set if Cause wins over higher versions, and Dynamic if the repository's list decided.
	Pinned, Dynamic bool
	// Platform is set if it is only used as one, and so has no code on the classpath.
	Platform bool
	// Parents are the packages that ask for it, as "name@version".
	Parents []string
	// Err says why it has no version, or why its own dependencies are unknown.
	Err error
}

// The errors of a [Package].
var (
	ErrNoVersion = errors.New("nothing gives it a version")
	ErrUnsettled = errors.New("its version does not settle")
)

const (
	maxRounds = 100
	// parallel is how many releases are asked for at once.
	parallel = 16
)

// Resolve returns the packages by name. It fails only if the context ends.
func Resolve(ctx context.Context, source Source, request Request) ([]Package, error) {
	r := &resolver{Request: request, source: source, chosen: map[string]choice{}, ruled: map[[2]string]*build.Dependency{}}
	var w *walk
	for round := range maxRounds {
		w = r.walk(ctx)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		next := map[string]choice{}
		for name := range w.packages {
			next[name] = r.choose(ctx, name, w.wishes[name])
			// Releases that remove each other's requests would take turns for ever.
			if old := r.chosen[name]; round > maxRounds/2 && prevails(old.version, next[name].version) > 0 {
				next[name] = old
			}
		}
		previous := r.chosen
		if r.chosen = next; maps.EqualFunc(previous, next, func(a, b choice) bool { return a.version == b.version }) {
			break
		}
	}
	var packages []Package
	for _, name := range slices.Sorted(maps.Keys(w.packages)) {
		p, c := w.packages[name], r.chosen[name]
		switch {
		case c.err != nil:
			p.Err = c.err
		case p.Version != c.version:
			p.Err = ErrUnsettled
		}
		p.Version, p.Cause, p.Through, p.Pinned, p.Dynamic = c.version, c.Dependency, c.through, c.pinned, c.dynamic
		packages = append(packages, *p)
	}
	return packages, nil
}

type resolver struct {
	Request
	source Source
	chosen map[string]choice
	// ruled remembers what the rules make of a name and a version.
	ruled map[[2]string]*build.Dependency
}

// A node is one variant of a package or of a project.
type node struct {
	name, project string
	use           Use
	enforced      bool
}

// A visit is a node as one path reaches it.
type visit struct {
	node
	via []string
	// top is the declaration in a script that the path starts with.
	top *build.Dependency
	// depth counts the edges from the root, apart from those to platforms.
	depth    int
	excludes exclusions
	// shallow is set if its dependencies are not wanted.
	shallow  bool
	declared Declared
	err      error
}

// A walk is one round's.
type walk struct {
	packages map[string]*Package
	wishes   map[string][]wish
	// excludes has what every path so far to a node excludes.
	excludes map[node]exclusions
}

func (r *resolver) walk(ctx context.Context) *walk {
	w := &walk{packages: map[string]*Package{}, wishes: map[string][]wish{}, excludes: map[node]exclusions{}}
	path := r.Classpath
	level := []*visit{{node: node{project: r.Project.Path}, excludes: path.Excludes, declared: Declared{Dependencies: path.Dependencies, Constraints: path.Constraints}}}
	for len(level) > 0 && ctx.Err() == nil {
		var next []*visit
		for _, v := range level {
			next = append(next, r.expand(w, v)...)
		}
		r.load(ctx, next)
		level = next
	}
	return w
}

// load fills in what each node declares.
func (r *resolver) load(ctx context.Context, visits []*visit) {
	var running sync.WaitGroup
	slots := make(chan struct{}, parallel)
	for _, v := range visits {
		if v.project == "" {
			slots <- struct{}{}
			running.Go(func() {
				v.declared, v.err = r.source.Declared(ctx, v.name, r.chosen[v.name].version, v.use)
				<-slots
			})
		} else if p := r.Build.Project(v.project); p != nil {
			c := p.Exports(v.use.Compile, v.use.Feature)
			v.declared, v.excludes = Declared{Dependencies: c.Dependencies, Constraints: c.Constraints}, v.excludes.with(c.Excludes)
		}
	}
	running.Wait()
}

// expand notes a node's requests, and returns the visits that they lead to.
func (r *resolver) expand(w *walk, v *visit) (next []*visit) {
	if v.err != nil {
		w.packages[v.name].Err = v.err
	}
	if v.shallow && !v.declared.Redirects {
		return nil
	}
	for _, d := range v.declared.Constraints {
		w.wishes[d.Name] = append(w.wishes[d.Name], v.wish(d))
	}
	via := v.via
	if v.name != "" {
		via = append(slices.Clip(via), v.name)
	}
	for _, d := range v.declared.Dependencies {
		if d.Project == "" && v.excludes.has(d.Name) {
			continue
		}
		child := &visit{
			node: node{name: d.Name, project: d.Project, use: Use{r.Classpath.Compile, d.Platform, d.Feature}, enforced: d.Enforced || d.Platform && v.enforced},
			via:  via, top: v.top, depth: v.depth + rank(!d.Platform), excludes: v.excludes.with(d.Excludes),
			shallow: v.shallow || d.Intransitive || r.Classpath.Intransitive,
		}
		if v.project != "" {
			child.top = d
		}
		if d.Project == "" {
			r.note(w, v, child, d)
			if r.chosen[child.name].version == "" {
				continue
			}
		}
		if before, seen := w.excludes[child.node]; seen {
			if child.excludes = before.common(child.excludes); child.shallow || child.excludes.covers(before) {
				continue
			}
		}
		if !child.shallow {
			w.excludes[child.node] = child.excludes
		} else if len(via) > maxRedirects {
			continue
		}
		next = append(next, child)
	}
	return next
}

// maxRedirects ends a cycle of them below a dependency that is not transitive.
const maxRedirects = 64

// note records the edge to a package, which a rule may turn into one to another.
func (r *resolver) note(w *walk, parent, child *visit, d *build.Dependency) {
	asked := parent.wish(d)
	if answer := r.applyRules(d); answer != nil {
		child.name, asked = answer.Name, wish{Dependency: answer, ruled: true}
	}
	if managed := r.Managed[child.name]; managed != nil {
		child.excludes = child.excludes.with(managed.Excludes)
	}
	w.wishes[child.name] = append(w.wishes[child.name], asked)
	p := w.packages[child.name]
	if p == nil {
		p = &Package{Name: child.name, Version: r.chosen[child.name].version, Via: child.via, At: child.top.At, Platform: true}
		w.packages[child.name] = p
	}
	p.Platform = p.Platform && d.Platform
	if by := parent.name + "@" + r.chosen[parent.name].version; parent.name != "" && !slices.Contains(p.Parents, by) {
		p.Parents = append(p.Parents, by)
	}
}

func (r *resolver) applyRules(d *build.Dependency) *build.Dependency {
	key := [2]string{d.Name, d.Version.String()}
	answer, known := r.ruled[key]
	if !known {
		for _, rule := range r.Classpath.Rules {
			if other := rule(key[0], key[1]); other != nil {
				answer = other
			}
		}
		r.ruled[key] = answer
	}
	return answer
}
