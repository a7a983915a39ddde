package symbols

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"salve/internal/lang/golang/program"
	"salve/internal/lists"
	"salve/internal/reach/fixdiff"
	"salve/internal/textfile"
)

// Requirement starts each entry of a fix's Data that is a changed line of go.mod.
// The module's path follows.
const Requirement = "go.mod: "

// A pair is two releases of a module, by their folders.
type pair struct {
	module string
	dirs   [2]string
}

// read returns nil for a file that a release lacks.
func (p pair) read(name string) (texts [2][]byte) {
	for i, dir := range p.dirs {
		texts[i], _ = textfile.ReadBytes(filepath.Join(dir, filepath.FromSlash(name)), program.MaxFileSize)
	}
	return texts
}

// files returns those of either release that a build can use, by folder.
func (p pair) files() (map[string][]string, error) {
	byFolder := map[string][]string{}
	for _, dir := range p.dirs {
		err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && (entry.Name() == "testdata" || name == "vendor"):
				return fs.SkipDir
			case !entry.IsDir() && !strings.HasSuffix(name, "_test.go"):
				byFolder[path.Dir(name)] = append(byFolder[path.Dir(name)], name)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for folder, names := range byFolder {
		byFolder[folder] = lists.Set(names)
	}
	return byFolder, nil
}

func (p pair) compare(ctx context.Context) (diff fixdiff.Difference, err error) {
	byFolder, err := p.files()
	if err != nil {
		return diff, err
	}
	var others, embedding []string
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		if ctx.Err() != nil {
			return diff, ctx.Err()
		}
		sources, differs := map[string][2][]byte{}, false
		for _, name := range byFolder[folder] {
			texts := p.read(name)
			switch same := bytes.Equal(texts[0], texts[1]); {
			case path.Ext(name) == ".go":
				sources[name], differs = texts, differs || !same
				if bytes.Contains(texts[0], []byte("//go:embed ")) {
					embedding = append(embedding, folder)
				}
			case same:
			case name == "go.mod":
				diff.Data = append(diff.Data, movedRequirements(texts)...)
			case slices.Contains([]string{".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".s", ".S", ".syso"}, path.Ext(name)):
				diff.Native = append(diff.Native, name)
			default:
				others = append(others, name)
			}
		}
		if differs {
			changed, unparsed := comparePackage(path.Join(p.module, folder), sources)
			diff.Changed, diff.Unparsed = append(diff.Changed, changed...), append(diff.Unparsed, unparsed...)
		}
	}
	for _, name := range others {
		if slices.ContainsFunc(embedding, func(folder string) bool { return folder == "." || strings.HasPrefix(name, folder+"/") }) {
			diff.Data = append(diff.Data, name)
		}
	}
	diff.Changed = fixdiff.Join(diff.Changed)
	return diff, nil
}

// comparePackage takes each file's two texts, by name.
func comparePackage(pkg string, sources map[string][2][]byte) (changed []fixdiff.Symbol, unparsed []string) {
	tables := [2]fixdiff.Table{newTable(pkg), newTable(pkg)}
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		texts := sources[name]
		for i, text := range texts {
			if len(bytes.TrimSpace(text)) > 0 && addFile(tables[i], pkg, text) != nil && !bytes.Equal(texts[0], texts[1]) {
				unparsed = append(unparsed, name)
			}
		}
	}
	return compare(pkg, tables[0], tables[1]), slices.Compact(unparsed)
}

func movedRequirements(texts [2][]byte) []string {
	before, beforeErr := modfile.ParseLax("go.mod", texts[0], nil)
	after, afterErr := modfile.ParseLax("go.mod", texts[1], nil)
	if beforeErr != nil || afterErr != nil {
		return nil
	}
	var moved []string
	for _, was := range before.Require {
		if !slices.ContainsFunc(after.Require, func(now *modfile.Require) bool { return now.Mod == was.Mod }) {
			moved = append(moved, Requirement+was.Mod.Path)
		}
	}
	return moved
}
