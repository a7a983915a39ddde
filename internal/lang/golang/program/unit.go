package program

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"

	"salve/internal/lang/golang/gotool"
)

// A Unit is what the go command builds with one set of versions: a module, or
// the modules of a workspace. Its folders are relative to the project.
type Unit struct {
	Dir       string
	Modules   []string
	Workspace bool
}

// Units groups modules, given by their folders.
func (t *Tree) Units(modules []string) []Unit {
	var units []Unit
	for _, module := range modules {
		dir, shared := t.workspaceOf(module)
		at := slices.IndexFunc(units, func(u Unit) bool { return shared && u.Workspace && u.Dir == dir })
		if at < 0 {
			at, units = len(units), append(units, Unit{Dir: dir, Workspace: shared})
		}
		units[at].Modules = append(units[at].Modules, module)
	}
	return units
}

// workspaceOf returns the folder of the nearest go.work if it uses the module,
// and else the module's own.
func (t *Tree) workspaceOf(module string) (dir string, found bool) {
	for dir = module; ; dir = path.Dir(dir) {
		work, err := t.readWork(dir)
		if err == nil && slices.ContainsFunc(work.Use, func(use *modfile.Use) bool { return path.Join(dir, use.Path) == module }) {
			return dir, true
		}
		if !errors.Is(err, fs.ErrNotExist) || dir == "." {
			return module, false
		}
	}
}

func (t *Tree) readWork(dir string) (*modfile.WorkFile, error) {
	text, err := t.read(dir, "go.work")
	if err != nil {
		return nil, err
	}
	return modfile.ParseWork("go.work", text, nil)
}

// foldersOf returns those of the project that a unit uses as modules.
func (t *Tree) foldersOf(unit Unit) []string {
	folders := slices.Clone(unit.Modules)
	add := func(dir, target string) {
		if !filepath.IsAbs(target) {
			target = t.absolute(dir, target)
		}
		if folder, inside := t.relative(target); inside {
			folders = append(folders, folder)
		}
	}
	addReplaced := func(dir string, lines []*modfile.Replace) {
		for _, line := range lines {
			if line.New.Version == "" {
				add(dir, line.New.Path)
			}
		}
	}
	if work, err := t.readWork(unit.Dir); unit.Workspace && err == nil {
		for _, use := range work.Use {
			add(unit.Dir, use.Path)
		}
		folders = slices.Compact(slices.Sorted(slices.Values(folders)))
	}
	for _, module := range folders {
		text, _ := t.read(module, "go.mod") // the go command reports a fault
		if mod, err := modfile.Parse("go.mod", text, nil); err == nil {
			addReplaced(module, mod.Replace)
		} else { // it may be written for a newer release, and replace any
			return slices.Sorted(maps.Keys(t.modules))
		}
	}
	if work, err := t.readWork(unit.Dir); unit.Workspace && err == nil {
		addReplaced(unit.Dir, work.Replace)
	}
	return folders
}

// place returns where to run the go command for a unit. That command updates
// go.work.sum even when it only lists, so it gets a copy of the workspace's files
// in scratch. A vendored workspace needs no sums.
func (t *Tree) place(unit Unit, scratch string) (gotool.Place, error) {
	at := gotool.Place{Dir: t.absolute(unit.Dir)}
	if !unit.Workspace {
		return at, nil
	}
	work, err := t.readWork(unit.Dir)
	if err != nil {
		return at, err
	}
	if list, err := t.read(unit.Dir, "vendor", "modules.txt"); err == nil && vendorsWorkspace(list) && work.Go != nil {
		at.Work = t.absolute(unit.Dir, "go.work")
		return at, nil
	}
	anchor := func(folder string) string {
		if filepath.IsAbs(folder) {
			return folder
		}
		return t.absolute(unit.Dir, folder)
	}
	moved := &modfile.WorkFile{Syntax: &modfile.FileSyntax{}}
	if work.Go != nil {
		err = moved.AddGoStmt(work.Go.Version)
	}
	for _, use := range work.Use {
		moved.AddNewUse(anchor(use.Path), "")
	}
	for _, r := range work.Replace {
		if r.New.Version == "" {
			r.New.Path = anchor(r.New.Path)
		}
		err = errors.Join(err, moved.AddReplace(r.Old.Path, r.Old.Version, r.New.Path, r.New.Version))
	}
	moved.Cleanup()
	at.Work = filepath.Join(scratch, "go.work")
	sums, _ := t.read(unit.Dir, "go.work.sum") // most have none
	return at, errors.Join(err, os.WriteFile(at.Work, modfile.Format(moved.Syntax), 0o600), os.WriteFile(at.Work+".sum", sums, 0o600))
}

func vendorsWorkspace(list []byte) bool { return bytes.HasPrefix(list, []byte("## workspace")) }

// tools returns the packages that the unit's tool lines name.
func (t *Tree) tools(unit Unit) []string {
	var paths []string
	for _, module := range unit.Modules {
		text, _ := t.read(module, "go.mod") // the go command reports a fault
		if mod, err := modfile.Parse("go.mod", text, nil); err == nil {
			for _, tool := range mod.Tool {
				paths = append(paths, tool.Path)
			}
		}
	}
	return paths
}
