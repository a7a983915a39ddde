package codebase

import (
	"bytes"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"salve/internal/source"
	"salve/internal/status"
)

func (c *Codebase) isInstalled(file string) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if source.IsSetAside(c.root.FS(), dir) {
			return true
		}
	}
	return false
}

// walk lists the files under a folder that may be read, in the order of [Rank].
// A file that links lead to is listed once, under its own name.
func (c *Codebase) walk(ctx context.Context, top string) ([]Path, error) {
	folder, err := fs.Sub(c.root.FS(), top)
	if err != nil {
		return nil, err
	}
	var options source.Options
	if top == "." {
		options.Exclude = c.config.Exclude // this only saves time: every file is judged below
	}
	tree, err := source.New(ctx, folder, options)
	if err != nil {
		return nil, err
	}
	var found []Path
	for _, file := range tree.Files {
		if name := path.Join(top, file); tree.Real(file) == file && c.refusal(name) == nil && !isGenerated(name) {
			found = append(found, Path{File: name})
		}
	}
	return byRelevance(found), nil
}

func byRelevance(files []Path) []Path {
	var ranks [2 * (sourceCode + 1)][]Path
	for _, file := range files {
		rank := Rank(file.File)
		ranks[rank] = append(ranks[rank], file)
	}
	return slices.Concat(ranks[:]...)
}

// Rank orders files by how much they say of what runs: source code is 0, and
// tests follow each kind.
func Rank(file string) int {
	rank := 2 * int(sourceCode-languageOf(file).kind)
	if isTest(file) {
		rank++
	}
	return rank
}

func isTest(file string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(file, func(r rune) bool { return !isWordPart(r) }), func(word string) bool {
		return word == "test" || word == "tests" || word == "spec"
	})
}

// isGenerated reports whether a file would bury a search in matches that say
// nothing of use.
func isGenerated(file string) bool {
	return slices.ContainsFunc([]string{".lock", ".lockfile", "-lock.json", "-lock.yaml", "go.sum", ".map"},
		func(suffix string) bool { return strings.HasSuffix(file, suffix) })
}

// isReport reports whether a text is a triage's JSON, which users often leave
// in the project.
func isReport(text []byte) bool {
	return bytes.HasPrefix(text, []byte("{\n  \"schema_version\": ")) && bytes.Contains(text, []byte("\n  \"packages_checked\": "))
}

// List returns the names in a folder of the project, with a slash after each folder's.
func (c *Codebase) List(name string) ([]string, error) {
	at, err := c.Locate(name)
	if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(c.root.FS(), at.File)
	var names []string
	for _, entry := range entries {
		switch name := path.Join(at.File, entry.Name()); {
		case c.refusal(name) != nil:
		case entry.IsDir():
			names = append(names, name+"/")
		default:
			names = append(names, name)
		}
	}
	return names, status.Cause(err)
}
