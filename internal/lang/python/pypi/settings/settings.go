// Package settings reads where the user's own pip and uv look for packages. It
// reads the environment and the user's and the system's files, never a
// project's.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"salve/internal/textfile"
)

// DefaultIndex is the index that pip uses when nothing names another.
const DefaultIndex = "https://pypi.org/simple"

const maxFileSize = 1 << 20

// Settings are pip's and uv's, merged. URLs may hold credentials.
type Settings struct {
	// Indexes are in order of priority: extra ones, then the main one.
	Indexes []string
	// FindLinks are folders or pages that list the files of many packages.
	FindLinks []string
	// Explicit are indexes that serve only packages which ask for them.
	Explicit []string
	// Cert names more roots to trust; ClientCert a key and its certificate.
	Cert, ClientCert string
	Proxy            string
	// Timeout is 0 when it is not set.
	Timeout time.Duration
}

// A layer is what one tool's variables, or one tool's files, say.
type layer struct {
	index                       string
	extras, findLinks, explicit []string
	noIndex                     bool
}

// Load reads the settings. For the main index a variable beats a file, and pip
// beats uv. Extra indexes and find-links of both tools are used.
func Load() (Settings, error) {
	pip, err := loadPip()
	if err != nil {
		return Settings{}, err
	}
	uvFiles, err := loadUVFiles()
	if err != nil {
		return Settings{}, err
	}
	uv := uvVariables()
	s := Settings{
		FindLinks:  slices.Concat(strings.Fields(pip["find-links"]), uv.findLinks, uvFiles.findLinks),
		Explicit:   uvFiles.explicit,
		Cert:       expandHome(cmp.Or(pip["cert"], os.Getenv("REQUESTS_CA_BUNDLE"), os.Getenv("CURL_CA_BUNDLE"))),
		ClientCert: expandHome(cmp.Or(pip["client-cert"], os.Getenv("SSL_CLIENT_CERT"))),
		Proxy:      pip["proxy"],
	}
	s.Timeout, _ = time.ParseDuration(cmp.Or(pip["timeout"], pip["default-timeout"], os.Getenv("UV_HTTP_TIMEOUT")) + "s")
	for i, place := range s.FindLinks {
		s.FindLinks[i] = expandHome(place)
	}
	if !isTrue(pip["no-index"]) && !uvFiles.noIndex {
		main := cmp.Or(os.Getenv("PIP_INDEX_URL"), uv.index, pip["index-url"], uvFiles.index, DefaultIndex)
		s.Indexes = slices.Concat(uv.extras, strings.Fields(pip["extra-index-url"]), uvFiles.extras, []string{main})
	}
	return s, nil
}

func isTrue(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on", "y", "t"}, strings.ToLower(value))
}

// readOptional returns nothing for a file that is absent or not the user's to read.
func readOptional(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, nil // Most of these places hold no file.
	}
	text, err := textfile.Read(path, maxFileSize)
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// under joins a path to a folder. It returns "" unless the folder is absolute,
// so that an unset variable never leads into the project.
func under(dir string, parts ...string) string {
	if !filepath.IsAbs(dir) {
		return ""
	}
	return filepath.Join(dir, filepath.Join(parts...))
}

func home() string {
	dir, _ := os.UserHomeDir() // With no home there are no files of the user's.
	return dir
}

func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return cmp.Or(under(home(), rest), path)
	}
	return path
}

func userConfig(parts ...string) string {
	return under(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), under(home(), ".config")), parts...)
}

func systemConfigs(parts ...string) []string {
	var paths []string
	for _, dir := range filepath.SplitList(cmp.Or(os.Getenv("XDG_CONFIG_DIRS"), "/etc/xdg")) {
		paths = append(paths, under(dir, parts...))
	}
	return paths
}
