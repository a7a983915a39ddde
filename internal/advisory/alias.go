package advisory

import (
	"context"
	"slices"
)

// aliasSets partitions ids into flaws.
type aliasSets map[string]*aliasSet

type aliasSet struct {
	ids    []string
	hasCVE bool
}

// join makes the ids one flaw.
func (sets aliasSets) join(ids []string) {
	var into *aliasSet
	for _, id := range ids {
		from := sets[id]
		if from == nil {
			from = &aliasSet{ids: []string{id}, hasCVE: isCVE(id)}
			sets[id] = from
		}
		if into == nil || into == from {
			into = from
			continue
		}
		if len(from.ids) > len(into.ids) {
			into, from = from, into
		}
		for _, moved := range from.ids {
			sets[moved] = into
		}
		into.ids, into.hasCVE = append(into.ids, from.ids...), into.hasCVE || from.hasCVE
	}
}

// bridge joins the ids of a record that does not itself match, unless that
// would make one flaw of two that each have a CVE. A record that lists several
// CVEs is often a roll-up of separate flaws.
func (sets aliasSets) bridge(ids []string) {
	first := ""
	for _, id := range ids {
		set := sets[id]
		switch {
		case !isCVE(id) && (set == nil || !set.hasCVE):
		case first == "":
			first = id
		case set == nil || set != sets[first]:
			return
		}
	}
	sets.join(ids)
}

// A flaw is one vulnerability of one package, with every record about it.
type flaw struct {
	set *aliasSet
	// matching are the entries that affect the version in question, and twins
	// the other entries of the same flaw.
	matching, twins []*entry
	// neighbours name one of the flaw's ids, but were not joined to it.
	neighbours []*entry
}

// links returns the ids that make an entry the same flaw as another.
func (e *entry) links() []string {
	if len(e.errata) > 0 {
		return e.errata
	}
	return e.ids
}

// splitErrata gives each erratum one entry for each CVE that it fixes.
func splitErrata(entries []*entry) []*entry {
	split := make([]*entry, 0, len(entries))
	for _, e := range entries {
		if len(e.errata) <= 1 {
			split = append(split, e)
			continue
		}
		for _, cve := range e.errata {
			part := *e
			part.errata = []string{cve}
			split = append(split, &part)
		}
	}
	return split
}

// flaws groups one package's entries, and returns the groups in which some
// entry matches. The entries must be sorted, for a repeatable result.
func (ix *index) flaws(ctx context.Context, entries []*entry, matches func(*entry) bool) ([]*flaw, error) {
	sets := aliasSets{}
	var matching, others []*entry
	for _, e := range entries {
		if matches(e) {
			matching = append(matching, e)
			sets.join(e.links())
		} else {
			others = append(others, e)
		}
	}
	if len(matching) == 0 {
		return nil, nil
	}
	for _, e := range others {
		sets.bridge(e.links())
	}
	if err := ix.bridgeElsewhere(ctx, sets, matching); err != nil {
		return nil, err
	}
	var flaws []*flaw
	bySet := map[*aliasSet]*flaw{}
	for _, e := range matching {
		set := sets[e.links()[0]]
		if bySet[set] == nil {
			bySet[set] = &flaw{set: set}
			flaws = append(flaws, bySet[set])
		}
		bySet[set].matching = append(bySet[set].matching, e)
	}
	for _, e := range others {
		links := e.links()
		joined := !slices.ContainsFunc(links, func(id string) bool { return sets[id] != sets[links[0]] })
		for _, id := range links {
			if f := bySet[sets[id]]; f != nil && joined {
				f.twins = append(f.twins, e)
				break
			} else if f != nil {
				f.neighbours = append(f.neighbours, e)
			}
		}
	}
	return flaws, nil
}

// bridgeElsewhere follows the aliases of each flaw that has no CVE yet through
// the records of other packages, as when a module was renamed.
func (ix *index) bridgeElsewhere(ctx context.Context, sets aliasSets, matching []*entry) error {
	asked := map[string]bool{}
	for _, e := range matching {
		queue := slices.Clone(e.links())
		for ; len(queue) > 0 && !sets[e.links()[0]].hasCVE; queue = queue[1:] {
			if asked[queue[0]] || sets[queue[0]] != sets[e.links()[0]] {
				continue
			}
			asked[queue[0]] = true
			mentions, err := ix.mentions(ctx, queue[0])
			if err != nil {
				return err
			}
			for _, record := range mentions {
				if !slices.Contains(record.packages, e.name) {
					sets.bridge(record.ids)
				}
				queue = append(queue, record.ids...)
			}
		}
	}
	return nil
}
