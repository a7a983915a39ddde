package reach

import (
	"regexp"

	"salve/internal/vuln"
)

// inOutput matches an advisory's words for a flaw in what a tool writes.
var inOutput = regexp.MustCompile(`(?i)dom clobbering (gadget|could)|\b(bundled|generated|emitted|compiled|transpiled|minified|output) (\w+ )?(scripts|code|bundles?|javascript|stubs?|clients?)\b|` +
	`\b(code|scripts?|bundles?) (that is )?(generated|emitted|produced) by|(during|after) minification|miscompil|critical css inlining`)

// forOutput returns the verdict that stands if the flaw may be in what the package
// writes, as a bundler's or a code generator's can. That output ships although the
// tool does not, so finding no production call of the tool dismisses nothing.
func forOutput(advisory vuln.Advisory, verdict vuln.Verdict) vuln.Verdict {
	if verdict.Exploitable != vuln.Dismissed || verdict.Reason == vuln.ReasonConditionNotMet || !inOutput.MatchString(advisory.Summary+"\n"+advisory.Details) {
		return verdict
	}
	return Undecided(vuln.ReasonUnreadCode, "The advisory says that the flaw is in code which the package writes. That code may ship, and it was not read.", verdict.Evidence)
}
