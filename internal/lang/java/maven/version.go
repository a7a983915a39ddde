package maven

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/version"
)

var (
	parseVersion = version.OSVOrder("Maven", version.AsWritten)
	timestamped  = regexp.MustCompile(`-\d{8}\.\d{6}-\d+$`)
	prerelease   = regexp.MustCompile(`(?i)(^|[^a-z])((alpha|beta|milestone|rc|cr|snapshot|preview|pre|pr|ea|dev)($|[^a-z])|[abm]\d)`)
)

// Compare returns -1, 0 or +1 as version a is lower than, equal to or higher than b.
func Compare(a, b string) int {
	first, ok := parseVersion(a)
	second, okToo := parseVersion(b)
	if !ok || !okToo {
		return strings.Compare(a, b)
	}
	return first.Compare(second)
}

// IsPrerelease reports whether a version has a qualifier that publishers give to unfinished releases.
func IsPrerelease(version string) bool { return prerelease.MatchString(version) }

// baseVersion turns a deployed snapshot's version into that of its folder.
func baseVersion(version string) string { return timestamped.ReplaceAllString(version, "-SNAPSHOT") }

// IsRange reports whether a version is written as a range, such as "[1.2,2)" or "[1.2]".
func IsRange(text string) bool { return strings.HasPrefix(text, "[") || strings.HasPrefix(text, "(") }

// A Range is a union of intervals of versions.
type Range []interval

// An empty bound is none.
type interval struct {
	low, high         string
	withLow, withHigh bool
}

// ParseRange reads a range such as "(,1.0],[1.2,)".
func ParseRange(text string) (Range, error) {
	var r Range
	for rest := strings.TrimSpace(text); rest != "" || r == nil; {
		end := strings.IndexAny(rest, "])")
		if !IsRange(rest) || end < 0 || strings.Count(rest[:end], ",") > 1 {
			return nil, fmt.Errorf("%q is not a range of versions; correct it", text)
		}
		low, high, two := strings.Cut(rest[1:end], ",")
		if !two {
			high = low
		}
		r = append(r, interval{strings.TrimSpace(low), strings.TrimSpace(high), rest[0] == '[', rest[end] == ']'})
		rest = strings.TrimLeft(rest[end+1:], ", ")
	}
	return r, nil
}

// Holds reports whether a version is in the range.
func (r Range) Holds(version string) bool {
	return slices.ContainsFunc(r, func(i interval) bool {
		above, below := Compare(version, i.low), Compare(i.high, version)
		return (i.low == "" || above > 0 || above == 0 && i.withLow) && (i.high == "" || below > 0 || below == 0 && i.withHigh)
	})
}

// only returns the version of a range that holds just one.
func (r Range) only() (version string, ok bool) {
	if len(r) != 1 || r[0].low == "" || r[0].low != r[0].high {
		return "", false
	}
	return r[0].low, true
}

var flavour = regexp.MustCompile(`[.-](jre\d*|android|jdk\d+|java\d+|jakarta)\b`)

// Flavour returns the part of a version that names a platform, as in "31.1-jre", or "".
func Flavour(version string) string { return flavour.FindString(version) }
