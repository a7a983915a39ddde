// Package simple reads the listings of a Python package index (the "simple"
// API, in HTML or JSON) and the names of the files in them.
package simple

import (
	"slices"
	"strings"

	"salve/internal/lang/python/ecosystem"
)

// A File is a wheel or an sdist that an index lists.
type File struct {
	Filename string
	URL      string
	// Version is spelled as in Filename.
	Version string
	// Digest is "algorithm:hex", or empty when the index gives none.
	Digest         string `json:",omitempty"`
	RequiresPython string `json:",omitempty"`
	Yanked         bool   `json:",omitempty"`
	// Size is 0 when it is unknown.
	Size int64 `json:",omitempty"`
	// HasMetadata says that URL + ".metadata" serves a wheel's METADATA.
	HasMetadata    bool   `json:",omitempty"`
	MetadataDigest string `json:",omitempty"`
}

// Tags say where a wheel runs.
type Tags struct {
	Pythons, ABIs, Platforms []string
}

// Tags returns a wheel's tags. It returns false for an sdist.
func (f File) Tags() (Tags, bool) {
	stem, isWheel := strings.CutSuffix(strings.ToLower(f.Filename), ".whl")
	parts := strings.Split(stem, "-")
	if !isWheel || len(parts) < 5 {
		return Tags{}, false
	}
	parts = parts[len(parts)-3:]
	return Tags{strings.Split(parts[0], "."), strings.Split(parts[1], "."), strings.Split(parts[2], ".")}, true
}

// Of returns those of files that are wheels or sdists of the package with the
// given normalised name, with their versions set.
func Of(name string, files []File) []File {
	var own []File
	for _, file := range files {
		if file.Version = versionOf(name, file.Filename); file.Version != "" {
			own = append(own, file)
		}
	}
	return own
}

func versionOf(name, filename string) string {
	lower := strings.ToLower(filename)
	if len(lower) != len(filename) {
		return ""
	}
	if strings.HasSuffix(lower, ".whl") {
		parts := strings.Split(filename, "-")
		if len(parts) < 5 || len(parts) > 6 || ecosystem.PyPI.Normalize(parts[0]) != name {
			return ""
		}
		return strings.ReplaceAll(parts[1], "_", "-")
	}
	for _, suffix := range []string{".tar.gz", ".zip", ".tar.bz2", ".tgz", ".tbz", ".tar"} {
		if stem, ok := strings.CutSuffix(lower, suffix); ok {
			return sdistVersion(name, stem)
		}
	}
	return ""
}

// sdistVersion splits "name-version", where both sides may hold dashes.
func sdistVersion(name, stem string) string {
	// Old tools put built trees in the same kinds of archive.
	built := func(platform string) bool { return strings.Contains(stem, platform) }
	if slices.ContainsFunc([]string{".linux-", ".macosx-", ".win32", ".win-amd64"}, built) {
		return ""
	}
	for i := range min(len(stem), 2*len(name)+1) {
		if stem[i] == '-' && ecosystem.PyPI.Normalize(stem[:i]) == name {
			if version := strings.TrimPrefix(stem[i+1:], "v"); version != "" && version[0] >= '0' && version[0] <= '9' {
				return version
			}
		}
	}
	return ""
}
