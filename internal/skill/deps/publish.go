package deps

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/lists"
	"salve/internal/skill/deps/scratch"
)

const recordVersion = 1

// A record is the steps of one kept change, for a resume or a revert.
type record struct {
	Version int    `json:"version"`
	Steps   []step `json:"steps"`
}

func (t *target) recordPath(change string) string {
	return filepath.Join(t.session.Dir, change+".json.gz")
}

func (t *target) save(change string, steps []step) error {
	if err := os.MkdirAll(t.session.Dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(t.recordPath(change), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	packed := gzip.NewWriter(file)
	return errors.Join(json.NewEncoder(packed).Encode(record{recordVersion, steps}), packed.Close(), file.Sync(), file.Close())
}

// recall reads the steps of kept changes. They have no state yet.
func (t *target) recall(kept []harness.Change) ([]step, error) {
	var steps []step
	for _, change := range kept {
		r, err := readRecord(t.recordPath(change.ID))
		if err == nil && (r.Version != recordVersion || len(r.Steps) != len(change.Items)) {
			err = errors.New("it is not of this run, or of a newer salve")
		}
		if err != nil {
			return nil, fmt.Errorf("the record of the change %s cannot be read: %w", change.ID, err)
		}
		for i, item := range change.Items {
			if r.Steps[i].upgrade, err = upgradeOf(item); err != nil {
				return nil, err
			}
		}
		steps = append(steps, r.Steps...)
	}
	return steps, nil
}

func readRecord(name string) (r record, err error) {
	file, err := os.Open(name)
	if err != nil {
		return r, err
	}
	defer file.Close()
	packed, err := gzip.NewReader(file)
	if err != nil {
		return r, err
	}
	return r, json.NewDecoder(packed).Decode(&r)
}

// replay brings a new copy to the files that an earlier session had verified.
func (t *target) replay(base baseline) error {
	if t.workspace.start.Digest() != base.Digest {
		return errors.New("the dependency files have changed since the run began; start a new one with `salve fix`")
	}
	steps, err := t.recall(t.session.Kept)
	if err != nil {
		return err
	}
	t.steps = nil
	for _, s := range steps {
		s.state = t.state().With(s.Changes)
		t.steps = append(t.steps, s)
	}
	t.active = slices.DeleteFunc(slices.Clone(t.workspace.units), func(u *unit) bool { return !slices.Contains(base.Places, u.Place) })
	return t.workspace.copy.Restore(t.state())
}

func changesOf(steps []step) []scratch.Change {
	var all []scratch.Change
	for _, s := range steps {
		all = append(all, s.Changes...)
	}
	return scratch.Join(all)
}

// checkCommit fails before the work if --commit would fail after it.
func (t *target) checkCommit(ctx context.Context, changes []scratch.Change) error {
	if !t.Commit || len(changes) == 0 {
		return nil
	}
	files := lists.Map(changes, func(c scratch.Change) string { return c.Path })
	repo, err := scratch.OpenRepository(ctx, t.Dir)
	if err == nil {
		err = repo.CheckCommit(ctx, files)
	}
	if err != nil {
		return fmt.Errorf("--commit cannot be used: %w", err)
	}
	return nil
}

// Publish implements [harness.Publisher].
func (t *target) Publish(ctx context.Context, kept []harness.Change) (err error) {
	if !t.loaded {
		if t.steps, err = t.recall(kept); err != nil {
			return err
		}
	}
	changes := changesOf(t.steps)
	publish := func() error {
		if err := t.tree.Publish(changes); errors.Is(err, scratch.ErrEdited) {
			return fmt.Errorf("%w, so no file was changed; run `salve fix` again", err)
		} else if err != nil {
			return err
		}
		t.outcome.published = true
		return nil
	}
	if !t.Commit || t.tree.Holds(changes) {
		return publish()
	}
	repo, err := scratch.OpenRepository(ctx, t.Dir)
	if err != nil {
		return err
	}
	var commits []scratch.Commit
	for _, s := range t.steps {
		if len(s.Changes) > 0 {
			commits = append(commits, scratch.Commit{Message: t.message(s), Changes: s.Changes})
		}
	}
	t.outcome.commits, err = repo.Commit(ctx, commits, publish)
	return err
}

// message words a step's commit, with the findings of the steps whose job it did.
func (t *target) message(s step) string {
	up := s.upgrade
	var text strings.Builder
	switch {
	case up.Remove:
		fmt.Fprintf(&text, "Remove %s, which nothing uses", up.Name)
	case up.Partial:
		fmt.Fprintf(&text, "Upgrade some copies of %s %s", up.Name, up.From)
	case s.To == "":
		fmt.Fprintf(&text, "Upgrade what depended on %s %s", up.Name, up.From)
	default:
		fmt.Fprintf(&text, "Upgrade %s from %s to %s", up.Name, up.From, s.To)
	}
	if up.Dir != "." {
		text.WriteString(" in " + up.Dir)
	}
	text.WriteString("\n\n")
	for _, other := range t.steps {
		if other.Key == s.Key || other.Via == s.Key {
			for _, f := range other.upgrade.cleared() {
				fmt.Fprintf(&text, "Clears %s (%s) in %s.\n", f.ID, f.Severity, other.upgrade.Name)
			}
		}
	}
	if others := append(s.others(up.Name), s.Remarks...); len(others) > 0 {
		text.WriteString("\nWith it:\n- " + strings.Join(others, "\n- ") + "\n")
	}
	if s.Untested != "" {
		return text.String() + "\nNot tested: " + s.Untested + ".\n"
	}
	return text.String() + "\nTested, together with the run's other upgrades, by: " + t.Secrets.Output(t.Test) + "\n"
}

// Withdraw implements [harness.Publisher]. It restores the files, and leaves any commits.
func (t *target) Withdraw(_ context.Context, kept []harness.Change) error {
	steps, err := t.recall(kept)
	if err != nil {
		return err
	}
	err = t.tree.Publish(scratch.Reverse(changesOf(steps)))
	if errors.Is(err, scratch.ErrEdited) {
		return fmt.Errorf("%w, so nothing was reverted; undo the upgrades with your version control", err)
	}
	return err
}
