package codebase

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"salve/internal/reach"
	"salve/internal/vuln"
)

// HasSource reports whether a dependency's code can be searched and read.
func (c *Codebase) HasSource(pkg vuln.Package) bool {
	return c.vendored(pkg) != "" ||
		slices.ContainsFunc(c.config.Sources, func(s reach.Source) bool { return label(s.Package) == label(pkg) })
}

// HasSourceOf is [Codebase.HasSource] for a dependency that is known only by its name.
func (c *Codebase) HasSourceOf(ctx context.Context, name string) bool {
	_, err := c.dependencyFiles(ctx, name)
	return err == nil
}

// dependencyFiles lists the files of a dependency, named with or without "@version".
func (c *Codebase) dependencyFiles(ctx context.Context, name string) ([]Path, error) {
	isNamed := func(pkg vuln.Package) bool {
		return pkg.HasName(name) || strings.EqualFold(label(pkg), name)
	}
	var files []Path
	for _, source := range c.config.Sources {
		if isNamed(source.Package) {
			for _, file := range source.Files {
				files = append(files, Path{label(source.Package), file})
			}
		}
	}
	for _, pkg := range c.config.Packages {
		if !isNamed(pkg) {
			continue
		}
		if dir := c.vendored(pkg); dir != "" {
			found, err := c.walk(ctx, dir)
			if err != nil {
				return nil, err
			}
			files = append(files, found...)
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("the source of %q is not here; leave package out to search the project", name)
	}
	return byRelevance(files), nil
}

// vendored returns the project's folder that holds the very version, or "".
func (c *Codebase) vendored(pkg vuln.Package) string {
	for base := path.Dir(pkg.File); fs.ValidPath(base); base = path.Dir(base) {
		for _, candidate := range c.config.Languages.Vendored(c.root.FS(), base, pkg) {
			at, err := c.Locate(candidate.Dir)
			if err != nil || at.Package != "" {
				continue
			}
			if candidate.Proof == "" {
				return at.File
			}
			text, _ := readText(c.root, path.Clean(candidate.ProofFile))
			if bytes.Contains(bytes.ReplaceAll(text, []byte(" "), nil), []byte(candidate.Proof)) {
				return at.File
			}
		}
		if base == "." {
			break
		}
	}
	return ""
}
