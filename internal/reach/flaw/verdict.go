package flaw

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// A Sighting is a path from production code to a suspect.
type Sighting struct {
	Suspect
	Steps []vuln.Evidence
	// Shown is what proves a note's condition, and Unshown is set when nothing does.
	Shown   string
	Unshown bool
	// Known is what was found of a condition that is not shown, and Trigger says
	// where the flaw's feature is turned on. Either may be empty.
	Known, Trigger string
	// Guessed is set for a guess that Steps may leave out.
	Guessed bool
}

// Reached returns the verdict for a suspect that production code reaches in pkg.
func (f Flaw) Reached(seen Sighting, pkg vuln.Package) vuln.Verdict {
	if seen.Weight == AmongMany {
		return reach.Undecided(vuln.ReasonImported,
			fmt.Sprintf("%s is reached, but it is one of %d symbols among %s, and nothing says which is the fix.", seen.Name, len(f.Suspects), f.Origin), seen.Steps)
	}
	if seen.Weight == Changed && f.Open != "" {
		return reach.Undecided(vuln.ReasonImported, fmt.Sprintf("%s is reached, and is among %s, but %s.", seen.Name, f.Origin, f.Open), seen.Steps)
	}
	var limits []string
	if seen.Guessed || slices.ContainsFunc(seen.Steps, func(step vuln.Evidence) bool { return step.Guess != "" }) {
		limits = append(limits, "a step of the path is a guess")
	}
	if seen.Weight < Stated {
		limits = append(limits, "not every change there need be the fix")
	}
	if seen.Unshown && seen.Known != "" {
		limits = append(limits, "the condition is not shown ("+seen.Known+")")
	} else if seen.Unshown {
		limits = append(limits, "the condition is not shown")
	}
	if f.Requires != "" {
		limits = append(limits, "an attack also needs "+f.Requires)
	}
	if pkg.Dev {
		limits = append(limits, "the package is declared for development only")
	}
	finding := fmt.Sprintf("A path leads to %s (from %s)", seen.Name, f.Origin)
	if seen.Shown != "" {
		finding += ", and " + seen.Shown
	}
	if seen.Trigger != "" {
		finding += "; " + seen.Trigger
	}
	if len(limits) == 0 {
		return reach.Exploitable(vuln.High, finding+".", seen.Steps)
	}
	return reach.Exploitable(vuln.Medium, fmt.Sprintf("%s. Not proven: %s.", finding, strings.Join(limits, "; ")), seen.Steps)
}

// Dismiss returns a dismissal, of high confidence only if nothing is assumed.
func Dismiss(reason vuln.Reason, finding string, evidence []vuln.Evidence, assumption string) vuln.Verdict {
	if assumption == "" {
		return reach.Dismissed(vuln.High, reason, finding, evidence)
	}
	return reach.Dismissed(vuln.Medium, reason, fmt.Sprintf("%s This assumes that %s.", finding, assumption), evidence)
}

// Limit lowers a dismissal to medium confidence if it rests on a note whose symbols
// nobody compared with the fix: one that they lack would hide a real flaw.
func (f Flaw) Limit(v vuln.Verdict) vuln.Verdict {
	if f.Note != nil && f.Note.Evidence != notes.EvidenceFix && v.Exploitable == vuln.Dismissed && v.Confidence == vuln.High {
		v.Confidence = vuln.Medium
		v.Justification += " This assumes that the note's symbols are complete: they are not shown to cover the fix's changes."
	}
	return v
}

// maxListed is the number of names that a justification spells out.
const maxListed = 3

// List returns "a", "a or b", or "a, b, c or 4 more".
func List(names []string) string {
	last := len(names) - 1
	switch {
	case last <= 0:
		return strings.Join(names, "")
	case last < maxListed:
		return strings.Join(names[:last], ", ") + " or " + names[last]
	default:
		return fmt.Sprintf("%s or %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
}

// First returns "a", or "a and 3 more", for a list that is not empty.
func First(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
}
