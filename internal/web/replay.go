package web

import (
	"cmp"
	"slices"

	"salve/internal/harness"
)

// A replay is one target as it was after the first At of its Events.
type replay struct {
	At, Events int
	harness.TargetResult
	Groups []itemGroup
	// Items is the width of each change's strip.
	Items   int
	Changes []change
	Log     []logLine
}

// An itemGroup has the items of one outcome, or those that have none yet.
type itemGroup struct {
	Label, Mood string
	Items       []harness.ItemResult
}

// A change is a transaction, a reboot or a rollback.
type change struct {
	Text, Mood, Ending string
	// Cells are the places of its items among all. Side by side, they draw the bisection.
	Cells []int
}

type logLine struct {
	harness.Event
	Line, Mood string
}

var (
	eventMoods = map[harness.Kind]string{
		harness.Kept: "done", harness.Rebooted: "done", harness.Finished: "done", harness.Bisecting: "working", harness.Rebooting: "working",
		harness.Reverting: "partial", harness.RollingBack: "partial", harness.Abandoned: "partial", harness.Refused: "partial",
		harness.Halted: "failed", harness.Interruption: "failed",
	}
	outcomeMoods = map[harness.Outcome]string{
		harness.Applied: "done", harness.NeedsReboot: "partial", harness.NotAttempted: "untouched", harness.Planned: "untouched",
	}
	changeEndings = map[harness.Kind]change{
		harness.Kept: {Mood: "done", Ending: "kept"}, harness.Rebooted: {Mood: "done", Ending: "verified"},
		harness.Reverting: {Mood: "failed", Ending: "reverting"}, harness.Reverted: {Mood: "failed", Ending: "reverted"},
		harness.Abandoned: {Mood: "partial", Ending: "not applied"}, harness.RolledBack: {Mood: "partial", Ending: "rolled back"},
		harness.RollingBack: {Mood: "failed", Ending: "failed"}, harness.Halted: {Mood: "failed", Ending: "stopped"},
	}
)

func replayOf(target string, spec *harness.Spec, events []harness.Event, at int) replay {
	h := harness.Replay(target, events[:at])
	items := h.Items()
	r := replay{At: at, Events: len(events), TargetResult: h.Summary(), Groups: groupsOf(items, spec), Items: len(items), Changes: changesOf(events[:at], items, spec)}
	for _, e := range slices.Backward(events[:at]) {
		r.Log = append(r.Log, logLine{e, spec.Describe(e), eventMoods[e.Kind]})
	}
	return r
}

func groupsOf(items []harness.ItemResult, spec *harness.Spec) []itemGroup {
	groups := []itemGroup{{Label: "under way", Mood: "working"}, {Label: "waiting", Mood: "untouched"}, {Label: "deferred", Mood: "untouched"}}
	unsettled := len(groups)
	for _, outcome := range harness.Outcomes {
		groups = append(groups, itemGroup{Label: spec.Label(outcome), Mood: cmp.Or(outcomeMoods[outcome], "failed")})
	}
	for _, item := range items {
		place := unsettled + max(slices.Index(harness.Outcomes, item.Outcome), 0)
		switch {
		case item.UnderWay:
			place, item.Detail = 0, ""
		case item.Waits && item.Deferred == "":
			place, item.Detail = 1, ""
		case item.Waits:
			place, item.Detail = 2, item.Deferred
		}
		groups[place].Items = append(groups[place].Items, item)
	}
	return slices.DeleteFunc(groups, func(g itemGroup) bool { return len(g.Items) == 0 })
}

func changesOf(events []harness.Event, items []harness.ItemResult, spec *harness.Spec) (changes []change) {
	places := map[string]int{}
	for i, item := range items {
		places[item.Item.Key()] = i
	}
	open := false
	for _, e := range events {
		if ending, ends := changeEndings[e.Kind]; ends && open {
			last := &changes[len(changes)-1]
			last.Mood, last.Ending, open = ending.Mood, ending.Ending, e.Kind == harness.Reverting
		}
		// A rollback's own reboot is a part of it.
		if e.Kind == harness.Beginning || e.Kind == harness.RollingBack || e.Kind == harness.Rebooting && !open {
			next := change{Text: spec.Describe(e), Mood: "working", Ending: "under way"}
			for _, key := range e.Keys {
				next.Cells = append(next.Cells, places[key])
			}
			changes, open = append(changes, next), true
		}
	}
	return changes
}
