package depfiles

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/python/ecosystem"
)

type pylockFile struct {
	URL, Path string
	Hashes    map[string]string
}

// readPylock reads the standard lockfile of PEP 751.
func readPylock(f lockfile.File) (*lock, error) {
	var doc struct {
		Version  string `toml:"lock-version"`
		Packages []struct {
			Name, Version, Marker, Index string
			VCS, Directory, Archive      *pylockFile
			Sdist                        pylockFile
			Wheels                       []pylockFile
			Dependencies                 []struct{ Name, Version string }
		}
	}
	at, err := decodeTOML(f, &doc)
	if err != nil {
		return nil, err
	}
	if major, _, _ := strings.Cut(doc.Version, "."); major != "1" {
		return nil, lockfile.Errorf(at.Line("lock-version"), "lock-version is %.20q, and salve reads 1.x; generate the file again", doc.Version)
	}
	l := &lock{devStated: true}
	for i, p := range doc.Packages {
		e := newLocked(f, at.Line("packages", i, "name"), p.Name, p.Version)
		e.Dev, e.Indexes = isDevName(stem(f.Path)) || isDevMarker(p.Marker), privateIndexes(p.Index)
		switch source := cmp.Or(p.Directory, p.Archive); {
		case p.VCS != nil:
			e.origin = originOf("", "git+"+cmp.Or(p.VCS.URL, p.VCS.Path))
		case source != nil:
			e.origin = originOf(path.Dir(f.Path), cmp.Or(source.Path, source.URL))
		}
		for _, file := range append(p.Wheels, p.Sdist) {
			for _, algorithm := range sortedKeys(file.Hashes) {
				e.Hashes = append(e.Hashes, algorithm+":"+file.Hashes[algorithm])
			}
		}
		for _, child := range p.Dependencies {
			e.needs = append(e.needs, need{name: ecosystem.PyPI.Normalize(child.Name), version: child.Version, dev: e.Dev})
		}
		l.entries = append(l.entries, e)
	}
	return l, nil
}

var (
	markerOr    = regexp.MustCompile(`\bor\b`)
	groupMarker = regexp.MustCompile(`['"]([\w.-]+)['"]\s+in\s+(?:dependency_groups|extras)`)
)

// isDevMarker reports whether each of a marker's alternatives needs a dev group.
func isDevMarker(marker string) bool {
	return !slices.ContainsFunc(markerOr.Split(marker, -1), func(alternative string) bool {
		match := groupMarker.FindStringSubmatch(alternative)
		return match == nil || !isDevName(match[1])
	})
}
