package source

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Folder is one that holds no code of the project's own.
type Folder struct {
	Path string
	Kind FolderKind
	// Mixed is set for an environment that was made in a folder with the project's
	// files in it, as by "python -m venv .". Such a folder is walked all the same.
	Mixed bool
}

// A FolderKind says why a folder is set aside.
type FolderKind uint8

// The kinds of folder.
const (
	// History is a version control system's.
	History FolderKind = iota + 1
	// Cache is what tools keep or write for themselves.
	Cache
	// Installed holds installed packages, such as node_modules or site-packages.
	Installed
	// Metadata describes one installed package, such as a .dist-info folder.
	Metadata
	// Environment is a virtual environment or a conda prefix.
	Environment
	// Vendored holds the copies that a package manager vendors.
	Vendored
)

var folderNames = map[FolderKind][]string{
	History: strings.Fields(".git .hg .svn .bzr .jj"),
	Cache: strings.Fields(`.pnpm-store .yarn .npm .next .nuxt .svelte-kit .angular .turbo .parcel-cache .nyc_output .cache
		__pycache__ .eggs .tox .nox .mypy_cache .pytest_cache .ruff_cache .ipynb_checkpoints .gradle .m2 .terraform`),
	Installed: strings.Fields("node_modules bower_components site-packages dist-packages __pypackages__"),
}

// byName returns the kind of a folder that its name alone sets aside.
func byName(dir string) (FolderKind, bool) {
	base := path.Base(dir)
	for kind, names := range folderNames {
		if slices.Contains(names, base) {
			return kind, true
		}
	}
	if strings.HasSuffix(base, ".egg-info") || strings.HasSuffix(base, ".dist-info") {
		return Metadata, true
	}
	return Vendored, base == "bundle" && path.Base(path.Dir(dir)) == "vendor"
}

// byMarker returns the folder if a file in it sets it aside.
func byMarker(dir string, entries []fs.DirEntry, distrust bool) (Folder, bool) {
	switch {
	case path.Base(dir) == "vendor" && has(entries, "modules.txt"):
		return Folder{Path: dir, Kind: Vendored}, true
	case distrust:
		return Folder{}, false
	case has(entries, "pyvenv.cfg", "conda-meta"):
		return Folder{Path: dir, Kind: Environment, Mixed: dir == "." || slices.ContainsFunc(entries, isProjectFile)}, true
	case has(entries, ".cargo-checksum.json"):
		return Folder{Path: dir, Kind: Vendored}, dir != "."
	}
	return Folder{Path: dir, Kind: Cache}, dir != "." && has(entries, "CACHEDIR.TAG")
}

// IsSetAside reports whether a walk would pass over a folder of a file system.
func IsSetAside(fsys fs.FS, dir string) bool {
	entries, _ := fs.ReadDir(fsys, dir) // one that cannot be listed shows no marker
	folder, marked := byMarker(dir, entries, false)
	_, named := byName(dir)
	return named || marked && !folder.Mixed
}

// isProjectFile reports whether an entry at the top of an environment is one that
// no tool puts there.
func isProjectFile(entry fs.DirEntry) bool {
	name := strings.ToLower(entry.Name())
	return !entry.IsDir() && !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "license") &&
		!slices.Contains([]string{"pyvenv.cfg", "cachedir.tag", "pip-selfcheck.json", "pipx_metadata.json", "uv-receipt.toml", "lib64", "_conda"}, name) &&
		!slices.Contains([]string{".dll", ".exe", ".pdb", ".pyd"}, path.Ext(name))
}

// IsEnvironment reports whether dir is the prefix of a virtual or a conda environment.
func IsEnvironment(dir string) bool {
	return slices.ContainsFunc([]string{"pyvenv.cfg", "conda-meta", "bin/activate_this.py", "Scripts/activate_this.py"},
		func(marker string) bool {
			_, err := os.Lstat(filepath.Join(dir, filepath.FromSlash(marker)))
			return err == nil
		})
}
