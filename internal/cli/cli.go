// Package cli holds salve's commands, flags and settings. It is the only
// package that wires the others together.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"salve/internal/lang"
	"salve/internal/lists"
	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/terminal"
)

// Main runs the command that the process's arguments name, and returns its
// exit code.
func Main(languages lang.Set) int {
	ctx, stop := signal.NotifyContext(context.WithValue(context.Background(), languagesKey{}, languages), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	console := terminal.New(os.Stdin, os.Stderr)
	err := newRootCommand(console, languages).ExecuteContext(ctx)
	console.Settle()
	switch {
	case err == nil:
		return status.ExitOK
	case errors.Is(err, status.ErrGateFailed):
		return status.ExitGateFailed
	case ctx.Err() != nil:
		err = errors.New("interrupted")
	}
	console.Fail(err)
	return status.ExitTrouble
}

func newRootCommand(console *terminal.Console, languages lang.Set) *cobra.Command {
	root := commandGroup("salve", "Find the vulnerabilities that are exploitable here, and fix them safely",
		newTriageCommand(console, languages),
		newFixCommand(console, languages),
		newPatchCommand(console),
		newHardenCommand(console),
		newRunsCommand(console),
		newNotesCommand(console),
		newTipsCommand(console),
		newDBCommand(console),
		newCacheCommand(console),
		newServeCommand(console),
		newMCPCommand(console, languages),
		newWorkerCommand(console),
		newManCommand(console),
	)
	root.Long = `Salve says which known vulnerabilities are exploitable in a project, and shows
the lines that prove it. It upgrades dependencies under the project's tests, and
patches and hardens Linux hosts without breaking them.

Exit codes: 0 fine; 1 the gate failed, or work is left; 2 salve could not do its job.`
	root.Example = `  salve triage                      triage the current folder
  salve triage --cve CVE-2020-1747  tell one finding's whole story
  salve fix --test 'pytest -q'      upgrade what passes the tests
  salve patch web1 --dry-run        show a host's pending advisories
  salve serve                       open the dashboard`
	root.PersistentPreRunE = locateStore
	root.Version = buildVersion()
	root.SetVersionTemplate("salve {{.Version}}\n")
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(usageError)
	return root
}

// commandGroup returns a command that only holds others. Naming none of them
// is a usage error, so that a script with a mistake in it cannot pass.
func commandGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:                        name,
		Short:                      short,
		SuggestionsMinimumDistance: 2,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			err := fmt.Errorf("%q is not a %s command", args[0], cmd.CommandPath())
			if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
				return status.WithHint(err, "did you mean `%s %s`?", cmd.CommandPath(), similar[0])
			}
			return usageError(cmd, err)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			names := lists.Map(commands, (*cobra.Command).Name)
			return usageError(cmd, fmt.Errorf("name a command: %s", strings.Join(names, ", ")))
		},
	}
	group.AddCommand(commands...)
	return group
}

// applySettings is the PreRunE of a command whose flags are also the user's settings.
func applySettings(cmd *cobra.Command, _ []string) error { return settings.ApplyUser(cmd) }

// checkArgs makes a wrong number of arguments a usage error.
func checkArgs(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) != nil {
			return usageError(cmd, fmt.Errorf("wrong number of arguments; the usage is `%s`", cmd.UseLine()))
		}
		return nil
	}
}

func usageError(cmd *cobra.Command, err error) error {
	return status.WithHint(err, "see `%s --help`", cmd.CommandPath())
}
