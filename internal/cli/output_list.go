package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/outfile"
)

// The formats that only a triage has.
const (
	formatSARIF     format = "sarif"
	formatOpenVEX   format = "openvex"
	formatCycloneDX format = "cyclonedx"
	formatMarkdown  format = "markdown"
	formatHTML      format = "html"
	formatGitHub    format = "github"
)

var triageFormats = []format{formatText, formatJSON, formatSARIF, formatOpenVEX, formatCycloneDX, formatMarkdown, formatHTML, formatGitHub}

func formatNames() string {
	var names []string
	for _, name := range triageFormats {
		names = append(names, string(name))
	}
	return strings.Join(names, ", ")
}

// A target is one report to write.
type target struct {
	format format
	output outfile.Path
}

// A reportList is a repeatable flag that takes FORMAT=FILE.
type reportList []target

func (l *reportList) String() string { return strings.Join(l.GetSlice(), ",") }
func (l *reportList) Type() string   { return "stringArray" }

func (l *reportList) Set(text string) error {
	name, path, _ := strings.Cut(text, "=")
	t := target{format(strings.ToLower(strings.TrimSpace(name))), outfile.Path(path)}
	switch {
	case path == "":
		return errors.New("give a format and a file, as in html=report.html")
	case !slices.Contains(triageFormats, t.format):
		return fmt.Errorf("%q is not a format; use one of %s", name, formatNames())
	}
	*l = append(*l, t)
	return nil
}

// Append, Replace and GetSlice make it a list to pflag, and so to the settings.
func (l *reportList) Append(text string) error { return l.Set(text) }

func (l *reportList) Replace(texts []string) error {
	*l = nil
	for _, text := range texts {
		if err := l.Set(text); err != nil {
			return err
		}
	}
	return nil
}

func (l *reportList) GetSlice() []string {
	var texts []string
	for _, t := range *l {
		texts = append(texts, fmt.Sprintf("%s=%s", t.format, t.output))
	}
	return texts
}
