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

type format string

// The first two are every command's formats. A triage has them all.
const (
	formatText      format = "text"
	formatJSON      format = "json"
	formatSARIF     format = "sarif"
	formatOpenVEX   format = "openvex"
	formatCycloneDX format = "cyclonedx"
	formatMarkdown  format = "markdown"
	formatHTML      format = "html"
	formatGitHub    format = "github"
)

var triageFormats = []format{formatText, formatJSON, formatSARIF, formatOpenVEX, formatCycloneDX, formatMarkdown, formatHTML, formatGitHub}

func formatNames(formats []format) string {
	return strings.Join(lists.Map(formats, func(name format) string { return string(name) }), ", ")
}

// A target is one report to write.
type target struct {
	format format
	output outfile.Path
}

// parseTarget reads FORMAT=FILE.
func parseTarget(text string) (target, error) {
	name, path, _ := strings.Cut(text, "=")
	t := target{format(strings.ToLower(strings.TrimSpace(name))), outfile.Path(path)}
	switch {
	case path == "":
		return t, errors.New("give a format and a file, as in html=report.html")
	case !slices.Contains(triageFormats, t.format):
		return t, fmt.Errorf("%q is not a format; use one of %s", name, formatNames(triageFormats))
	}
	return t, nil
}

func addFormat(cmd *cobra.Command, value *format) {
	flagvalue.AddChoice(cmd, value, "format", []format{formatText, formatJSON}, "`FORMAT` of the result: text or json")
}

// show writes a value to standard output, unless there was an error in getting it.
func show[T any](as format, value T, err error, asJSON func(io.Writer, T) error, asText func(io.Writer, T, report.Screen) error) error {
	switch {
	case err != nil:
		return err
	case as == formatJSON:
		return asJSON(os.Stdout, value)
	}
	return asText(os.Stdout, value, terminal.ScreenOf(os.Stdout))
}
