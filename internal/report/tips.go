package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"salve/internal/harness"
	"salve/internal/lists"
	"salve/internal/memory"
	"salve/internal/prose"
)

// TipsJSON writes tips in the form that can be imported.
func TipsJSON(w io.Writer, tips []memory.Tip) error { return writeJSON(w, memory.NewDocument(tips)) }

// TipsText writes one line for each tip.
func TipsText(w io.Writer, tips []memory.Tip, screen Screen) error {
	p := newPage(screen)
	if len(tips) == 0 {
		p.paragraph(0, Plain, "There is no tip. Salve learns one when a strategy gets an item past a failure.", unlimited)
		return p.flush(w)
	}
	skills := len("SKILL")
	for _, tip := range tips {
		skills = max(skills, width(tip.Skill))
	}
	p.line(0, span{Bold, pad("TIP", len(tips[0].ID))}, span{Bold, pad("SKILL", skills)}, span{Bold, "USES"}, span{Bold, "UTILITY"}, span{Bold, "TEXT"})
	for _, tip := range tips {
		utility := span{Plain, "-"}
		if tip.Retired != nil {
			utility = span{yellow, "retired"}
		} else if tip.Uses > 0 {
			utility.text = fmt.Sprintf("%.2f", tip.Utility)
		}
		utility.text = pad(utility.text, len("UTILITY"))
		p.row(0, tip.Text, span{cyan, tip.ID}, span{Plain, pad(tip.Skill, skills)}, span{Plain, pad(strconv.Itoa(tip.Uses), len("USES"))}, utility)
	}
	return p.flush(w)
}

// TipText writes all of one tip.
func TipText(w io.Writer, tip memory.Tip, screen Screen) error {
	p := newPage(screen)
	p.line(0, span{Bold, "Tip " + tip.ID}, span{Plain, "for " + tip.Skill}, span{Plain, "since " + tip.Created.Local().Format(time.DateTime)})
	p.paragraph(0, Plain, tip.Text, unlimited)
	field := func(name string, lines ...string) {
		if lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" }); len(lines) > 0 {
			p.gap()
			p.line(0, span{Bold, name})
		}
		for _, line := range lines {
			p.paragraph(2, Plain, line, unlimited)
		}
	}
	named := func(name string, values ...string) string {
		if text := strings.Join(values, ", "); text != "" {
			return name + ": " + text
		}
		return ""
	}
	when := tip.When
	conditions := []string{
		named("cause", when.Cause), named("symptom", when.Symptom), named("items", when.Items...),
		named("packages", when.Packages...), named("category", when.Category),
	}
	for _, name := range slices.Sorted(maps.Keys(when.Facts)) {
		conditions = append(conditions, named(name, when.Facts[name]))
	}
	actions := lists.Map(tip.Actions, func(action memory.Action) string { return harness.Action(action).String() })
	record := []string{credit(tip.Credit)}
	for _, category := range slices.Sorted(maps.Keys(tip.ByCategory)) {
		if category != "" {
			record = append(record, named(category, credit(tip.ByCategory[category])))
		}
	}
	field("Mechanism", tip.Mechanism)
	field("When", conditions...)
	field("Actions", actions...)
	field("Record", record...)
	if tip.Retired != nil {
		field("Retired", tip.Retired.Local().Format(time.DateTime)+": "+tip.Reason)
	}
	return p.flush(w)
}

func credit(c memory.Credit) string {
	if c.Uses == 0 {
		return "not used yet"
	}
	return fmt.Sprintf("utility %.2f over %s", c.Utility, prose.Count(c.Uses, "use"))
}
