package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/advisory"
	"salve/internal/harness"
	"salve/internal/inventory"
	"salve/internal/reach"
	"salve/internal/report"
	"salve/internal/settings"
	"salve/internal/skill/deps"
	"salve/internal/status"
	"salve/internal/terminal"
	"salve/internal/vuln"
)

// fixSettings are what a fix is resumed with. Their paths are absolute.
type fixSettings struct {
	deps.Options
	Advisories   string   `json:"advisories,omitempty"`
	KEV          string   `json:"kev,omitempty"`
	EPSS         string   `json:"epss,omitempty"`
	Offline      bool     `json:"offline,omitempty"`
	AllowIndexes []string `json:"allow_indexes,omitempty"`
	Requirements []string `json:"requirements,omitempty"`
	Exclude      []string `json:"exclude,omitempty"`
	Notes        []string `json:"notes,omitempty"`
	VEX          []string `json:"vex,omitempty"`
	PythonEnv    string   `json:"python_env,omitempty"`
	NoResolve    bool     `json:"no_resolve,omitempty"`
	NoReach      bool     `json:"no_reach,omitempty"`

	AllowIncomplete bool `json:"allow_incomplete,omitempty"`
}

func (f *fixFlags) settings() fixSettings {
	t := &f.triage
	return fixSettings{
		Options: f.Options, Advisories: absolutePath(t.advisories), KEV: absolutePath(t.kev), EPSS: absolutePath(t.epss),
		Offline: t.offline, AllowIndexes: t.allowIndexes, Exclude: t.exclude, PythonEnv: absolutePath(t.pythonEnv),
		Requirements: mapped(t.requirements, absolutePath), Notes: mapped(t.notes, absolutePath), VEX: mapped(t.vex, absolutePath),
		NoResolve: t.noResolve, NoReach: t.noReach, AllowIncomplete: t.allowIncomplete,
	}
}

func mapped(list []string, change func(string) string) []string {
	list = slices.Clone(list)
	for i, item := range list {
		list[i] = change(item)
	}
	return list
}

// absolutePath leaves alone what is no path that exists, such as a URL.
func absolutePath(name string) string {
	if _, err := os.Stat(name); err != nil || name == advisory.Default || name == advisory.None {
		return name
	}
	dir, err := filepath.Abs(filepath.Dir(name))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return name
	}
	return filepath.Join(dir, filepath.Base(name))
}

// withoutSecrets returns the settings as they may be stored.
func (s fixSettings) withoutSecrets() fixSettings {
	strip := func(address string) string {
		if u, err := url.Parse(address); err == nil && u.User != nil {
			u.User = nil
			return u.String()
		}
		return address
	}
	s.Advisories, s.KEV, s.EPSS, s.AllowIndexes = strip(s.Advisories), strip(s.KEV), strip(s.EPSS), mapped(s.AllowIndexes, strip)
	s.Test, s.Setup = secrets().Output(s.Test), secrets().Output(s.Setup)
	return s
}

// triageOf returns the triage of the project, or of a copy of it in dir, which the
// user's own environment says nothing about.
func (s fixSettings) triageOf(dir string) *triageFlags {
	f := &triageFlags{
		sources: sources{advisories: s.Advisories, kev: s.KEV, epss: s.EPSS, offline: s.Offline, allowIndexes: s.AllowIndexes},
		dir:     dir, exclude: s.Exclude, notes: s.Notes, noResolve: s.NoResolve, noReach: s.NoReach,
	}
	f.vex, f.requirements = s.VEX, mapped(s.Requirements, func(name string) string {
		if rest, inside := strings.CutPrefix(name, s.Dir+string(filepath.Separator)); inside {
			return filepath.Join(dir, rest)
		}
		return name
	})
	if dir == s.Dir {
		f.pythonEnv = s.PythonEnv
	}
	return f
}

// A fixRun is the deps skill, wired to triage.
type fixRun struct {
	settings fixSettings
	skill    *deps.Skill
	db       *advisory.DB
	consent  *consent
	console  *terminal.Console
}

func newFixRun(s fixSettings, consent *consent, console *terminal.Console) (*fixRun, error) {
	cache, err := settings.CacheDir()
	if err != nil {
		return nil, err
	}
	history, err := settings.HistoryPath()
	if err != nil {
		return nil, err
	}
	index, err := s.triageOf(s.Dir).openIndex(cache, console)
	if err != nil {
		return nil, err
	}
	db, err := s.triageOf(s.Dir).openAdvisories(cache, status.Discard) // triage has said it all
	if err != nil {
		return nil, err
	}
	state := filepath.Dir(history)
	return &fixRun{settings: s, db: db, consent: consent, console: console, skill: deps.New(deps.Config{
		Options: s.Options, Advisories: db, Index: index, Consent: consent, Status: console, Secrets: secrets(),
		StateDir: filepath.Join(state, "projects"), Private: []string{cache, state},
		Triage: func(ctx context.Context, dir string) (*deps.Triage, error) {
			if dir == s.Dir {
				return triageForFix(ctx, s, s.triageOf(dir), console)
			}
			defer console.Begin("Triaging the upgraded project", 0, status.Items).Done()
			return triageForFix(ctx, s, s.triageOf(dir), status.Discard)
		},
		Inventory: func(ctx context.Context, dir string) (*inventory.Inventory, error) {
			return takeInventory(ctx, s.triageOf(dir), index, status.Discard)
		},
	})}, nil
}

func triageForFix(ctx context.Context, s fixSettings, f *triageFlags, sink status.Sink) (*deps.Triage, error) {
	done, err := analyzeForFix(ctx, s, f, sink)
	if err != nil {
		return nil, err
	}
	result := &deps.Triage{Findings: done.result.Findings, Inventory: done.inventory, Explorers: map[vuln.Ecosystem]reach.Explorer{}}
	for ecosystem, analyzer := range done.analyzers {
		if explorer, ok := analyzer.(reach.Explorer); ok {
			result.Explorers[ecosystem] = explorer
		}
	}
	return result, done.db.Close()
}

func (r *fixRun) close() {
	r.skill.Close()
	_ = r.db.Close() // it was only read
}

func (r *fixRun) remediation(vex *vexOutput) remediation {
	writer := func(own func(*deps.Result, *os.File) error, ofRevert func(*os.File, *harness.Result) error) func(*os.File, *harness.Result) error {
		return func(out *os.File, result *harness.Result) error {
			if slices.ContainsFunc(result.Items, func(item harness.ItemResult) bool { return item.Reverted }) {
				return ofRevert(out, result)
			}
			return own(r.skill.Report(result), out)
		}
	}
	options := func(out *os.File) report.Options {
		return report.Options{Screen: terminal.ScreenOf(out), Verbose: r.console.Verbose, Quiet: r.console.Quiet}
	}
	return remediation{
		kind: fixKind, targets: []string{r.settings.Dir}, settings: r.settings.withoutSecrets(), skill: r.skill,
		caution: "Installing and testing run the project's code, and its dependencies', with your rights.",
		formats: map[format]func(*os.File, *harness.Result) error{
			formatText: writer(func(fix *deps.Result, out *os.File) error { return report.FixText(out, fix, options(out)) },
				func(out *os.File, result *harness.Result) error {
					return report.RemediationText(out, result, r.skill.Spec(), options(out))
				}),
			formatJSON: writer(func(fix *deps.Result, out *os.File) error { return report.FixJSON(out, fix) },
				func(out *os.File, result *harness.Result) error { return report.RemediationJSON(out, result) }),
			formatMarkdown: func(out *os.File, result *harness.Result) error {
				return report.FixMarkdown(out, r.skill.Report(result))
			},
		},
		after: func(result *harness.Result) error {
			if err := r.skill.Fault(); err != nil {
				return err
			}
			return vex.write(report.FixedByUpgrades(r.skill.Report(result)), r.console)
		},
	}
}

// rebuildFix is the [rebuilder] of a fix.
func rebuildFix(ctx context.Context, stored json.RawMessage, console *terminal.Console) (remediation, error) {
	var settings fixSettings
	if err := json.Unmarshal(stored, &settings); err != nil {
		return remediation{}, fmt.Errorf("the run's settings cannot be read: %w", err)
	}
	run, err := newFixRun(settings, &consent{ctx: ctx, console: console}, console)
	if err != nil {
		return remediation{}, err
	}
	return run.remediation(&vexOutput{}), nil
}

// consent asks once, if merely choosing versions would run the project's code.
type consent struct {
	ctx     context.Context
	console *terminal.Console
	given   bool
}

func (c *consent) Given() bool { return c.given }

func (c *consent) Grant() { c.given = true }

func (c *consent) Ask(reason string) error {
	if c.given {
		return nil
	}
	c.console.Settle()
	err := c.console.Confirm(c.ctx, "Choosing versions "+reason+". Go ahead?")
	if c.given = err == nil; err != nil && !errors.Is(err, status.ErrGateFailed) {
		return status.WithHint(errors.New("there is no answer, so nothing was changed"), "add --yes to go ahead without the question; with --dry-run, no file changes even then")
	}
	return err
}
