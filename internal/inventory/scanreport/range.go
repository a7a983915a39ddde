package scanreport

import (
	"regexp"
	"slices"
	"strings"

	"salve/internal/version"
	"salve/internal/vuln"
)

// A Range is a set of versions as advisories write it: ">=4.0.0 <4.3.1 || <2.6.9".
type Range string

var comparison = regexp.MustCompile(`(>=|<=|<|>|\^|=)\s*(\d[^\s,|<>]*)`)

// MayHold reports whether the range is not shown to leave a package's version out.
func (r Range) MayHold(pkg vuln.Package) bool {
	return slices.ContainsFunc(strings.Split(string(r), "||"), func(span string) bool {
		return !slices.ContainsFunc(comparison.FindAllStringSubmatch(span, -1), func(bound []string) bool {
			order, err := version.Compare(pkg.Ecosystem, pkg.Version, bound[2])
			if err != nil || strings.Count(bound[2], ".") < 2 {
				return false // "<=4.1" takes in every 4.1.x
			}
			return map[string]bool{">=": order < 0, ">": order <= 0, "<=": order > 0, "<": order >= 0, "=": order != 0}[bound[1]]
		})
	})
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
