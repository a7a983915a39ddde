package symbols

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"salve/internal/download"
	"salve/internal/lang/python/pypi"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

const (
	// cacheFormat is raised whenever a change here would alter a result.
	cacheFormat = 1
	// retryAfter is how long a result stands that lacks something for a passing cause.
	retryAfter = 24 * time.Hour
	// maxCommits bounds the requests for one advisory. Most extra commits are
	// the same fix on other branches.
	maxCommits = 12
)

// ErrNoFix is the error for an advisory that names no fixed release.
var ErrNoFix = fixdiff.ErrNoFix

// A Deriver finds what fixes changed. It is safe for concurrent use, and must
// not be copied after its first use.
type Deriver struct {
	Index *pypi.Client
	// Download fetches fix commits. None is fetched when it is nil.
	Download *download.Client
	// CacheDir is the Deriver's own folder, or "" to keep nothing on disk.
	CacheDir string

	setUp       sync.Once
	differences fixdiff.Cache[difference]
	commits     fixdiff.Cache[[]string]
	forges      *fixdiff.Forges
}

// Derive returns the fix of an advisory in the package with this normalised
// name. It fails unless every one of the advisory's fixed releases was compared.
// A commit that cannot be had is no failure.
func (d *Deriver) Derive(ctx context.Context, name string, indexes []string, adv vuln.Advisory) (*Fix, error) {
	d.setUp.Do(d.openCaches)
	versions := union(adv.FixVersions)
	if len(versions) == 0 && adv.FixedIn != "" {
		versions = []string{adv.FixedIn}
	}
	if len(versions) == 0 {
		return nil, ErrNoFix
	}
	pkg := project{d.Index, name, indexes}
	fix := &Fix{}
	for _, version := range versions {
		diff, err := d.differences.Get(ctx, pkg.key(version), func() (difference, time.Duration, error) {
			return pkg.differenceAt(ctx, version)
		})
		if err != nil {
			return nil, fmt.Errorf("comparing %s %s with the release before it: %w", name, version, err)
		}
		fix.Releases = union(fix.Releases, []string{diff.Before + ".." + diff.After})
		fix.Changed = fixdiff.Join(fix.Changed, diff.Changed)
		fix.Commit = union(fix.Commit, d.commitSymbols(ctx, pkg, diff, adv.FixCommits))
		fix.Native = union(fix.Native, diff.Native)
		fix.Data = union(fix.Data, diff.Data)
		fix.Unparsed = union(fix.Unparsed, diff.Unparsed)
		if len(diff.Rebuilt) > 0 && blamesBundledCode(adv) {
			fix.Native = union(fix.Native, diff.Rebuilt)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return fix, nil
}

func (d *Deriver) openCaches() {
	folder := func(name string) string {
		if d.CacheDir == "" {
			return ""
		}
		return filepath.Join(d.CacheDir, name)
	}
	d.differences.Dir, d.differences.Format = folder("releases"), cacheFormat
	d.commits.Dir, d.commits.Format = folder("commits"), cacheFormat
	d.forges = fixdiff.NewForges(d.Download)
}

// commitSymbols returns what the linked commits change in a pair of releases.
func (d *Deriver) commitSymbols(ctx context.Context, pkg project, diff difference, links []string) []string {
	if d.Download == nil {
		return nil
	}
	var addresses, names []string
	for _, link := range links {
		if address := fixdiff.DiffURL(link); address != "" && !slices.Contains(addresses, address) && len(addresses) < maxCommits {
			addresses = append(addresses, address)
		}
	}
	for _, address := range addresses {
		// Without the commit, the releases' difference stands alone.
		found, _ := d.commits.Get(ctx, pkg.key(diff.Before, diff.After, address), func() ([]string, time.Duration, error) {
			patches, err := d.forges.Fetch(ctx, address)
			if errors.Is(err, fixdiff.ErrNoDiff) {
				return nil, retryAfter, nil
			} else if err != nil {
				return nil, 0, err
			}
			releases, err := pkg.unpack(ctx, diff.Before, diff.After)
			if err != nil {
				return nil, 0, err
			}
			return releases.patchedSymbols(patches), 0, nil
		})
		names = append(names, found...)
	}
	return names
}

// blamesBundledCode reports whether the flaw may lie in a library that is linked
// into the package's binaries, where no source of its own would show the fix.
func blamesBundledCode(adv vuln.Advisory) bool {
	// " lib" is for names such as libxml2.
	text := strings.ReplaceAll(strings.ToLower(" "+adv.Summary+" "+adv.Details), " librar", "")
	return slices.ContainsFunc([]string{"bundle", "vendor", "statically", "wheel", "openssl", " lib"}, func(clue string) bool {
		return strings.Contains(text, clue)
	})
}
