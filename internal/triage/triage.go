// Package triage is the engine that says which known vulnerabilities are exploitable in a
// project. [Analyze] takes plain configuration, and gives a result that a model and
// people's decisions may then revise.
package triage

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"salve/internal/inventory"
	"salve/internal/inventory/scanreport"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/vuln"
)

// SchemaVersion is the version of [Result]'s JSON form.
const SchemaVersion = 1

// A Matcher finds the known flaws of packages.
type Matcher interface {
	Catalog
	Match(ctx context.Context, packages []vuln.Package) ([]vuln.Finding, error)
	// Uncovered returns the ecosystems of the last Match that it has no data for.
	Uncovered() []vuln.Ecosystem
	// Unordered returns the packages of the last Match whose version it could not
	// compare with their advisories' ranges.
	Unordered() []vuln.Package
}

// A Completer adds what is known of their flaws to other tools' findings, and
// drops none.
type Completer interface {
	Complete(ctx context.Context, reported []vuln.Finding) ([]vuln.Finding, error)
}

// Options are the parts that [Run] works with.
type Options struct {
	Inventory  *inventory.Inventory
	Advisories Matcher
	// Reports, when given, supply the findings and the packages. Inventory then
	// only says where the project declares them, and Completer must be set.
	Reports   []*scanreport.Report
	Completer Completer
	// Analyzers decides findings by ecosystem. The others stay undecided.
	Analyzers map[vuln.Ecosystem]reach.Analyzer
	Filter    Filter
	// AllowIncomplete lets a gate pass a result that has faults.
	AllowIncomplete bool
	// Excludes and Facts are only passed on to the result.
	Excludes []Exclude
	Facts    []Fact
	Status   status.Sink
}

// A Result is a finished triage. Its lists are never nil.
type Result struct {
	SchemaVersion int `json:"schema_version"`
	// Incomplete is set when there are Faults, which [Result.AddFaults] adds.
	Incomplete bool         `json:"incomplete"`
	Faults     []vuln.Fault `json:"faults"`
	// AllowIncomplete is set when the user accepts an incomplete result.
	AllowIncomplete bool `json:"allow_incomplete,omitempty"`
	// Findings has the most urgent first.
	Findings  []vuln.Finding   `json:"findings"`
	Unchecked []vuln.Unchecked `json:"unchecked"`
	// Ranges resolve to a fixed release, but admit affected ones.
	Ranges []vuln.AffectedRange `json:"ranges"`
	// Packages counts the package versions that were checked.
	Packages int `json:"packages_checked"`
	// Files lists the dependency files that were read.
	Files []string `json:"files"`
	// Excludes lists the paths that settings kept out of the triage.
	Excludes []Exclude `json:"excludes"`
	// Facts lists the answers that the analysis was given.
	Facts []Fact `json:"facts"`
	// Reports lists the other tools' reports that were triaged.
	Reports []ReportSummary `json:"reports,omitempty"`
	// Agent is set when a model was named.
	Agent *AgentSummary `json:"agent,omitempty"`
	// MinSeverity is set when the gate has a threshold.
	MinSeverity vuln.Severity `json:"min_severity,omitempty"`
	// Baseline is set when the findings were compared with an earlier report.
	Baseline *BaselineSummary `json:"baseline,omitempty"`
	// Inventory holds every package version, with findings or without.
	Inventory []vuln.Package `json:"-"`
}

// An Exclude is a glob for paths that were not read.
type Exclude struct {
	Glob string `json:"glob"`
	// SetBy is "project" for the project's own salve.toml, "policy" or "user".
	SetBy string `json:"set_by"`
}

// A BaselineSummary counts how the findings differ from an earlier report's.
type BaselineSummary struct {
	New       int `json:"new"`
	Unchanged int `json:"unchanged"`
	// Gone counts the earlier findings that this run does not have.
	Gone int `json:"gone"`
}

// An AgentSummary says what a model was asked in one run, and at what cost.
type AgentSummary struct {
	// Run is the id in the run history, or empty when nothing was recorded.
	Run   string `json:"run"`
	Model string `json:"model"`
	// Selected counts the findings due to be sent. Of those, Answered got an
	// answer, Cached got it from an earlier run, and Decided changed verdict.
	Selected int `json:"selected"`
	Answered int `json:"answered"`
	Cached   int `json:"cached"`
	Decided  int `json:"decided"`
	// GaveUp is set when the model was asked no more, because of its faults.
	GaveUp bool `json:"-"`
	// Cost is what this run spent. Its seconds are those of the clock.
	vuln.Cost
}

// Settle brings the recommended actions and the order up to date with the verdicts.
func (r *Result) Settle() {
	for i := range r.Findings {
		r.Findings[i].Verdict.RecommendedAction = action(r.Findings[i])
	}
	slices.SortFunc(r.Findings, byUrgency)
}

// Run matches the inventory against the advisories and decides each finding.
// What cannot be fetched or read does not fail it, but makes the result incomplete.
func Run(ctx context.Context, opts Options) (*Result, error) {
	if opts.Status == nil {
		opts.Status = status.Discard
	}
	ctx, faults := status.CollectFaults(ctx)
	find := fromInventory
	if len(opts.Reports) > 0 {
		find = fromReports
	}
	result, err := find(ctx, opts)
	if err != nil {
		return nil, err
	}
	result.SchemaVersion, result.AllowIncomplete, result.Excludes = SchemaVersion, opts.AllowIncomplete, append([]Exclude{}, opts.Excludes...)
	result.Facts, result.Ranges = append([]Fact{}, opts.Facts...), affectedRanges(ctx, opts)
	result = opts.Filter.Narrow(ctx, *result, opts.Advisories, opts.Status)
	result.Unchecked, result.Files = append([]vuln.Unchecked{}, result.Unchecked...), append([]string{}, result.Files...)
	if err := decide(ctx, result, opts); err != nil {
		return nil, err
	}
	reopenUnmanaged(result.Findings)
	result.AddFaults(append(result.uncheckedFaults(), faults.All()...)...)
	result.Settle()
	return result, nil
}

// fromInventory returns the findings in the project's packages, as yet without verdicts.
func fromInventory(ctx context.Context, opts Options) (*Result, error) {
	packages := opts.Inventory.Packages()
	result := &Result{Inventory: packages, Packages: len(packages), Files: opts.Inventory.Files, Unchecked: slices.Clone(opts.Inventory.Unchecked)}
	return result, result.match(ctx, packages, opts.Advisories)
}

func byUrgency(a, b vuln.Finding) int {
	return cmp.Or(
		cmp.Compare(reach.Concern(b.Verdict), reach.Concern(a.Verdict)),
		cmp.Compare(rank(b.KEV.Listed()), rank(a.KEV.Listed())),
		cmp.Compare(b.Severity.Rank(), a.Severity.Rank()),
		cmp.Compare(score(b.EPSS), score(a.EPSS)),
		cmp.Compare(score(b.CVSS), score(a.CVSS)),
		cmp.Compare(a.Package.Ecosystem, b.Package.Ecosystem),
		strings.Compare(a.Package.Name, b.Package.Name),
		strings.Compare(a.Package.Version, b.Package.Version),
		strings.Compare(a.ID, b.ID),
	)
}

func rank(set bool) int {
	if set {
		return 1
	}
	return 0
}

func score(value *float64) float64 {
	if value == nil {
		return -1
	}
	return *value
}
