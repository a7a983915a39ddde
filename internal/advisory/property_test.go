package advisory

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"salve/internal/lang/langtest"
	"salve/internal/vuln"
)

func check(t *testing.T, property func(*rapid.T)) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		must(t, flag.Set("rapid.seed", "1"))
		must(t, flag.Set("rapid.checks", "1000"))
	}
	rapid.Check(t, property)
}

// ladders are versions in ascending order. The model works on their positions.
var ladders = map[vuln.Ecosystem][]string{
	langtest.PyPI:     {"0.dev1", "0.9", "1.0.dev1", "1.0a1", "1.0rc1", "1.0", "1.0.post1", "1.9", "1.10", "2", "1!0.1"},
	langtest.NPM:      {"0.0.0-0", "0.9.0", "1.0.0-alpha", "1.0.0-alpha.2", "1.0.0-alpha.10", "1.0.0", "1.9.0", "1.10.0", "2.0.0"},
	langtest.Maven:    {"0.9", "1.0-alpha-1", "1.0-M1", "1.0-RC1", "1.0-SNAPSHOT", "1.0", "1.0-sp1", "1.0.1", "1.10"},
	langtest.RubyGems: {"0.9", "1.0.0.beta1", "1.0.0.rc1", "1.0.0", "1.0.0.1", "1.9", "1.10", "2"},
}

// drawAffected draws ranges and a list, and marks the rungs that they affect.
func drawAffected(t *rapid.T, ladder []string, affected, fixes []bool) osvAffected {
	var events []osvEvent
	for start := rapid.IntRange(-1, len(ladder)).Draw(t, "start"); start < len(ladder); {
		event := osvEvent{Introduced: "0"}
		if start >= 0 {
			event.Introduced = ladder[start]
		}
		events = append(events, event)
		last := rapid.IntRange(max(start, 0), len(ladder)-1).Draw(t, "last")
		for i := max(start, 0); i <= last; i++ {
			affected[i] = true
		}
		if rapid.Bool().Draw(t, "inclusive") {
			events = append(events, osvEvent{LastAffected: ladder[last]})
		} else if last+1 < len(ladder) {
			events = append(events, osvEvent{Fixed: ladder[last+1]})
			fixes[last+1] = true
		}
		start = rapid.IntRange(last+1, len(ladder)).Draw(t, "next")
	}
	entry := osvAffected{Ranges: []osvRange{{Type: "ECOSYSTEM", Events: rapid.Permutation(events).Draw(t, "events")}}}
	for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(ladder)-1), 0, 2).Draw(t, "listed") {
		entry.Versions, affected[i] = append(entry.Versions, ladder[i]), true
	}
	return entry
}

func TestRangesAgreeWithANaiveModel(t *testing.T) {
	check(t, func(t *rapid.T) {
		eco := rapid.SampledFrom([]vuln.Ecosystem{langtest.PyPI, langtest.NPM, langtest.Maven, langtest.RubyGems}).Draw(t, "ecosystem")
		ladder, o := ladders[eco], newOrder(eco)
		affected, fixes := make([]bool, len(ladder)), make([]bool, len(ladder))
		e := &entry{}
		for range rapid.IntRange(1, 3).Draw(t, "entries") {
			reducer{order: o}.extend(e, drawAffected(t, ladder, affected, fixes))
		}
		var err error
		if e.spans, err = splitSpans(joinSpans(e.spans)); err != nil {
			t.Fatal(err)
		}
		nextFix := ""
		for i, v := range slices.Backward(ladder) {
			if got := o.affects(e, o.point(v)); got != affected[i] {
				t.Fatalf("%s: affected is %t with %+v", v, got, e)
			}
			if got := o.firstClear(e.fixes, o.point(v), e); got != nextFix {
				t.Fatalf("%s: the fix is %q, want %q", v, got, nextFix)
			}
			if fixes[i] && !affected[i] {
				nextFix = v
			}
		}
	})
}

func TestAliasSetsAreTheTransitiveClosure(t *testing.T) {
	const ids = 8
	check(t, func(t *rapid.T) {
		sets := aliasSets{}
		var linked [ids][ids]bool
		for _, record := range rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, ids-1), 1, 3), 1, 6).Draw(t, "records") {
			var names []string
			for _, a := range record {
				names = append(names, fmt.Sprint(a))
				linked[a][record[0]], linked[record[0]][a] = true, true
			}
			sets.join(names)
		}
		for i := range ids * ids * ids {
			via, a, b := i/ids/ids, i/ids%ids, i%ids
			linked[a][b] = linked[a][b] || linked[a][via] && linked[via][b]
		}
		for i := range ids * ids {
			a, b := sets[fmt.Sprint(i/ids)], sets[fmt.Sprint(i%ids)]
			if got := a != nil && a == b; got != linked[i/ids][i%ids] {
				t.Fatalf("%d and %d: joined is %t", i/ids, i%ids, got)
			}
		}
	})
}

func FuzzRecord(f *testing.F) {
	f.Add(osv("A", "introduced 0, fixed 1.0, limit 3", "CVE-2024-1").with("details", "# A\nB.").
		with("severity", []object{{"score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N"}, {"score": "AV:N/AC:L/Au:N/C:C/I:C/A:C"}}).json())
	f.Add([]byte(`[{"id":"B","affected":[{"package":{"ecosystem":"PyPI","name":"x"},"versions":["1",2]}]}]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := reducer{order: newOrder(langtest.PyPI), now: time.Now()}
		result, err := r.digest(input{read: func() ([]byte, error) { return data, nil }})
		must(t, err)
		for _, rec := range result.records {
			if summary := titleFrom(rec.details); len(summary) > 150 || rec.ids[0] == "" {
				t.Fatalf("summary %q, ids %q", summary, rec.ids)
			}
			for _, e := range rec.entries {
				if stored, err := splitSpans(joinSpans(e.spans)); err != nil || len(stored) != len(e.spans) {
					t.Fatalf("%v is stored as %v, %v", e.spans, stored, err)
				}
				if fix := r.order.firstClear(e.fixes, point{}, e); fix != "" && r.order.affects(e, r.order.point(fix)) {
					t.Fatalf("the fix %q is affected", fix)
				}
			}
		}
	})
}

func FuzzFeeds(f *testing.F) {
	f.Add([]byte(epssFile))
	f.Add([]byte(kevFile))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, format := range []feedFormat{kevFormat(), epssFormat()} {
			_, _ = format.parse(data, func(cve, value string) {
				var advisory vuln.Advisory
				format.apply(&advisory, value)
				if !isCVE(cve) || !advisory.KEV.Listed() && (advisory.EPSS == nil || *advisory.EPSS > 1) {
					t.Fatalf("%s accepted %q, %q", format.name, cve, value)
				}
			})
		}
	})
}

func FuzzChangedIDs(f *testing.F) {
	f.Add("2024-01-01T00:00:00Z,A\r\n2024-01-01T00:00:00.5Z,B\n")
	f.Fuzz(func(t *testing.T, listing string) {
		if ids, _ := changedIDs(listing, nil); slices.Contains(ids, "") {
			t.Fatalf("an empty id in %q", ids)
		}
	})
}
