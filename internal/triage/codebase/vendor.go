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

// A vendorCopy is where a package manager would put a package, and the text that
// shows it to be the version in use.
type vendorCopy struct{ dir, proofFile, proof string }

// vendored returns the project's folder that holds the very version, or "".
func (c *Codebase) vendored(pkg vuln.Package) string {
	for base := path.Dir(pkg.File); fs.ValidPath(base); base = path.Dir(base) {
		for _, candidate := range c.vendorCopies(base, pkg) {
			at, err := c.Locate(candidate.dir)
			if err != nil || at.Package != "" {
				continue
			}
			if candidate.proof == "" {
				return at.File
			}
			text, _ := readText(c.root, path.Clean(candidate.proofFile))
			if bytes.Contains(bytes.ReplaceAll(text, []byte(" "), nil), []byte(candidate.proof)) {
				return at.File
			}
		}
		if base == "." {
			break
		}
	}
	return ""
}

func (c *Codebase) vendorCopies(base string, pkg vuln.Package) []vendorCopy {
	vendor, versioned := path.Join(base, "vendor"), pkg.Name+"-"+pkg.Version
	var copies []vendorCopy
	switch pkg.Ecosystem {
	case vuln.Cargo:
		dir := path.Join(vendor, pkg.Name)
		copies = []vendorCopy{{dir: path.Join(vendor, versioned)}, {dir, dir + "/Cargo.toml", "\nversion=\"" + pkg.Version + `"`}}
	case vuln.Go:
		copies = []vendorCopy{{path.Join(vendor, pkg.Name), vendor + "/modules.txt", pkg.Name + "v" + strings.TrimPrefix(pkg.Version, "v") + "\n"}}
	case vuln.NPM:
		stored := ".pnpm/" + strings.ReplaceAll(label(pkg), "/", "+") + "/node_modules/" + pkg.Name
		for _, name := range append([]string{pkg.Name, stored}, pkg.ImportAs...) {
			dir := path.Join(base, "node_modules", name)
			copies = append(copies, vendorCopy{dir, dir + "/package.json", `"version":"` + pkg.Version + `"`})
		}
	case vuln.RubyGems:
		rubies, _ := fs.ReadDir(c.root.FS(), vendor+"/bundle/ruby")
		for _, ruby := range rubies {
			copies = append(copies, vendorCopy{dir: path.Join(vendor, "bundle/ruby", ruby.Name(), "gems", versioned)})
		}
	}
	return copies
}
