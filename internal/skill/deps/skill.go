// Package deps is the skill that upgrades a project's vulnerable dependencies.
// It works in a scratch copy, where the project's tests are the health check, and
// only verified changes reach the user's tree.
package deps

import (
	"context"
	_ "embed"
	"sync"
	"time"

	"salve/internal/harness"
	"salve/internal/inventory"
	"salve/internal/reach"
	"salve/internal/secret"
	"salve/internal/skill/deps/manager"
	"salve/internal/status"
	"salve/internal/vuln"
)

//go:embed skill.yaml
var specText []byte

var spec = sync.OnceValue(func() *harness.Spec { return harness.MustParseSpec(specText) })

// Options are the user's choices. Their JSON is stored with the run.
type Options struct {
	// Dir is absolute.
	Dir string `json:"dir"`
	// Test and Setup are lines for the shell. Setup runs after each install.
	Test  string `json:"test,omitempty"`
	Setup string `json:"setup,omitempty"`
	// Limit bounds each test run, and each run of a package manager by at least minToolLimit.
	Limit time.Duration `json:"limit"`
	// CVEs and Packages choose findings whatever their verdict, and so does All.
	All      bool     `json:"all,omitempty"`
	CVEs     []string `json:"cves,omitempty"`
	Packages []string `json:"packages,omitempty"`

	Major        bool `json:"major,omitempty"`
	RemoveUnused bool `json:"remove_unused,omitempty"`
	Commit       bool `json:"commit,omitempty"`
}

// A Triage is a project's findings with their verdicts, and what led to them.
type Triage struct {
	Findings  []vuln.Finding
	Inventory *inventory.Inventory
	Explorers map[vuln.Ecosystem]reach.Explorer
}

// A Matcher finds the known flaws of packages.
type Matcher interface {
	Match(ctx context.Context, packages []vuln.Package) ([]vuln.Finding, error)
}

// Config is what the skill draws on.
type Config struct {
	Options
	// Triage and Inventory read Dir, or a copy of it.
	Triage     func(ctx context.Context, dir string) (*Triage, error)
	Inventory  func(ctx context.Context, dir string) (*inventory.Inventory, error)
	Advisories Matcher
	Tools      manager.Tools
	Consent    manager.Consent
	// StateDir holds the project's lock and journal. Private folders are not copied.
	StateDir string
	Private  []string
	Status   status.Sink
	Secrets  *secret.Masker
}

// A Skill is one run on one project. The plan and the work share its scratch copy,
// which Close removes.
type Skill struct {
	Config
	// workspace and plan are made when they are first needed.
	workspace *workspace
	plan      *plan
	// steps are the upgrades that are in place, the oldest first.
	steps   []step
	outcome outcome
}

// New returns a Skill.
func New(config Config) *Skill {
	return &Skill{Config: config, outcome: outcome{output: map[string]string{}}}
}

// Spec implements [harness.Skill].
func (s *Skill) Spec() *harness.Spec { return spec() }

// Close removes the scratch copy.
func (s *Skill) Close() {
	if s.workspace != nil {
		s.workspace.copy.Close()
	}
}
