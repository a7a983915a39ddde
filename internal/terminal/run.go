package terminal

import (
	"strings"
	"sync"

	"salve/internal/harness"
	"salve/internal/remediate"
	"salve/internal/report"
	"salve/internal/status"
)

// activities label the progress bar that follows an event.
var activities = map[harness.Kind]string{
	harness.Beginning: "saving a checkpoint", harness.Applying: "applying", harness.Evaluating: "verifying",
	harness.Reverting: "reverting", harness.Rebooting: "rebooting", harness.RollingBack: "rolling back",
}

// Watch implements [remediate.UI].
func (c *Console) Watch(spec *harness.Spec, options remediate.Options) func(harness.Event) {
	var bars sync.Map // by target
	return func(e harness.Event) {
		if bar, ok := bars.LoadAndDelete(e.Target); ok {
			bar.(status.Task).Done()
		}
		switch {
		case c.Quiet, options.DryRun && e.Kind != harness.Noted:
			return
		case e.Kind == harness.Scanned && options.Yes && len(e.Items) > 0:
			c.ShowPlan(spec, []*harness.History{harness.Replay(e.Target, []harness.Event{e})}, "")
		case e.Kind == harness.Deferred && !options.Yes:
			// The plan is about to show it.
		case c.Verbose || report.Newsworthy(e):
			c.progress.print(report.EventLine(e, spec, c.screen))
		}
		if doing := activities[e.Kind]; doing != "" {
			bars.Store(e.Target, c.Begin(e.Target+": "+doing, 0, status.Items))
		}
	}
}

// ShowPlan implements [remediate.UI].
func (c *Console) ShowPlan(spec *harness.Spec, plans []*harness.History, caution string) {
	var text strings.Builder
	_ = report.PlanText(&text, plans, spec, report.Options{Screen: c.screen}) // A Builder takes every write.
	text.WriteString("\n")
	if caution != "" {
		text.WriteString(report.Safe(caution) + "\n")
	}
	c.progress.print(text.String())
}
