package source

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Gap is a part of the project that was not looked at.
type Gap struct {
	Path string
	Kind GapKind
	// Why continues a sentence that starts with Path.
	Why string
	// names are some of the paths behind a link that leaves the project.
	names []string
}

// A GapKind is the cause of a gap.
type GapKind uint8

// The kinds of gap.
const (
	// Unreadable is a file or folder that is there, and could not be read.
	Unreadable GapKind = iota + 1
	// OutsideLink is a link to a file or folder that exists outside the project.
	OutsideLink
	// BrokenLink is a link to nothing, on this machine.
	BrokenLink
	// Submodule is a git submodule that is not checked out.
	Submodule
	// Special is a pipe, a socket or a device.
	Special
)

// MayHold reports whether the gap may hide a file whose path fits. It does if
// nothing is known of what it holds, as for a submodule.
func (g Gap) MayHold(fits func(name string) bool) bool {
	return g.Kind == Unreadable || g.Kind == Submodule || fits(g.Path) || slices.ContainsFunc(g.names, fits)
}

// maxOutsideNames bounds the look at the names behind a link.
const maxOutsideNames = 5000

// addOutsideLink records a link that leaves the project. Only the names behind it
// are looked at, to tell a folder of code from one of data. They are never shown.
func (w *walker) addOutsideLink(link pendingLink) {
	full := filepath.Join(w.Root, filepath.FromSlash(link.real))
	if _, err := os.Stat(full); w.Root == "" || err != nil {
		w.Gaps = append(w.Gaps, Gap{Path: link.name, Kind: BrokenLink, Why: "is a link that leaves the project, and leads nowhere"})
		return
	}
	gap := Gap{Path: link.name, Kind: OutsideLink, Why: "is a link that leaves the project"}
	outside := os.DirFS(full)
	for todo := []string{"."}; len(todo) > 0 && len(gap.names) < maxOutsideNames; todo = todo[1:] {
		entries, _ := fs.ReadDir(outside, todo[0]) // a file or a closed folder holds no names
		if _, marked := byMarker(path.Join(link.name, todo[0]), entries, false); marked {
			continue
		}
		for _, entry := range entries {
			name := path.Join(todo[0], entry.Name())
			if _, named := byName(name); !entry.IsDir() {
				gap.names = append(gap.names, path.Join(link.name, name))
			} else if !named && len(todo) < maxOutsideNames && strings.Count(name, "/") < 6 {
				todo = append(todo, name)
			}
		}
	}
	w.Gaps = append(w.Gaps, gap)
}

var submodulePath = regexp.MustCompile(`(?mi)^\s*path\s*=\s*"?(.+?)"?\s*$`)

// addSubmodules records the submodules that hold no file but hidden placeholders.
func (t *Tree) addSubmodules() {
	for _, file := range t.Files {
		if path.Base(file) != ".gitmodules" {
			continue
		}
		text, _ := t.Text(file, 1<<20) // git would not read it either
		for _, match := range submodulePath.FindAllSubmatch(text, -1) {
			dir := path.Join(path.Dir(file), string(match[1]))
			present := slices.ContainsFunc(t.Below(dir), func(name string) bool { return path.Base(name)[0] != '.' }) ||
				slices.ContainsFunc(t.SetAside, func(f Folder) bool { return f.Path == dir || IsBelow(dir, f.Path) })
			if !present && fs.ValidPath(dir) && !t.IsExcluded(dir) {
				t.Gaps = append(t.Gaps, Gap{Path: dir, Kind: Submodule, Why: "is a git submodule that is not checked out; run `git submodule update --init`"})
			}
		}
	}
}
