package harness

import (
	"slices"

	"salve/internal/lists"
)

// HeldBack is the cause for an item that a [Hold] kept from being tried.
const HeldBack = "held_back"

// Units returns the ids of the items that are to be tried, grouped by their ties. A
// [Hold] on any of a unit's ids applies to all of it.
func (h *History) Units() [][]string {
	var units [][]string
	for _, unit := range unitsOf(filter(h.entries, func(e *entry) bool { return e.Skip == nil })) {
		units = append(units, lists.Map(unit, func(e *entry) string { return e.ID }))
	}
	return units
}

// triedOnlyOnce reports whether any of the items has a hold that lets it be tried once.
func (s *session) triedOnlyOnce(entries []*entry) bool {
	return slices.ContainsFunc(s.holds, func(hold Hold) bool {
		return hold.Once && slices.ContainsFunc(entries, func(e *entry) bool { return e.key == hold.Key || e.ID == hold.Key })
	})
}
