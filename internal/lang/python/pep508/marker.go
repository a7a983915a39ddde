package pep508

import (
	"fmt"
	"slices"
	"strings"
)

// An Environment gives the values of marker variables, such as sys_platform.
type Environment map[string]string

// Linux returns the environment of CPython at a version such as "3.12" or
// "3.12.4" on 64-bit x86 Linux. Without a patch number it takes a late one.
func Linux(python string) Environment {
	parts := strings.Split(python, ".")
	if len(parts) == 2 {
		parts = append(parts, "99")
	}
	full := strings.Join(parts, ".")
	return Environment{
		"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux", "platform_machine": "x86_64",
		"platform_python_implementation": "CPython", "implementation_name": "cpython",
		"python_version":      strings.Join(parts[:min(2, len(parts))], "."),
		"python_full_version": full, "implementation_version": full,
	}
}

var variables = []string{
	"os_name", "sys_platform", "platform_system", "platform_machine", "platform_release", "platform_version",
	"platform_python_implementation", "implementation_name", "implementation_version",
	"python_version", "python_full_version", "extra", "extras", "dependency_groups",
}

// maxMarkerDepth bounds the nesting of a marker's parentheses.
const maxMarkerDepth = 64

// A marker is a comparison of two operands, or "and" or "or" over its terms.
type marker struct {
	operator    string
	terms       []*marker
	left, right operand
}

type operand struct{ variable, text string }

// holds reports whether m can be true. Markers have no "not", so taking every
// comparison with an unknown variable as true answers exactly that.
func (m *marker) holds(env Environment, extra string) bool {
	switch m.operator {
	case "or":
		return slices.ContainsFunc(m.terms, func(term *marker) bool { return term.holds(env, extra) })
	case "and":
		return !slices.ContainsFunc(m.terms, func(term *marker) bool { return !term.holds(env, extra) })
	}
	left, leftKnown := m.left.value(env, extra)
	right, rightKnown := m.right.value(env, extra)
	if !leftKnown || !rightKnown {
		return true
	}
	if m.left.variable == "extra" || m.right.variable == "extra" {
		left, right = Normalize(left), Normalize(right)
	}
	return compareValues(left, m.operator, right)
}

func (o operand) value(env Environment, extra string) (text string, known bool) {
	switch o.variable {
	case "":
		return o.text, true
	case "extra":
		return extra, true
	}
	text, known = env[o.variable]
	return text, known
}

func compareValues(left, operator, right string) bool {
	if c, err := parseClause(operator + right); err == nil {
		if v, err := ParseVersion(left); err == nil {
			return c.allows(v)
		}
	}
	switch operator {
	case "in":
		return strings.Contains(right, left)
	case "not in":
		return !strings.Contains(right, left)
	case "!=":
		return left != right
	case "<":
		return left < right
	case "<=":
		return left <= right
	case ">":
		return left > right
	case ">=":
		return left >= right
	}
	return left == right
}

// parseMarker returns nil for an empty marker.
func parseMarker(text string) (*marker, error) {
	p := markerParser{rest: strings.TrimSpace(text)}
	if p.rest == "" {
		return nil, nil
	}
	m, err := p.list("or", 0)
	if err == nil && p.rest != "" {
		return nil, p.expected(`"and" or "or"`)
	}
	return m, err
}

// A markerParser's rest never starts with a space.
type markerParser struct{ rest string }

func (p *markerParser) expected(what string) error {
	return fmt.Errorf("in the marker, expected %s, found %s", what, excerpt(p.rest))
}

func (p *markerParser) take(token string) bool {
	rest, ok := strings.CutPrefix(p.rest, token)
	p.rest = strings.TrimSpace(rest)
	return ok
}

func (p *markerParser) list(operator string, depth int) (*marker, error) {
	next := p.term
	if operator == "or" {
		next = func(depth int) (*marker, error) { return p.list("and", depth) }
	}
	m := &marker{operator: operator}
	for more := true; more; more = p.take(operator) {
		term, err := next(depth)
		if err != nil {
			return nil, err
		}
		m.terms = append(m.terms, term)
	}
	return m, nil
}

func (p *markerParser) term(depth int) (*marker, error) {
	if !p.take("(") {
		return p.comparison()
	}
	if depth == maxMarkerDepth {
		return nil, fmt.Errorf("the marker nests more than %d parentheses", maxMarkerDepth)
	}
	m, err := p.list("or", depth+1)
	if err == nil && !p.take(")") {
		return nil, p.expected(`")"`)
	}
	return m, err
}

func (p *markerParser) comparison() (m *marker, err error) {
	m = &marker{}
	if m.left, err = p.operand(); err != nil {
		return nil, err
	}
	switch i := slices.IndexFunc(operators, p.take); {
	case i >= 0:
		m.operator = operators[i]
	case p.take("in"):
		m.operator = "in"
	case p.take("not") && p.take("in"):
		m.operator = "not in"
	default:
		return nil, p.expected("an operator such as ==")
	}
	m.right, err = p.operand()
	return m, err
}

func (p *markerParser) operand() (operand, error) {
	if strings.HasPrefix(p.rest, `"`) || strings.HasPrefix(p.rest, "'") {
		text, rest, closed := strings.Cut(p.rest[1:], p.rest[:1])
		if !closed {
			return operand{}, p.expected("a string with a closing quote")
		}
		p.rest = strings.TrimSpace(rest)
		return operand{text: text}, nil
	}
	word := namePattern().FindString(p.rest)
	name := strings.ReplaceAll(word, ".", "_") // PEP 345 wrote os.name.
	if name == "python_implementation" {
		name = "platform_python_implementation"
	}
	if !slices.Contains(variables, name) {
		return operand{}, p.expected("a quoted string or a variable such as python_version")
	}
	p.take(word)
	return operand{variable: name}, nil
}
