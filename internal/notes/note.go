// Package notes holds triage notes: for one flaw in one package, the code that
// is vulnerable and what must be true of a call for it to be exploited.
package notes

import (
	"slices"

	"salve/internal/vuln"
)

// BuiltIn is the Source of the notes that ship in the binary.
const BuiltIn = "built-in"

// Windows is the one value of [Note.Platform].
const Windows = "windows"

// The values of [Note.AppliesTo].
const (
	// Server: the flaw needs Node.js, so a browser's bundle does not have it.
	Server = "server"
	// Browser: the flaw needs a page.
	Browser = "browser"
	// Output: the flaw is in what a build tool writes, so it ships though the tool does not.
	Output = "output"
	// DevServer: the flaw is in a tool's development server.
	DevServer = "dev-server"
)

// Evidence is what a note's symbols rest on.
type Evidence string

// The kinds of evidence, from the strongest. A note may also record none.
const (
	// EvidenceFix: the symbols were compared with the code that the fix changed,
	// and cover it. Only such a note dismisses with high confidence.
	EvidenceFix Evidence = "fix"
	// EvidenceRelease: the symbols were found in a vulnerable release.
	EvidenceRelease Evidence = "release"
	// EvidenceAdvisory: only the advisory's text was read.
	EvidenceAdvisory Evidence = "advisory"
	// EvidenceDraft: a model wrote the note, and only code has checked it. No verdict
	// that rests on it is of high confidence.
	EvidenceDraft Evidence = "draft"
)

// evidenceKinds lists the kinds, the weakest first.
var evidenceKinds = []Evidence{EvidenceDraft, "", EvidenceAdvisory, EvidenceRelease, EvidenceFix}

// A Note describes one flaw in one package.
type Note struct {
	// CVE is any id of the advisory: a CVE, or an alias such as a GHSA.
	CVE string `json:"cve_id"`
	// Package is normalised, and Ecosystem is never empty, once loaded.
	Package   string         `json:"package"`
	Ecosystem vuln.Ecosystem `json:"ecosystem,omitempty"`
	Summary   string         `json:"summary"`
	// Patterns are regular expressions or plain text that find uses in a
	// project. They help a reader, and decide nothing.
	Patterns []string `json:"patterns"`
	Guidance string   `json:"guidance"`
	// Symbols are dotted functions, methods, classes or module-level values.
	// They are complete: every exploit passes through one of them. Those that a
	// release lacks are other releases' spellings.
	Symbols []string `json:"symbols,omitempty"`
	// DirectSymbols complete Symbols, but count only when code outside the
	// package calls or instantiates them. The package's own use of them is
	// judged at Symbols: yaml.load makes a FullLoader, yet safe_load is safe.
	DirectSymbols []string `json:"direct_symbols,omitempty"`
	// Condition must hold, in every clause that applies to a symbol, for a use
	// of that symbol to be exploitable.
	Condition []Clause `json:"condition,omitempty"`
	// Via lists the ways in, such as the calls of public functions. They are
	// complete: every exploit starts with one of them.
	Via []Clause `json:"via,omitempty"`
	// Needs lists the other preconditions, which must all hold.
	Needs []Clause `json:"needs,omitempty"`
	// Requires is a short phrase for what else the exploit needs. Only the user can confirm it.
	Requires string `json:"requires,omitempty"`
	// Triggers is set when the flaw lies in a feature that the package never turns
	// on by itself. The flaw is then in play only if one of these identifiers is
	// named outside the package: in code that can run, a template or a setting.
	Triggers []string `json:"triggers,omitempty"`
	// HarmlessUsers are packages that name a trigger, yet never turn the feature on.
	HarmlessUsers []string `json:"harmless_users,omitempty"`
	// Platform is [Windows] for a flaw that exists only there, and else empty.
	Platform string `json:"platform,omitempty"`
	// AppliesTo says where the flaw's code must run. It is empty if that may be anywhere.
	AppliesTo string `json:"applies_to,omitempty"`
	// CheckedIn lists the vulnerable releases in which Symbols were checked.
	CheckedIn []string `json:"checked_in,omitempty"`
	// Evidence is empty when the note does not record any.
	Evidence Evidence `json:"evidence,omitempty"`
	// Source is [BuiltIn], or "file:line" for a user's note.
	Source string `json:"-"`
}

// AllSymbols returns Symbols followed by DirectSymbols.
func (n Note) AllSymbols() []string {
	return slices.Concat(n.Symbols, n.DirectSymbols)
}

// ClausesOn returns the clauses that apply to one of the note's symbols. With
// none, the symbol is vulnerable whenever it is reached.
func (n Note) ClausesOn(symbol string) []Clause {
	var clauses []Clause
	for _, clause := range n.Condition {
		if len(clause.On) == 0 || slices.Contains(clause.On, symbol) {
			clauses = append(clauses, clause)
		}
	}
	return clauses
}
