package host

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"salve/internal/status"
	"salve/internal/textfile"
)

// Settings say how to reach and treat hosts. They are stored with a run, so
// that a resume needs nothing else.
type Settings struct {
	SSHConfig string `json:"ssh_config,omitempty"`
	Local     bool   `json:"local,omitempty"`
	// Routes are by host name.
	Routes map[string]Route `json:"routes,omitempty"`
	// BreakLock lets [Host.Lock] take a host from another run. It is said anew
	// each time.
	BreakLock bool `json:"-"`

	Health    HealthPlan `json:"health,omitzero"`
	NoRestart []string   `json:"no_restart,omitempty"`
	Drain     string     `json:"drain,omitempty"`
	Rejoin    string     `json:"rejoin,omitempty"`

	Reboot bool `json:"reboot,omitempty"`
	// RebootTimeout also bounds the wait for a connection that dropped.
	RebootTimeout time.Duration `json:"reboot_timeout,omitempty"`

	// Snapshot is "", [SnapshotBtrfs] or [SnapshotCommands].
	Snapshot       string `json:"snapshot,omitempty"`
	SaveCommand    string `json:"save_command,omitempty"`
	RestoreCommand string `json:"restore_command,omitempty"`
}

// AllowingReboot returns the settings for a session that may reboot, if allowed is set.
// It never forbids what was allowed: restoring a snapshot depends on it.
func (s Settings) AllowingReboot(allowed bool) Settings {
	s.Reboot = s.Reboot || allowed
	return s
}

// Names checks the hosts that the user named, and returns those to work on.
func (s *Settings) Names(args []string) ([]string, error) {
	switch {
	case s.Local && len(args) > 0:
		return nil, errors.New("--local works on this machine, so name no host")
	case s.Local:
		return []string{"localhost"}, nil
	case len(args) == 0:
		return nil, errors.New("name a host, or use --local")
	}
	for _, name := range args {
		if err := CheckName(name); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// Complete fails for settings that contradict each other, and works out the kind of snapshot.
func (s *Settings) Complete() error {
	s.Snapshot = strings.ToLower(s.Snapshot)
	switch commands := s.SaveCommand != "" || s.RestoreCommand != ""; {
	case s.Local && s.Reboot:
		return status.WithHint(errors.New("--local cannot go with --reboot: salve would not be there to verify the host"), "reboot it yourself afterwards, or work on it over ssh")
	case s.RebootTimeout == 0:
		return errors.New("--reboot-timeout must be more than 0")
	case commands && (s.SaveCommand == "" || s.RestoreCommand == ""):
		return errors.New("--save-command and --restore-command go together")
	case commands && s.Snapshot != "":
		return errors.New("use either --snapshot or --save-command")
	case commands:
		s.Snapshot = SnapshotCommands
	case s.Snapshot != "" && s.Snapshot != SnapshotBtrfs:
		return fmt.Errorf("unknown --snapshot %q: use btrfs, or --save-command and --restore-command", s.Snapshot)
	case s.Snapshot != "" && !s.Reboot:
		return status.WithHint(errors.New("restoring a btrfs snapshot takes a reboot"), "allow it with --reboot")
	}
	return nil
}

// FindSSHConfig checks that ssh's configuration exists, and makes its path absolute.
func (s *Settings) FindSSHConfig() (err error) {
	if s.SSHConfig == "" || s.SSHConfig == "none" {
		return nil
	}
	if _, err := os.Stat(s.SSHConfig); err != nil {
		return fmt.Errorf("cannot read %s: %w", s.SSHConfig, status.Cause(err))
	}
	s.SSHConfig, err = filepath.Abs(s.SSHConfig)
	return err
}

// DefaultSettle is how long a host may take to become healthy, unless set.
const DefaultSettle = 10 * time.Second

const maxHealthFileBytes = 1 << 20

// HealthOptions are the user's own checks.
type HealthOptions struct {
	File     string
	Commands []string
	// Settle and Soak replace the file's times, unless they are nil.
	Settle, Soak *time.Duration
}

// Plan reads the file. It fails if the file leaves one of the hosts without a check.
func (o HealthOptions) Plan(names []string) (plan HealthPlan, err error) {
	if o.File != "" {
		text, err := textfile.Read(o.File, maxHealthFileBytes)
		if err != nil {
			return plan, fmt.Errorf("cannot read %s: %w", o.File, status.Cause(err))
		}
		if plan, err = ParseHealthFile(text); err != nil {
			return plan, status.WithHint(fmt.Errorf("%s: %w", o.File, err), "the file lists checks under `commands:` and `probes:`; see docs/health.md")
		}
	}
	for _, command := range o.Commands {
		plan.All.Commands = append(plan.All.Commands, CommandCheck{Run: command})
	}
	settle, soak := cmp.Or(plan.All.Settle, DefaultSettle), cmp.Or(plan.All.Soak, DefaultSoak)
	plan.All.Settle, plan.All.Soak = *cmp.Or(o.Settle, &settle), *cmp.Or(o.Soak, &soak)
	for _, name := range names {
		if o.File != "" && plan.For(name).Empty() {
			return plan, status.WithHint(fmt.Errorf("%s has no check for %s", o.File, name), "add the host under `hosts:`, or add checks for all hosts")
		}
	}
	return plan, nil
}
