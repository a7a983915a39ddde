package remediate

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/advisory"
	"salve/internal/skill/hostcve"
)

// PatchKind is the kind of a run of `salve patch`.
const PatchKind = "patch"

// Patch is a patch run's settings. Their JSON is a stored format.
type Patch struct {
	Version int `json:"version"`
	hostcve.Settings
	Feeds
	// VEX is where statements on what was fixed are written, and by whom.
	VEX        string `json:"vex,omitempty"`
	VEXAuthor  string `json:"vex_author,omitempty"`
	VEXProduct string `json:"vex_product,omitempty"`
}

// Feeds are where the data that rates updates comes from, as in [advisory.Config].
type Feeds struct {
	OSV     string `json:"osv,omitempty"`
	KEV     string `json:"kev,omitempty"`
	EPSS    string `json:"epss,omitempty"`
	Offline bool   `json:"offline,omitempty"`
}

// A FeedOpener opens the advisory data.
type FeedOpener func(Feeds) (*advisory.DB, error)

// Work sets up the skill, which can be used until ctx ends.
func (p Patch) Work(ctx context.Context, open FeedOpener) (Work, error) {
	db, err := open(p.Feeds)
	if err != nil {
		return Work{}, err
	}
	context.AfterFunc(ctx, func() { db.Close() })
	p.Version, p.Feeds = settingsVersion, Feeds{storableFeed(p.OSV, ""), storableFeed(p.KEV, p.OSV), storableFeed(p.EPSS, p.OSV), p.Offline}
	return Work{
		Kind: PatchKind, Settings: p, Skill: &hostcve.Skill{Settings: p.Settings, Scorer: db},
		Exposes: hostcve.Exposes, Caution: snapshotCaution(p.Host),
	}, nil
}

// RebuildPatch is [Patch.Work] from stored settings.
func RebuildPatch(ctx context.Context, stored json.RawMessage, open FeedOpener) (Work, error) {
	var p Patch
	if err := decodeSettings(stored, &p, &p.Version); err != nil {
		return Work{}, err
	}
	if work, err := p.Work(ctx, open); err == nil {
		return work, nil
	}
	// The advisories only rate a plan, so a run goes on where they are out of reach.
	p.OSV, p.Offline = "", true
	return p.Work(ctx, open)
}

// storableFeed returns a KEV or EPSS setting as another process can use it. A URL
// that may hold a secret is not kept: the scores only order a plan.
func storableFeed(setting, advisories string) string {
	switch isURL := strings.Contains(setting, "://"); {
	case setting == "" && advisories != "", isURL && strings.ContainsAny(setting, "@?"):
		return advisory.None
	case isURL || slices.Contains([]string{"", advisory.Default, advisory.None}, setting):
		return setting
	}
	path, err := filepath.Abs(setting)
	if err != nil {
		return advisory.None
	}
	return path
}
