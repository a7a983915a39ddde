package fleet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"salve/internal/status"
	"salve/internal/store"
)

// maxReasonRunes keeps the results of a list within a workflow's limit.
const maxReasonRunes = 300

// A Subprocess gives each repository a salve of its own, so that one that runs
// out of memory takes no other with it.
type Subprocess struct {
	History *store.Store
	// Env tells the child where History is. That may hold a password, which arguments
	// would show to other users.
	Env    []string
	Status status.Sink
}

// Triage is a [Triager].
func (s Subprocess) Triage(ctx context.Context, repo Repository, flags []string) Triaged {
	result := Triaged{Repository: repo}
	newest := func() string {
		runs, _, _ := s.History.SearchRuns(ctx, store.RunSearch{Kind: store.ProjectKind, Target: repo.Name()}, store.Window{Limit: 1})
		return append(runs, store.Run{})[0].ID
	}
	before := newest()
	if err := s.run(ctx, repo, flags, &result); err != nil {
		return Triaged{Repository: repo, Error: fmt.Sprintf("%.*s", maxReasonRunes, err)}
	}
	if run := newest(); run != before {
		result.Run = run
	}
	return result
}

func (s Subprocess) run(ctx context.Context, repo Repository, flags []string, result *Triaged) error {
	dir, release, err := repo.Checkout(ctx)
	if err != nil {
		return err
	}
	defer release()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	own := []string{"--name=" + repo.Name(), "--repos=", "--format=json", "--output=-", "--limit=1", "--verbose=false", "--", dir}
	child := exec.CommandContext(ctx, self, slices.Concat([]string{"triage"}, flags, own)...)
	var stdout, stderr bytes.Buffer
	child.Env, child.Stdout, child.Stderr = append(os.Environ(), s.Env...), &stdout, &stderr
	err = child.Run()
	for line := range strings.Lines(strings.ReplaceAll(stderr.String(), dir, ".")) {
		if text, ok := strings.CutPrefix(strings.TrimSpace(line), "salve: error: "); ok {
			err = errors.New(text)
		} else if text, ok := strings.CutPrefix(strings.TrimSpace(line), "salve: warning: "); ok {
			s.Status.Warn(repo.Name() + ": " + text)
		}
	}
	// An incomplete triage is trouble too, but has a report.
	code := child.ProcessState.ExitCode()
	if code != status.ExitOK && code != status.ExitGateFailed && (code != status.ExitTrouble || stdout.Len() == 0) {
		return err
	}
	if unread := result.ReadReport(stdout.Bytes()); unread != nil || code != status.ExitTrouble || result.Refused || len(result.Lacks) > 0 {
		return unread
	}
	return err
}
