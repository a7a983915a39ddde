package harness

import (
	"context"
	"slices"
)

// A RevertPlan is what [Job.Revert] would do to a target. Its JSON is public.
type RevertPlan struct {
	Name string `json:"name"`
	// Restores are in the order of work: the newest change first.
	Restores []RestorePlan `json:"restores"`
	// Reboot is set if some of it would be in force only after a reboot.
	Reboot bool `json:"reboot,omitempty"`
	// LosesData is set if all that was written to the target since would be lost.
	LosesData bool `json:"loses_data,omitempty"`
	// Error is why the revert would be refused, or why that could not be told.
	Error string `json:"error,omitempty"`
}

// A RestorePlan is what undoing one change would do.
type RestorePlan struct {
	Change string `json:"change"`
	// Items has the ids of those that would be open again.
	Items []string `json:"items"`
	Steps []string `json:"steps,omitempty"`
}

// A Previewer can say what its restores would do.
type Previewer interface {
	// PreviewRestores returns the steps for each change, the newest first, and changes
	// nothing. With them it returns why a restore would be refused.
	PreviewRestores(ctx context.Context, target string, changes []Change) ([][]string, error)
}

// PlanRevert changes nothing, and logs nothing.
func (j *Job) PlanRevert(ctx context.Context, h *History) RevertPlan {
	plan := RevertPlan{Name: h.target, Restores: []RestorePlan{}, LosesData: LosesData(j.Skill)}
	changes := h.Kept()
	if h.open != nil && h.open.step != Beginning {
		changes = append(changes, h.open.Change)
	}
	slices.Reverse(changes)
	for _, c := range changes {
		restore := RestorePlan{Change: c.ID}
		for _, item := range c.Items {
			restore.Items = append(restore.Items, item.ID)
		}
		plan.Restores, plan.Reboot = append(plan.Restores, restore), plan.Reboot || c.Rebooted
	}
	if previewer, ok := j.Skill.(Previewer); ok && len(changes) > 0 {
		steps, err := previewer.PreviewRestores(ctx, h.target, changes)
		for i := range steps {
			plan.Restores[i].Steps = steps[i]
		}
		if err != nil {
			plan.Error = err.Error()
		}
	}
	return plan
}
