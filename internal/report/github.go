package report

import (
	"fmt"
	"io"
	"strings"

	"salve/internal/vuln"
)

// A workflow command ends at a line break, and its properties at a colon or a
// comma. [Safe] has removed the line breaks before these apply.
var (
	commandData     = strings.NewReplacer("%", "%25")
	commandProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// GitHub writes workflow commands that annotate the findings which fail the gate
// or are exploitable or reachable, at the project's call into the dependency where one is known.
// An incomplete triage gets one of its own, first, since GitHub shows only a few.
func (d Document) GitHub(w io.Writer) error {
	var out strings.Builder
	level := "warning"
	if d.Gate.Refuses(d.Result) {
		level = "error"
	}
	if d.Incomplete {
		fmt.Fprintf(&out, "::%s title=Salve's triage is incomplete::%s\n", level, commandData.Replace(Safe(IncompleteNotice(d.Faults))))
	}
	for _, f := range d.Findings {
		level := d.level(f)
		switch {
		case d.Gate.Fails(f):
		case !isOpen(f) || f.Verdict.Class() == vuln.ClassUndecided:
			continue
		case f.Verdict.Class() == vuln.ClassReachable:
			level = "notice"
		}
		file, line := f.Package.File, f.Package.Line
		if calls := f.Verdict.Calls(); len(calls) > 0 {
			file, line = calls[0].File, calls[0].Line
		}
		fmt.Fprintf(&out, "::%s file=%s,line=%d,title=%s::%s\n", level,
			commandProperty.Replace(Safe(d.inRepository(file))), max(line, 1),
			commandProperty.Replace(Safe(f.ID+" in "+pin(f.Package))), commandData.Replace(Safe(alertText(f))))
	}
	_, err := io.WriteString(w, out.String()+Summary(d.Result, d.Gate)+"\n")
	return err
}
