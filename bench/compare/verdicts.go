//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"text/tabwriter"

	"salve/internal/lang/python/ecosystem"
	"salve/internal/triage"
	"salve/internal/vuln"
)

// verdictCounts tallies the verdicts on PyPI findings.
type verdictCounts struct{ exploitable, high, dismissed, undecided int }

func (c *verdictCounts) add(findings []vuln.Finding) {
	for _, f := range findings {
		switch {
		case f.Package.Ecosystem != ecosystem.PyPI:
		case f.Verdict.Exploitable == vuln.Dismissed:
			c.dismissed++
		case f.Verdict.Exploitable == vuln.Undecided:
			c.undecided++
		default:
			c.exploitable++
			if f.Verdict.Confidence == vuln.High {
				c.high++
			}
		}
	}
}

func (c *verdictCounts) write(out io.Writer, name string) {
	fmt.Fprintf(out, "%s\t%d\t%d\t%d\t%d\t%d\n", name, c.exploitable+c.dismissed+c.undecided, c.exploitable, c.high, c.dismissed, c.undecided)
}

// countVerdicts triages each checkout once. It gives no time, as most of that goes to downloads.
func countVerdicts(out io.Writer, t *tools, dirs []string) error {
	if len(dirs) == 0 {
		return errors.New("name at least one project's folder")
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "project\tPyPI findings\texploitable\tof high confidence\tdismissed\tundecided")
	var all verdictCounts
	for _, dir := range dirs {
		output, _, err := t.run(t.salve("salve", dir))
		if err != nil {
			return err
		}
		var result triage.Result
		if err := readJSON(output, &result); err != nil {
			return err
		}
		name := filepath.Base(dir)
		if result.Incomplete {
			name += " (incomplete)"
		}
		var counts verdictCounts
		counts.add(result.Findings)
		counts.write(table, name)
		all.add(result.Findings)
	}
	all.write(table, "all")
	return table.Flush()
}
