// Package layout unpacks a wheel or an sdist the way an install would lay it
// out, without running any of it.
package layout

import (
	"os"
	"path/filepath"
	"strings"

	"salve/internal/lang/python/pydist"
	"salve/internal/textfile"
)

// The folders that a release is laid out in.
const (
	// SiteDir is the one that imports resolve against.
	SiteDir = "site"
	// ScriptsDir holds the commands that the release ships as files.
	ScriptsDir = "scripts"
)

// MaxMetadataSize limits each file that describes a release.
const MaxMetadataSize = 16 << 20

// Metadata is what an installer needs to know of a release.
type Metadata struct {
	Name           string
	RequiresPython string   `json:",omitempty"`
	Requires       []string `json:",omitempty"`
	// Computed is set when only running a build would tell all of Requires.
	Computed bool `json:",omitempty"`
}

// A Release is what was laid out.
type Release struct {
	Metadata
	// Configures is set when it installs a file under etc/.
	Configures bool `json:",omitempty"`
	// Files are sorted, and relative to SiteDir. Scripts are to ScriptsDir.
	Files       []string            `json:"-"`
	Scripts     []string            `json:",omitempty"`
	EntryPoints []pydist.EntryPoint `json:",omitempty"`
	// Partial and Unread are as in [pydist.Distribution].
	Partial string            `json:",omitempty"`
	Unread  map[string]string `json:",omitempty"`
}

func (r *Release) doubt(why string) {
	if r.Partial == "" {
		r.Partial = why
	}
}

// ParseMetadata reads a METADATA or PKG-INFO file.
func ParseMetadata(data []byte) Metadata {
	headers := pydist.ParseHeaders(string(textfile.Decode(data)))
	return Metadata{
		Name:           strings.Join(headers["name"], ""),
		RequiresPython: strings.Join(headers["requires-python"], ","),
		Requires:       headers["requires-dist"],
	}
}

func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o750); err != nil {
		return err
	}
	return os.Rename(from, to)
}

func isBytecodeCache(name string) bool { return strings.Contains("/"+name, "/__pycache__/") }
