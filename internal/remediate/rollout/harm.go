package rollout

import (
	"context"
	"fmt"
	"slices"

	"salve/internal/harness"
	"salve/internal/memory"
)

// What broke a host is remembered from run to run. Other hosts are spared it until
// that host has taken it, which is tried once in each run: someone may have put the
// cause right since.

// harms returns none for a skill that works on copies, where a failure costs nothing.
func (rn *Runner) harms(ctx context.Context) ([]memory.Harm, error) {
	if rn.Job.Memory == nil || rn.Job.Skill.Spec().Scratch {
		return nil, nil
	}
	return rn.Job.Memory.Harms(ctx, rn.Job.Skill.Spec().Name)
}

// holdsFor returns what the harms mean for a host's plan.
func holdsFor(h *harness.History, harms []memory.Harm) (holds []harness.Hold) {
	if len(harms) == 0 {
		return nil
	}
	for _, unit := range h.Units() {
		// A later advisory of the same package brings another version, which may be the cure.
		fits := func(harm memory.Harm) bool {
			return !slices.ContainsFunc(unit, func(id string) bool { return !slices.Contains(harm.IDs, id) })
		}
		if slices.ContainsFunc(harms, func(harm memory.Harm) bool { return fits(harm) && harm.Target == h.Summary().Name }) {
			holds = append(holds, harness.Hold{Key: unit[0], Once: true})
		} else if i := slices.IndexFunc(harms, fits); i >= 0 {
			why := fmt.Sprintf("it is held back, since it broke %s in run %s; to try it all the same, `salve tips retire %s`", harms[i].Target, harms[i].Run, harms[i].Tip)
			holds = append(holds, harness.Hold{Key: unit[0], Why: why})
		}
	}
	return holds
}

// remember records what has broken a host, and forgets what the host has taken after all.
func (rn *Runner) remember(ctx context.Context, h *harness.History, known []memory.Harm) error {
	if rn.Job.Memory == nil || rn.Job.Skill.Spec().Scratch {
		return nil
	}
	host, harmful := h.Summary().Name, h.Harmful()
	taken, details := map[string]bool{}, map[string]string{}
	for _, item := range h.Items() {
		taken[item.ID], details[item.ID] = item.Outcome.Kept() && item.Item.Skip == nil, item.Detail
	}
	for _, harm := range known {
		if harm.Target == host && !slices.ContainsFunc(harm.IDs, func(id string) bool { return !taken[id] }) {
			if err := rn.Job.Memory.ForgetHarm(ctx, harm, fmt.Sprintf("%s took it in run %s", host, rn.Job.Run)); err != nil {
				return err
			}
		}
	}
	for _, unit := range h.Units() {
		if i := slices.IndexFunc(unit, func(id string) bool { return slices.Contains(harmful, id) }); i >= 0 {
			harm := memory.Harm{Target: host, Run: rn.Job.Run, IDs: unit, Detail: details[unit[i]]}
			if err := rn.Job.Memory.RememberHarm(ctx, rn.Job.Skill.Spec().Name, harm); err != nil {
				return err
			}
		}
	}
	return nil
}
