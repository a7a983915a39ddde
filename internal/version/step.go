package version

import (
	"regexp"
	"strconv"
	"strings"
)

// firstYear is the lowest first number of a version that is taken for a date.
const firstYear = 1990

var releaseNumbers = regexp.MustCompile(`^v?(\d+)(?:\.(\d+))?`)

// ChangesFirstNumber is a [vuln.Rules.IsMajor]. A year does not count as a first number.
func ChangesFirstNumber(from, to string) bool { return isMajor(from, to, false) }

// LeavesCaretRange is [ChangesFirstNumber], but the second number counts too while the first is 0.
func LeavesCaretRange(from, to string) bool { return isMajor(from, to, true) }

func isMajor(from, to string, caret bool) bool {
	a, b := releaseNumbers.FindStringSubmatch(from), releaseNumbers.FindStringSubmatch(to)
	if a == nil || b == nil {
		return true
	}
	if first, _ := strconv.Atoi(a[1]); first >= firstYear {
		return false
	}
	return a[1] != b[1] || caret && a[1] == "0" && a[2] != b[2]
}

// IsSemverPrerelease is the [vuln.Rules.IsPrerelease] of semantic versioning.
func IsSemverPrerelease(text string) bool {
	release, _, _ := strings.Cut(text, "+")
	return strings.Contains(release, "-")
}
