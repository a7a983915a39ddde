package managers

import (
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/javascript/ecosystem"
	"salve/internal/version"
)

var (
	comparator = regexp.MustCompile(`([<>]=?|~>?|[=^])?\s*v?([0-9xX*]+(?:\.[0-9xX*]+){0,2})(-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?`)
	hyphenated = regexp.MustCompile(`(\S+)\s+-\s+(\S+)`)
)

// satisfies reports whether one of npm's ranges allows a version.
func satisfies(spec, version string) bool {
	holds, _ := ecosystem.InRange(spec, version)
	return holds || spec == "latest"
}

func isBelow(a, b string) bool {
	order, err := version.Compare(ecosystem.NPM, a, b)
	return err == nil && order < 0
}

// movedRange returns a range in the same style that starts at a version. A range
// with an upper bound of its own has no such style, and gives false.
func movedRange(spec, to string) (string, bool) {
	all := comparator.FindAllStringSubmatchIndex(spec, -1)
	if len(all) == 0 || strings.Contains(spec, "<") || hyphenated.MatchString(spec) {
		return "^" + to, false
	}
	last := all[len(all)-1]
	operator, numbers := "", strings.Split(spec[last[4]:last[5]], ".")
	if last[2] >= 0 {
		operator = spec[last[2]:last[3]]
	}
	wild := slices.IndexFunc(numbers, func(n string) bool { return strings.ContainsAny(n, "xX*") })
	switch {
	case operator == ">":
		return spec, true
	case wild >= 0:
		copy(numbers[:wild], strings.Split(to, "."))
		to = strings.Join(numbers, ".")
	case operator == "" && len(numbers) < 3:
		copy(numbers, strings.Split(to, "."))
		to = strings.Join(numbers, ".")
	}
	return spec[:last[4]] + to + spec[last[1]:], true
}
