package source

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"salve/internal/status"
)

// A few links to folders of links can multiply a tree without end. These bound
// the links to folders that are followed, and the paths that they list again.
const (
	maxFolderLinks = 2000
	maxLinked      = 200_000
)

type walker struct {
	*Tree
	// pending are the links that are still to be followed. They wait until all
	// folders are known, so that none leads into one that is set aside.
	pending []pendingLink
	// followed counts the links to folders.
	followed int
}

type pendingLink struct{ name, real string }

// visit lists the folder that is known as dir, and lies at real.
func (w *walker) visit(ctx context.Context, dir, real string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, err := fs.ReadDir(w.fsys, real)
	if err != nil {
		w.Gaps = append(w.Gaps, Gap{Path: dir, Kind: Unreadable, Why: "cannot be listed: " + status.Cause(err).Error()})
	}
	if folder, marked := byMarker(dir, entries, w.options.Distrust); marked {
		if w.SetAside = append(w.SetAside, folder); !folder.Mixed {
			return nil
		}
	}
	w.folders[dir] = true
	for _, entry := range entries {
		name, at := path.Join(dir, entry.Name()), path.Join(real, entry.Name())
		isLink := entry.Type()&fs.ModeSymlink != 0
		kind, named := byName(name)
		switch {
		case w.exclude.Match(name):
			w.Excluded = append(w.Excluded, name)
		case named && (entry.IsDir() || isLink):
			w.SetAside = append(w.SetAside, Folder{Path: name, Kind: kind})
		case isLink:
			w.pending = append(w.pending, pendingLink{name, at})
		case entry.IsDir():
			if err := w.visit(ctx, w.list(name, at), at); err != nil {
				return err
			}
		case entry.Type().IsRegular():
			w.Files = append(w.Files, w.list(name, at))
		default:
			w.Gaps = append(w.Gaps, Gap{Path: name, Kind: Special, Why: "is not a regular file"})
		}
	}
	return nil
}

// list notes where a path really lies, and returns it.
func (w *walker) list(name, real string) string {
	if name != real {
		w.real[name] = real
	}
	return name
}

func (w *walker) followLinks(ctx context.Context) error {
	for ; len(w.pending) > 0; w.pending = w.pending[1:] {
		link := w.pending[0]
		target, err := w.resolve(link.real)
		if errors.Is(err, ErrOutside) {
			w.addOutsideLink(link)
			continue
		}
		var info fs.FileInfo
		if err == nil {
			info, err = fs.Stat(w.fsys, target)
		}
		if target != "" {
			w.Links = append(w.Links, Link{link.name, target})
		}
		switch {
		case err != nil:
			w.Gaps = append(w.Gaps, Gap{Path: link.name, Kind: BrokenLink, Why: "is a link that leads nowhere"})
		case w.IsExcluded(target):
			w.Excluded = append(w.Excluded, link.name)
		case info.Mode().IsRegular():
			w.Files = append(w.Files, w.list(link.name, target))
		case !w.folders[target] || w.loops(link.name, target):
			// Its files are set aside, or listed already on the way to the link.
		case w.followed >= maxFolderLinks || len(w.real) > maxLinked:
			w.Gaps = append(w.Gaps, Gap{Path: link.name, Kind: Unreadable, Why: "is past the limit on links to folders"})
		default:
			w.followed++
			if err := w.visit(ctx, w.list(link.name, target), target); err != nil {
				return err
			}
		}
	}
	return nil
}

// loops reports whether a link leads to a folder on the way to that link.
func (w *walker) loops(link, target string) bool {
	for dir := path.Dir(link); ; dir = path.Dir(dir) {
		if real := w.Real(dir); real == target || IsBelow(real, target) {
			return true
		}
		if dir == "." {
			return false
		}
	}
}

func has(entries []fs.DirEntry, names ...string) bool {
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return slices.Contains(names, entry.Name()) })
}
