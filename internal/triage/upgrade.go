package triage

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/cachedir"
	"salve/internal/inventory"
	"salve/internal/lang"
	"salve/internal/skill/deps"
	"salve/internal/status"
	"salve/internal/vuln"
)

// A Reviser changes the verdicts of an analysis, before people's decisions apply.
type Reviser func(context.Context, *Analysis) error

// ForUpgrades returns what the upgrading skill needs to triage c.Dir and its copies. The
// caller adds the user's consent, and calls release when the skill is done. revise, which
// may be nil, gets the analysis of c.Dir, and so has a say in what is upgraded.
func (c Config) ForUpgrades(options deps.Options, revise Reviser) (_ deps.Config, release func() error, _ error) {
	languages, err := c.openLanguages(nil) // only their front ends read notes
	if err != nil {
		return deps.Config{}, nil, err
	}
	db, err := c.OpenAdvisories(c.CacheDir, status.Discard) // the first triage says it all
	if err != nil {
		return deps.Config{}, nil, err
	}
	lease := cachedir.Dir(c.CacheDir).Lease()
	return deps.Config{
			Options: options, Advisories: db, Tools: languages.Tools(), Status: c.Status, Secrets: c.Secrets,
			StateDir: filepath.Join(c.StateDir, "projects"), Private: []string{c.CacheDir, c.StateDir},
			Triage: func(ctx context.Context, dir string) (*deps.Triage, error) {
				if dir == c.Dir {
					return c.triageStrictly(ctx, revise, func(a *Analysis) []vuln.Fault {
						a.Result.AddFaults(Filter{CVEs: options.CVEs, Packages: options.Packages}.Check(ctx, a.Result, a.Advisories, status.Discard)...)
						return a.Result.FaultsAgainstPlanning()
					})
				}
				defer c.Status.Begin("Triaging the upgraded project", 0, status.Items).Done()
				return c.ofCopy(dir).triageStrictly(ctx, nil, func(a *Analysis) []vuln.Fault { return a.Result.FaultsAgainstVerifying() })
			},
			Inventory: func(ctx context.Context, dir string) (*inventory.Inventory, error) {
				copied := c.ofCopy(dir)
				languages, err := copied.openLanguages(nil)
				if err != nil {
					return nil, err
				}
				return copied.takeInventory(ctx, languages, false)
			},
		}, func() error {
			lease.End()
			return db.Close()
		}, nil
}

// ofCopy returns the silent triage of a copy of the project, which the folders that the
// user named for the project itself say nothing about.
func (c Config) ofCopy(dir string) Config {
	c.Requirements, c.Settings = slices.Clone(c.Requirements), maps.Clone(c.Settings)
	for i, name := range c.Requirements {
		if rest, inside := strings.CutPrefix(name, c.Dir+string(filepath.Separator)); inside {
			c.Requirements[i] = filepath.Join(dir, rest)
		}
	}
	for _, setting := range c.Languages.Settings(lang.Folder) {
		delete(c.Settings, setting.Name)
	}
	c.Dir, c.Status = dir, status.Discard
	return c
}

// triageStrictly fails where the triage could not look, so that this never reads as
// nothing left to upgrade.
func (c Config) triageStrictly(ctx context.Context, revise Reviser, faultsOf func(*Analysis) []vuln.Fault) (*deps.Triage, error) {
	a, err := Analyze(ctx, c)
	if err != nil {
		return nil, err
	}
	if revise != nil {
		if err := revise(ctx, a); err != nil {
			return nil, errors.Join(err, a.Close())
		}
	}
	a.ApplyDecisions()
	switch faults := faultsOf(a); {
	case a.Result.CheckedNothing():
		err = a.Conclusion(GateNever)
	case len(faults) == 0:
	case c.AllowIncomplete:
		c.Status.Warn(incompleteError(faults).Error())
	default:
		err = status.WithHint(incompleteError(faults), "put that right and run again, or upgrade what could be checked with --allow-incomplete")
	}
	return &deps.Triage{Findings: a.Result.Findings, Inventory: a.Inventory, Explorers: a.Explorers}, errors.Join(err, a.Close())
}
