package report

import (
	"io"
	"strings"
	"time"

	"salve/internal/harness"
	"salve/internal/store"
)

var eventStyles = map[harness.Kind]Style{
	harness.Kept: Good, harness.Rebooted: Good, harness.Reverting: yellow, harness.RollingBack: yellow,
	harness.Abandoned: yellow, harness.Refused: yellow, harness.Halted: Alarm, harness.Interruption: Alarm,
	harness.Reflected: Faint, harness.Guarded: Faint, harness.Noted: Faint,
}

// Newsworthy reports whether an event belongs in progress that is not verbose.
func Newsworthy(e harness.Event) bool {
	switch e.Kind {
	case harness.Scanned, harness.Drained, harness.Applying, harness.Evaluating, harness.Restored, harness.Publishing,
		harness.Rejoined, harness.Settled, harness.Audited, harness.Finished, harness.Interruption, harness.Guarded:
		return false
	case harness.Reflected:
		return e.By != "rules"
	}
	return true
}

// EventLine returns an event as one line of progress.
func EventLine(e harness.Event, spec *harness.Spec, screen Screen) string {
	return screen.Paint(Faint, e.Time.Local().Format(time.TimeOnly)) + " " + screen.Paint(Bold, e.Target) + "  " +
		screen.Paint(eventStyles[e.Kind], spec.Describe(e)) + "\n"
}

// RecordText writes a stored run, with its events if verbose.
func RecordText(w io.Writer, record *harness.Record, events []harness.Event, opts Options) error {
	p, run := newPage(opts.Screen), record.Run
	p.line(0, span{Bold, "Run " + run.ID}, span{Plain, run.Kind + " of " + run.Target}, span{Plain, run.Started.Local().Format(time.DateTime)}, span{Plain, string(run.State)})
	p.gap()
	if opts.Verbose {
		for _, e := range events {
			p.text.WriteString(EventLine(e, record.Spec, p.Screen))
			if e.Failure != nil && e.Kind != harness.Settled {
				for line := range strings.Lines(e.Failure.Output) {
					p.line(9, span{Faint, "| " + strings.TrimRight(line, "\r\n")})
				}
			}
		}
		p.gap()
	}
	if _, err := p.text.WriteTo(w); err != nil {
		return err
	}
	return RemediationText(w, record.Result(), record.Spec, opts)
}

// RecordJSON is [RecordText] for programs. It always has the events.
func RecordJSON(w io.Writer, record *harness.Record, events []harness.Event) error {
	result := record.Result()
	return writeJSON(w, struct {
		SchemaVersion int                    `json:"schema_version"`
		Run           store.Run              `json:"run"`
		Items         []harness.ItemResult   `json:"items"`
		Targets       []harness.TargetResult `json:"targets"`
		Events        []harness.Event        `json:"events"`
	}{result.SchemaVersion, record.Run, result.Items, result.Targets, list(events)})
}

// briefResult sums a run of the harness up for a list, without its skill's words.
func briefResult(s harness.RunSummary) string {
	return runSummary(s, &harness.Spec{Labels: harness.Labels{Target: "target", Targets: "targets"}})
}
