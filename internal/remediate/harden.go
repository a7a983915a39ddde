package remediate

import (
	"encoding/json"
	"errors"
	"fmt"

	"salve/internal/harness"
	"salve/internal/host"
	"salve/internal/skill/stig"
	"salve/internal/status"
)

// HardenKind is the kind of a run of `salve harden`.
const HardenKind = "harden"

// hardenSettings are stored with a run.
type hardenSettings struct {
	Version int `json:"version"`
	stig.Settings
}

// Harden sets up the skill.
func Harden(s stig.Settings) Work {
	work := Work{
		Kind: HardenKind, Settings: hardenSettings{settingsVersion, s}, Skill: stig.New(s),
		Exposes: func(harness.ItemResult) bool { return true }, Caution: snapshotCaution(s.Host),
	}
	if work.Caution == "" && s.AllowIrreversible {
		work.Caution = "With --allow-irreversible, a fix that breaks a host may leave it broken."
	}
	return work
}

// RebuildHarden is [Harden] from stored settings.
func RebuildHarden(stored json.RawMessage) (Work, error) {
	var s hardenSettings
	if err := decodeSettings(stored, &s, &s.Version); err != nil {
		return Work{}, err
	}
	return Harden(s.Settings), nil
}

// settingsVersion is that of the stored settings of patch and harden runs.
const settingsVersion = 1

// decodeSettings fills settings, of which version is a field.
func decodeSettings(stored json.RawMessage, settings any, version *int) error {
	if err := json.Unmarshal(stored, settings); err != nil {
		return fmt.Errorf("the run's settings are damaged: %w", err)
	}
	if *version != settingsVersion {
		return status.WithHint(errors.New("the run was started by a newer salve"), "upgrade salve")
	}
	return nil
}

func snapshotCaution(s host.Settings) string {
	if s.Snapshot == "" {
		return ""
	}
	return "A revert restores a snapshot of the whole host, and loses what was written there since."
}
