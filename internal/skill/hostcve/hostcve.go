// Package hostcve is the skill that applies security advisories to Linux hosts
// through dnf or apt. docs/patch.md describes what it does.
package hostcve

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"salve/internal/harness"
	"salve/internal/host"
	"salve/internal/host/apt"
	"salve/internal/host/dnf"
	"salve/internal/host/packages"
	"salve/internal/lists"
	"salve/internal/vuln"
)

//go:embed skill.yaml
var specText []byte

var spec = sync.OnceValue(func() *harness.Spec { return harness.MustParseSpec(specText) })

// unlockTimeout bounds the last step on a host, which no context governs.
const unlockTimeout = time.Minute

// A Scorer is the advisory data. It finds packages' flaws, and adds KEV and EPSS.
type Scorer interface {
	Match(context.Context, []vuln.Package) ([]vuln.Finding, error)
	Enrich(context.Context, []*vuln.Advisory) error
}

// A Skill patches hosts as its settings say. Its targets are host names.
type Skill struct {
	Settings Settings
	// Scorer may be nil.
	Scorer Scorer

	// dataErrors holds, by ecosystem, why its advisories could not be had.
	dataErrors sync.Map
}

// Spec returns what skill.yaml says.
func (*Skill) Spec() *harness.Spec { return spec() }

// A target is one open host.
type target struct {
	*Skill
	host    *host.Host
	shell   packages.Shell
	manager packages.Manager
	// snapshots is nil when saved packages are the way back.
	snapshots  host.Snapshots
	session    harness.Session
	note, warn func(string)
	// baseline is nil until the work has begun.
	baseline *baseline
	// fresh is set from the baseline until the first change. firstBoot is the baseline's.
	fresh     bool
	firstBoot string
	// kept holds the items of each verified change. earlier holds the services that these
	// have touched, and restored those of the changes undone since the last verification.
	kept              map[string][]work
	earlier, restored []string
	// verified is the scan that passed the latest change, until that is undone or rebooted.
	verified *scanned
	// unverified is set while a change is neither kept nor undone.
	unverified bool
}

// A baseline is the host before the first change.
type baseline struct {
	Version int        `json:"version"`
	State   host.State `json:"state"`
	// Stale holds the units that ran replaced code already.
	Stale []string `json:"stale,omitempty"`
}

// Open connects to a host, and locks it unless the session only reads.
func (s *Skill) Open(ctx context.Context, session harness.Session) (harness.Target, error) {
	t, err := s.connect(ctx, session.Target, session.MayReboot)
	if err != nil {
		return nil, err
	}
	if err = t.recall(session); err == nil {
		t.snapshots, err = t.host.Snapshots(ctx)
	}
	if err == nil && !session.ReadOnly {
		if err = t.host.Lock(ctx, session.Run); err == nil {
			err = t.host.AwaitTransactions(ctx)
		}
	}
	if err == nil && session.Undoing && t.baseline != nil {
		err = t.updateBaseline(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// recall takes over what the log remembers of the host.
func (t *target) recall(session harness.Session) error {
	t.session, t.note, t.warn, t.kept = session, session.Note, session.Warn, map[string][]work{}
	for _, c := range session.Kept {
		all, err := workOf(c.Items)
		if err != nil {
			return err
		}
		t.keep(c.ID, all, nil)
	}
	if session.Baseline == nil {
		return nil
	}
	if err := json.Unmarshal(session.Baseline, &t.baseline); err != nil {
		return err
	}
	t.firstBoot = t.baseline.State.BootID
	return nil
}

// updateBaseline serves a revert long after the run. A service that people have
// since stopped is to stay so, and one that has failed is to come back.
func (t *target) updateBaseline(ctx context.Context) error {
	now, err := t.host.Survey(ctx)
	if err != nil {
		return err
	}
	then := t.baseline.State
	for _, unit := range slices.Clone(now.Failed) {
		if slices.Contains(then.Running, unit) {
			now.Running = append(now.Running, unit)
			now.Failed = slices.DeleteFunc(now.Failed, func(failed string) bool { return failed == unit })
		}
	}
	now.Ports = lists.Common(now.Ports, then.Ports)
	t.baseline.State = now
	return nil
}

func (s *Skill) connect(ctx context.Context, name string, mayReboot bool) (*target, error) {
	h, err := host.Connect(ctx, name, s.Settings.Host.AllowingReboot(mayReboot))
	if err != nil {
		return nil, err
	}
	t := &target{Skill: s, host: h, shell: packages.Shell{Host: h, LockWait: s.Settings.LockWait}}
	// A host may have both; its own is the one of its family.
	facts := h.Facts()
	debian := slices.Contains(append(strings.Fields(facts.IDLike), facts.ID), "debian")
	switch hasDNF := h.Has("dnf") || h.Has("dnf5"); {
	case h.Has("apt-get") && (debian || !hasDNF):
		t.manager = apt.New(t.shell)
	case hasDNF:
		t.manager = dnf.New(t.shell)
	default:
		return nil, errors.Join(fmt.Errorf("cannot patch %s: it has neither dnf nor apt", name), h.Close())
	}
	return t, nil
}

// Close leaves the host locked while a change is unverified, so that no other
// run builds on it.
func (t *target) Close() error {
	var err error
	if !t.unverified {
		ctx, cancel := context.WithTimeout(context.Background(), unlockTimeout)
		defer cancel()
		err = t.host.Unlock(ctx)
	}
	return errors.Join(err, t.host.Close())
}

// Baseline refuses a host that is unhealthy already.
func (t *target) Baseline(ctx context.Context) (json.RawMessage, error) {
	var stale []string
	var group errgroup.Group
	group.Go(func() (err error) { stale, err = t.host.StaleUnits(ctx); return err })
	state, problems, err := t.host.Baseline(ctx)
	if err := cmp.Or(err, group.Wait()); err != nil {
		return nil, err
	}
	if len(problems) > 0 {
		return nil, &harness.Failure{Outcome: harness.NotAttempted, Cause: causeUnhealthy, Detail: describe(problems), TargetWide: true}
	}
	t.baseline = &baseline{Version: 1, State: state, Stale: stale}
	t.fresh, t.firstBoot = true, state.BootID
	return json.Marshal(t.baseline)
}

func (t *target) Drains() bool                     { return t.host.Drains() }
func (t *target) Drain(ctx context.Context) error  { return t.host.Drain(ctx) }
func (t *target) Rejoin(ctx context.Context) error { return t.host.Rejoin(ctx) }

func (t *target) BootID(ctx context.Context) (string, error) { return t.host.BootID(ctx) }

func (t *target) Reboot(ctx context.Context) error {
	from, err := t.host.BootID(ctx)
	if err != nil {
		return err
	}
	t.verified = nil
	err = t.host.Reboot(ctx, from)
	t.unverified = t.unverified || !errors.Is(err, host.ErrNotRebooted)
	return err
}

// describe puts health problems on one line.
func describe(problems []host.Problem) string {
	return abridge(lists.Map(problems, host.Problem.String), "; ")
}

// abridge joins the first few of a list.
func abridge(all []string, separator string) string {
	const shown = 4
	if len(all) > shown+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(all[:shown], separator), len(all)-shown)
	}
	return strings.Join(all, separator)
}
