package notes

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"salve/internal/vuln"
)

var ecosystems = []vuln.Ecosystem{vuln.PyPI, vuln.NPM, vuln.Go, vuln.Cargo, vuln.RubyGems, vuln.Maven}

// normalize gives each field the one spelling that the rest of salve expects.
func (n *Note) normalize() error {
	if n.Ecosystem == "" {
		n.Ecosystem = vuln.PyPI
	}
	i := slices.IndexFunc(ecosystems, func(e vuln.Ecosystem) bool { return strings.EqualFold(string(e), string(n.Ecosystem)) })
	if i < 0 {
		return fmt.Errorf("unknown ecosystem %.60q; use one of %v", n.Ecosystem, ecosystems)
	}
	n.Ecosystem = ecosystems[i]
	n.Package = n.Ecosystem.Normalize(n.Package)
	if strings.HasPrefix(strings.ToUpper(n.CVE), "CVE-") {
		n.CVE = strings.ToUpper(n.CVE)
	}
	if n.Patterns == nil {
		n.Patterns = []string{}
	}
	n.Platform, n.Evidence = strings.ToLower(n.Platform), Evidence(strings.ToLower(string(n.Evidence)))
	trimAll(n.Symbols, n.DirectSymbols, n.Triggers, n.HarmlessUsers, n.CheckedIn)
	for i := range n.Condition {
		clause := &n.Condition[i]
		clause.From = strings.ToLower(clause.From)
		trimAll(clause.On, clause.Is, clause.IsNot)
	}
	return nil
}

func trimAll(lists ...[]string) {
	for _, list := range lists {
		for i, item := range list {
			list[i] = strings.TrimSpace(item)
		}
	}
}

// validate refuses what would otherwise match nothing, or dismiss by accident.
func (n Note) validate() error {
	for _, required := range []struct{ name, value string }{
		{"cve_id", n.CVE}, {"package", n.Package}, {"summary", n.Summary}, {"guidance", n.Guidance},
	} {
		if required.value == "" {
			return fmt.Errorf("%q is missing or empty; every note needs cve_id, package, summary and guidance", required.name)
		}
	}
	if !strings.Contains(n.CVE, "-") || !isWord(n.CVE, "-_.:") {
		return fmt.Errorf("cve_id %.60q is not an advisory id; give one id, such as CVE-2020-1747 or GHSA-6757-jp84-gxfx", n.CVE)
	}
	if n.Ecosystem == vuln.PyPI && !isWord(n.Package, "-") {
		return fmt.Errorf("package %.60q is not a package name; give one name, with no version or extras", n.Package)
	}
	if n.Platform != "" && n.Platform != Windows {
		return fmt.Errorf(`unknown platform %.60q; write %q, or leave "platform" out`, n.Platform, Windows)
	}
	if !slices.Contains(evidenceKinds, n.Evidence) {
		return fmt.Errorf(`unknown evidence %.60q; write %q, %q or %q`, n.Evidence, EvidenceFix, EvidenceRelease, EvidenceAdvisory)
	}
	for _, trigger := range n.Triggers {
		if !isIdentifier(trigger) {
			return fmt.Errorf("trigger %.60q is not an identifier; give one bare name, with no dots or brackets, such as xmlattr", trigger)
		}
	}
	return n.validateSymbols()
}

// validateNPM differs since a package's exports can stand alone, and since
// JavaScript's arguments have no names.
func (n Note) validateNPM() error {
	for _, symbol := range n.AllSymbols() {
		if rest, ok := strings.CutPrefix(symbol, n.Package); !ok || rest != "" && (!strings.ContainsAny(rest[:1], "./") || !isWord(rest, "_$#./-@")) {
			return fmt.Errorf("symbol %.60q is not a name in the package; leave out brackets, and write it like %[2]s.parse or %[2]s/lib/file.parse", symbol, n.Package)
		}
	}
	if len(n.Triggers)+len(n.Platform) > 0 {
		return errors.New(`"triggers" and "platform" are not read for npm; say it in "requires"`)
	}
	if len(n.Condition) > 0 && (len(n.DirectSymbols) == 0 || len(n.Symbols) > 0) {
		return errors.New(`for npm, "condition" is on calls of exports; list them in "direct_symbols", and leave "symbols" out`)
	}
	for i, clause := range n.Condition {
		if _, _, ok := clause.Position(); !ok || clause.From != FromOutside {
			return clauseError(i, errors.New(`for npm, give a position and an origin, as in {"argument": "1", "from": "outside"}`))
		}
		clause.Argument = "position"
		if err := clause.validate(n.DirectSymbols); err != nil {
			return clauseError(i, err)
		}
	}
	return nil
}

func (n Note) validateSymbols() error {
	if n.Ecosystem == vuln.NPM {
		return n.validateNPM()
	}
	for _, symbol := range n.AllSymbols() {
		if n.Ecosystem == vuln.PyPI && !isDotted(symbol) {
			return fmt.Errorf("symbol %.60q is not a dotted name; start with the module and leave out brackets, as in yaml.load", symbol)
		}
	}
	if len(n.Symbols) == 0 && len(n.Condition)+len(n.DirectSymbols) > 0 {
		return errors.New(`"condition" and "direct_symbols" mean nothing without "symbols"; add it, or remove them`)
	}
	for i, clause := range n.Condition {
		if err := clause.validate(n.AllSymbols()); err != nil {
			return clauseError(i, err)
		}
	}
	return nil
}

func (c Clause) validate(symbols []string) error {
	if !isIdentifier(c.Argument) {
		return fmt.Errorf(`argument %.60q is not a parameter name; set "argument" to the name in the function's def`, c.Argument)
	}
	if c.Attribute != "" && !isIdentifier(c.Attribute) {
		return fmt.Errorf("attribute %.60q is not an attribute name; give the bare name, such as verify", c.Attribute)
	}
	if tests := min(len(c.From), 1) + min(len(c.Is), 1) + min(len(c.IsNot), 1); tests != 1 {
		return fmt.Errorf(`it has %d of "from", "is" and "is_not"; give each clause exactly one`, tests)
	}
	if c.From != "" && c.From != FromOutside {
		return fmt.Errorf("unknown origin %.60q; the one value of \"from\" is %q", c.From, FromOutside)
	}
	for _, symbol := range c.On {
		if !slices.Contains(symbols, symbol) {
			return fmt.Errorf(`"on" names %.60q, which is not in "symbols"; spell it the same in both`, symbol)
		}
	}
	for _, value := range slices.Concat(c.Is, c.IsNot) {
		if !isLiteral(value) && !isDotted(value) {
			return fmt.Errorf(`%.60q is neither a Python literal nor a dotted name; write it like "False", "'text'" or "yaml.SafeLoader"`, value)
		}
	}
	return nil
}

// isWord reports whether text holds only letters, digits and the given marks.
func isWord(text, marks string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(marks, r)
	})
}

func isIdentifier(text string) bool {
	return isWord(text, "_") && !isDigit(text[0])
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// isDotted reports whether text is two or more identifiers, joined by dots.
func isDotted(text string) bool {
	for part := range strings.SplitSeq(text, ".") {
		if !isIdentifier(part) {
			return false
		}
	}
	return strings.Contains(text, ".")
}

// isLiteral reports whether text is a Python constant, number or quoted string.
func isLiteral(text string) bool {
	if text == "True" || text == "False" || text == "None" {
		return true
	}
	if number := strings.TrimPrefix(text, "-"); number != "" && isDigit(number[0]) {
		_, err := strconv.ParseFloat(number, 64)
		return err == nil
	}
	text = strings.TrimPrefix(text, "b")
	return len(text) >= 2 && (text[0] == '\'' || text[0] == '"') && text[len(text)-1] == text[0]
}
