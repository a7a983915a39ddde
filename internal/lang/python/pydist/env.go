package pydist

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"salve/internal/source"
	"salve/internal/textfile"
)

// An Env is a set of installed distributions.
type Env struct {
	// Path is absolute.
	Path string
	// Python is the interpreter's version, such as "3.12", or "" if unknown.
	Python string
	// Distributions is sorted by name. A botched upgrade can leave two versions
	// of one name.
	Distributions []*Distribution
	// Broken holds the installs whose metadata could not be read.
	Broken []Broken
}

// Folder returns the environment's Path.
func (e *Env) Folder() string { return e.Path }

// Broken is an install that could not be read. Path is absolute.
type Broken struct {
	Path string
	Err  error
}

// sitePatterns are the places of site-packages under a prefix.
var sitePatterns = []string{
	"lib/python*/*-packages", "lib64/python*/*-packages", "lib/pypy*/site-packages",
	"local/lib/python*/*-packages", "Lib/site-packages", "lib/site-packages", "site-packages",
}

var (
	configVersion = regexp.MustCompile(`(?mi)^\s*version(?:_info)?\s*=\s*(\d+\.\d+)`)
	folderVersion = regexp.MustCompile(`^(?:python|pypy)(\d+\.\d+)`)
)

// OpenEnv reads a venv, a conda or system prefix, or a site-packages folder.
// It follows no link out of path, and never runs the interpreter.
func OpenEnv(path string) (*Env, error) {
	prefix, err := source.RealPath(path)
	if err != nil {
		return nil, fmt.Errorf("cannot open the Python environment: %w", err)
	}
	sites := findSites(prefix)
	bare := len(sites) == 0
	if bare {
		sites = []string{prefix}
	}
	env := &Env{Path: prefix, Python: pythonVersion(prefix, sites)}
	for _, site := range sites {
		if _, err := os.ReadDir(site); err != nil {
			return nil, fmt.Errorf("cannot open the Python environment: %w", err)
		}
		env.readSite(site)
	}
	if bare && len(env.Distributions)+len(env.Broken) == 0 && !strings.HasSuffix(prefix, "-packages") {
		return nil, fmt.Errorf("%s holds no installed Python packages: name a venv, a conda prefix or a site-packages folder", path)
	}
	slices.SortStableFunc(env.Distributions, func(a, b *Distribution) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version))
	})
	env.Distributions = slices.CompactFunc(env.Distributions, func(a, b *Distribution) bool {
		return a.Name == b.Name && a.Version == b.Version
	})
	return env, nil
}

// findSites returns each site-packages once, although lib64 and conda's
// python3.1 are links to the same folder.
func findSites(prefix string) []string {
	var sites []string
	var seen []fs.FileInfo
	for _, pattern := range sitePatterns {
		matches, _ := fs.Glob(os.DirFS(prefix), pattern)
		for _, match := range matches {
			site, err := filepath.EvalSymlinks(filepath.Join(prefix, match))
			if err != nil || !source.Within(prefix, site) {
				continue
			}
			info, err := os.Stat(site)
			if err == nil && info.IsDir() && !slices.ContainsFunc(seen, func(s fs.FileInfo) bool { return os.SameFile(s, info) }) {
				sites, seen = append(sites, site), append(seen, info)
			}
		}
	}
	return sites
}

func pythonVersion(prefix string, sites []string) string {
	// The last two are the prefixes above a site-packages on Windows and elsewhere.
	for _, dir := range []string{prefix, filepath.Join(sites[0], "..", ".."), filepath.Join(sites[0], "..", "..", "..")} {
		if config := filepath.Join(dir, "pyvenv.cfg"); isRegular(config) {
			text, _ := textfile.Read(config, maxMetadataSize)
			if match := configVersion.FindSubmatch(text); match != nil {
				return string(match[1])
			}
		}
	}
	for _, site := range sites {
		if match := folderVersion.FindStringSubmatch(filepath.Base(filepath.Dir(site))); match != nil {
			return match[1]
		}
	}
	// Conda on Windows has the version only in its package records.
	records, _ := fs.Glob(os.DirFS(prefix), "conda-meta/python-[0-9]*.json")
	for _, record := range records {
		if match := folderVersion.FindStringSubmatch("python" + strings.TrimPrefix(record, "conda-meta/python-")); match != nil {
			return match[1]
		}
	}
	return ""
}

func (env *Env) readSite(root string) {
	site := newFolder(root)
	var installs []*install
	listed := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(site.list("."))) {
		var in *install
		var err error
		switch {
		case isMetadata(name):
			in, err = readInstall(site, name)
		case strings.HasSuffix(name, ".egg") && site.kind(name) == directory:
			in, err = readInstall(newFolder(site.abs(name)), "EGG-INFO")
		case strings.HasSuffix(name, ".egg"):
			err = errors.New("zipped eggs are not read")
		default:
			continue
		}
		if err != nil {
			env.Broken = append(env.Broken, Broken{Path: site.abs(name), Err: err})
			continue
		}
		installs = append(installs, in)
		for _, file := range in.Files {
			listed[file] = true
		}
	}
	for _, in := range installs {
		if in.site == site {
			env.Distributions = append(env.Distributions, in.finish(listed))
		} else {
			env.Distributions = append(env.Distributions, in.finish(nil))
		}
	}
}
