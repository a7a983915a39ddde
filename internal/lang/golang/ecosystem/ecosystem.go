// Package ecosystem defines how Go's modules are named and ordered.
package ecosystem

import (
	"strings"

	"golang.org/x/mod/module"

	"salve/internal/version"
	"salve/internal/vuln"
)

// Go is the ecosystem of Go modules, with the standard library as "stdlib".
var Go = vuln.Define("Go", vuln.Rules{
	ParseVersion: version.OSVOrder("Go", asSemver),
	IsPrerelease: func(text string) bool { return version.IsSemverPrerelease(text) && !module.IsPseudoVersion("v"+text) },
	IsMajor:      version.ChangesFirstNumber,
	PURLType:     "golang",
	Canonical:    canonical,
	Aliases:      strings.Fields("go-module gomod gobinary"),
	ToPURL:       toPURL,
	FromPURL:     fromPURL,
})

const stdlib = "stdlib"

// asSemver spells module versions ("v1.2.3") and Go releases ("go1.21rc2") as
// Go's advisories do ("1.2.3", "1.21.0-rc.2").
func asSemver(text string) (string, bool) {
	text = bare(text)
	if strings.ContainsAny(text, "-+") {
		return text, startsWithDigit(text)
	}
	for _, phase := range []string{"alpha", "beta", "rc"} {
		if release, number, found := strings.Cut(text, phase); found {
			if strings.Count(release, ".") == 1 {
				release += ".0"
			}
			return release + "-" + phase + "." + number, startsWithDigit(text)
		}
	}
	return text, startsWithDigit(text)
}

// canonical gives a module's version the "v" of go.mod, and the standard library's none.
func canonical(name, text string) string {
	// A toolchain may add its experiments, as in "go1.21.4 X:boringcrypto".
	text, _, _ = strings.Cut(text, " X:")
	if text = bare(text); name == stdlib || !startsWithDigit(text) {
		return text
	}
	return "v" + text
}

func bare(text string) string { return strings.TrimPrefix(strings.TrimPrefix(text, "go"), "v") }

func startsWithDigit(text string) bool { return text != "" && '0' <= text[0] && text[0] <= '9' }
