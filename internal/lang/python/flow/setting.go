package flow

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/python/summary"
	"salve/internal/notes"
	"salve/internal/reach"
)

// forDevelopment matches the names of settings files and classes that production is presumed not to choose.
var forDevelopment = regexp.MustCompile(`(?i)(^|[^a-z])(dev|test|local|debug|example|sample)`)

// checkSetting decides a clause on the values that the project gives a setting.
func (in *inquiry) checkSetting(c notes.Clause) reach.Check {
	worst := reach.Check{Assumption: "no setting comes from outside the project"}
	raise := func(outcome Outcome, says string) {
		if outcome > worst.Outcome || worst.Says == "" {
			worst.Outcome, worst.Says = outcome, says
		}
	}
	certain := false
	for _, set := range in.assignments(c.Setting) {
		d, m := demand{floor: Shown, fact: "is set"}, set.frame.module
		if c.HasTest() {
			d = in.settled(set.frame, in.trace(set.frame, set.value, &c), &c)
		}
		always := set.Op != summary.SetGlobal || m.bindings[c.Setting].Always
		if forDevelopment.MatchString(path.Base(m.File)) || set.Op == summary.MakeClass && forDevelopment.MatchString(m.code.Classes[set.B].Name) {
			d.floor, always = min(d.floor, Open), false
		}
		if certain = certain || always; d.fact == "" {
			d.fact = "is computed"
		}
		raise(d.floor, fmt.Sprintf("%s %s at %s", c.Setting, d.fact, in.where(set.site())))
	}
	// The code may set it by a call, and another kind of file may give it a value.
	for _, said := range in.owner(in.program.Project).mentions {
		assigned := said.module != nil && slices.ContainsFunc(in.assignments(c.Setting), func(set assignment) bool { return set.frame.node == said.node })
		if strings.HasSuffix("_"+said.Text, "_"+c.Setting) && in.counts(said.site(direct)) && !assigned {
			raise(Open, fmt.Sprintf("%s is named at %s", c.Setting, in.where(said.site(direct))))
		}
	}
	switch {
	case certain:
	case c.Default != "" && c.HasTest():
		d := (&tracer{inquiry: in, clause: &c}).literal(summary.SourceLiteral(c.Default))
		if worst.Says != "" {
			d.floor = min(d.floor, Open)
		}
		raise(d.floor, fmt.Sprintf("%s %s by default", c.Setting, d.fact))
	case len(c.IsNot) > 0:
		raise(Open, c.Setting+" is not set")
	default:
		raise(Refuted, c.Setting+" is not set")
	}
	return worst
}
