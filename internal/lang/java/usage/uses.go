package usage

import (
	"fmt"
	"slices"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/code"
	"salve/internal/reach"
)

func (c *Checker) checkUses(q question) reach.Check {
	symbols, misspelt := c.symbols(q.Uses)
	for _, name := range q.Uses {
		for _, class := range c.program.WithPrefix(name + ".") {
			symbols, misspelt = append(symbols, named{callgraph.Symbol{Class: class}, class.Name}), false
		}
	}
	if misspelt {
		return reach.Check{Outcome: reach.Open, Says: "this release lacks " + reach.First(q.Uses)}
	}
	var t tally
	for _, s := range symbols {
		if s.Member == "" {
			c.addClassUses(q, s, &t)
		} else {
			c.addMemberUses(q, s, &t)
		}
	}
	return c.result(t, "no code or setting refers to "+reach.List(q.Uses), noOtherWay)
}

// addUse adds a place that refers to a symbol, or that may. The path is made only if it can matter.
func (t *tally) addUse(s named, archive *callgraph.Archive, sure bool, way func() callgraph.Path) {
	if archive != nil && t.worst.outcome == reach.Shown {
		return
	}
	f := finding{outcome: reach.Shown, path: way()}
	f.says = fmt.Sprintf("%s uses %s", who(f.path), s.name)
	if !sure || archive != nil && !f.path.IsProof() {
		f.outcome, f.says = reach.Open, fmt.Sprintf("%s may use %s", who(f.path), s.name)
	}
	t.add(f)
}

func (c *Checker) addClassUses(q question, s named, t *tally) {
	for _, class := range slices.Concat(c.program.Subtypes(s.Class), c.program.WithPrefix(s.Class.Name+"$")) {
		for _, use := range class.Users {
			if archive := use.In.Definition.Archive; q.counts(archive, s.Class) {
				t.addUse(s, archive, true, func() callgraph.Path { return c.pathAt(use.In, use.Op.Line, s.name) })
			}
		}
		for _, n := range class.Namers {
			if q.counts(n.Archive, s.Class) {
				t.addUse(s, n.Archive, n.Archive == nil, func() callgraph.Path { return c.pathOf(n, s.name) })
			}
		}
	}
}

func (c *Checker) addMemberUses(q question, s named, t *tally) {
	for _, use := range c.candidates(q, s, s.Member) {
		t.addUse(s, use.In.Definition.Archive, use.sure, func() callgraph.Path { return c.pathAt(use.In, use.Op.Line, s.name) })
	}
	_, field := c.program.Field(code.Ref{Class: s.Class.Name, Name: s.Member})
	for _, sub := range c.program.Subtypes(s.Class) {
		for _, n := range sub.Namers {
			// An annotation may hold an enum's constant, and a resource may set a property.
			if q.counts(n.Archive, s.Class) && (n.Dynamic && (n.Archive == nil || c.program.IsNamedInText(s.Member)) || field != nil && field.Flags.Has(code.Enum) && n.Member == s.Member) {
				t.addUse(s, n.Archive, !n.Dynamic, func() callgraph.Path { return c.pathOf(n, s.name) })
			}
		}
		if sub == s.Class || !sub.IsLoaded() || s.Member == code.Constructor {
			continue
		}
		for _, d := range c.program.Definitions(sub) {
			for _, override := range d.Named(s.Member) {
				if override.Runs() && q.counts(d.Archive, s.Class) {
					t.addUse(s, d.Archive, true, func() callgraph.Path { return c.pathAt(override, override.Line, s.name) })
				}
			}
		}
	}
	// A compiler puts a constant's value in the place of its name.
	if field != nil && field.Constant != "" {
		for m := range c.ownMethods {
			if at := slices.IndexFunc(m.Body, func(op code.Op) bool {
				return (op.Kind == code.String || op.Kind == code.Literal) && op.Text == field.Constant
			}); at >= 0 && m.Runs() {
				t.addUse(s, nil, false, func() callgraph.Path { return c.pathAt(m, m.Body[at].Line, s.name) })
			}
		}
	}
}
