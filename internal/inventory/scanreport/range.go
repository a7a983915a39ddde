package scanreport

import (
	"regexp"
	"slices"

	"salve/internal/vuln"
)

// A Range is a set of versions as advisories write it: ">=4.0.0 <4.3.1 || <2.6.9".
type Range string

var comparison = regexp.MustCompile(`(>=|<=|<|>|\^|=)\s*(\d[^\s,|<>]*)`)

// MayHold reports whether the range is not shown to leave a package's version out.
func (r Range) MayHold(pkg vuln.Package) bool {
	inRange := pkg.Ecosystem.Rules().InRange
	if inRange == nil {
		return true
	}
	holds, known := inRange(string(r), pkg.Version)
	return holds || !known
}

// Bounds returns the versions that follow any of the operators.
func (r Range) Bounds(operators ...string) []string {
	var versions []string
	for _, bound := range comparison.FindAllStringSubmatch(string(r), -1) {
		if slices.Contains(operators, bound[1]) {
			versions = append(versions, bound[2])
		}
	}
	return versions
}
