package resolve

import (
	"slices"
	"strings"

	"salve/internal/lang/java/gradle/build"
)

// exclusions shut out whatever one of them matches.
type exclusions []build.Exclusion

func (e exclusions) has(name string) bool {
	group, module, _ := strings.Cut(name, ":")
	return e.includes(build.Exclusion{Group: group, Module: module})
}

// includes reports whether all that a pattern matches is shut out.
func (e exclusions) includes(pattern build.Exclusion) bool {
	return slices.ContainsFunc(e, func(own build.Exclusion) bool {
		return (own.Group == "*" || own.Group == pattern.Group) && (own.Module == "*" || own.Module == pattern.Module)
	})
}

func (e exclusions) covers(other exclusions) bool {
	return !slices.ContainsFunc(other, func(pattern build.Exclusion) bool { return !e.includes(pattern) })
}

func (e exclusions) with(more []build.Exclusion) exclusions {
	for _, pattern := range more {
		if !e.includes(pattern) {
			e = append(slices.Clip(e), pattern)
		}
	}
	return e
}

// common returns what both shut out.
func (e exclusions) common(other exclusions) (both exclusions) {
	narrower := func(a, b string) (string, bool) {
		if a == "*" {
			return b, true
		}
		return a, a == b || b == "*"
	}
	for _, a := range e {
		for _, b := range other {
			group, sameGroup := narrower(a.Group, b.Group)
			if module, sameModule := narrower(a.Module, b.Module); sameGroup && sameModule {
				both = both.with([]build.Exclusion{{Group: group, Module: module}})
			}
		}
	}
	return both
}
