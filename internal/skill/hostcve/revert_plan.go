package hostcve

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"salve/internal/harness"
	"salve/internal/host/packages"
)

// RestoresLoseData reports whether the way back is a snapshot of the whole host.
func (s *Skill) RestoresLoseData() bool { return s.Settings.Host.Snapshot != "" }

// PreviewRestores lists the packages that would move, and finds a checkpoint that is gone
// or a package that has been upgraded again.
func (s *Skill) PreviewRestores(ctx context.Context, name string, changes []harness.Change) ([][]string, error) {
	t, err := s.connect(ctx, name, false)
	if err != nil {
		return nil, err
	}
	defer t.host.Close()
	installed, err := t.manager.Installed(ctx)
	if err != nil {
		return nil, err
	}
	var refusals []error
	steps := make([][]string, len(changes))
	for i, c := range changes {
		tx, err := t.transaction(c)
		if err != nil {
			return nil, err
		}
		if _, err := tx.checkpoint.Before(ctx); err != nil && !tx.snapshot {
			refusals = append(refusals, fmt.Errorf("%s: %w", c.ID, err))
		}
		for _, change := range tx.checkpoint.Changes {
			switch now, _ := installed.Newest(change.From); {
			case change.Adds():
				steps[i] = append(steps[i], "remove "+change.To.String())
			case change.Removes():
				steps[i] = append(steps[i], "install "+change.From.String())
			default:
				steps[i] = append(steps[i], fmt.Sprintf("take %s back to %s", change.To, change.From.Version))
				if now.Version != change.To.Version && now.Version != change.From.Version && !tx.snapshot {
					refusals = append(refusals, fmt.Errorf("%s has changed again since it was upgraded to %s", change.Name(), change.To.Version))
				}
			}
			// The older changes meet the host as this restore leaves it.
			installed.Packages = append(slices.DeleteFunc(installed.Packages, func(p packages.Package) bool {
				return p.Name == change.To.Name && p.Arch == change.To.Arch && p.Version == change.To.Version
			}), change.From)
		}
	}
	return steps, errors.Join(refusals...)
}
