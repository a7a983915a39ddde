package cli

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"salve/internal/flagvalue"
	"salve/internal/host"
	"salve/internal/host/ansible"
	"salve/internal/status"
	"salve/internal/terminal"
)

// hostFlags say how to reach hosts and how to care for them.
type hostFlags struct {
	settings     host.Settings
	inventory    []string
	health       host.HealthOptions
	settle, soak time.Duration
}

func (f *hostFlags) register(cmd *cobra.Command) {
	flags, s := cmd.Flags(), &f.settings
	f.settle, f.soak, s.RebootTimeout = host.DefaultSettle, host.DefaultSoak, host.DefaultRebootTimeout
	flags.StringArrayVarP(&f.inventory, "inventory", "i", nil, "Ansible inventory `FILE` or folder, whose hosts and groups the arguments name; may be repeated")
	flags.StringVar(&s.SSHConfig, "ssh-config", "", "ssh's configuration `FILE`, in place of your own")
	addSudoFlags(cmd)
	flags.BoolVar(&s.Local, "local", false, "work on this machine, without ssh")
	flags.BoolVar(&s.BreakLock, "break-lock", false, "take a host from a run that can no longer be resumed")
	flags.StringArrayVar(&f.health.Commands, "health", nil, "`COMMAND` that exits 0 on a healthy host; may be repeated")
	flags.StringVar(&f.health.File, "health-file", "", "YAML `FILE` of commands and HTTP probes, by host")
	flags.Var((*flagvalue.Wait)(&f.settle), "settle", "`TIME` that a host may take to become healthy after a change")
	flags.Var((*flagvalue.Wait)(&f.soak), "soak", "`TIME` for which the services that a change touched must stay healthy")
	flags.StringSliceVar(&s.NoRestart, "no-restart", nil, "never restart this `UNIT`, or those that match a pattern; may be repeated")
	flags.StringVar(&s.Drain, "drain", "", "`COMMAND`, run here, that takes $SALVE_HOST out of service")
	flags.StringVar(&s.Rejoin, "rejoin", "", "`COMMAND`, run here, that puts $SALVE_HOST back in service")
	flags.Var((*flagvalue.Wait)(&s.RebootTimeout), "reboot-timeout", "`TIME` to wait for a host that reboots or is cut off")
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
		if hinted := host.ShowHint(err); status.HintOf(hinted) != "" {
			return nil, s, hinted
		}
		return nil, s, usageError(cmd, err)
	}
	if err := s.FindSSHConfig(); err != nil {
		return nil, s, err
	}
	if slices.ContainsFunc(f.health.Commands, func(command string) bool { return strings.TrimSpace(command) == "" }) {
		return nil, s, usageError(cmd, errors.New("--health is empty, and would always pass"))
	}
	f.health.Settle, f.health.Soak = flagvalue.IfGiven(cmd, "settle", &f.settle), flagvalue.IfGiven(cmd, "soak", &f.soak)
	if s.Health, err = f.health.Plan(names); err != nil {
		return nil, s, err
	}
	return names, s, supplySudoPassword(cmd, console)
}
