// Package ecosystem defines how JavaScript's packages are named and ordered.
package ecosystem

import (
	"strings"

	"salve/internal/version"
	"salve/internal/vuln"
)

// NPM is the ecosystem of the npm registry.
var NPM = vuln.Define("npm", vuln.Rules{
	ParseVersion: version.OSVOrder("npm", version.Numeric),
	IsPrerelease: version.IsSemverPrerelease,
	IsMajor:      version.LeavesCaretRange,
	PURLType:     "npm",
	Aliases:      strings.Fields("yarn pnpm bun node-pkg node"),
})
