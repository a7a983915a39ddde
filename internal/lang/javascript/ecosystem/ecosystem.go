// Package ecosystem defines how JavaScript's packages are named and ordered.
package ecosystem

import (
	"strings"

	"deps.dev/util/semver"

	"salve/internal/version"
	"salve/internal/vuln"
)

// NPM is the ecosystem of the npm registry.
var NPM = vuln.Define("npm", vuln.Rules{
	ParseVersion: version.OSVOrder("npm", version.Numeric),
	IsPrerelease: version.IsSemverPrerelease,
	IsMajor:      version.LeavesCaretRange,
	InRange:      InRange,
	PURLType:     "npm",
	Aliases:      strings.Fields("yarn pnpm bun node-pkg node"),
})

// InRange is npm's [vuln.Rules.InRange]. A tag, a path or a URL is no range. A prerelease
// is held if it lies between the bounds, as for `npm audit`.
func InRange(versions, version string) (holds, known bool) {
	constraint, err := semver.NPM.ParseConstraint(versions)
	if err != nil {
		return false, false
	}
	parsed, err := semver.NPM.Parse(version)
	return err == nil && constraint.MatchVersionPrerelease(parsed), err == nil
}
