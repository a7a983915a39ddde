//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"salve/internal/triage"
	"salve/internal/version"
	"salve/internal/vuln"
)

// A scan is either program's output, in terms that the two share.
type scan struct {
	// findings has one entry for each flaw and package version.
	findings []finding
	// packages is what osv-scanner read, and unchecked what salve could not.
	packages  []vuln.Package
	unchecked []vuln.Unchecked
}

type finding struct {
	pkg vuln.Package
	ids []string
}

func (f finding) same(other finding) bool {
	return samePackage(f.pkg, other.pkg) && slices.ContainsFunc(f.ids, func(id string) bool { return slices.Contains(other.ids, id) })
}

// samePackage allows for the two programs' spellings of a version.
func samePackage(a, b vuln.Package) bool {
	if a.Ecosystem != b.Ecosystem || a.Name != b.Name {
		return false
	}
	if strings.TrimPrefix(a.Version, "v") == strings.TrimPrefix(b.Version, "v") {
		return true
	}
	order, err := version.Compare(a.Ecosystem, a.Version, b.Version)
	return err == nil && order == 0
}

func readSalve(path string) (*scan, error) {
	var result triage.Result
	if err := readJSON(path, &result); err != nil {
		return nil, err
	}
	s := &scan{unchecked: result.Unchecked}
	for _, f := range result.Findings {
		s.findings = append(s.findings, finding{f.Package, f.IDs()})
	}
	return s, nil
}

func readScanner(path string) (*scan, error) {
	var output struct {
		Results []struct {
			Source   struct{ Path string }
			Packages []struct {
				Package vuln.Package
				Groups  []struct{ IDs, Aliases []string }
			}
		}
	}
	if err := readJSON(path, &output); err != nil {
		return nil, err
	}
	s := &scan{}
	for _, result := range output.Results {
		for _, entry := range result.Packages {
			pkg := entry.Package
			pkg.Name, pkg.File = pkg.Ecosystem.Normalize(pkg.Name), result.Source.Path
			s.packages = append(s.packages, pkg)
			for _, group := range entry.Groups {
				// osv-scanner repeats a finding for each file that has the package.
				if f := (finding{pkg, slices.Concat(group.IDs, group.Aliases)}); !slices.ContainsFunc(s.findings, f.same) {
					s.findings = append(s.findings, f)
				}
			}
		}
	}
	return s, nil
}

func readJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("reading a scan's output: %w", err)
	}
	return nil
}
