package toolbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"salve/internal/agent"
	"salve/internal/download"
	"salve/internal/reach"
	"salve/internal/reach/fixdiff"
	"salve/internal/triage/codebase"
	"salve/internal/vuln"
)

const (
	commitLimit   = 4 << 20
	commitTimeout = 10 * time.Second
)

func (b *Box) fixDiff(ctx context.Context, args agent.Args, out *result) error {
	f, err := b.finding(args.String("cve_id"))
	if err != nil {
		return err
	}
	hunks, err := b.fixOf(ctx, f)
	switch {
	case errors.Is(err, download.ErrOffline):
		return errors.New("the fix is not available offline; use lookup_cve")
	case err != nil:
		return fmt.Errorf("the fix is not available: %w", err)
	case len(hunks) == 0:
		out.close("The fix changes no code that can be shown; it may be in compiled code.")
	}
	header, left := "", 0
	for i, hunk := range hunks {
		text := hunk.Text
		if hunk.Header != header {
			text = hunk.Header + text
		}
		switch {
		case out.add("%s", strings.TrimSuffix(text, "\n")):
			header = hunk.Header
		case i == 0:
			// The likeliest hunk is worth more in part than others whole.
			out.add("%s", cut(text, out.left()-1))
		default:
			left++
		}
	}
	if left > 0 {
		out.close("Hunks left out: %d.", left)
	}
	return nil
}

// fixOf compares the releases where an analyzer can, and else takes the first
// commit that the advisory cites.
func (b *Box) fixOf(ctx context.Context, f vuln.Finding) (hunks []reach.Hunk, err error) {
	err = errors.New("the advisory cites no commit; use lookup_cve")
	if explorer := b.Explorers[f.Package.Ecosystem]; explorer != nil {
		if hunks, err = explorer.Fix(ctx, f); err == nil {
			return hunks, nil
		}
	}
	i := slices.IndexFunc(f.FixCommits, func(link string) bool { return fixdiff.DiffURL(link) != "" })
	if i < 0 {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	response, err := b.Download.Get(ctx, download.Request{URL: fixdiff.DiffURL(f.FixCommits[i]), Limit: commitLimit})
	if err != nil {
		return nil, err
	}
	return splitCommit(string(response.Body)), nil
}

// splitCommit returns the hunks of git's diff, those in source code first.
func splitCommit(diff string) []reach.Hunk {
	var hunks []reach.Hunk
	for _, file := range strings.Split("\n"+diff, "\ndiff --git ")[1:] {
		parts := strings.Split(strings.TrimSuffix(file, "\n"), "\n@@")
		if _, header, ok := strings.Cut(parts[0], "\n--- "); ok {
			for _, text := range parts[1:] {
				hunks = append(hunks, reach.Hunk{Header: "--- " + header + "\n", Text: "@@" + text + "\n"})
			}
		}
	}
	rank := func(h reach.Hunk) int {
		_, name, _ := strings.Cut(strings.TrimSpace(h.Header), "+++ ")
		return codebase.Rank(name)
	}
	slices.SortStableFunc(hunks, func(a, b reach.Hunk) int { return rank(a) - rank(b) })
	return hunks
}
