// Package symbols derives an npm package's vulnerable symbols from its fix, by
// comparing the last vulnerable release with the first fixed one.
package symbols

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"salve/internal/download"
	"salve/internal/lang/javascript/npm"
	"salve/internal/lang/javascript/program"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

// cacheFormat is raised whenever a change here, or in how definitions are named,
// would alter a result.
const cacheFormat = 1

// A Deriver finds what fixes changed. It is safe for concurrent use.
type Deriver struct {
	registry *npm.Client
	shared   fixdiff.Deriver
}

// NewDeriver returns a Deriver that keeps its results in cacheDir, and fetches
// fix commits with commits unless that is nil.
func NewDeriver(registry *npm.Client, commits *download.Client, cacheDir string) *Deriver {
	return &Deriver{registry, fixdiff.Deriver{Download: commits, CacheDir: cacheDir, Format: cacheFormat}}
}

// Derive returns the fix of an advisory in a published package.
func (d *Deriver) Derive(ctx context.Context, name string, adv vuln.Advisory) (*fixdiff.Fix, error) {
	fix, err := d.shared.Derive(ctx, releases{d.registry, name}, adv)
	if err != nil {
		return nil, err
	}
	// Most releases raise some dependency. That is the fix if the advisory says so.
	words := nameInText.FindAllString(strings.ToLower(adv.Summary+" "+adv.Details), -1)
	fix.Data = slices.DeleteFunc(fix.Data, func(file string) bool {
		dependency, raised := strings.CutPrefix(file, dependencyMark)
		return raised && !slices.Contains(words, dependency)
	})
	return fix, nil
}

var nameInText = regexp.MustCompile(`(@[\w.-]+/)?\w([\w.-]*\w)?`)

// Named returns those of the symbols that the advisory's text names as
// identifiers, and not as ordinary words.
func Named(adv vuln.Advisory, symbols []string) []string {
	mentions := fixdiff.FindMentions(adv.Summary + "\n" + adv.Details)
	return slices.DeleteFunc(slices.Clone(symbols), func(symbol string) bool {
		// A module's only export goes by its file's name.
		return !mentions.Name(strings.ReplaceAll(strings.TrimSuffix(symbol, ".default"), "/", "."))
	})
}

// releases are the published versions of one package.
type releases struct {
	registry *npm.Client
	name     string
}

func (r releases) Key(version string) string { return r.name + " " + version }

func (r releases) Label(version string) string { return version }

func (r releases) Compare(ctx context.Context, fixed string) (fixdiff.Difference, error) {
	before, err := r.registry.Before(ctx, npm.Release{Name: r.name, Version: fixed})
	if err != nil {
		return fixdiff.Difference{}, err
	}
	p, err := r.open(ctx, before, fixed)
	if err != nil {
		return fixdiff.Difference{}, err
	}
	return p.compare(ctx)
}

func (r releases) Patched(ctx context.Context, diff fixdiff.Difference, patches []fixdiff.Patch) ([]string, error) {
	p, err := r.open(ctx, diff.Before, diff.After)
	if err != nil {
		return nil, err
	}
	return p.patched(patches), nil
}

func (r releases) open(ctx context.Context, before, after string) (p pair, err error) {
	for i, version := range []string{before, after} {
		pkg := &program.Package{Package: vuln.Package{Name: r.name, Version: version}}
		if pkg.Root, err = r.registry.Source(ctx, npm.Release{Name: r.name, Version: version}); err != nil {
			return p, err
		}
		if pkg.Files, err = program.ListFiles(pkg.Root); err != nil {
			return p, err
		}
		p[i] = pkg
	}
	return p, nil
}
