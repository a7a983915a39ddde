package advisory

import (
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/version"
	"salve/internal/vuln"
)

// A span is a run of affected versions. An empty bound is no bound.
type span struct {
	from, to string
	// inclusive is set when to is itself affected.
	inclusive bool
}

// A point is a version to test. The zero point is below every version.
type point struct {
	exact *version.Version
	// public is exact without PEP 440's local part: 2.1.0+cpu is a build of
	// 2.1.0, and is affected when that is the last affected version.
	public *version.Version
}

// An order compares one ecosystem's versions, and parses each only once.
type order struct {
	eco    vuln.Ecosystem
	parsed map[string]*version.Version
}

func newOrder(eco vuln.Ecosystem) *order {
	return &order{eco: eco, parsed: map[string]*version.Version{}}
}

// parse returns nil for text that is no version.
func (o *order) parse(text string) *version.Version {
	v, known := o.parsed[text]
	if !known {
		if parsed, err := version.Parse(o.eco, text); err == nil {
			v = &parsed
		}
		o.parsed[text] = v
	}
	return v
}

func (o *order) point(text string) point {
	p := point{exact: o.parse(text), public: o.parse(text)}
	if public := o.eco.Rules().Public; public != nil {
		p.public = o.parse(public(text))
	}
	return p
}

// compare puts nil below every version.
func compare(a, b *version.Version) int {
	switch {
	case a == b:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	}
	return a.Compare(*b)
}

func (o *order) affects(e *entry, p point) bool {
	return o.inSpans(e.spans, p) || slices.ContainsFunc(e.versions, func(listed string) bool {
		v := o.parse(listed)
		return v != nil && (compare(v, p.exact) == 0 || p.public != p.exact && compare(v, p.public) == 0)
	})
}

func (o *order) inSpans(spans []span, p point) bool {
	return slices.ContainsFunc(spans, func(s span) bool {
		switch {
		case s.from != "" && compare(p.exact, o.parse(s.from)) < 0:
			return false
		case s.to == "":
			return true
		case s.inclusive:
			return compare(p.public, o.parse(s.to)) <= 0
		}
		return compare(p.exact, o.parse(s.to)) < 0
	})
}

// A mark is the events of a range that fall on one version.
type mark struct {
	at                              *version.Version // nil for "0"
	introduced, fixed, lastAffected int
}

// spans evaluates a range's events as the OSV schema does, whatever their order.
// When a bound is no version, exact is false and the spans err on the side of affected.
func (o *order) spans(events []osvEvent) (spans []span, exact bool) {
	marks, exact := o.marks(events)
	var from string
	open := false
	for _, m := range marks {
		at := ""
		if m.at != nil {
			at = m.at.String()
		}
		// One version can end a span and start the next, or be a span by itself.
		starts := m.introduced
		if open {
			starts++
		} else {
			from = at
		}
		stillOpen := starts > m.fixed+m.lastAffected
		if starts > 0 && !stillOpen && (open || m.lastAffected > 0) {
			spans = append(spans, span{from: from, to: at, inclusive: m.lastAffected > 0})
		}
		open = stillOpen
	}
	if open {
		spans = append(spans, span{from: from})
	}
	return o.limited(spans, events), exact
}

func (o *order) marks(events []osvEvent) (marks []mark, exact bool) {
	exact = true
	add := func(text string, m mark) {
		text = strings.TrimSpace(text)
		if text == "" {
			return
		}
		if m.introduced == 0 || text != "0" {
			m.at = o.parse(text)
			exact = exact && m.at != nil
		}
		if m.at != nil || m.introduced > 0 {
			marks = append(marks, m)
		}
	}
	for _, event := range events {
		add(event.Introduced, mark{introduced: 1})
		add(event.Fixed, mark{fixed: 1})
		add(event.LastAffected, mark{lastAffected: 1})
	}
	if len(marks) > 0 && !slices.ContainsFunc(marks, func(m mark) bool { return m.introduced > 0 }) {
		marks, exact = append(marks, mark{introduced: 1}), false // the schema demands a start
	}
	slices.SortStableFunc(marks, func(a, b mark) int { return compare(a.at, b.at) })
	merged := marks[:0]
	for _, m := range marks {
		if last := len(merged) - 1; last >= 0 && compare(merged[last].at, m.at) == 0 {
			merged[last].introduced += m.introduced
			merged[last].fixed += m.fixed
			merged[last].lastAffected += m.lastAffected
		} else {
			merged = append(merged, m)
		}
	}
	return merged, exact
}

// limited cuts the spans off at the range's highest limit, if it has one.
func (o *order) limited(spans []span, events []osvEvent) []span {
	var limit *version.Version
	for _, event := range events {
		if event.Limit == "" {
			continue
		}
		v := o.parse(event.Limit)
		if v == nil || strings.Contains(event.Limit, "*") {
			return spans
		}
		if compare(v, limit) > 0 {
			limit = v
		}
	}
	for i, s := range spans {
		if limit != nil && (s.to == "" || compare(o.parse(s.to), limit) >= 0) {
			spans[i] = span{from: s.from, to: limit.String()}
		}
	}
	return spans
}

// firstClear returns the lowest of the candidates that is above p and that none
// of the entries affects, or "".
func (o *order) firstClear(candidates []string, p point, entries ...*entry) string {
	best := ""
	for _, candidate := range candidates {
		at := o.point(candidate)
		if compare(at.exact, p.exact) <= 0 || best != "" && compare(at.exact, o.parse(best)) >= 0 {
			continue
		}
		if !slices.ContainsFunc(entries, func(e *entry) bool { return o.affects(e, at) }) {
			best = candidate
		}
	}
	return best
}

// relapses returns the entries' spans that begin above a fix, each with the lowest of the
// candidates that clears it. One that none clears is left out.
func (o *order) relapses(candidates []string, fix string, entries []*entry) (all []vuln.Relapse) {
	if fix == "" {
		return nil
	}
	for _, e := range entries {
		for _, s := range e.spans {
			if compare(o.parse(s.from), o.parse(fix)) <= 0 {
				continue
			}
			if next := o.firstClear(candidates, o.point(s.from), entries...); next != "" {
				all = lists.AppendNew(all, vuln.Relapse{From: s.from, FixedIn: next})
			}
		}
	}
	return all
}
