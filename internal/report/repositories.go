package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
)

// A RepositoryRow is one repository of a list, as triaged.
type RepositoryRow struct {
	Name, Error string
	// Fault is the first of an incomplete triage. Refused is set if that is not allowed.
	Fault                                        string
	Passed, Refused                              bool
	Exploitable, Undecided, Dismissed, Unchecked int
	// Reachable counts those of the Undecided that have a path.
	Reachable int
}

// RepositoriesText writes a line for each repository, and then the causes of those that were not triaged.
func RepositoriesText(w io.Writer, all []RepositoryRow, opts Options) error {
	p := newPage(opts.Screen)
	rows := [][]span{{{Bold, "GATE"}, {Bold, "EXPLOITABLE"}, {Bold, "UNDECIDED"}, {Bold, "DISMISSED"}, {Bold, "UNCHECKED"}, {Bold, "REPOSITORY"}}}
	var broken []RepositoryRow
	failed, refused := 0, 0
	for _, r := range all {
		row := []span{{Good, "pass"}}
		if r.Error != "" {
			broken = append(broken, r)
			continue
		} else if r.Refused {
			row[0], refused = span{Alarm, "INCOMPLETE"}, refused+1
		} else if !r.Passed {
			row[0], failed = span{Alarm, "FAIL"}, failed+1
		}
		undecided := strconv.Itoa(r.Undecided)
		if r.Reachable > 0 {
			undecided += fmt.Sprintf(" (%d reachable)", r.Reachable)
		}
		for _, count := range []string{strconv.Itoa(r.Exploitable), undecided, strconv.Itoa(r.Dismissed), strconv.Itoa(r.Unchecked)} {
			row = append(row, span{Plain, count})
		}
		rows = append(rows, append(row, span{Plain, r.Name}))
	}
	if !opts.Quiet {
		if len(rows) > 1 {
			p.table(0, rows)
		}
		for _, r := range all {
			if r.Fault != "" {
				p.gap()
				p.line(0, span{Caution, "INCOMPLETE"}, span{Plain, r.Name})
				p.paragraph(2, Plain, r.Fault, unlimited)
			}
		}
		for _, r := range broken {
			p.gap()
			p.line(0, span{Alarm, "NOT TRIAGED"}, span{Plain, r.Name})
			p.paragraph(2, Plain, r.Error, unlimited)
		}
		p.gap()
	}
	line := fmt.Sprintf("%d passed, %d failed the gate, %d not triaged", len(all)-failed-refused-len(broken), failed, len(broken))
	if incomplete := len(slices.DeleteFunc(slices.Clone(all), func(r RepositoryRow) bool { return r.Fault == "" })); incomplete > 0 {
		line += fmt.Sprintf("; %d incomplete", incomplete)
	}
	p.line(0, span{Bold, line})
	return p.flush(w)
}

// DocumentJSON writes any document as salve's other JSON is written.
func DocumentJSON(w io.Writer, document any) error { return writeJSON(w, document) }
