package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"salve/internal/harness"
	"salve/internal/vuln"
)

// A Fix is a run of `salve fix`. Its JSON is that of [harness.Result], with more
// fields. Its lists are never null.
type Fix struct {
	SchemaVersion int                    `json:"schema_version"`
	Run           string                 `json:"run"`
	Items         []Upgrade              `json:"items"`
	Targets       []harness.TargetResult `json:"targets"`
	DryRun        bool                   `json:"dry_run"`

	// Test is the user's command, and SuggestedTest the usual one if there was none.
	Test          string `json:"test"`
	SuggestedTest string `json:"suggested_test,omitempty"`
	TestRuns      int    `json:"test_runs"`
	// Output is the end of what the check before any upgrade said, if it failed.
	Output string `json:"output,omitempty"`

	// After is nil unless files were changed. PassedOver counts the findings that
	// were not chosen.
	Before     *Tally `json:"before"`
	After      *Tally `json:"after"`
	PassedOver int    `json:"passed_over"`
	// Unused are the vulnerable direct dependencies that nothing loads.
	Unused []vuln.Package `json:"unused"`

	// Files and Diff are what was changed, or would be but for a dry run.
	Files   []string `json:"files"`
	Diff    string   `json:"diff"`
	Commits []string `json:"commits"`
}

// An Upgrade is one package version and some of its findings.
type Upgrade struct {
	harness.ItemResult
	Ecosystem vuln.Ecosystem `json:"ecosystem"`
	Dir       string         `json:"dir"`
	Name      string         `json:"-"`
	From      string         `json:"from"`
	// To is empty if the package goes, or if no upgrade was found.
	To       string          `json:"to"`
	Findings []vuln.Advisory `json:"-"`
	// Moves has every package that the upgrade changes.
	Moves    []Move   `json:"moves"`
	Tested   bool     `json:"tested"`
	Warnings []string `json:"warnings"`
	// Output is the end of what the tool or the tests said, if it failed.
	Output string `json:"output,omitempty"`
}

// A Move is a package's change of version. One that is added has no From, and
// one that is dropped no To.
type Move struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
}

func (m Move) String() string {
	switch {
	case m.From == "":
		return m.Name + " " + m.To + " added"
	case m.To == "":
		return m.Name + " " + m.From + " removed"
	}
	return m.Name + " " + m.From + " → " + m.To
}

// A Tally counts a project's findings.
type Tally struct {
	Findings    int `json:"findings"`
	Exploitable int `json:"exploitable"`
	Undecided   int `json:"undecided"`
}

func (t Tally) String() string {
	if t.Findings == 0 {
		return "none"
	}
	return fmt.Sprintf("%d (%d exploitable, %d undecided)", t.Findings, t.Exploitable, t.Undecided)
}

// Some joins the first few names, and counts the others.
func Some(names []string) string {
	const shown = 4
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown-1], ", "), len(names)-shown+1)
	}
	return strings.Join(names, ", ")
}

// JSON writes the run for programs.
func (f *Fix) JSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(f)
}

func (u Upgrade) isMade() bool { return u.Outcome.Kept() || u.Outcome == harness.Planned }

// split returns the upgrades that were made or are planned, those that were
// tried and undone, and the rest.
func (f *Fix) split() (made, undone, left []Upgrade) {
	for _, u := range f.Items {
		switch {
		case u.isMade():
			made = append(made, u)
		case u.Attempts > 0:
			undone = append(undone, u)
		default:
			left = append(left, u)
		}
	}
	return made, undone, left
}

// trouble is why the work stopped early, or "".
func (f *Fix) trouble() string {
	for _, t := range f.Targets {
		if t.Error != "" {
			return t.Error
		}
	}
	return ""
}

// isUnpublished reports whether upgrades passed, and the run ended before they
// reached the project.
func (f *Fix) isUnpublished() bool {
	return len(f.Files) == 0 && len(f.Targets) > 0 && f.Targets[0].State == harness.TargetUnfinished
}

func (u Upgrade) label() string {
	if u.Dir != "." && u.Dir != "" {
		return u.Title + " in " + u.Dir
	}
	return u.Title
}

// others returns the packages that come along.
func (u Upgrade) others() []string {
	var others []string
	for _, move := range u.Moves {
		if move.Name != u.Name {
			others = append(others, move.String())
		}
	}
	return others
}
