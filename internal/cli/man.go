package cli

import (
	"io"

	"github.com/spf13/cobra"

	"salve/internal/manpage"
	"salve/internal/terminal"
)

func newManCommand(*terminal.Console) *cobra.Command {
	return &cobra.Command{
		Use:     "man",
		Short:   "Write the manual page",
		Example: "  salve man | man -l -",
		Args:    checkArgs(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), manpage.Page(cmd.Root(), new(issuerFlags).issuer().Time))
			return err
		},
	}
}
