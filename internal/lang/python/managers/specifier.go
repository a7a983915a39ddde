package managers

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"salve/internal/lang/python/depfiles"
	"salve/internal/lang/python/pep508"
	"salve/internal/skill/deps/edit"
)

// A clause is an operator of PEP 440 or of Poetry, and the version after it.
type clause struct {
	operator, version string
	// at is the place of the version.
	at span
}

// A specifier is a list of alternatives, of which only Poetry's has several.
type specifier [][]clause

var clausePattern = regexp.MustCompile(`\|+|([=~!<>^]*)` + gap + `([0-9v][A-Za-z0-9.*+!_-]*)`)

func (d *document) specifierOf(found declaration) specifier {
	text, offset := d.text(found.specifier), found.specifier.start
	s := specifier{nil}
	for _, m := range clausePattern.FindAllStringSubmatchIndex(text, -1) {
		if m[4] < 0 {
			s = append(s, nil)
			continue
		}
		c := clause{text[m[2]:m[3]], text[m[4]:m[5]], span{offset + m[4], offset + m[5]}}
		s[len(s)-1] = append(s[len(s)-1], c)
	}
	return s
}

// branch returns the alternative that allows a version.
func (s specifier) branch(version string) ([]clause, bool) {
	for _, clauses := range s {
		if !slices.ContainsFunc(clauses, func(c clause) bool { return !c.allows(version) }) {
			return clauses, true
		}
	}
	return nil, false
}

func (c clause) allows(version string) bool {
	return pep508.Requirement{Specifier: depfiles.PoetrySpecifier(c.operator + c.version)}.Allows(version)
}

func (c clause) isCap() bool { return c.operator == "<" || c.operator == "<=" }

// movedTo rewrites the clause's version so that it allows another, at the
// precision that its author chose.
func (c clause) movedTo(version string) edit.Change {
	precision := strings.Count(c.version, ".") + 1
	switch {
	case strings.HasSuffix(c.version, ".*"):
		version = truncated(version, precision-1) + ".*"
	case c.operator == "~=":
		version = truncated(version, precision)
	case c.operator == "<":
		significant := strings.Split(c.version, ".")
		for len(significant) > 1 && significant[len(significant)-1] == "0" {
			significant = significant[:len(significant)-1]
		}
		version = successor(version, len(significant)) + strings.Repeat(".0", precision-len(significant))
	}
	return edit.Change{Start: c.at.start, End: c.at.end, With: version}
}

func segments(version string, n int) []string {
	parsed, _ := pep508.ParseVersion(version) // one that is not valid counts as 0
	numbers := make([]string, n)
	for i := range numbers {
		numbers[i] = strconv.Itoa(parsed.Segment(i))
	}
	return numbers
}

func truncated(version string, n int) string { return strings.Join(segments(version, n), ".") }

// successor returns the first n numbers of a version, with the last one raised.
func successor(version string, n int) string {
	numbers := segments(version, n)
	last, _ := strconv.Atoi(numbers[n-1])
	return strings.Join(append(numbers[:n-1], strconv.Itoa(last+1)), ".")
}
