package triage

import (
	"path/filepath"

	"salve/internal/advisory"
	"salve/internal/lang"
	"salve/internal/limit"
	"salve/internal/notes"
	"salve/internal/secret"
	"salve/internal/status"
	"salve/internal/vuln"
)

// Config says what to triage, and how.
type Config struct {
	Installation
	Inputs
	Dir string
	// From names other scanners' reports, which then supply the findings.
	From   []string
	Filter Filter
	// ExcludedBy is whose setting Exclude is, as in [Exclude].
	ExcludedBy string
	// Distrust is for a project that may be hiding something, as under a policy.
	Distrust bool

	// UserRulings and ProjectRulings are people's decisions.
	UserRulings, ProjectRulings []Ruling
	// Facts are people's answers to the notes' questions, each name once.
	Facts []Fact
	// Baseline names an earlier JSON report, or is empty.
	Baseline    string
	MinSeverity vuln.Severity
}

// An Installation is what stays the same from one triage to the next.
type Installation struct {
	Languages lang.Set
	// CacheDir is safe to delete. StateDir is not, and may be empty.
	CacheDir, StateDir string
	Secrets            *secret.Masker
	Status             status.Sink
}

// Inputs are the settings that decide a project's findings and verdicts. Their JSON is
// stored with a fix, which triages again when it is resumed.
type Inputs struct {
	Sources
	// Requirements are read in place of the dependency files that the project has.
	Requirements []string `json:"requirements,omitempty"`
	Exclude      []string `json:"exclude,omitempty"`
	// Notes and VEX name the user's files of triage notes and of OpenVEX statements.
	Notes     []string `json:"notes,omitempty"`
	VEX       []string `json:"vex,omitempty"`
	NoResolve bool     `json:"no_resolve,omitempty"`
	NoReach   bool     `json:"no_reach,omitempty"`
	// AllowIncomplete lets a gate pass a result that has faults.
	AllowIncomplete bool `json:"allow_incomplete,omitempty"`
	// Settings holds the values of the languages' own settings, by name.
	Settings map[string]string `json:"-"`
	// Limits belong to the machine and not to a run, so they are not stored.
	Limits limit.Limits `json:"-"`
}

// Sources say where salve's knowledge comes from.
type Sources struct {
	Advisories string `json:"advisories,omitempty"`
	KEV        string `json:"kev,omitempty"`
	EPSS       string `json:"epss,omitempty"`
	Offline    bool   `json:"offline,omitempty"`
	// AllowIndexes may be contacted when a project names them.
	AllowIndexes []string `json:"allow_indexes,omitempty"`
}

// OpenAdvisories returns the advisory data, which the caller closes.
func (s Sources) OpenAdvisories(cacheDir string, sink status.Sink) (*advisory.DB, error) {
	return advisory.Open(advisory.Config{
		Dir: filepath.Join(cacheDir, "advisories"), Source: s.Advisories, KEV: s.KEV, EPSS: s.EPSS, Offline: s.Offline, Status: sink,
	})
}

func (c Config) openLanguages(known *notes.Set) (lang.Opened, error) {
	return c.Languages.Open(lang.Config{
		CacheDir: c.CacheDir, Offline: c.Offline, NoResolve: c.NoResolve, AllowIndexes: c.AllowIndexes,
		Settings: c.Settings, Notes: known, Status: c.Status,
	})
}
