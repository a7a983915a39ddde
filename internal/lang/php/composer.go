// Package php reads PHP's dependency files: composer.lock, a composer.json
// that no lockfile covers, and Composer's record of what it installed.
//
// A branch, and a package from a folder, are unchecked. A package is dev if the
// lockfile lists it under "packages-dev".
package php

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

const (
	manifestName = "composer.json"
	makeLockfile = "run `composer update --no-install` to make a lockfile"
)

// Formats returns the Packagist ecosystem's dependency files.
func Formats() []lockfile.Format {
	return []lockfile.Format{
		{Ecosystem: Ecosystem, Matches: lockfile.Named("composer.lock"), Read: lockfile.Reader(readLock)},
		{Ecosystem: Ecosystem, Matches: lockfile.Ending("/composer/installed.json"), First: true, Read: lockfile.Reader(readInstalled)},
		{Ecosystem: Ecosystem, Matches: lockfile.Named(manifestName), Manifest: true, Read: lockfile.Reader(readManifest)},
	}
}

// An entry is a locked or an installed package.
type entry struct {
	Name, Version string
	Dist          struct{ Type string }
	// These are objects, which PHP writes as lists when they are empty.
	Require, Replace, Provide any
}

// names returns the packages that an object names, without PHP and its extensions.
func names(object any) []string {
	entries, _ := object.(map[string]any)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(entries)), func(name string) bool { return !strings.Contains(name, "/") })
}

var exactVersion = regexp.MustCompile(`(?i)^=*\s*v?(\d+(\.\d+){0,3}([-._]?(alpha|beta|rc|patch|pl|a|b|p)[.-]?\d*)?)$`)

// pin returns the one release that a version or a constraint stands for, or "".
func pin(text string) string {
	if match := exactVersion.FindStringSubmatch(strings.TrimSpace(text)); match != nil {
		return match[1]
	}
	return ""
}

// release returns the entry's package. Where that has no version, why says so.
func (e entry) release(f lockfile.File, line int) (pkg vuln.Package, why string) {
	pkg = f.Package(Ecosystem, line, strings.ToLower(e.Name), pin(e.Version))
	switch {
	case e.Dist.Type == "path":
		pkg.Version, why = "", "installed from a local folder, which no advisory describes; review that code yourself"
	case pkg.Version == "":
		why = "installed from a branch, so its release is unknown; depend on a published release to have it checked"
	}
	return pkg, why
}

func readLock(f lockfile.File) (lockfile.Result, error) {
	var lock struct {
		Packages *[]entry
		Dev      []entry `json:"packages-dev"`
	}
	positions, err := lockfile.DecodeJSON(f.Text, &lock)
	if err != nil {
		return lockfile.Result{}, err
	}
	if lock.Packages == nil {
		return lockfile.Result{}, lockfile.Malformed(1, `it has no "packages"`)
	}
	var result lockfile.Result
	graph := lockfile.Graph{DevStated: true}
	provided := map[string]bool{}
	for section, entries := range map[string][]entry{"packages": *lock.Packages, "packages-dev": lock.Dev} {
		for i, e := range entries {
			pkg, why := e.release(f, positions.Line(section, i, "name"))
			if pkg.Dev = section != "packages"; why != "" {
				result.Unchecked = append(result.Unchecked, f.Unchecked(pkg.Line, pkg.Name, why))
			}
			graph.Add(pkg.Name, pkg)
			for _, name := range names(e.Require) {
				graph.Link(pkg.Name, strings.ToLower(name))
			}
			for _, name := range slices.Concat([]string{e.Name}, names(e.Replace), names(e.Provide)) {
				provided[strings.ToLower(name)] = true
			}
		}
	}
	manifest := f
	manifest.Path = f.Beside(manifestName)
	manifest.Text, _ = f.Open(manifest.Path)
	// One that is missing or broken stays uncovered, and is reported by itself.
	if direct, err := parseManifest(manifest); err == nil {
		result.Covers = []string{manifest.Path}
		for _, d := range direct {
			if d.dev {
				graph.DevRoot(d.name)
			} else {
				graph.Root(d.name)
			}
			if !provided[d.name] {
				result.Unchecked = append(result.Unchecked, vuln.Unchecked{File: manifest.Path, Line: d.line, Name: d.name, Fault: true, Dev: d.dev,
					Why: "required, but missing from " + f.Path + ", which is out of date; run `composer update --no-install " + d.name + "`"})
			}
		}
	}
	result.Packages = graph.Packages()
	graph.MarkDev(result.Unchecked)
	return result, nil
}

// readInstalled reads vendor/composer/installed.json, which is a list in Composer 1.
func readInstalled(f lockfile.File) (lockfile.Result, error) {
	var installed struct {
		Packages []entry
		Dev      []string `json:"dev-package-names"`
	}
	into, keys := any(&installed), []any{"packages"}
	if bytes.HasPrefix(bytes.TrimSpace(f.Text), []byte("[")) {
		into, keys = &installed.Packages, nil
	}
	positions, err := lockfile.DecodeJSON(f.Text, into)
	if err != nil {
		return lockfile.Result{}, err
	}
	var result lockfile.Result
	result.Installed = f.Beside("..")
	_, noLock := f.Open(f.Beside("../../composer.lock"))
	for i, e := range installed.Packages {
		pkg, why := e.release(f, positions.Line(append(keys, i, "name")...))
		pkg.Dev, pkg.Unmanaged = slices.Contains(installed.Dev, e.Name), "it is installed at a version that no lockfile lists"
		if why == "" && pkg.Name != "" {
			result.Copies = append(result.Copies, pkg)
		} else if noLock != nil {
			result.Unchecked = append(result.Unchecked, vuln.Unchecked{File: f.Path, Line: pkg.Line, Name: pkg.Name, Why: why, Dev: pkg.Dev})
		}
	}
	return result, nil
}

// A requirement is an entry of composer.json.
type requirement struct {
	name, constraint string
	line             int
	dev              bool
}

func parseManifest(f lockfile.File) ([]requirement, error) {
	var manifest map[string]any
	positions, err := lockfile.DecodeJSON(f.Text, &manifest)
	if err != nil {
		return nil, err
	}
	var all []requirement
	own := slices.Concat(names(manifest["replace"]), names(manifest["provide"]))
	for _, section := range []string{"require", "require-dev"} {
		constraints, _ := manifest[section].(map[string]any)
		for _, name := range names(constraints) {
			if constraint, _ := constraints[name].(string); !slices.Contains(own, name) {
				all = append(all, requirement{strings.ToLower(name), constraint, positions.Line(section, name), section != "require"})
			}
		}
	}
	return all, nil
}

// readManifest reads a composer.json that no lockfile covers.
func readManifest(f lockfile.File) (lockfile.Result, error) {
	var result lockfile.Result
	requirements, err := parseManifest(f)
	if err != nil || len(requirements) == 0 {
		return result, err
	}
	for _, r := range requirements {
		if pkg := f.Package(Ecosystem, r.line, r.name, pin(r.constraint)); pkg.Version != "" {
			pkg.Dev = r.dev
			result.Packages = append(result.Packages, pkg)
		}
	}
	if _, err := f.Open(f.Beside("vendor/composer/installed.json")); err != nil {
		result.Unchecked = []vuln.Unchecked{{File: f.Path, Why: "no lockfile pins its ranges and its indirect dependencies; " + makeLockfile,
			Dev: !slices.ContainsFunc(requirements, func(r requirement) bool { return !r.dev })}}
	}
	return result, nil
}

// Installs reads "composer require".
func Installs(c deploy.Command) (result lockfile.Result) {
	if strings.TrimSuffix(c.Program(), ".phar") != "composer" {
		return result
	}
	operands, _ := lockfile.ParseArguments(c.Args[1:], "-d --working-dir").After("require", "global require")
	for i, operand := range operands {
		name, constraint, _ := strings.Cut(strings.NewReplacer("=", ":", " ", ":").Replace(operand), ":")
		if i+1 < len(operands) {
			constraint = cmp.Or(constraint, operands[i+1])
		}
		if path.Dir(name) != "." {
			result.AddInstall(c, Ecosystem, name, pin(constraint))
		}
	}
	return result
}
