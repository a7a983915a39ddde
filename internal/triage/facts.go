package triage

import (
	"fmt"
	"maps"
	"slices"

	"salve/internal/notes"
	"salve/internal/prose"
	"salve/internal/reach"
)

// A Fact is a person's answer to a question that notes ask, and that no repository shows.
type Fact struct {
	// Name is in lower case.
	Name  string `json:"name"`
	Value bool   `json:"value"`
	// Source is "file:line", and SetBy says whose file that is, as in [Exclude].
	Source string `json:"source"`
	SetBy  string `json:"set_by"`
}

// The values of [Exclude.SetBy] and [Fact.SetBy].
const (
	SetByUser    = "user"
	SetByProject = "project"
	SetByPolicy  = "policy"
)

// answers returns the facts as the analysis takes them. It warns of each that no note
// asks about, since a slip in a name would otherwise leave its question open in silence.
func (c Config) answers(known *notes.Set) reach.Facts {
	if len(c.Facts) == 0 {
		return nil
	}
	answers, questions := reach.Facts{}, known.Facts()
	for _, fact := range c.Facts {
		answers[fact.Name] = fact.Value
		if _, asked := questions[fact.Name]; asked {
			continue
		}
		warning := fmt.Sprintf("%s: no note asks about the fact %.100q", fact.Source, fact.Name)
		if name := prose.Nearest(fact.Name, slices.Sorted(maps.Keys(questions))); name != "" {
			warning += fmt.Sprintf("; the nearest name is %s (%s)", name, questions[name])
		}
		c.Status.Warn(warning)
	}
	return answers
}
