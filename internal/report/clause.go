package report

import (
	"strings"
	"unicode"

	"salve/internal/notes"
)

// preconditions writes a note's ways in and what else an attack needs.
func (p *page) preconditions(note notes.Note) {
	p.clauses(2, "An attack starts with one of these:", note.Via)
	p.clauses(2, "It needs all of these:", note.Preconditions())
}

// clauses writes a list under its lead, unless it is empty.
func (p *page) clauses(indent int, lead string, clauses []notes.Clause) {
	if len(clauses) == 0 {
		return
	}
	p.paragraph(indent, Plain, lead, unlimited)
	for _, c := range clauses {
		switch {
		case len(c.Any) > 0:
			p.clauses(indent+2, "- one of these:", c.Any)
		case len(c.All) > 0:
			p.clauses(indent+2, "- all of these:", c.All)
		case len(c.Not) > 0:
			p.clauses(indent+2, "- none of these:", c.Not)
		default:
			mark := "- "
			for _, line := range wrap(Safe(describePrecondition(c)), p.Width-indent-4) {
				p.line(indent+2, span{Plain, mark + line})
				mark = "  "
			}
			p.clauses(indent+4, "Code shows it by one of these:", c.Rule)
		}
	}
}

// describePrecondition puts into words a clause that has no others within it.
func describePrecondition(c notes.Clause) string {
	var text, tested string
	switch {
	case c.Fact != "":
		return "the fact " + c.Fact + ": " + c.Ask
	case len(c.Call) > 0:
		text, tested = "code calls "+alternatives(c.Call), describeArgument(c.Argument)
	case len(c.Uses) > 0:
		text = "code or a setting refers to " + alternatives(c.Uses)
	case len(c.Filter) > 0:
		text, tested = "a template applies the filter "+alternatives(c.Filter), "the value"
	case c.Setting != "":
		text, tested = "the project has the setting "+c.Setting, "its value"
	case len(c.Command) > 0:
		text = "production runs " + alternatives(c.Command)
	case len(c.File) > 0:
		text = "the application has the file " + alternatives(c.File)
	case c.Release != "":
		text = "the release is " + c.Release
	case c.Route != "":
		text = "the project serves " + c.Route + " requests"
	default:
		text = "something outside the package names " + alternatives(c.Names)
	}
	if len(c.In) > 0 {
		text += " in " + alternatives(c.In)
	}
	if len(c.Exports) > 0 {
		text += ", which exports " + alternatives(c.Exports)
	}
	if c.Directive != "" {
		text += ", with the directive " + c.Directive
	}
	if c.HasTest() {
		text += ", and " + describeTest(tested, c)
	}
	for _, other := range c.With {
		text += ", and " + describeTest(describeArgument(other.Argument), other)
	}
	if c.Default != "" {
		text += " (by default " + c.Default + ")"
	}
	if len(c.Except) > 0 {
		text += "; uses in " + alternatives(c.Except) + " do not count"
	}
	return text
}

func describeArgument(argument string) string {
	switch {
	case argument == notes.AnyPositional:
		return "a positional argument"
	case argument == notes.KeywordNames:
		return "a keyword's name"
	case strings.IndexFunc(argument, unicode.IsDigit) == 0:
		return "argument " + alternatives(strings.Split(argument, ","))
	}
	return argument
}

// describeTest says what a clause demands of a value.
func describeTest(subject string, c notes.Clause) string {
	if c.Attribute != "" {
		subject += " (or the attribute " + c.Attribute + ")"
	}
	switch {
	case c.From == notes.FromOutsideHost:
		return subject + " is an address whose host comes from outside"
	case c.From == notes.FromOutsideObject:
		return subject + " is or holds an object whose keys come from outside"
	case c.Matches != "":
		return subject + " matches " + c.Matches
	case c.From != "":
		return subject + " comes from " + c.From
	case len(c.Is) > 0:
		return subject + " is " + alternatives(c.Is)
	default:
		return subject + " is none of " + strings.Join(c.IsNot, ", ")
	}
}

func alternatives(names []string) string { return strings.Join(names, " or ") }
