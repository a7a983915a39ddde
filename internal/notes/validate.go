package notes

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"salve/internal/vuln"
)

// normalize gives each field the one spelling that the rest of salve expects.
// known keeps the facts that have been read.
func (n *Note) normalize(dialects Dialects, known map[vuln.Ecosystem]facts) error {
	n.Ecosystem = cmp.Or(n.Ecosystem, dialects.Default())
	ecosystems := slices.Sorted(maps.Keys(dialects))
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
	n.AppliesTo = strings.ToLower(n.AppliesTo)
	trimAll(n.Symbols, n.DirectSymbols, n.Triggers, n.HarmlessUsers, n.CheckedIn)
	if known[n.Ecosystem] == nil {
		known[n.Ecosystem] = readFacts(dialects[n.Ecosystem].BuiltIn)
	}
	for _, clauses := range [][]Clause{n.Condition, n.Via, n.Needs} {
		normalizeClauses(clauses, nil)
		known[n.Ecosystem].complete(clauses)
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
	if !strings.Contains(n.CVE, "-") || !IsWord(n.CVE, "-_.:") || strings.ContainsFunc(n.CVE, func(r rune) bool { return r > unicode.MaxASCII }) {
		return fmt.Errorf("cve_id %.60q is not an advisory id; give one id, such as CVE-2020-1747 or GHSA-6757-jp84-gxfx", n.CVE)
	}
	if n.Platform != "" && n.Platform != Windows {
		return fmt.Errorf(`unknown platform %.60q; write %q, or leave "platform" out`, n.Platform, Windows)
	}
	if !slices.Contains([]string{"", Server, Browser, Output, DevServer}, n.AppliesTo) {
		return fmt.Errorf(`unknown place %.60q; write %q, %q, %q or %q, or leave "applies_to" out`, n.AppliesTo, Server, Browser, Output, DevServer)
	}
	if !slices.Contains(evidenceKinds, n.Evidence) {
		return fmt.Errorf(`unknown evidence %.60q; write %q, %q, %q or %q`, n.Evidence, EvidenceFix, EvidenceRelease, EvidenceAdvisory, EvidenceDraft)
	}
	for _, trigger := range n.Triggers {
		if !isIdentifier(trigger) {
			return fmt.Errorf("trigger %.60q is not an identifier; give one bare name, with no dots or brackets, such as xmlattr", trigger)
		}
	}
	return cmp.Or(validatePreconditions("via", n.Via), validatePreconditions("needs", n.Needs))
}

// CheckCondition refuses a condition that is not on named arguments of the note's symbols.
func (n Note) CheckCondition() error {
	if len(n.Symbols) == 0 && len(n.Condition)+len(n.DirectSymbols) > 0 {
		return errors.New(`"condition" and "direct_symbols" mean nothing without "symbols"; add it, or remove them`)
	}
	return n.CheckClauses(func(c Clause) error {
		if !isIdentifier(c.Argument) {
			return fmt.Errorf(`argument %.60q is not a parameter name; set "argument" to the name in the function's def`, c.Argument)
		}
		return nil
	})
}

// CheckClauses refuses a clause that fails a language's own check, or those of every language.
func (n Note) CheckClauses(own func(Clause) error) error {
	for i, clause := range n.Condition {
		if clause.subjects() > 0 {
			return clauseError("condition", i, errors.New(`it is no test of an argument of the note's symbols; move this one to "via" or "needs"`))
		}
		if err := cmp.Or(own(clause), clause.validateOn(n.AllSymbols())); err != nil {
			return clauseError("condition", i, err)
		}
	}
	return nil
}

// IsWord reports whether text holds only letters, digits and the given marks.
func IsWord(text, marks string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(marks, r)
	})
}

func isIdentifier(text string) bool {
	return IsWord(text, "_") && !isDigit(text[0])
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// IsDotted reports whether text is two or more identifiers, joined by dots.
func IsDotted(text string) bool {
	for part := range strings.SplitSeq(text, ".") {
		if !isIdentifier(part) {
			return false
		}
	}
	return strings.Contains(text, ".")
}

// isLiteral reports whether text is a constant of Python's or JavaScript's, a number or a quoted string.
func isLiteral(text string) bool {
	if text == "True" || text == "False" || text == "None" || slices.Contains(scriptConstants, text) {
		return true
	}
	if number := strings.TrimPrefix(text, "-"); number != "" && isDigit(number[0]) {
		_, err := strconv.ParseFloat(number, 64)
		return err == nil
	}
	text = strings.TrimPrefix(text, "b")
	return len(text) >= 2 && (text[0] == '\'' || text[0] == '"') && text[len(text)-1] == text[0]
}
