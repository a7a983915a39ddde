package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"salve/internal/memory"
	"salve/internal/outfile"
	"salve/internal/report"
	"salve/internal/status"
	"salve/internal/store"
	"salve/internal/terminal"
)

func newTipsCommand(console *terminal.Console) *cobra.Command {
	return addStoreFlag(commandGroup("tips", "Look at and manage what salve has learned from failures",
		newTipsListCommand(), newTipsShowCommand(), newTipsRetireCommand(console), newTipsExportCommand(), newTipsImportCommand(console)))
}

func withMemory(act func(context.Context, *memory.Memory, []string) error) func(*cobra.Command, []string) error {
	return withHistory(func(ctx context.Context, history *store.Store, args []string) error {
		err := act(ctx, &memory.Memory{Store: history}, args)
		if errors.Is(err, memory.ErrNoTip) {
			return status.WithHint(err, "see `salve tips list --all`")
		}
		return err
	})
}

func newTipsListCommand() *cobra.Command {
	var as report.Format
	var all bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the tips in use, the oldest first",
		Args:  checkArgs(cobra.NoArgs),
		RunE: withMemory(func(ctx context.Context, m *memory.Memory, _ []string) error {
			tips, err := m.Tips(ctx)
			tips = slices.DeleteFunc(tips, func(t memory.Tip) bool { return t.Retired != nil && !all })
			return show(as, tips, err, report.TipsJSON, report.TipsText)
		}),
	}
	addFormat(cmd, &as)
	cmd.Flags().BoolVar(&all, "all", false, "add the retired tips")
	return cmd
}

func newTipsShowCommand() *cobra.Command {
	var as report.Format
	cmd := &cobra.Command{
		Use:   "show TIP",
		Short: "Show a tip's conditions, mechanism and record",
		Long:  "TIP is an id, or the start of one.",
		Args:  checkArgs(cobra.ExactArgs(1)),
		RunE: withMemory(func(ctx context.Context, m *memory.Memory, args []string) error {
			tips, err := m.Select(ctx, args)
			return show(as, tips, err, report.TipsJSON, func(w io.Writer, tips []memory.Tip, screen report.Screen) error {
				return report.TipText(w, tips[0], screen)
			})
		}),
	}
	addFormat(cmd, &as)
	return cmd
}

func newTipsRetireCommand(console *terminal.Console) *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:   "retire TIP...",
		Short: "Take tips out of use for good",
		Args:  checkArgs(cobra.MinimumNArgs(1)),
		RunE: withMemory(func(ctx context.Context, m *memory.Memory, args []string) error {
			tips, err := m.Select(ctx, args)
			for _, tip := range tips {
				if retired, err := m.Store.RetireTip(ctx, tip.ID, reason); err != nil {
					return err
				} else if retired {
					console.Note("retired tip %s", tip.ID)
				} else {
					console.Note("tip %s was retired already", tip.ID)
				}
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", "a person retired it", "`WHY`, for the record")
	return cmd
}

func newTipsExportCommand() *cobra.Command {
	var to outfile.Path
	cmd := &cobra.Command{
		Use:     "export [TIP...]",
		Short:   "Write tips as JSON, by default all that are in use",
		Long:    "Tips name packages and services, and quote failures. Read them before you share them.",
		Example: "  salve tips export --output tips.json",
		RunE: withMemory(func(ctx context.Context, m *memory.Memory, args []string) error {
			tips, err := m.Select(ctx, args)
			if err != nil {
				return err
			}
			return to.Write(func(out *os.File) error { return report.TipsJSON(out, tips) })
		}),
	}
	cmd.Flags().StringVarP((*string)(&to), "output", "o", "", "write to `FILE`")
	return cmd
}

func newTipsImportCommand(console *terminal.Console) *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE...",
		Short: "Add the tips of an export",
		Long: `Import adds the tips that are new, without their records. If one is not valid, it
adds none. A tip can only choose among a skill's own actions, and what it leads
to is verified like any other change.`,
		Args: checkArgs(cobra.MinimumNArgs(1)),
		RunE: withMemory(func(ctx context.Context, m *memory.Memory, paths []string) error {
			read, added, err := m.Import(ctx, paths)
			if err == nil {
				console.Note("tips read: %d, of which new: %d", read, added)
			}
			return err
		}),
	}
}
