// Package stig is the skill behind `salve harden`. OpenSCAP finds the rules of
// a profile that a host fails, and the SCAP content's own fixes put them right.
package stig

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"salve/internal/harness"
	"salve/internal/host"
	"salve/internal/lists"
)

//go:embed skill.yaml
var specText []byte

var spec = sync.OnceValue(func() *harness.Spec { return harness.MustParseSpec(specText) })

// A Skill hardens hosts.
type Skill struct {
	settings Settings

	mu     sync.Mutex
	scores map[string]HostScore
}

// New returns the skill.
func New(settings Settings) *Skill {
	settings.LockoutTimer = cmp.Or(settings.LockoutTimer, DefaultLockoutTimer)
	settings.Host.RebootTimeout = cmp.Or(settings.Host.RebootTimeout, host.DefaultRebootTimeout)
	return &Skill{settings: settings, scores: map[string]HostScore{}}
}

// Spec implements [harness.Skill].
func (*Skill) Spec() *harness.Spec { return spec() }

func (s *Skill) scored(name string, first *Score, latest Score) {
	s.mu.Lock()
	defer s.mu.Unlock()
	score, ok := s.scores[name]
	if first != nil {
		score.Before = *first
	} else if !ok {
		score.Before = latest
	}
	score.Target, score.After = name, latest
	s.scores[name] = score
}

// A HostScore is how a run moved a host's score.
type HostScore struct {
	Target string `json:"target"`
	Before Score  `json:"before"`
	After  Score  `json:"after"`
}

// Scores returns each host's first score, and the one from its latest plain scan.
// A host that this process has not scanned is left out.
func (s *Skill) Scores(result *harness.Result) (scores []HostScore) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, target := range result.Targets {
		if score, ok := s.scores[target.Name]; ok {
			scores = append(scores, score)
		}
	}
	return scores
}

// A target is one open host.
type target struct {
	*host.Host
	skill     *Skill
	settings  Settings
	session   harness.Session
	snapshots host.Snapshots
	baseline  *baseline

	// arguments name the profile and the content to oscap, once that is on the host.
	arguments []string
	fixes     map[string]string
	// latest is the scan of the host with the changes that are kept, if known.
	latest *scan
	// applied is what the last Apply saw.
	applied applied
	// unverified is set from a change's start until it is judged. The host stays
	// locked if the session ends meanwhile.
	unverified bool
	keptIDs    map[string]bool
	// unproven holds the changes that the host can undo by itself if the next boot
	// locks salve out, the newest first.
	unproven []harness.Change
	// reverts holds those since the last verification, in their order.
	reverts []host.Revert
	// beforeRevert is the state that the undoing of an earlier session's work began in.
	beforeRevert *host.State
}

// A baseline is how the host was before the run.
type baseline struct {
	Version int   `json:"version"`
	Score   Score `json:"score"`
}

// Open implements [harness.Skill].
func (s *Skill) Open(ctx context.Context, session harness.Session) (harness.Target, error) {
	h, err := host.Connect(ctx, session.Target, s.settings.Host.AllowingReboot(session.MayReboot))
	if err != nil {
		return nil, err
	}
	t := &target{Host: h, skill: s, settings: s.settings, session: session, keptIDs: map[string]bool{}}
	if err := t.prepare(ctx); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *target) prepare(ctx context.Context) (err error) {
	if !t.Has("oscap") {
		return host.Hinted(fmt.Errorf("%s has no oscap", t.Name()), "install OpenSCAP there; its package is openscap-scanner")
	}
	if !t.Facts().Systemd {
		return fmt.Errorf("%s does not run systemd, which the lock-out timer needs", t.Name())
	}
	if t.session.Baseline != nil {
		if err := json.Unmarshal(t.session.Baseline, &t.baseline); err != nil {
			return fmt.Errorf("reading the run's baseline: %w", err)
		}
	}
	for _, change := range t.session.Kept {
		t.keep(change)
	}
	if t.snapshots, err = t.Snapshots(ctx); err != nil || t.session.ReadOnly {
		return err
	}
	return t.Lock(ctx, t.session.Run)
}

// Baseline implements [harness.Target].
func (t *target) Baseline(ctx context.Context) (json.RawMessage, error) {
	_, problems, err := t.Host.Baseline(ctx)
	if err != nil {
		return nil, err
	}
	if len(problems) > 0 {
		return nil, &harness.Failure{Outcome: harness.HealthFailure, Detail: describe(problems)}
	}
	if err := t.ensureScan(ctx); err != nil {
		return nil, err
	}
	t.baseline = &baseline{Version: 1, Score: t.latest.score}
	return json.Marshal(t.baseline)
}

// Close implements [harness.Target].
func (t *target) Close() error {
	defer t.Host.Close()
	if t.unverified {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return t.Unlock(ctx)
}

// Holds implements [harness.Watcher].
func (t *target) Holds(ctx context.Context, invariant harness.Action) error {
	if invariant.Name == "ssh_login" {
		return t.FreshLogin(ctx)
	}
	_, err := t.Output(ctx, host.Cmd("systemctl", "is-active", "--", invariant.Args["unit"]))
	return err
}

func describe(problems []host.Problem) string {
	const shown = 3
	lines := lists.Map(problems, host.Problem.String)
	if len(lines) > shown {
		lines = append(slices.Clip(lines[:shown]), fmt.Sprintf("and %d more", len(lines)-shown))
	}
	return strings.Join(lines, "; ")
}
