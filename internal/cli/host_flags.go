package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/host"
	"salve/internal/host/ansible"
	"salve/internal/status"
	"salve/internal/terminal"
	"salve/internal/textfile"
	"salve/internal/timeflag"
)

const (
	defaultSettle      = 10 * time.Second
	maxHealthFileBytes = 1 << 20
)

// hostFlags say how to reach hosts and how to care for them.
type hostFlags struct {
	settings   host.Settings
	inventory  []string
	health     []string
	healthFile string
	settle     time.Duration
	soak       time.Duration
}

func (f *hostFlags) register(cmd *cobra.Command) {
	flags, s := cmd.Flags(), &f.settings
	f.settle, f.soak, s.RebootTimeout = defaultSettle, host.DefaultSoak, host.DefaultRebootTimeout
	flags.StringArrayVarP(&f.inventory, "inventory", "i", nil, "Ansible inventory `FILE` or folder, whose hosts and groups the arguments name; may be repeated")
	flags.StringVar(&s.SSHConfig, "ssh-config", "", "ssh's configuration `FILE`, in place of your own")
	addSudoFlags(cmd)
	flags.BoolVar(&s.Local, "local", false, "work on this machine, without ssh")
	flags.BoolVar(&s.BreakLock, "break-lock", false, "take a host from a run that can no longer be resumed")
	flags.StringArrayVar(&f.health, "health", nil, "`COMMAND` that exits 0 on a healthy host; may be repeated")
	flags.StringVar(&f.healthFile, "health-file", "", "YAML `FILE` of commands and HTTP probes, by host")
	flags.Var((*timeflag.Wait)(&f.settle), "settle", "`TIME` that a host may take to become healthy after a change")
	flags.Var((*timeflag.Wait)(&f.soak), "soak", "`TIME` for which the services that a change touched must stay healthy")
	flags.StringSliceVar(&s.NoRestart, "no-restart", nil, "never restart this `UNIT`, or those that match a pattern; may be repeated")
	flags.StringVar(&s.Drain, "drain", "", "`COMMAND`, run here, that takes $SALVE_HOST out of service")
	flags.StringVar(&s.Rejoin, "rejoin", "", "`COMMAND`, run here, that puts $SALVE_HOST back in service")
	flags.Var((*timeflag.Wait)(&s.RebootTimeout), "reboot-timeout", "`TIME` to wait for a host that reboots or is cut off")
	flags.StringVar(&s.Snapshot, "snapshot", "", "checkpoint with a snapshot of this `KIND`: btrfs, which needs --reboot")
	flags.StringVar(&s.SaveCommand, "save-command", "", "`COMMAND`, run here, that saves $SALVE_HOST as $SALVE_SNAPSHOT_NAME")
	flags.StringVar(&s.RestoreCommand, "restore-command", "", "`COMMAND`, run here, that restores $SALVE_HOST from $SALVE_SNAPSHOT_NAME")
}

// resolve returns the hosts that args name, and the settings. These
// stand on their own: paths are absolute, and the health file has been read.
func (f *hostFlags) resolve(cmd *cobra.Command, args []string, console *terminal.Console) ([]string, host.Settings, error) {
	s := f.settings
	// The flag is the harness's, which decides when to reboot.
	s.Reboot, _ = cmd.Flags().GetBool("reboot")
	if len(f.inventory) > 0 && !s.Local {
		var err error
		if args, s.Routes, err = ansible.Resolve(f.inventory, args, console.Warn); err != nil {
			return nil, s, err
		}
	}
	names, err := s.Names(args)
	if address, _ := cmd.Flags().GetString("temporal"); address != "" && (s.Local || s.BreakLock) {
		err = errors.New("--local and --break-lock cannot go with --temporal")
	} else if ask, _ := cmd.Flags().GetBool(askPasswordFlag); address != "" && ask {
		err = status.WithHint(errors.New("no password is sent to workers"), "give --%s or --%s to `salve worker`", askPasswordFlag, passwordCommandFlag)
	}
	if err == nil {
		err = s.Complete()
	}
	if err != nil {
		if hinted := hostHint(err); status.HintOf(hinted) != "" {
			return nil, s, hinted
		}
		return nil, s, usageError(cmd, err)
	}
	if err := s.FindSSHConfig(); err != nil {
		return nil, s, err
	}
	if s.Health, err = f.healthPlan(cmd, names); err != nil {
		return nil, s, err
	}
	return names, s, supplySudoPassword(cmd, console)
}

func (f *hostFlags) healthPlan(cmd *cobra.Command, names []string) (plan host.HealthPlan, err error) {
	if f.healthFile != "" {
		text, err := textfile.Read(f.healthFile, maxHealthFileBytes)
		if err != nil {
			return plan, fmt.Errorf("cannot read %s: %w", f.healthFile, status.Cause(err))
		}
		if plan, err = host.ParseHealthFile(text); err != nil {
			return plan, status.WithHint(fmt.Errorf("%s: %w", f.healthFile, err), "the file lists checks under `commands:` and `probes:`; see docs/health.md")
		}
	}
	for _, command := range f.health {
		if strings.TrimSpace(command) == "" {
			return plan, usageError(cmd, errors.New("--health is empty, and would always pass"))
		}
		plan.All.Commands = append(plan.All.Commands, host.CommandCheck{Run: command})
	}
	if plan.All.Settle == 0 || cmd.Flags().Changed("settle") {
		plan.All.Settle = f.settle
	}
	if plan.All.Soak == 0 || cmd.Flags().Changed("soak") {
		plan.All.Soak = f.soak
	}
	for _, name := range names {
		if f.healthFile != "" && plan.For(name).Empty() {
			return plan, status.WithHint(fmt.Errorf("%s has no check for %s", f.healthFile, name), "add the host under `hosts:`, or add checks for all hosts")
		}
	}
	return plan, nil
}

// hostHint shows the next step that an error of the host package knows.
func hostHint(err error) error {
	type hinter interface {
		error
		Hint() string
	}
	if hinted, ok := errors.AsType[hinter](err); ok {
		return status.WithHint(err, "%s", hinted.Hint())
	}
	return err
}
