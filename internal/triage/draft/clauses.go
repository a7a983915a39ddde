package draft

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/notes"
)

// checkClauses drops each clause that the release does not bear out. A note dismisses less
// without a condition or a need, but more without one of its ways in, so those go together.
func (c *checker) checkClauses() {
	drop := func(what, why string) bool {
		if why != "" {
			c.dropped = append(c.dropped, fmt.Sprintf("%s cannot be kept: %s", what, why))
		}
		return why != ""
	}
	c.note.Condition = slices.DeleteFunc(c.note.Condition, func(clause notes.Clause) bool {
		clause.Call = clause.On
		if len(clause.On) == 0 {
			clause.Call = c.note.Symbols
		}
		return drop("the condition on "+clause.Argument, c.unknownIn(clause))
	})
	c.note.Needs = slices.DeleteFunc(c.note.Needs, func(clause notes.Clause) bool { return drop(`a clause of "needs"`, c.unfoundedNeed(clause)) })
	if len(c.note.Via) > 0 && drop(`"via"`, c.incompleteVia()) {
		c.note.Via = nil
	}
}

// unknownIn names something in a clause that the vulnerable release lacks, or returns "".
func (c *checker) unknownIn(clause notes.Clause) string {
	values := slices.DeleteFunc(slices.Concat(clause.Is, clause.IsNot, []string{clause.Default}), func(value string) bool { return !notes.IsDotted(value) })
	for _, symbol := range slices.Concat(clause.Call, clause.Uses, values) {
		if len(c.Release.Resolve(symbol)) == 0 {
			return "the vulnerable release has no " + symbol
		}
	}
	for _, symbol := range clause.Call {
		if notes.IsWord(clause.Argument, "_.") && !c.Release.Takes(symbol, clause.Argument) {
			return fmt.Sprintf("%s takes no argument %s", symbol, clause.Argument)
		}
	}
	for _, word := range slices.Concat(clause.Filter, clause.Names, []string{clause.Setting, clause.Attribute}) {
		if word != "" && !c.Release.Has(word) {
			return "the vulnerable release never names " + word
		}
	}
	switch {
	case len(clause.Command) > 0:
		return "no release shows which commands have the flaw"
	case len(clause.Except) > 0:
		return "no release shows that other packages use it safely"
	}
	return ""
}

// unfoundedNeed says why a precondition may not be one, or returns "". What it requires must
// exist, and be named by the advisory or in the changed lines.
func (c *checker) unfoundedNeed(need notes.Clause) string {
	sources := c.advisoryText() + "\n" + c.diff()
	var ways []string
	for _, clause := range written(need) {
		ways = append(ways, c.definitions(slices.Concat(clause.Call, clause.Uses))...)
		if why := c.unknownIn(clause); why != "" {
			return why
		}
		for _, name := range slices.Concat(clause.Call, clause.Uses, clause.Filter, clause.Names, []string{clause.Setting}) {
			last := name[strings.LastIndexByte(name, '.')+1:]
			if name != "" && !regexp.MustCompile(`\b`+regexp.QuoteMeta(last)+`\b`).MatchString(sources) {
				return "neither the advisory nor the changed lines name " + last
			}
		}
	}
	return c.ownUse(ways)
}

// incompleteVia says why an attack may start with none of the note's ways in, or returns "".
func (c *checker) incompleteVia() string {
	var ways []string
	for _, clause := range c.note.Via {
		if len(clause.Call)+len(clause.Uses) == 0 {
			return `only "call" and "uses" can be shown to be all the ways in`
		}
		if why := c.unknownIn(clause); why != "" {
			return why
		}
		ways = append(ways, c.definitions(slices.Concat(clause.Call, clause.Uses))...)
	}
	for _, symbol := range c.definitions(c.note.Symbols) {
		if other := c.Release.WayAround(symbol, ways); other != "" {
			return other + " may be another way in"
		}
	}
	return c.ownUse(ways)
}

// ownUse names a way by which the package comes to one of some definitions by itself, or
// returns "". A clause counts only uses from outside the package, and would miss that way.
func (c *checker) ownUse(ways []string) string {
	for _, way := range ways {
		for _, caller := range c.Release.Users(way) {
			if other := c.Release.WayAround(caller, ways); other != "" {
				return fmt.Sprintf("%s may be another way in, to %s", other, way)
			}
		}
	}
	return ""
}

// written returns a clause and those within it, but not the rules of built-in facts.
func written(clause notes.Clause) []notes.Clause {
	all := []notes.Clause{clause}
	for _, inner := range slices.Concat(clause.Any, clause.All) {
		all = append(all, written(inner)...)
	}
	return all
}
