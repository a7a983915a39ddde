package symbols

import (
	"context"
	"errors"
	"strings"

	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pypi"
	"salve/internal/lists"
	"salve/internal/reach/fixdiff"
	"salve/internal/version"
)

// A project is a package on its indexes.
type project struct {
	index   *pypi.Client
	name    string
	indexes []string
}

func (p project) Key(version string) string {
	return strings.Join(append([]string{p.name, version}, p.indexes...), "\n")
}

func (p project) Label(version string) string { return p.name + " " + version }

func (p project) Compare(ctx context.Context, fixed string) (diff fixdiff.Difference, err error) {
	listed, err := p.index.Versions(ctx, p.name, p.indexes)
	if err != nil {
		return diff, err
	}
	before, after, err := releasesAround(listed, fixed)
	if err != nil {
		return diff, err
	}
	releases, err := p.unpack(ctx, before, after)
	if err != nil {
		return diff, err
	}
	diff, err = releases.compare(ctx)
	diff.Before, diff.After = before, after
	if err != nil || !releases.hasNativeCode() {
		return diff, err
	}
	sources, err := p.changedNativeSources(ctx, before, after)
	if err != nil {
		sources = []string{NativeUnknown}
		diff.Provisional = !errors.Is(err, pypi.ErrNoSdist) && !errors.Is(err, errNoSources)
	}
	if errors.Is(err, errNoSources) && len(diff.Rebuilt) == 0 {
		sources = nil // such as the launchers that pip ships unchanged
	}
	diff.Native = lists.Set(diff.Native, sources)
	return diff, nil
}

func (p project) Patched(ctx context.Context, diff fixdiff.Difference, patches []fixdiff.Patch) ([]string, error) {
	releases, err := p.unpack(ctx, diff.Before, diff.After)
	if err != nil {
		return nil, err
	}
	return releases.patchedSymbols(patches), nil
}

func (p project) unpack(ctx context.Context, before, after string) (releases pair, err error) {
	releases.before, releases.after, err = p.index.Pair(ctx, p.name, before, after, p.indexes)
	return releases, err
}

var errNoSources = errors.New("the sdists hold no native sources")

func (p project) changedNativeSources(ctx context.Context, before, after string) ([]string, error) {
	was, err := p.index.NativeSources(ctx, p.name, before, p.indexes)
	if err != nil {
		return nil, err
	}
	now, err := p.index.NativeSources(ctx, p.name, after, p.indexes)
	if err != nil {
		return nil, err
	}
	if len(was)+len(now) == 0 {
		return nil, errNoSources
	}
	var changed []string
	for _, hashes := range []map[string]string{was, now} {
		for file := range hashes {
			if was[file] != now[file] && !isTestOrDoc(file) && !isForDevelopers(file) {
				changed = append(changed, file)
			}
		}
	}
	return changed, nil
}

// releasesAround picks, from ascending versions, the first that has the fix and
// the last that lacks it. Pre-releases count only if the fix is one.
func releasesAround(listed []pypi.Version, fixed string) (before, after string, err error) {
	fix, err := version.Parse(ecosystem.PyPI, fixed)
	if err != nil {
		return "", "", err
	}
	isPrerelease := ecosystem.PyPI.Rules().IsPrerelease
	for _, release := range listed {
		v, err := version.Parse(ecosystem.PyPI, release.Version)
		if err != nil || isPrerelease(release.Version) && !isPrerelease(fixed) {
			continue
		}
		switch {
		case v.Compare(fix) < 0:
			before = release.Version
		case before == "":
			return "", "", errors.New("the package index has no earlier release")
		default:
			return before, release.Version, nil
		}
	}
	return "", "", errors.New("the package index does not have the fixed release")
}
