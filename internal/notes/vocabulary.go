package notes

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lists"
)

// A Vocabulary is the part of the notes' format that a language's front end reads.
type Vocabulary uint8

// The vocabularies. Each of the later ones adds to the first.
const (
	Basic Vocabulary = iota
	// Bundled speaks of files, options, releases and browsers.
	Bundled
	// Configured speaks of files and their text, releases, and settings with dotted keys.
	Configured
)

// refuseUnread refuses what a front end with this vocabulary would ignore.
func (v Vocabulary) refuseUnread(n Note) error {
	for c := range Walk(slices.Concat(n.Condition, n.Via, n.Needs)...) {
		spelled := lists.Common(slices.Concat(c.Is, c.IsNot, []string{c.Default}), scriptConstants)
		switch {
		case c.Setting != "" && !isIdentifier(c.Setting) && (v != Configured || !IsWord(c.Setting, "_.-*")):
			return fmt.Errorf("%.60q is not an identifier; give one bare name, with no brackets, and with dots only for Maven", c.Setting)
		case v != Configured && len(c.File) > 0 && c.HasTest():
			return errors.New(`"file" can take a test only for Maven; remove "matches"`)
		case v != Bundled && (len(c.In)+len(c.Exports)+len(c.Directive) > 0 || c.From == FromOutsideObject):
			return fmt.Errorf(`"in", "exports", "directive" and %q are read only for npm; say it as a fact`, FromOutsideObject)
		case v == Basic && (len(c.File)+len(c.With)+len(c.Matches)+len(c.Release) > 0 || strings.ContainsAny(c.Argument, "+,$-")):
			return errors.New(`"file", "with", "matches", "release" and lists of positions are read only for npm and Maven; say it as a fact`)
		case v == Basic && len(spelled) > 0:
			return fmt.Errorf(`%q is neither a literal nor a dotted name, but for npm and Maven; write it like "False" or "None"`, spelled[0])
		}
	}
	if v != Bundled && n.AppliesTo != "" {
		return errors.New(`"applies_to" is read only for npm; remove it`)
	}
	return nil
}
