package inventory

import (
	"context"
	"errors"
	"path"
	"slices"

	"salve/internal/inventory/lockfile"
	"salve/internal/source"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

// A reading fills an inventory from the files, folders and commands that can each
// be read alone. The others are left to [Reader.Scan].
type reading struct {
	*Inventory
	project *project
	readers []Reader
	formats []lockfile.Format
	// covered holds the manifests that another file accounts for.
	covered map[string]bool
	// installed are the folders whose packages another file lists.
	installed []string
	copies    []vuln.Package
	// probed holds the index in Unchecked of what probes have listed, by name and reason.
	probed map[[2]string]int
	groups map[place]int
}

// A place is a folder, as one ecosystem sees it.
type place struct {
	ecosystem vuln.Ecosystem
	dir       string
}

func newReading(inv *Inventory, project *project, readers []Reader) *reading {
	r := &reading{Inventory: inv, project: project, readers: readers, covered: map[string]bool{}, probed: map[[2]string]int{}, groups: map[place]int{}}
	for _, reader := range readers {
		if reader.Formats != nil {
			r.formats = append(r.formats, reader.Formats(inv.Deployment)...)
		}
	}
	return r
}

// isRead reports whether a file's name alone makes it one that is read.
func (r *reading) isRead(file string) bool {
	return slices.ContainsFunc(r.formats, func(f lockfile.Format) bool { return !f.Probe && !f.Folder && f.Matches(file) }) ||
		slices.ContainsFunc(r.readers, func(reader Reader) bool { return reader.Scans != nil && reader.Scans(file) })
}

func (r *reading) isExplained(file string) bool {
	return slices.ContainsFunc(r.readers, func(reader Reader) bool { return reader.Explains != nil && reader.Explains(file) })
}

// passOf orders the formats: records of what is installed, then lockfiles, then manifests.
func passOf(format lockfile.Format) int {
	switch {
	case format.First:
		return 0
	case format.Manifest:
		return 2
	}
	return 1
}

func (r *reading) isAccountedFor(format lockfile.Format, file string) bool {
	return format.Manifest && r.covered[file] || !format.Probe && r.isInstalled(file)
}

// isInstalled reports whether a file is part of an installed package.
func (r *reading) isInstalled(file string) bool {
	return slices.ContainsFunc(r.installed, func(dir string) bool { return source.IsBelow(file, dir) })
}

func (r *reading) readAll(ctx context.Context) error {
	for pass := range 3 {
		for _, file := range r.project.Files {
			if err := ctx.Err(); err != nil {
				return err
			}
			for _, format := range r.formats {
				if !format.Folder && passOf(format) == pass && format.Matches(file) && !r.isAccountedFor(format, file) {
					r.read(format, file)
				}
			}
		}
	}
	for _, folder := range r.project.SetAside {
		for _, format := range r.formats {
			if format.Folder && folder.Kind != source.History && folder.Kind != source.Cache && format.Matches(folder.Path) && !r.isInEnvironment(folder) {
				r.read(format, folder.Path)
			}
		}
	}
	for _, command := range r.Deployment.Commands {
		for _, reader := range r.readers {
			if reader.Installs == nil {
				continue
			}
			result := reader.Installs(command)
			r.Unchecked = append(r.Unchecked, result.Unchecked...)
			for _, pkg := range result.Packages {
				r.addLoose(pkg)
			}
		}
	}
	return ctx.Err()
}

// isInEnvironment reports whether a folder is part of an environment, which
// is read as a whole.
func (r *reading) isInEnvironment(folder source.Folder) bool {
	return path.Base(folder.Path) != "node_modules" && slices.ContainsFunc(r.project.SetAside, func(env source.Folder) bool {
		return env.Kind == source.Environment && (env == folder || path.Base(folder.Path) == "site-packages" && source.IsBelow(folder.Path, env.Path))
	})
}

func (r *reading) read(format lockfile.Format, name string) {
	file := lockfile.File{Path: name, Open: r.project.open, Files: r.project.Below, FS: r.project.FS()}
	probe := format.Probe || format.Folder
	var result lockfile.Result
	var err error
	if !format.Unopened && !format.Folder {
		file.Text, err = r.project.open(name)
	}
	if err == nil {
		result, err = format.Read(file)
	}
	switch {
	case err != nil && probe:
		entry := Explain(name, err)
		entry.Fault = entry.Fault && !errors.Is(err, textfile.ErrTooLarge)
		r.Unchecked = append(r.Unchecked, entry)
		return
	case err != nil:
		r.Unreadable, r.Unchecked = append(r.Unreadable, name), append(r.Unchecked, Explain(name, err))
		return
	case probe:
		r.addProbed(result.Unchecked)
	default:
		r.Files, r.Unchecked = append(r.Files, name), append(r.Unchecked, result.Unchecked...)
	}
	for _, manifest := range result.Covers {
		r.covered[manifest] = true
	}
	if result.Installed != "" && result.Installed != "." {
		r.installed = append(r.installed, result.Installed)
	}
	r.copies, r.Ranges = append(r.copies, result.Copies...), append(r.Ranges, result.Ranges...)
	var managed []vuln.Package
	for _, pkg := range result.Packages {
		if pkg.Unmanaged == "" {
			managed = append(managed, pkg)
		} else {
			r.addLoose(pkg)
		}
	}
	if len(managed) > 0 || !probe && len(result.Packages)+len(result.Copies) == 0 {
		r.Files = append(r.Files, name)
		r.addToGroup(place{format.Ecosystem, path.Dir(name)}, managed)
	}
}

func (r *reading) addToGroup(at place, packages []vuln.Package) {
	index, known := r.groups[at]
	if !known {
		index, r.groups[at] = len(r.Groups), len(r.Groups)
		r.Groups = append(r.Groups, Group{Ecosystem: at.ecosystem, Dir: at.dir})
	}
	r.Groups[index].Packages = append(r.Groups[index].Packages, packages...)
}

// addProbed lists a package once, however many pages load it, and at a production
// page if there is one.
func (r *reading) addProbed(entries []vuln.Unchecked) {
	for _, entry := range entries {
		key := [2]string{entry.Name, entry.Why}
		switch at, listed := r.probed[key]; {
		case !listed || entry.Name == "":
			r.probed[key], r.Unchecked = len(r.Unchecked), append(r.Unchecked, entry)
		case r.Unchecked[at].Dev && !entry.Dev:
			r.Unchecked[at] = entry
		}
	}
}
