package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"salve/internal/flagvalue"
	"salve/internal/lists"
	"salve/internal/outfile"
	"salve/internal/report"
	"salve/internal/terminal"
)

func formatNames(formats []report.Format) string {
	return strings.Join(lists.Map(formats, func(name report.Format) string { return string(name) }), ", ")
}

// A target is one report to write.
type target struct {
	format report.Format
	output outfile.Path
}

// parseTarget reads FORMAT=FILE.
func parseTarget(text string) (target, error) {
	name, path, _ := strings.Cut(text, "=")
	t := target{report.Format(strings.ToLower(strings.TrimSpace(name))), outfile.Path(path)}
	switch {
	case path == "":
		return t, errors.New("give a format and a file, as in html=report.html")
	case !slices.Contains(report.TriageFormats, t.format):
		return t, fmt.Errorf("%q is not a format; use one of %s", name, formatNames(report.TriageFormats))
	}
	return t, nil
}

func addFormat(cmd *cobra.Command, value *report.Format) {
	flagvalue.AddChoice(cmd, value, "format", []report.Format{report.AsText, report.AsJSON}, "`FORMAT` of the result: text or json")
}

// show writes a value to standard output, unless there was an error in getting it.
func show[T any](as report.Format, value T, err error, asJSON func(io.Writer, T) error, asText func(io.Writer, T, report.Screen) error) error {
	switch {
	case err != nil:
		return err
	case as == report.AsJSON:
		return asJSON(os.Stdout, value)
	}
	return asText(os.Stdout, value, terminal.ScreenOf(os.Stdout))
}
