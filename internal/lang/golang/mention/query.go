package mention

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"salve/internal/lang/golang/program"
	"salve/internal/vuln"
)

// Named returns a package's declarations of a name, in all builds.
func (b *Bound) Named(pkg *program.Package, name string) []*Decl { return b.scopes[pkg].byName[name] }

// Decls returns all of a package's declarations.
func (b *Bound) Decls(pkg *program.Package) []*Decl { return b.scopes[pkg].all }

// ForgetDead frees the dead declarations, but for those to keep. No excerpt can be taken after it.
func (b *Bound) ForgetDead(keep map[*Decl]bool) {
	needed := func(decls []*Decl) []*Decl {
		return slices.Collect(func(yield func(*Decl) bool) {
			for _, d := range decls {
				if (d.live != nil || keep[d]) && !yield(d) {
					return
				}
			}
		})
	}
	for _, s := range b.scopes {
		byName := map[string][]*Decl{}
		for name, decls := range s.byName {
			if decls = needed(decls); decls != nil {
				byName[name] = decls
			}
		}
		s.all, s.byName, s.unnamed = needed(s.all), byName, nil
		for _, d := range s.all {
			if d.Kind == Type {
				d.related = needed(d.related)
			}
		}
	}
	for name, methods := range b.methods {
		b.methods[name] = needed(methods)
	}
}

// Import returns what stands for the import of a package.
func (b *Bound) Import(pkg *program.Package) *Decl { return b.scopes[pkg].whole }

// Phase returns the first phase in which a declaration is live.
func (b *Bound) Phase(d *Decl) Phase {
	if d.live != nil {
		return d.live.phase
	}
	return Dead
}

// Loads reports whether this platform's build holds a package.
func (b *Bound) Loads(pkg *program.Package) bool { return b.Phase(b.Import(pkg)) == Built }

// A Trail is how a declaration became live.
type Trail struct {
	Steps []vuln.Evidence
	// Build describes the first file on the way that this platform leaves out.
	Build string
}

// Trail returns the way to a live declaration, from the project's last line on it.
func (b *Bound) Trail(d *Decl) Trail {
	return b.trail(func(d *Decl) arrival { return *cmp.Or(d.live, &arrival{}) }, d)
}

func (ix *index) trail(live func(*Decl) arrival, d *Decl) Trail {
	var t Trail
	for own := false; d != nil; d = live(d).from {
		if d.File != nil && d.File.Role == program.OtherBuild {
			t.Build = d.File.Path()
			if d.File.Selection.Rule != nil {
				t.Build += fmt.Sprintf(" (%s)", d.File.Selection.Rule)
			}
		}
		if a := live(d); a.at.IsValid() && !own {
			step := ix.program.Step(a.at, d.Symbol())
			step.Guess, own = a.guess, step.Package == ""
			t.Steps = append(t.Steps, step)
		}
	}
	slices.Reverse(t.Steps)
	return t
}

// Reflection returns where a method is looked up by a computed name. There is such
// a place if any declaration is [Reflected].
func (b *Bound) Reflection() vuln.Evidence { return b.program.Step(b.reflection.at, "reflect") }

// Users returns the functions that name a value or a type, directly or through
// other values. An initial value is no use, but a package's init function is.
func (b *Bound) Users(d *Decl) []*Decl {
	if b.users == nil {
		b.users = map[*Decl][]*Decl{}
		for _, user := range b.order {
			for _, u := range user.uses.decls {
				known := b.users[u.of]
				if (u.of.Kind == Value || u.of.Kind == Type) && (len(known) == 0 || known[len(known)-1] != user) && user.runs(u) {
					b.users[u.of] = append(known, user)
				}
			}
		}
	}
	var found []*Decl
	seen := map[*Decl]bool{d: true}
	for queue := []*Decl{d}; len(queue) > 0; queue = queue[1:] {
		for _, user := range b.users[queue[0]] {
			switch {
			case seen[user] || b.Phase(user) != Built:
			case user.Kind == Value || user.Kind == Type:
				queue = append(queue, user)
			default:
				found = append(found, user)
			}
			seen[user] = true
		}
	}
	return found
}

// runs reports whether a use is more than a part of some variable's declaration.
func (d *Decl) runs(u use[*Decl]) bool {
	if d.Kind != Startup {
		return true
	}
	at := sort.Search(len(d.File.Pieces), func(i int) bool { return u.at < d.File.Pieces[i].End() })
	return at < len(d.File.Pieces) && isInit(&d.File.Pieces[at])
}

// A Gap is code that some phase needs, and that was not read.
type Gap struct {
	Phase   Phase
	Package *program.Package
	Why     string
	Steps   []vuln.Evidence
	// Through are the files of other builds on the way to it.
	Through []*program.File
}

// Gaps returns the unread code, the earliest phase first.
func (b *Bound) Gaps() []Gap {
	var gaps []Gap
	for _, d := range b.order {
		gap := Gap{Phase: b.Phase(d), Package: d.Package}
		switch {
		case d.Kind == Startup:
			gap.Why = d.File.Fault
		// No build can import a package that no required module provides.
		case d.Kind == whole && d.Package.Fault != "" && (d.Package.Module != nil || gap.Phase == Built):
			gap.Why = fmt.Sprintf("%s was not read (%s)", d.Package.Path, d.Package.Fault)
		}
		if gap.Why != "" {
			gap.Steps = b.Trail(d).Steps
			for step := d; step != nil; step = step.live.from {
				if step.File != nil && step.File.Role == program.OtherBuild {
					gap.Through = append(gap.Through, step.File)
				}
			}
			gaps = append(gaps, gap)
		}
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int { return cmp.Compare(a.Phase, b.Phase) })
	return gaps
}
