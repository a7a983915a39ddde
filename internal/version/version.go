// Package version compares versions in their ecosystem's order, and has the parts
// that several ecosystems' orders are made of.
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
	parsed vuln.Version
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

// Parse reads a version of a language's ecosystem, or of a Linux distribution under
// its OSV name, such as "Rocky Linux:9".
func Parse(eco vuln.Ecosystem, text string) (Version, error) {
	parse := eco.Rules().ParseVersion
	if parse == nil {
		parse = OSVOrder(eco, AsWritten)
	}
	if trimmed := strings.TrimSpace(text); trimmed != "" && len(trimmed) <= maxLength {
		if parsed, ok := parse(trimmed); ok {
			return Version{text, parsed}, nil
		}
		if _, ordered := parse("1"); !ordered && eco.Rules().ParseVersion == nil {
			return Version{}, fmt.Errorf("%w for %s", ErrUnknownEcosystem, eco)
		}
	}
	return Version{}, fmt.Errorf("%.60q is %w of %s", text, ErrInvalid, eco)
}

// Compare returns -1, 0 or +1 as v is lower than, equal to or higher than w,
// which must be of the same ecosystem.
func (v Version) Compare(w Version) int { return max(-1, min(v.parsed.Compare(w.parsed), 1)) }

// String returns the version as it was written.
func (v Version) String() string { return v.text }

// OSVOrder returns a [vuln.Rules.ParseVersion] with the order that OSV has for an ecosystem.
// Respell returns the spelling that this order understands, and whether there is one.
func OSVOrder(eco vuln.Ecosystem, respell func(text string) (string, bool)) func(string) (vuln.Version, bool) {
	return func(text string) (vuln.Version, bool) {
		spelling, ok := respell(text)
		if !ok {
			return nil, false
		}
		parsed, err := semantic.Parse(spelling, string(eco))
		return osvVersion{spelling, parsed}, err == nil
	}
}

type osvVersion struct {
	text   string
	parsed semantic.Version
}

func (v osvVersion) Compare(other vuln.Version) int {
	w := other.(osvVersion)
	if order, err := v.parsed.Compare(w.parsed); err == nil {
		return order
	}
	return strings.Compare(v.text, w.text)
}

// AsWritten is the respelling for an order in which any text has a place.
func AsWritten(text string) (string, bool) { return text, true }

// Numeric is the respelling for versions that start with a digit, after any "v" or "=".
func Numeric(text string) (string, bool) {
	text = strings.TrimLeft(text, "=vV")
	return text, text != "" && '0' <= text[0] && text[0] <= '9'
}
