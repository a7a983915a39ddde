package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"salve/internal/host"
	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/terminal"
)

const (
	askPasswordFlag     = "ask-sudo-password"
	passwordCommandFlag = "sudo-password-command"
)

// addSudoFlags is for each command that connects to hosts, since no run stores them.
func addSudoFlags(cmd *cobra.Command) {
	cmd.Flags().BoolP(askPasswordFlag, "K", false, "ask for the password that sudo wants on the hosts")
	cmd.Flags().String(passwordCommandFlag, "", "`COMMAND`, run here, that prints the sudo password of $SALVE_HOST")
}

// supplySudoPassword puts the way to the password into the command's context.
func supplySudoPassword(cmd *cobra.Command, console *terminal.Console) error {
	ask, _ := cmd.Flags().GetBool(askPasswordFlag)
	if !ask {
		if err := settings.ApplyUserFlag(cmd, passwordCommandFlag); err != nil {
			return err
		}
	}
	switch command := strings.TrimSpace(cmd.Flag(passwordCommandFlag).Value.String()); {
	case ask:
		password, err := console.Password(cmd.Context(), "sudo password: ")
		if errors.Is(err, terminal.ErrNoTerminal) {
			return status.WithHint(errors.New("--"+askPasswordFlag+" needs a terminal"), "use --%s", passwordCommandFlag)
		}
		cmd.SetContext(host.WithSudoPassword(cmd.Context(), func(context.Context, string) (string, error) { return password, nil }))
		return err
	case command != "":
		cmd.SetContext(host.WithSudoPassword(cmd.Context(), host.PasswordCommand(command)))
	}
	return nil
}
