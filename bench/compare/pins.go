//go:build unix

package main

import (
	"archive/zip"
	"cmp"

	"salve/internal/lang/python/ecosystem"

	_ "embed"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/version"
)

// popular pins 100 widely used packages as they were in April 2020.
//
//go:embed popular.txt
var popular string

// choosePins returns n real pins: the popular ones, and then releases that the
// advisories name. Every package comes once before any comes twice, in an
// order that is arbitrary but the same in every run.
func choosePins(archive string, n int) ([]string, error) {
	releases, err := namedReleases(archive)
	if err != nil {
		return nil, err
	}
	pins := strings.Fields(popular)
	for _, pin := range pins {
		name, _, _ := strings.Cut(pin, "==")
		delete(releases, name)
	}
	names := slices.SortedFunc(maps.Keys(releases), func(a, b string) int {
		return cmp.Or(cmp.Compare(crc32.ChecksumIEEE([]byte(a)), crc32.ChecksumIEEE([]byte(b))), cmp.Compare(a, b))
	})
	for round := 0; len(pins) < n; round++ {
		before := len(pins)
		for _, name := range names {
			if round < len(releases[name]) {
				pins = append(pins, name+"=="+releases[name][round])
			}
		}
		if len(pins) == before {
			return nil, fmt.Errorf("%s names too few releases for %d pins", archive, n)
		}
	}
	return pins[:n], nil
}

// namedReleases returns, by package, the middle affected release of each record.
func namedReleases(archive string) (map[string][]string, error) {
	records, err := zip.OpenReader(archive)
	if err != nil {
		return nil, err
	}
	defer records.Close()
	releases := map[string][]string{}
	for _, file := range records.File {
		var record struct {
			Affected []struct {
				Package  struct{ Ecosystem, Name string }
				Versions []string
			}
		}
		body, err := file.Open()
		if err != nil {
			return nil, err
		}
		err = json.NewDecoder(body).Decode(&record)
		body.Close()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		for _, affected := range record.Affected {
			if affected.Package.Ecosystem != string(ecosystem.PyPI) || len(affected.Versions) == 0 {
				continue
			}
			name, release := ecosystem.PyPI.Normalize(affected.Package.Name), affected.Versions[len(affected.Versions)/2]
			if _, err := version.Compare(ecosystem.PyPI, release, release); err == nil && !slices.Contains(releases[name], release) {
				releases[name] = append(releases[name], release)
			}
		}
	}
	return releases, nil
}

// writeProject writes pins as a requirements file. A package's further versions
// go to further subprojects, since one file cannot install two.
func writeProject(dir string, pins []string) error {
	files := map[string][]string{}
	seen := map[string]int{}
	for _, pin := range pins {
		name, _, _ := strings.Cut(pin, "==")
		seen[name]++
		folder := filepath.Join(dir, fmt.Sprint("service", seen[name]))
		files[folder] = append(files[folder], pin)
	}
	for folder, lines := range files {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, "requirements.txt"), []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
			return err
		}
	}
	return nil
}
