package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"salve/internal/lang/python/pypi"
	"salve/internal/lang/python/symbols"
	"salve/internal/triage"
	"salve/internal/vuln"
)

const (
	// maxReleaseMB leaves out the giants, by their unpacked size.
	maxReleaseMB = 100
	runTimeout   = 5 * time.Minute
)

// The causes of leaving a name out.
var (
	errNoRelease  = errors.New("no affected release can be had from the index")
	errTooLarge   = fmt.Errorf("the release is over %d MB unpacked", maxReleaseMB)
	errNoFunction = errors.New("no function, class or method to import has the name")
)

type bench struct {
	salve, work string
	index       *pypi.Client
}

func (b bench) home() string { return filepath.Join(b.work, "home") }

// A trial is one named function, and salve's verdict on a project that calls it.
type trial struct {
	advisory, function string
	pkg, release       string
	// leftOut says why there is no project, and then nothing below is set.
	leftOut error
	verdict vuln.Verdict
	// fix is nil when none could be derived.
	fix *symbols.Fix
}

// A candidate is the newest release of one affected span.
type candidate struct {
	span    span
	release string
}

// try runs a trial for each function that the record names.
func (b bench) try(ctx context.Context, r record) ([]trial, error) {
	pkg, functions := r.named()
	candidates, err := b.candidates(ctx, pkg, r.spans(pkg))
	if err != nil {
		return nil, err
	}
	var trials []trial
	for i, function := range functions {
		t := trial{advisory: r.ID, function: function, pkg: pkg}
		var chosen candidate
		var found target
		if chosen, found, t.leftOut = b.choose(ctx, pkg, function, candidates); t.leftOut == nil {
			t.release = chosen.release
			hidden, err := r.hidden(pkg, chosen.span)
			if err != nil {
				return nil, err
			}
			dir := filepath.Join(b.work, "trials", fmt.Sprint(r.ID, "-", i+1))
			if err := errors.Join(
				write(filepath.Join(dir, "advisories", "record.json"), string(hidden)),
				write(filepath.Join(dir, "project", "pylock.toml"), lockfile(pkg, t.release)),
				write(filepath.Join(dir, "project", "app.py"), found.caller()),
			); err != nil {
				return nil, err
			}
			if t.verdict, t.fix, err = b.judge(ctx, dir, r.hiddenID()); err != nil {
				return nil, err
			}
		}
		trials = append(trials, t)
	}
	return trials, nil
}

// candidates returns the newest first.
func (b bench) candidates(ctx context.Context, pkg string, spans []span) ([]candidate, error) {
	versions, err := b.index.Versions(ctx, pkg, nil)
	if err != nil && !errors.Is(err, pypi.ErrNotListed) {
		return nil, err
	}
	var found []candidate
	for _, v := range slices.Backward(versions) {
		if i := slices.IndexFunc(spans, func(s span) bool { return s.holds(v.Version) }); i >= 0 {
			found = append(found, candidate{spans[i], v.Version})
			spans = slices.Delete(spans, i, i+1)
		}
	}
	return found, nil
}

// choose returns the first candidate that has the function, or why none serves.
func (b bench) choose(ctx context.Context, pkg, function string, candidates []candidate) (candidate, target, error) {
	why := errNoRelease
	for _, c := range candidates {
		dist, err := b.index.Source(ctx, pypi.Release{Name: pkg, Version: c.release})
		if err != nil {
			fmt.Fprintf(os.Stderr, "%s %s: %v\n", pkg, c.release, err)
			continue
		}
		lib := library{os.DirFS(dist.Root), dist.Files}
		if lib.size() > maxReleaseMB*1e6 {
			return candidate{}, target{}, errTooLarge
		}
		if found, ok := lib.locate(function); ok {
			return c, found, nil
		}
		why = errNoFunction
	}
	return candidate{}, target{}, why
}

func (l library) size() (total int64) {
	for _, file := range l.files {
		if info, err := fs.Stat(l.root, file); err == nil {
			total += info.Size()
		}
	}
	return total
}

// judge returns salve's verdict on a trial's project, and the fix that it derived.
func (b bench) judge(ctx context.Context, dir, id string) (vuln.Verdict, *symbols.Fix, error) {
	var result triage.Result
	var shown struct {
		Flaws []struct {
			Note any
			Fix  *symbols.Fix
		}
	}
	if err := errors.Join(
		b.ask(ctx, dir, &result, "triage", filepath.Join(dir, "project"), "--fail-on=never"),
		b.ask(ctx, dir, &shown, "notes", "show", id),
	); err != nil {
		return vuln.Verdict{}, nil, err
	}
	if len(result.Findings) != 1 || len(shown.Flaws) != 1 || shown.Flaws[0].Note != nil || result.Findings[0].Opinion != nil {
		return vuln.Verdict{}, nil, fmt.Errorf("%s: want one finding, with no note and no model", dir)
	}
	return result.Findings[0].Verdict, shown.Flaws[0].Fix, nil
}

func (b bench) ask(ctx context.Context, dir string, answer any, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, b.salve, append(args, "--format=json", "--advisories", filepath.Join(dir, "advisories"))...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "SALVE_HOME="+b.home()), &stderr
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("salve %s: %w\n%s", args[0], err, &stderr)
	}
	return json.Unmarshal(output, answer)
}

func write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}
