package draft

import (
	"encoding/json"
	"fmt"
	"slices"

	"salve/internal/lists"
	"salve/internal/notes"
	"salve/internal/prose"
	"salve/internal/reach"
)

// A checker holds a note, and what comparing it with the releases has found.
type checker struct {
	Subject
	note notes.Note
	// faults forbid the note. dropped and added say what was taken out of it, and put in.
	faults, dropped, added []string
}

func (s Subject) check(raw json.RawMessage) (*checker, error) {
	p, err := s.parse(raw)
	c := &checker{Subject: s, note: p.note}
	if err != nil {
		return c, err
	}
	if c.checkSymbols(p.unrelated); len(c.faults) == 0 {
		c.checkClauses()
	}
	return c, nil
}

// changes returns the suspects that a note can name, as the vulnerable release defines them.
func (s Subject) changes() (changes []reach.Suspect) {
	for _, suspect := range s.Flaw.Suspects {
		// A changed import resolves to something that did not change.
		for _, definition := range s.Release.Resolve(suspect.Name) {
			if !suspect.Module && (definition == suspect.Name || suspect.Weight == reach.Stated) {
				changes = append(changes, reach.Suspect{Name: definition, Weight: suspect.Weight})
			}
		}
	}
	return changes
}

func (c *checker) definitions(symbols []string) (all []string) {
	for _, symbol := range symbols {
		all = append(all, c.Release.Resolve(symbol)...)
	}
	return all
}

func (c *checker) fault(format string, args ...any) {
	c.faults = append(c.faults, fmt.Sprintf(format, args...))
}

// checkSymbols demands that each symbol exists and has to do with the fix, and that no change
// is left unexplained. It adds each changed definition that other code can reach past the symbols.
func (c *checker) checkSymbols(unrelated []string) {
	changes := slices.DeleteFunc(c.changes(), func(change reach.Suspect) bool {
		return change.Weight < reach.Confirmed && slices.Contains(unrelated, change.Name)
	})
	if len(c.note.Symbols) == 0 {
		c.fault(`"symbols" is empty`)
	}
	for _, symbol := range c.note.Symbols {
		definitions := c.Release.Resolve(symbol)
		reached := c.Release.Reach(definitions...)
		switch {
		case len(definitions) == 0:
			c.fault("the vulnerable release, %s, has no %s", c.Package.Version, symbol)
		case !slices.ContainsFunc(changes, func(change reach.Suspect) bool { return reached[change.Name] }):
			c.fault("%s neither is nor leads to anything that the fix changed", symbol)
		}
	}
	if len(c.faults) > 0 {
		return
	}
	named := c.definitions(c.note.Symbols)
	reached := c.Release.Reach(named...)
	var missed, exposed []string
	for _, change := range changes {
		switch {
		case !reached[change.Name] && change.Weight > reach.AmongMany:
			missed = append(missed, change.Name)
		case reached[change.Name] && c.Release.WayAround(change.Name, named) != "":
			exposed = lists.AppendNew(exposed, change.Name)
		}
	}
	if len(missed) > 0 {
		c.fault(`the symbols neither cover nor lead to %s, which the fix changed; only a change that is not known to be a part of the fix may go under "unrelated"`,
			prose.First(maxListedChanges, missed, ", "))
	}
	if len(exposed) == 0 {
		return
	}
	for i, clause := range c.note.Condition {
		if len(clause.On) == 0 {
			c.note.Condition[i].On = slices.Clone(c.note.Symbols)
		}
	}
	c.note.Symbols = append(c.note.Symbols, exposed...)
	c.added = append(c.added, prose.Some(exposed)+" is added to the symbols, as the fix changed it and other code may reach it")
}
