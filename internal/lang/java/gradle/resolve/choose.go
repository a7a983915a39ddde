package resolve

import (
	"context"
	"fmt"
	"slices"

	"salve/internal/lang/java/gradle/build"
)

// A wish is a dependency or a constraint, as the walk met it.
type wish struct {
	*build.Dependency
	through *build.Dependency
	depth   int
	// own is set if a script has it.
	own, forced, ruled bool
}

func (v *visit) wish(d *build.Dependency) wish {
	w := wish{Dependency: d, depth: v.depth, own: v.project != "", forced: v.enforced || d.Forced || d.Enforced}
	if v.use.Platform && v.project == "" {
		w.through = v.top
	}
	return w
}

// A choice is a package's version, and the wish that gave it.
type choice struct {
	wish
	version         string
	pinned, dynamic bool
	err             error
}

func (r *resolver) choose(ctx context.Context, name string, all []wish) choice {
	wishes := slices.DeleteFunc(slices.Clone(all), func(w wish) bool { return w.Version.String() == "" })
	deciding, pinned := r.deciding(name, wishes)
	if version := r.Locked[name]; version != "" {
		c := choice{version: version, pinned: pinned}
		if i := slices.IndexFunc(deciding, func(w wish) bool { return allows(w.Version.String(), version) }); i >= 0 {
			c.wish = deciding[i]
		}
		return c
	}
	rejected := func(version string) bool {
		return slices.ContainsFunc(all, func(w wish) bool {
			return slices.ContainsFunc(w.Rejects, func(selector string) bool { return allows(selector, version) })
		})
	}
	best := choice{pinned: pinned, err: ErrNoVersion}
	offer := func(w wish, version string, dynamic bool) {
		if order := prevails(version, best.version); best.version == "" || order > 0 || order == 0 && w.outranks(best.wish) {
			best = choice{wish: w, version: version, pinned: pinned, dynamic: dynamic}
		}
	}
	var ranges []wish
	for _, w := range deciding {
		if version := w.Version.String(); build.IsDynamic(version) {
			ranges = append(ranges, w)
		} else {
			offer(w, version, false)
		}
	}
	for _, w := range ranges {
		selector := w.Version.String()
		fits := func(version string) bool { return allows(selector, version) && !rejected(version) }
		// A range is content with a version that something else asks for. "1.+" is not.
		if selector[0] == '[' || selector[0] == '(' || selector[0] == ']' {
			var asked []string
			for _, other := range wishes {
				if version := other.Version.String(); !build.IsDynamic(version) && fits(version) {
					asked = append(asked, version)
				}
			}
			if len(asked) > 0 {
				offer(w, highest(asked), false)
				continue
			}
		}
		versions, err := r.source.Versions(ctx, name)
		if err != nil {
			return choice{wish: w, err: err}
		}
		versions = slices.DeleteFunc(slices.Clone(versions), func(version string) bool { return !fits(version) })
		if len(versions) == 0 {
			return choice{wish: w, err: fmt.Errorf("no release fits %s", selector)}
		}
		shared := slices.DeleteFunc(slices.Clone(versions), func(version string) bool {
			return slices.ContainsFunc(ranges, func(other wish) bool { return !allows(other.Version.String(), version) })
		})
		if len(shared) > 0 {
			versions = shared
		}
		offer(w, highest(versions), true)
	}
	return best
}

// outranks reports which of two wishes for one version a maintainer would call its cause.
func (w wish) outranks(other wish) bool {
	return w.own && !other.own || !other.own && w.through != nil && other.through == nil
}

// deciding returns the wishes that outrank the others, and whether they hold against higher versions.
func (r *resolver) deciding(name string, wishes []wish) (deciding []wish, pinned bool) {
	those := func(holds func(wish) bool) bool {
		deciding = slices.DeleteFunc(slices.Clone(wishes), func(w wish) bool { return !holds(w) })
		return len(deciding) > 0
	}
	if those(func(w wish) bool { return w.ruled }) {
		return deciding, true
	}
	if r.Managed != nil {
		// Spring's plugin manages a direct dependency at the version that it is declared with.
		for _, d := range slices.Backward(r.Classpath.Dependencies) {
			if d.Name == name && d.Version.String() != "" && !d.Implied {
				return []wish{{Dependency: d, own: true}}, true
			}
		}
		if d := r.Managed[name]; d != nil {
			return []wish{{Dependency: d}}, true
		}
	}
	for _, d := range slices.Backward(r.Classpath.Forced) {
		if d.Name == name {
			return []wish{{Dependency: d, own: true}}, true
		}
	}
	if those(func(w wish) bool { return w.forced }) {
		return deciding, true
	}
	if those(func(w wish) bool { return w.Strict }) {
		nearest := slices.MinFunc(deciding, func(a, b wish) int { return a.depth - b.depth }).depth
		return slices.DeleteFunc(deciding, func(w wish) bool { return w.depth > nearest }), true
	}
	if those(func(w wish) bool { return !w.Preferred }) {
		return deciding, false
	}
	return wishes, false
}
