package notes

import (
	"slices"

	"salve/internal/lists"
)

// join returns one note for a finding that two notes describe, as happens when
// alias records chain two flaws. It dismisses nothing that either would keep.
func join(a, b Note) Note {
	joined := Note{
		CVE:       a.CVE,
		Package:   a.Package,
		Ecosystem: a.Ecosystem,
		Summary:   joinText(a.Summary, " ", b.Summary),
		Patterns:  union(a.Patterns, b.Patterns),
		Guidance:  joinText(a.Guidance, " ", b.Guidance),
		CheckedIn: union(a.CheckedIn, b.CheckedIn),
		Evidence:  evidenceKinds[min(slices.Index(evidenceKinds, a.Evidence), slices.Index(evidenceKinds, b.Evidence))],
		Source:    joinText(a.Source, ", ", b.Source),
	}
	if a.Requires != "" && b.Requires != "" {
		joined.Requires = joinText(a.Requires, ", or ", b.Requires)
	}
	if len(a.Via) > 0 && len(b.Via) > 0 {
		joined.Via = slices.Concat(a.Via, b.Via)
	}
	if first, second := a.Preconditions(), b.Preconditions(); len(first) > 0 && len(second) > 0 && joined.Requires == "" {
		joined.Needs = []Clause{{Any: []Clause{{All: first}, {All: second}}}}
	}
	if len(a.Triggers) > 0 && len(b.Triggers) > 0 {
		joined.Triggers = union(a.Triggers, b.Triggers)
		for _, name := range a.HarmlessUsers {
			if slices.Contains(b.HarmlessUsers, name) {
				joined.HarmlessUsers = append(joined.HarmlessUsers, name)
			}
		}
	}
	if a.Platform == b.Platform {
		joined.Platform = a.Platform
	}
	if a.AppliesTo == b.AppliesTo {
		joined.AppliesTo = a.AppliesTo
	}
	if len(a.Symbols) > 0 && len(b.Symbols) > 0 {
		joined.Symbols = union(a.Symbols, b.Symbols)
		joined.DirectSymbols = lists.Without(union(a.DirectSymbols, b.DirectSymbols), joined.Symbols)
		joined.Condition = append(clausesApartFrom(a, b.AllSymbols()), clausesApartFrom(b, a.AllSymbols())...)
	}
	return joined
}

// clausesApartFrom returns note's clauses, narrowed to the symbols that are not
// in shared. Clauses cannot say "or", so a shared symbol keeps none.
func clausesApartFrom(note Note, shared []string) []Clause {
	var clauses []Clause
	for _, clause := range note.Condition {
		if len(clause.On) == 0 {
			clause.On = note.AllSymbols()
		}
		clause.On = lists.Without(clause.On, shared)
		if len(clause.On) > 0 {
			clauses = append(clauses, clause)
		}
	}
	return clauses
}

func joinText(a, separator, b string) string {
	if a == b {
		return a
	}
	return a + separator + b
}

func union(a, b []string) []string {
	return append(slices.Clone(a), lists.Without(b, a)...)
}
