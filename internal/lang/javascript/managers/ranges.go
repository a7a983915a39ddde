package managers

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"
)

var (
	comparator = regexp.MustCompile(`([<>]=?|~>?|[=^])?\s*v?([0-9xX*]+(?:\.[0-9xX*]+){0,2})(-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?`)
	hyphenated = regexp.MustCompile(`(\S+)\s+-\s+(\S+)`)
)

// isRange tells a range from a tag, a path or a URL.
func isRange(spec string) bool {
	return strings.Trim(comparator.ReplaceAllString(spec, ""), " |-") == ""
}

// satisfies reports whether one of npm's ranges allows a version.
func satisfies(spec, version string) bool {
	if spec == "latest" {
		return true
	}
	return isRange(spec) && slices.ContainsFunc(strings.Split(spec, "||"), func(alternative string) bool {
		comparators := comparator.FindAllStringSubmatch(hyphenated.ReplaceAllString(alternative, ">=$1 <=$2"), -1)
		return !slices.ContainsFunc(comparators, func(c []string) bool { return !compares(c[1], c[2], c[3], "v"+version) })
	})
}

// compares applies one comparator, whose release may leave numbers out.
func compares(operator, release, prerelease, version string) bool {
	var numbers []int
	for part := range strings.SplitSeq(release, ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			break
		}
		numbers = append(numbers, n)
	}
	if len(numbers) == 0 {
		return operator != "<" && operator != ">"
	}
	floor := semver.Compare(version, spell(numbers)+prerelease)
	// below reports whether the version comes before the first n numbers change.
	below := func(n int) bool {
		if n == 3 {
			return floor <= 0 || prerelease != "" && operator == "^" && semver.Compare(version, spell(numbers)) <= 0
		}
		return semver.Compare(version, spell(append(slices.Clone(numbers[:n-1]), numbers[n-1]+1))+"-0") < 0
	}
	switch operator {
	case ">=":
		return floor >= 0
	case "<":
		return floor < 0
	case ">":
		return !below(len(numbers))
	case "<=":
		return below(len(numbers))
	case "~", "~>":
		return floor >= 0 && below(min(2, len(numbers)))
	case "^":
		if first := slices.IndexFunc(numbers, func(n int) bool { return n != 0 }); first >= 0 {
			return floor >= 0 && below(first+1)
		}
	}
	return floor >= 0 && below(len(numbers))
}

func spell(numbers []int) string {
	full := append(slices.Clone(numbers), 0, 0)
	return "v" + strconv.Itoa(full[0]) + "." + strconv.Itoa(full[1]) + "." + strconv.Itoa(full[2])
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
