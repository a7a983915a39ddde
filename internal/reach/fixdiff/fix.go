package fixdiff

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
	"salve/internal/lists"
	"salve/internal/status"
	"salve/internal/vuln"
)

const (
	// retryAfter is how long a result stands that lacks something for a passing cause.
	retryAfter = 24 * time.Hour
	// maxCommits bounds the requests for one advisory. Most extra commits are
	// the same fix on other branches.
	maxCommits = 12
)

// ErrNoFix is the error for an advisory that names no fixed release.
var ErrNoFix = errors.New("no fixed release is known")

// A Fix is what changed when a flaw was fixed. Its lists are sorted, and files
// are named by their slash-separated paths in the release.
type Fix struct {
	// Releases holds each pair compared, as "5.3..5.3.1".
	Releases []string `json:"releases"`
	// Changed is the whole difference in the code that was parsed.
	Changed []Symbol `json:"changed"`
	// Commit holds the symbols that the fix commits change, where one could be
	// fetched and placed. It can be incomplete, and can hold names that Changed
	// lacks when the advisory cites the wrong release or another branch's commit.
	Commit []string `json:"commit"`
	// Native holds changed native sources and bundled libraries.
	Native []string `json:"native"`
	// Data holds the other changed files that the package may read or run.
	Data []string `json:"data"`
	// Unparsed holds changed source files whose symbols are missing from Changed.
	Unparsed []string `json:"unparsed"`
}

// ChangedNames returns the names of the changed symbols.
func (f *Fix) ChangedNames() []string {
	return lists.Map(f.Changed, func(symbol Symbol) string { return symbol.Name })
}

// A Difference is what one release changed since the one before it.
type Difference struct {
	Before, After          string
	Changed                []Symbol
	Native, Data, Unparsed []string
	// Rebuilt lists the binaries whose bytes differ, as they do after most builds.
	Rebuilt []string
	// Provisional is set if a part is missing for a passing cause, so that a later run compares again.
	Provisional bool `json:"-"`
}

// Releases compares the releases of one package.
type Releases interface {
	// Key identifies a release and the place that it comes from. It is never shown.
	Key(version string) string
	// Label names a release in messages.
	Label(version string) string
	// Compare returns what a release changed since the one before it.
	Compare(ctx context.Context, fixed string) (Difference, error)
	// Patched returns the symbols that a commit's patches change in a pair of releases.
	Patched(ctx context.Context, pair Difference, patches []Patch) ([]string, error)
}

// A Deriver finds what fixes changed, in any ecosystem. It is safe for
// concurrent use, and must not be copied after its first use.
type Deriver struct {
	// Download fetches fix commits. None is fetched when it is nil.
	Download *download.Client
	// CacheDir is the Deriver's own folder, or "" to keep nothing on disk.
	CacheDir string
	// Format is raised when the way that releases are compared changes.
	Format int

	setUp       sync.Once
	differences Cache[Difference]
	commits     Cache[[]string]
	forges      *Forges
}

// Derive returns the fix of an advisory. It fails unless every one of the
// advisory's fixed releases was compared. A commit that cannot be had is no failure.
func (d *Deriver) Derive(ctx context.Context, releases Releases, adv vuln.Advisory) (*Fix, error) {
	d.setUp.Do(d.openCaches)
	versions := lists.Set(adv.FixVersions)
	if len(versions) == 0 && adv.FixedIn != "" {
		versions = []string{adv.FixedIn}
	}
	if len(versions) == 0 {
		return nil, ErrNoFix
	}
	fix := &Fix{}
	for _, version := range versions {
		diff, err := d.differences.Get(ctx, releases.Key(version), func() (Difference, time.Duration, error) {
			diff, err := releases.Compare(ctx, version)
			if diff.Provisional {
				return diff, retryAfter, err
			}
			return diff, 0, err
		})
		if err != nil {
			err = fmt.Errorf("comparing %s with the release before it: %w", releases.Label(version), err)
			reportFailure(ctx, adv, err)
			return nil, err
		}
		fix.Releases = lists.Set(fix.Releases, []string{diff.Before + ".." + diff.After})
		fix.Changed = Join(fix.Changed, diff.Changed)
		fix.Commit = lists.Set(fix.Commit, d.commitSymbols(ctx, releases, diff, adv.FixCommits))
		fix.Native = lists.Set(fix.Native, diff.Native)
		fix.Data = lists.Set(fix.Data, diff.Data)
		fix.Unparsed = lists.Set(fix.Unparsed, diff.Unparsed)
		if len(diff.Rebuilt) > 0 && blamesBundledCode(adv) {
			fix.Native = lists.Set(fix.Native, diff.Rebuilt)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return fix, nil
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

// reportFailure reports a fault if an advisory's fix is unknown because a download failed.
func reportFailure(ctx context.Context, adv vuln.Advisory, err error) {
	if download.IsFault(err) {
		status.ReportFault(ctx, vuln.FaultFix, fmt.Sprintf("the fix of %s was not read: %v", adv.ID, err))
	}
}

func (d *Deriver) openCaches() {
	folder := func(name string) string {
		if d.CacheDir == "" {
			return ""
		}
		return filepath.Join(d.CacheDir, name)
	}
	d.differences.Dir, d.differences.Format = folder("releases"), d.Format
	d.commits.Dir, d.commits.Format = folder("commits"), d.Format
	d.forges = NewForges(d.Download)
}

// commitSymbols returns what the linked commits change in a pair of releases.
func (d *Deriver) commitSymbols(ctx context.Context, releases Releases, diff Difference, links []string) []string {
	if d.Download == nil {
		return nil
	}
	var addresses, names []string
	for _, link := range links {
		if address := DiffURL(link); address != "" && !slices.Contains(addresses, address) && len(addresses) < maxCommits {
			addresses = append(addresses, address)
		}
	}
	for _, address := range addresses {
		// Without the commit, the releases' difference stands alone.
		found, _ := d.commits.Get(ctx, releases.Key(diff.After)+" "+address, func() ([]string, time.Duration, error) {
			patches, err := d.forges.Fetch(ctx, address)
			if errors.Is(err, ErrNoDiff) {
				return nil, retryAfter, nil
			} else if err != nil {
				return nil, 0, err
			}
			symbols, err := releases.Patched(ctx, diff, patches)
			return symbols, 0, err
		})
		names = append(names, found...)
	}
	return names
}

// Symbols returns what the patch changes in one file, of which before and after
// are the vulnerable and the fixed text. It applies the patch to the one and
// undoes it in the other, and believes the side that fits better.
func (p Patch) Symbols(before, after []byte, compare func(before, after []byte) ([]Symbol, error)) []Symbol {
	done, doneFit := p.Apply(string(before))
	undone, undoneFit := p.Reverse().Apply(string(after))
	attempts := [][2][]byte{{before, []byte(done)}, {[]byte(undone), after}}
	if undoneFit > doneFit {
		slices.Reverse(attempts)
	}
	for _, texts := range attempts {
		// Half of a patch can leave a file that does not parse.
		if symbols, err := compare(texts[0], texts[1]); err == nil {
			return symbols
		}
	}
	return nil
}
