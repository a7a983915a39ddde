// Package version orders versions as each ecosystem's own tools do.
package version

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/osv-scalibr/semantic"

	"salve/internal/vuln"
)

// maxLength keeps the arithmetic on a hostile version cheap.
const maxLength = 256

var (
	// ErrInvalid is wrapped by the error for text that has no place in the order.
	ErrInvalid = errors.New("not a version")
	// ErrUnknownEcosystem is wrapped by the error for an ecosystem with no known order.
	ErrUnknownEcosystem = errors.New("no version order is known")
)

// A Version is a parsed version, for comparing many times.
type Version struct {
	text   string
	parsed semantic.Version
}

// Compare returns -1, 0 or +1 as a is lower than, equal to or higher than b.
func Compare(eco vuln.Ecosystem, a, b string) (int, error) {
	first, err := Parse(eco, a)
	if err != nil {
		return 0, err
	}
	second, err := Parse(eco, b)
	if err != nil {
		return 0, err
	}
	return first.Compare(second), nil
}

// Parse reads a version of one of vuln's ecosystems, or of a Linux distribution
// under its OSV name, such as "Rocky Linux:9". It is lenient, since advisories
// cite versions that today's installers would refuse.
func Parse(eco vuln.Ecosystem, text string) (Version, error) {
	spelling, ok := respell(eco, strings.TrimSpace(text))
	if !ok {
		return Version{}, fmt.Errorf("%.60q is %w of %s", text, ErrInvalid, eco)
	}
	parsed, err := semantic.Parse(spelling, string(eco))
	if errors.Is(err, semantic.ErrUnsupportedEcosystem) {
		return Version{}, fmt.Errorf("%w for %s", ErrUnknownEcosystem, eco)
	}
	if err != nil {
		return Version{}, fmt.Errorf("%.60q is %w of %s", text, ErrInvalid, eco)
	}
	return Version{text: text, parsed: parsed}, nil
}

// Compare returns -1, 0 or +1 as v is lower than, equal to or higher than w,
// which must be of the same ecosystem.
func (v Version) Compare(w Version) int {
	order, err := v.parsed.Compare(w.parsed)
	if err != nil {
		return strings.Compare(v.text, w.text)
	}
	return max(-1, min(order, 1))
}

// String returns the version as it was written.
func (v Version) String() string { return v.text }

// respell returns the spelling that the ecosystem's order understands, and
// whether there is one.
func respell(eco vuln.Ecosystem, text string) (string, bool) {
	if text == "" || len(text) > maxLength {
		return "", false
	}
	switch eco {
	case vuln.PyPI:
		return asPEP440(text)
	case vuln.Go:
		text = goSemver(text)
	case vuln.NPM, vuln.Cargo, vuln.RubyGems, vuln.Packagist, vuln.NuGet:
		text = strings.TrimLeft(text, "=vV")
	default:
		return text, true
	}
	return text, text != "" && '0' <= text[0] && text[0] <= '9'
}

// goSemver spells module versions ("v1.2.3") and Go releases ("go1.21rc2") as
// Go's advisories do ("1.2.3", "1.21.0-rc.2").
func goSemver(text string) string {
	text = strings.TrimPrefix(strings.TrimPrefix(text, "go"), "v")
	if strings.ContainsAny(text, "-+") {
		return text
	}
	for _, phase := range []string{"alpha", "beta", "rc"} {
		if release, number, found := strings.Cut(text, phase); found {
			if strings.Count(release, ".") == 1 {
				release += ".0"
			}
			return release + "-" + phase + "." + number
		}
	}
	return text
}
