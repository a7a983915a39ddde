package pypi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/download"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pep508"
	"salve/internal/lang/python/pypi/simple"
	"salve/internal/lists"
)

// A Version is a release that has a wheel or an sdist.
type Version struct {
	Version string
	// Yanked is set when all its files are.
	Yanked bool
	// RequiresPython is the index's specifier for it, or empty.
	RequiresPython string
	// OnlyFor lists the Python and ABI tags of its wheels, as in "cp311-cp311 cp38-abi3".
	// It is empty if it has an sdist, or a wheel for any Python 3.
	OnlyFor string
}

// An offer is a version with its files, from the first source that has it.
type offer struct {
	version pep508.Version
	files   []simple.File
}

func (o offer) yanked() bool {
	return !slices.ContainsFunc(o.files, func(f simple.File) bool { return !f.Yanked })
}

func (o offer) onlyFor() string {
	var all []string
	for _, file := range o.files {
		tags, isWheel := file.Tags()
		if !isWheel || slices.Contains(tags.Pythons, "py3") {
			return ""
		}
		for _, python := range tags.Pythons {
			all = append(all, python+"-"+strings.Join(tags.ABIs, "."))
		}
	}
	return strings.Join(lists.Set(all), " ")
}

// Versions returns a package's releases in ascending order. Those whose
// version is not PEP 440 have no order, and are left out.
func (c *Client) Versions(ctx context.Context, name string, indexes []string) ([]Version, error) {
	name, err := checkName(name)
	if err != nil {
		return nil, err
	}
	offers, err := c.offers(ctx, c.scope(indexes), name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	versions := make([]Version, len(offers))
	for i, o := range offers {
		versions[i] = Version{Version: o.version.String(), Yanked: o.yanked(), RequiresPython: o.files[0].RequiresPython, OnlyFor: o.onlyFor()}
	}
	return versions, nil
}

// checkName returns the normalised name, which is safe in a path or a URL.
func checkName(name string) (string, error) {
	if !pep508.ValidName(name) {
		return "", fmt.Errorf("%.60q is not a valid package name", download.Redact(name))
	}
	return ecosystem.PyPI.Normalize(name), nil
}

// offers returns the versions on all of a scope's sources, ascending.
func (c *Client) offers(ctx context.Context, sc scope, name string) ([]offer, error) {
	if sc.refusal != nil {
		return nil, sc.refusal
	}
	var offers []offer
	missing := ErrNotListed
	position := map[string]int{}
	for _, s := range sc.sources {
		files, err := c.list(ctx, s, name)
		if errors.Is(err, download.ErrOffline) && !s.named {
			missing = err
		} else if err != nil {
			return nil, err
		}
		earlier := len(offers)
		var spelling, canonical string
		var version pep508.Version
		for _, file := range files {
			if file.Version != spelling {
				parsed, err := pep508.ParseVersion(file.Version)
				if err != nil {
					continue
				}
				version, spelling, canonical = parsed, file.Version, parsed.Canonical()
			}
			if i, seen := position[canonical]; !seen {
				position[canonical] = len(offers)
				offers = append(offers, offer{version, []simple.File{file}})
			} else if i >= earlier {
				offers[i].files = append(offers[i].files, file)
			}
		}
	}
	if len(offers) == 0 {
		return nil, missing
	}
	slices.SortFunc(offers, func(a, b offer) int { return a.version.Compare(b.version) })
	return offers, nil
}

// releaseFiles returns a release's files on the first source that has it. A
// source that fails is not passed over, since the next may hold a namesake.
func (c *Client) releaseFiles(ctx context.Context, sc scope, name, version string) ([]simple.File, error) {
	if sc.refusal != nil {
		return nil, sc.refusal
	}
	for _, s := range sc.sources {
		files, err := c.list(ctx, s, name)
		if err != nil {
			return nil, err
		}
		exact, builds := filesOf(files, version)
		if len(exact) == 0 && len(builds) > 0 {
			exact, _ = filesOf(builds, builds[len(builds)-1].Version)
		}
		if len(exact) > 0 {
			return exact, nil
		}
	}
	return nil, ErrNotListed
}

// filesOf returns the files of a version, and those of its local builds, such
// as 2.1+cpu for 2.1, which the same pin allows.
func filesOf(files []simple.File, version string) (exact, builds []simple.File) {
	want, invalid := pep508.ParseVersion(version)
	pin, _ := pep508.ParseSpecifier("==" + version)
	var spelling string
	var same, allowed bool
	for _, file := range files {
		if file.Version != spelling {
			spelling = file.Version
			v, err := pep508.ParseVersion(spelling)
			allowed = invalid == nil && err == nil && pin.Allows(v)
			same = spelling == version || allowed && v.Compare(want) == 0
		}
		if same {
			exact = append(exact, file)
		} else if allowed {
			builds = append(builds, file)
		}
	}
	return exact, builds
}
