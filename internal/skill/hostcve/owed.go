package hostcve

import (
	"context"
	"encoding/json"
	"fmt"

	"salve/internal/harness"
	"salve/internal/host"
)

// owedDir has a file for each change that waits for a reboot, which lists its
// items. A reboot empties it, as it does all of /run.
const owedDir = "/run/salve/reboot-owed"

// recordOwed leaves word on the host of the items that need a reboot. The package
// manager takes them for done, so a later run could not tell otherwise.
func (t *target) recordOwed(ctx context.Context, c harness.Change, verdict harness.Verdict) error {
	var lines []byte
	for _, item := range c.Items {
		if outcome := verdict.Except[item.Key()]; !c.Rebooted && (outcome == harness.NeedsReboot || outcome == "" && item.Reboot != "") {
			line, err := json.Marshal(item)
			if err != nil {
				return err
			}
			lines = append(append(lines, line...), '\n')
		}
	}
	if lines == nil {
		return nil
	}
	write := host.Script(`mkdir -p "$1" && cat >"$1/.$2" && mv "$1/.$2" "$1/$2"`, owedDir, c.ID)
	write.Stdin = lines
	if _, err := t.host.Output(ctx, write); err != nil {
		return fmt.Errorf("cannot record that a reboot is needed: %w", err)
	}
	return nil
}
