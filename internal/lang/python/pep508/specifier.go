package pep508

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/lists"
)

// A Specifier is a set of versions, such as ">=1,<2". The zero value holds all.
type Specifier struct{ clauses []clause }

type clause struct {
	operator, operand string
	version           Version
	wildcard          bool
	// literal clauses compare text: ===, or == with what is not a version.
	literal bool
}

// Longer operators come before their prefixes.
var operators = []string{"===", "==", "~=", "!=", "<=", ">=", "<", ">"}

// ParseSpecifier reads comma-separated clauses. It also reads the forms that
// old releases hold and old installers took, such as ">=3.6.*" and "==2013d".
func ParseSpecifier(text string) (Specifier, error) {
	var s Specifier
	for part := range strings.SplitSeq(text, ",") {
		if part = strings.TrimSpace(part); part == "" {
			continue
		}
		c, err := parseClause(part)
		if err != nil {
			return Specifier{}, err
		}
		s.clauses = append(s.clauses, c)
	}
	return s, nil
}

func parseClause(text string) (clause, error) {
	i := slices.IndexFunc(operators, func(op string) bool { return strings.HasPrefix(text, op) })
	if i < 0 {
		return clause{}, fmt.Errorf("expected an operator such as == or >=, found %s", excerpt(text))
	}
	c := clause{operator: operators[i], operand: strings.TrimSpace(text[len(operators[i]):])}
	bare, wildcard := strings.CutSuffix(c.operand, ".*")
	var err error
	c.version, err = ParseVersion(bare)
	c.wildcard = wildcard
	equality := c.operator == "==" || c.operator == "!="
	switch {
	case c.operator == "===" && ValidName(strings.NewReplacer("+", ".", "!", ".").Replace(c.operand)):
		c.literal = true
	case err != nil && equality && ValidName(c.operand) && isNumber(c.operand[:1]):
		c.literal = true
	case err != nil:
		return clause{}, err
	case c.operator == "===", c.version.text != bare:
		return clause{}, fmt.Errorf("expected a version, found %s", excerpt(c.operand))
	case c.operator == "~=" && len(c.version.release) < 2:
		return clause{}, fmt.Errorf("~= needs a version with two parts or more, found %s", excerpt(c.operand))
	}
	return c, nil
}

// String returns the clauses without spaces.
func (s Specifier) String() string {
	return strings.Join(lists.Map(s.clauses, func(c clause) string { return c.operator + c.operand }), ",")
}

// Pin returns the one version that s asks for: == without a wildcard, or ===.
func (s Specifier) Pin() (version string, ok bool) {
	for _, c := range s.clauses {
		if c.operator == "===" || c.operator == "==" && !c.wildcard {
			return c.operand, true
		}
	}
	return "", false
}

// LowerBound returns the version below which s allows none, or "" if it has no such bound.
func (s Specifier) LowerBound() string {
	var highest Version
	for _, c := range s.clauses {
		if !c.literal && slices.Contains([]string{">=", ">", "~=", "=="}, c.operator) && (highest.text == "" || c.version.Compare(highest) > 0) {
			highest = c.version
		}
	}
	return highest.text
}

// NamesPrerelease reports whether s opts in to pre-releases by naming one.
func (s Specifier) NamesPrerelease() bool {
	return slices.ContainsFunc(s.clauses, func(c clause) bool { return c.operator != "!=" && c.version.Prerelease() })
}

// Allows reports whether v satisfies every clause.
func (s Specifier) Allows(v Version) bool {
	for i := range s.clauses {
		if !s.clauses[i].allows(v) {
			return false
		}
	}
	return true
}

// allowsLegacy is Allows for text that is not a version, and so has no order.
func (s Specifier) allowsLegacy(text string) bool {
	return !slices.ContainsFunc(s.clauses, func(c clause) bool { return !c.allowsText(text) })
}

func (c *clause) allowsText(text string) bool {
	same := c.literal && strings.EqualFold(text, c.operand)
	return same != (c.operator == "!=")
}

func (c *clause) allows(v Version) bool {
	if c.literal {
		return c.allowsText(v.text)
	}
	bound := c.version
	order := v.comparePublic(bound)
	switch c.operator {
	case "==":
		return c.equals(v)
	case "!=":
		return !c.equals(v)
	case "~=":
		return order >= 0 && sharesPrefix(v, bound, len(bound.release)-1)
	case "<=":
		return order <= 0
	case ">=":
		return order >= 0
	case "<": // <2 leaves out 2's own pre-releases.
		return order < 0 && (bound.Prerelease() || !v.Prerelease() || v.compareRelease(bound) != 0)
	}
	// >2 leaves out 2's own post-releases.
	ownPost := v.post != "" && bound.post == "" && bound.dev == "" &&
		v.compareRelease(bound) == 0 && v.phase == bound.phase && v.pre == bound.pre
	return order > 0 && !ownPost
}

func (c *clause) equals(v Version) bool {
	switch {
	case c.wildcard:
		return sharesPrefix(v, c.version, len(c.version.release))
	case len(c.version.local) > 0:
		return v.Compare(c.version) == 0
	}
	return v.comparePublic(c.version) == 0
}

func sharesPrefix(v, w Version, segments int) bool {
	for i := range segments {
		if v.segment(i) != w.segment(i) {
			return false
		}
	}
	return v.epoch == w.epoch
}
