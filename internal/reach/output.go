package reach

import (
	"regexp"
	"strings"

	"salve/internal/lists"
	"salve/internal/notes"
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

// placed adds to a verdict where the package runs, and what kind of flaw a tool's is. A note
// that says where the flaw applies outranks the advisory's words.
func placed(verdict vuln.Verdict, f vuln.Finding, pkg *Package, note notes.Note) vuln.Verdict {
	if note.AppliesTo == "" || note.AppliesTo == notes.Output {
		verdict = forOutput(f.Advisory, verdict)
	}
	switch verdict.RunsIn = pkg.RunsIn; {
	case note.AppliesTo == notes.DevServer && verdict.Exploitable == vuln.Dismissed:
		verdict.Justification = "The flaw is in a development server, so it can only hurt a developer who runs that. " + verdict.Justification
	case note.AppliesTo == notes.DevServer:
		verdict.Justification = "The flaw is in a development server. " + verdict.Justification
	case note.AppliesTo == notes.Output && pkg.Phase != Production:
		verdict.Justification = "The flaw is in what the build writes. " + verdict.Justification
	case verdict.Exploitable != vuln.Dismissed && len(pkg.RunsIn) > 0:
		verdict.Justification += " It runs " + strings.Join(lists.Map(pkg.RunsIn, func(place vuln.Place) string { return placeWords[place] }), " and ") + "."
	}
	return verdict
}

var placeWords = map[vuln.Place]string{vuln.OnServer: "on the server", vuln.InBrowser: "in the browser", vuln.InBuild: "in the build"}
