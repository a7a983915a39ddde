package depfiles

import (
	"salve/internal/inventory/lockfile"
)

func readPDMLock(f lockfile.File) (*lock, error) {
	var doc struct {
		Package []struct {
			Name, Version, Git, URL, Path  string
			Groups, Sections, Dependencies []string
			Files                          []lockedFile
		}
		Metadata *oldFileTables
	}
	at, err := decodeTOML(f, &doc)
	if err != nil {
		return nil, err
	}
	if doc.Metadata == nil && len(doc.Package) == 0 {
		return nil, lockfile.Truncated(f.Text, "it has no metadata and no packages")
	}
	l, oldHashes := &lock{indexFromManifest: true}, doc.Metadata.byName()
	for i, p := range doc.Package {
		e := newLocked(f, at.Line("package", i, "name"), p.Name, p.Version)
		groups := append(p.Groups, p.Sections...)
		e.Dev, l.devStated = allDevNames(groups), l.devStated || len(groups) > 0
		e.Hashes = append(hashesOf(p.Files), oldHashes[e.Name]...)
		e.origin = originIn(f, map[string]any{"git": p.Git, "url": p.URL, "path": p.Path})
		for _, text := range p.Dependencies {
			if d, err := parseRequirement(f, 0, text); err == nil {
				e.needs = append(e.needs, need{name: d.Name})
			} else {
				e.needs = append(e.needs, need{name: invalid(f, 0, text, err).Name})
			}
		}
		l.entries = append(l.entries, e)
	}
	return l, nil
}
