package deps

import (
	"fmt"

	"salve/internal/harness"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// A Result is a finished run of `salve fix`. Its JSON is that of [harness.Result], with more
// fields. Its lists are never null.
type Result struct {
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
	// Partial is set if only some copies of From move. Another item then has its findings.
	Partial bool `json:"partial,omitempty"`
	// Moves has every package that the upgrade changes.
	Moves    []manager.Move `json:"moves"`
	Tested   bool           `json:"tested"`
	Warnings []string       `json:"warnings"`
	// Output is the end of what the tool or the tests said, if it failed.
	Output string `json:"output,omitempty"`
}

// A Tally counts a project's findings.
type Tally struct {
	Findings    int `json:"findings"`
	Exploitable int `json:"exploitable"`
	// Undecided includes the Reachable.
	Undecided int `json:"undecided"`
	Reachable int `json:"reachable"`
}

func (t Tally) String() string {
	if t.Findings == 0 {
		return "none"
	}
	if t.Reachable > 0 {
		return fmt.Sprintf("%d (%d exploitable, %d undecided, of which %d reachable)", t.Findings, t.Exploitable, t.Undecided, t.Reachable)
	}
	return fmt.Sprintf("%d (%d exploitable, %d undecided)", t.Findings, t.Exploitable, t.Undecided)
}
