package report

import (
	"fmt"
	"io"
	"strings"

	"salve/internal/harness"
)

// RevertPlanJSON writes what a revert of the run would do.
func RevertPlanJSON(out io.Writer, run string, plans []harness.RevertPlan) error {
	return writeJSON(out, struct {
		SchemaVersion int                  `json:"schema_version"`
		Run           string               `json:"run"`
		DryRun        bool                 `json:"dry_run"`
		Targets       []harness.RevertPlan `json:"targets"`
	}{1, run, true, append([]harness.RevertPlan{}, plans...)})
}

// RevertPlanText is [RevertPlanJSON] for people.
func RevertPlanText(out io.Writer, run string, plans []harness.RevertPlan, spec *harness.Spec) error {
	var text strings.Builder
	line := func(indent int, words string) { text.WriteString(strings.Repeat("  ", indent) + Safe(words) + "\n") }
	items := 0
	for _, plan := range plans {
		line(0, plan.Name)
		for _, restore := range plan.Restores {
			items += len(restore.Items)
			line(1, "undo "+strings.Join(restore.Items, ", "))
			for _, step := range restore.Steps {
				line(2, step)
			}
		}
		if plan.LosesData {
			line(1, "A snapshot is restored, which loses all that was written since.")
		}
		if plan.Reboot {
			line(1, "Some of it is in force only after a reboot, which --reboot allows.")
		}
		for problem := range strings.Lines(plan.Error) {
			line(1, "It would fail: "+strings.TrimSpace(problem))
		}
		line(0, "")
	}
	_, err := fmt.Fprintf(out, "%sA revert of run %s would undo %s. Nothing was changed.\n", &text, run, spec.Count(items))
	return err
}
