// Package symbols derives a Go flaw's vulnerable symbols from its fix: the
// declarations that differ between the fixed release and the one before it.
package symbols

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"salve/internal/download"
	"salve/internal/lang/golang/gotool"
	"salve/internal/lang/golang/program"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

// format is raised when the way that releases are compared changes.
const format = 2

// followUp is how soon after a release the next may only mend its fix. A record
// then names the later one, whose own difference lacks the flaw.
const followUp = 3 * 24 * time.Hour

// A Deriver is safe for concurrent use.
type Deriver struct {
	tool  *gotool.Client
	fixes fixdiff.Deriver
}

// NewDeriver returns a Deriver that keeps its results in cacheDir. It fetches fix
// commits with commits, unless that is nil.
func NewDeriver(tool *gotool.Client, commits *download.Client, cacheDir string) *Deriver {
	return &Deriver{tool, fixdiff.Deriver{Download: commits, CacheDir: cacheDir, Format: format}}
}

// Derive returns an advisory's fix in a module, whose version may be empty.
func (d *Deriver) Derive(ctx context.Context, pkg vuln.Package, adv vuln.Advisory) (*fixdiff.Fix, error) {
	switch {
	case pkg.Name == program.Stdlib:
		return nil, errors.New("the standard library's releases are not compared")
	case len(adv.FixVersions) == 0:
		// Another scanner's word on the fixed release is not enough to dismiss by.
		return nil, fixdiff.ErrNoFix
	}
	r := releases{tool: d.tool, module: pkg.Name}
	if inUse := "v" + pkg.Version; semver.Prerelease(inUse) != "" {
		r.untagged = inUse
	}
	return d.fixes.Derive(ctx, r, adv)
}

// releases are one module's.
type releases struct {
	tool   *gotool.Client
	module string
	// untagged is the version in use if it is no regular release. The flaw may be
	// younger than the last of those, and some modules have none.
	untagged string
}

func (r releases) Key(version string) string { return r.module + " " + r.untagged + " " + version }

func (r releases) Label(version string) string { return version }

func (r releases) Compare(ctx context.Context, fixed string) (fixdiff.Difference, error) {
	after := "v" + strings.TrimPrefix(fixed, "v")
	if module.Check(r.module, after) != nil { // records often leave this out
		after += "+incompatible"
	}
	tagged, err := r.tool.Versions(ctx, r.module)
	if err != nil {
		return fixdiff.Difference{}, err
	}
	before := r.before(tagged, after)
	if before == "" {
		return fixdiff.Difference{}, fmt.Errorf("%s has no earlier release", r.module)
	}
	if earlier := r.before(tagged, before); earlier != "" && earlier != before && r.follows(ctx, before, after) {
		before = earlier
	}
	p, err := r.pair(ctx, before[1:], after[1:])
	if err != nil {
		return fixdiff.Difference{}, err
	}
	diff, err := p.compare(ctx)
	diff.Before, diff.After = before[1:], after[1:]
	return diff, err
}

// before returns the release that comes before a version, or "".
func (r releases) before(tagged []string, version string) string {
	found := r.untagged
	for _, other := range tagged {
		if semver.Prerelease(other) == "" && semver.Compare(other, version) < 0 && semver.Compare(other, found) > 0 {
			found = other
		}
	}
	return found
}

func (r releases) follows(ctx context.Context, before, after string) bool {
	first, second := r.tool.Published(ctx, module.Version{Path: r.module, Version: before}), r.tool.Published(ctx, module.Version{Path: r.module, Version: after})
	return !first.IsZero() && second.Sub(first).Abs() < followUp
}

func (r releases) pair(ctx context.Context, before, after string) (p pair, err error) {
	p.module = r.module
	for i, version := range []string{before, after} {
		if p.dirs[i], err = r.tool.Download(ctx, module.Version{Path: r.module, Version: "v" + version}); err != nil {
			break
		}
	}
	return p, err
}

func (r releases) Patched(ctx context.Context, diff fixdiff.Difference, patches []fixdiff.Patch) ([]string, error) {
	p, err := r.pair(ctx, diff.Before, diff.After)
	if err != nil {
		return nil, err
	}
	return p.patched(patches), nil
}

// patched returns the symbols that a commit changes.
func (p pair) patched(patches []fixdiff.Patch) []string {
	var names []string
	for _, patch := range patches {
		if path.Ext(patch.Path) != ".go" || strings.HasSuffix(patch.Path, "_test.go") || slices.Contains(strings.Split(patch.Path, "/"), "..") {
			continue
		}
		// The module may be a folder of its repository.
		for file := patch.Path; file != ""; _, file, _ = strings.Cut(file, "/") {
			texts := p.read(file)
			if texts[0] == nil && texts[1] == nil {
				continue
			}
			for _, symbol := range patch.Symbols(texts[0], texts[1], func(before, after []byte) ([]fixdiff.Symbol, error) {
				changed, unparsed := comparePackage(path.Join(p.module, path.Dir(file)), map[string][2][]byte{file: {before, after}})
				if len(unparsed) > 0 {
					return nil, errors.New("it does not parse")
				}
				return changed, nil
			}) {
				names = append(names, symbol.Name)
			}
			break
		}
	}
	return names
}

// Named returns those of the symbols that an advisory's text names.
func Named(adv vuln.Advisory, symbols []string) []string {
	mentions := fixdiff.FindMentions(adv.Summary + "\n" + fixdiff.Prose(adv.Details))
	return slices.DeleteFunc(slices.Clone(symbols), func(symbol string) bool { return !mentions.Name(path.Base(symbol)) })
}
