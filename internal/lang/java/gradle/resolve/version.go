package resolve

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	versionPart = regexp.MustCompile(`\d+|[^\d._+-]+`)
	// qualifiers are the words that Gradle does not order by their letters. Any other counts as 0.
	qualifiers = map[string]int{"dev": -1, "rc": 1, "snapshot": 2, "final": 3, "ga": 4, "release": 5, "sp": 6}
)

func isNumber(part string) bool { return part[0] >= '0' && part[0] <= '9' }

// Compare orders versions as Gradle does, which is not quite as Maven does.
func Compare(a, b string) int {
	as, bs := versionPart.FindAllString(a, -1), versionPart.FindAllString(b, -1)
	for i := range min(len(as), len(bs)) {
		if order := compareParts(as[i], bs[i]); order != 0 {
			return order
		}
	}
	// One more number makes a version higher, and one more word makes it lower.
	switch {
	case len(as) > len(bs) && isNumber(as[len(bs)]), len(as) < len(bs) && !isNumber(bs[len(as)]):
		return 1
	case len(as) != len(bs):
		return -1
	}
	return 0
}

func compareParts(a, b string) int {
	switch {
	case isNumber(a) && isNumber(b):
		a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
		return cmp.Or(len(a)-len(b), strings.Compare(a, b))
	case isNumber(a):
		return 1
	case isNumber(b):
		return -1
	}
	if x, y := qualifiers[strings.ToLower(a)], qualifiers[strings.ToLower(b)]; x != 0 || y != 0 {
		return x - y
	}
	return strings.Compare(a, b)
}

// prevails orders the versions in a conflict. Gradle compares the leading numbers first, and
// of those that share them takes one with no qualifier.
func prevails(a, b string) int {
	baseA, baseB := leadingNumbers.FindString(a), leadingNumbers.FindString(b)
	switch order := Compare(baseA, baseB); {
	case order != 0:
		return order
	case a == baseA && b != baseB:
		return 1
	case b == baseB && a != baseA:
		return -1
	}
	return cmp.Or(Compare(a, b), strings.Compare(a, b))
}

var leadingNumbers = regexp.MustCompile(`^\d+(\.\d+)*`)

// allows reports whether a version fits a range, a prefix such as "1.+", or "latest.release".
func allows(selector, version string) bool {
	if strings.HasPrefix(selector, "latest.") {
		return selector != "latest.release" || !strings.HasSuffix(version, "-SNAPSHOT")
	}
	if prefix, ok := strings.CutSuffix(selector, "+"); ok {
		return strings.HasPrefix(version, prefix)
	}
	if len(selector) < 3 || !strings.ContainsAny(selector[:1], "[](") {
		return selector == version
	}
	low, high, isRange := strings.Cut(strings.ReplaceAll(selector[1:len(selector)-1], " ", ""), ",")
	if !isRange {
		return low == version
	}
	if order := Compare(version, low); low != "" && (order < 0 || order == 0 && selector[0] != '[') {
		return false
	}
	if strings.HasSuffix(selector, "]") {
		return high == "" || Compare(version, high) <= 0
	}
	// An open end also shuts out that version's prereleases.
	return high == "" || Compare(version, high) < 0 && !strings.HasPrefix(version, high+"-")
}

func highest(versions []string) string {
	if len(versions) == 0 {
		return ""
	}
	return slices.MaxFunc(versions, prevails)
}
