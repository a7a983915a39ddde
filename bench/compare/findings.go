//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/report"
	"salve/internal/vuln"
)

var errLost = errors.New("osv-scanner has findings that salve lacks")

// compareFindings lists each project's differences, with what the other program
// made of the package. It fails if salve lacks any finding.
func compareFindings(out io.Writer, t *tools, dirs []string) error {
	if len(dirs) == 0 {
		return errors.New("name at least one project's folder")
	}
	var verdict error
	for _, dir := range dirs {
		ours, err := t.scan(t.salve("salve", dir, "--offline", "--no-resolve", "--no-reach"), readSalve)
		if err != nil {
			return err
		}
		theirs, err := t.scan(t.scanner(dir, "--all-packages"), readScanner)
		if err != nil {
			return err
		}
		lost, extra := missingFrom(ours, theirs.findings), missingFrom(theirs, ours.findings)
		fmt.Fprintf(out, "%s: osv-scanner %d, salve %d; %d only in osv-scanner, %d only in salve\n",
			dir, len(theirs.findings), len(ours.findings), len(lost), len(extra))
		list(out, "only osv-scanner", lost, ours.whyLost)
		list(out, "only salve", extra, theirs.whyExtra)
		if len(lost) > 0 {
			verdict = errLost
		}
	}
	return verdict
}

func comparePins(out io.Writer, t *tools, _ []string) error {
	pins, err := choosePins(filepath.Join(t.advisories(), "PyPI", "all.zip"), manyPins)
	if err != nil {
		return err
	}
	dir := filepath.Join(t.scratch, "pins")
	if err := writeProject(dir, pins); err != nil {
		return err
	}
	return compareFindings(out, t, []string{dir})
}

func (t *tools) scan(c command, read func(string) (*scan, error)) (*scan, error) {
	output, _, err := t.run(c)
	if err != nil {
		return nil, err
	}
	return read(output)
}

func missingFrom(s *scan, findings []finding) []finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return slices.ContainsFunc(s.findings, f.same) })
}

// list writes one entry for each package.
func list(out io.Writer, side string, findings []finding, why func(vuln.Package) string) {
	for len(findings) > 0 {
		pkg := findings[0].pkg
		var ids []string
		findings = slices.DeleteFunc(findings, func(f finding) bool {
			if !samePackage(f.pkg, pkg) {
				return false
			}
			ids = append(ids, f.ids[0])
			return true
		})
		fmt.Fprintf(out, "  %s\n    %s\n    %s\n",
			report.Safe(fmt.Sprintf("%s: %s %s %s (%s)", side, pkg.Ecosystem, pkg.Name, pkg.Version, pkg.File)),
			report.Safe(strings.Join(ids, " ")), report.Safe(why(pkg)))
	}
}

func (s *scan) whyLost(pkg vuln.Package) string {
	for _, u := range s.unchecked {
		if (u.Name == pkg.Name || u.Name == "") && strings.HasSuffix(filepath.ToSlash(pkg.File), "/"+u.File) {
			return "salve lists it as unchecked: " + u.Why
		}
	}
	return "salve does not say why"
}

func (s *scan) whyExtra(pkg vuln.Package) string {
	if slices.ContainsFunc(s.packages, func(other vuln.Package) bool { return samePackage(pkg, other) }) {
		return "osv-scanner read this version, and did not match these"
	}
	return "osv-scanner did not read this version"
}
