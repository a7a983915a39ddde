package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"salve/internal/agent"
	"salve/internal/flagvalue"
	"salve/internal/notes"
	"salve/internal/status"
	"salve/internal/terminal"
	"salve/internal/triage"
	"salve/internal/triage/investigate"
)

func newNotesDraftCommand(console *terminal.Console) *cobra.Command {
	var config triage.Config
	var pkg, file string
	m := modelFlags{scope: investigate.Open, parallel: 1}
	cmd := &cobra.Command{
		Use:   "draft ID",
		Short: "Have a model write a triage note, and check it against the fix",
		Long: `Draft gives a model the advisory on a PyPI package and the lines that its fix
changed, and checks the note that it writes against both releases. It prints the
note as one line for a --notes file. No verdict that rests on a drafted note is of
high confidence.

Only the advisory and the package's published code are sent to --model-url. Its
key is read from SALVE_API_KEY.`,
		Example: "  salve notes draft CVE-2024-34083 --model qwen3 --model-url http://localhost:11434/v1 --append ours.jsonl",
		Args:    checkArgs(cobra.ExactArgs(1)),
		PreRunE: applySettings,
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := m.connect(console)
			if err != nil {
				return err
			} else if model == nil {
				return status.WithHint(errors.New("a draft needs a model"), "give --model and --model-url")
			}
			if config.Installation, err = installation(languagesOf(cmd.Context()), console); err != nil {
				return err
			}
			if _, err := os.Stat(file); file != "" && !errors.Is(err, fs.ErrNotExist) {
				config.Notes = []string{file}
			}
			done, err := triage.DraftNote(cmd.Context(), config, &agent.Agent{Model: model, Mode: m.mode, Limits: m.limits}, strings.TrimSpace(args[0]), pkg)
			console.Settle()
			if err != nil {
				return err
			}
			for _, remark := range done.Remarks {
				console.Warn(remark)
			}
			return writeNote(done.Note, file)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&m.name, "model", "", "let the model of this `NAME` write the note")
	flags.StringVar(&m.url, "model-url", "", "its OpenAI-compatible API's base `URL`")
	flagvalue.AddChoice(cmd, &m.mode, "agent", []agent.Mode{agent.Auto, agent.Tools, agent.ReAct, agentOff}, "`MODE`: auto, tools, react or off")
	flags.IntVar(&m.limits.Steps, "max-steps", agent.DefaultSteps, "at most `N` replies")
	flags.IntVar(&m.limits.Tokens, "max-tokens", agent.DefaultTokens, "at most `N` tokens")
	flags.DurationVar(&m.limits.Time, "max-time", agent.DefaultTime, "at most this `TIME`")
	flags.StringVar(&pkg, "package", "", "the package of this `NAME`, if the advisory affects several")
	flags.StringVar(&file, "append", "", "add the note to `FILE`, and print nothing")
	addSourceFlags(cmd, &config.Sources)
	return cmd
}

// writeNote prints a note as one line, or appends that to a file.
func writeNote(note notes.Note, file string) error {
	line, err := json.Marshal(note)
	if err != nil {
		return err
	}
	if line = append(line, '\n'); file == "" {
		_, err = os.Stdout.Write(line)
		return err
	}
	earlier, err := os.ReadFile(file)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case slices.Contains(earlier, 0) || !utf8.Valid(earlier):
		return status.WithHint(fmt.Errorf("%s is not in UTF-8, so the note cannot be added: %s", file, bytes.TrimSpace(line)), "add that line yourself")
	case len(earlier) > 0 && !bytes.HasSuffix(earlier, []byte("\n")):
		line = slices.Insert(line, 0, '\n')
	}
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = out.Write(line)
	return errors.Join(err, out.Close())
}
