// Package templates finds the names that a program's text and HTML templates
// select, each of which may be a method that the template calls.
package templates

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"salve/internal/lang/golang/program"
	"salve/internal/source"
	"salve/internal/textfile"
)

// A Source is where one template's text comes from.
type Source struct {
	// Texts are the constants that it is made of.
	Texts []string
	// Paths holds, for each read from the disk, the constants that the file's name is
	// made of. There are none if the name is not known.
	Paths [][]string
	// Embedded is set if it may be in a file that go:embed names.
	Embedded bool
	// Outside is set if the text may come from anywhere else.
	Outside bool
	// Delimited is set if its actions may stand between other marks than "{{" and "}}".
	Delimited bool
}

// A Set is the templates in a project's files and in those that its dependencies embed.
type Set struct {
	tree            *source.Tree
	files, embedded func() *found
	// Used is set once an answer rests on the project's files. See [Digest].
	Used bool
}

// found is the names in some texts.
type found struct {
	// actions are those between the usual marks, and all those anywhere.
	actions, all map[string]bool
	// unread is set if a file that may be a template could not be read.
	unread bool
}

func newFound() *found { return &found{actions: map[string]bool{}, all: map[string]bool{}} }

var (
	action    = regexp.MustCompile(`(?s)\{\{(?:"(?:[^"\\\n]|\\.)*"|.)*?\}\}`)
	selection = regexp.MustCompile(`\.\p{Lu}[\pL\pN_]*`)
	// notTemplates are the endings of files that hold code or media.
	notTemplates = strings.Fields(".go .sum .png .jpg .jpeg .gif .ico .webp .woff .woff2 .ttf .eot .pdf .zip .gz .tgz .mp3 .mp4 .wasm .map .exe .so .a .db .mmdb")
)

const maxSize = 16 << 20

func (f *found) add(text []byte) {
	if bytes.IndexByte(text[:min(len(text), 1024)], 0) >= 0 {
		return
	}
	collect(f.all, text)
	for _, inside := range action.FindAll(text, -1) {
		collect(f.actions, inside)
	}
}

func collect(names map[string]bool, text []byte) {
	for _, name := range selection.FindAll(text, -1) {
		names[string(name[1:])] = true
	}
}

func mayBeTemplate(name string) bool {
	return !slices.Contains(notTemplates, strings.ToLower(path.Ext(name)))
}

// New returns the templates of a program. No file is read until one is asked for.
func New(tree *source.Tree, prog *program.Program) *Set {
	return &Set{
		tree:     tree,
		files:    sync.OnceValue(func() *found { return readFiles(tree) }),
		embedded: sync.OnceValue(func() *found { return readEmbedded(tree, prog) }),
	}
}

func readFiles(tree *source.Tree) *found {
	f := newFound()
	for _, name := range tree.Files {
		if mayBeTemplate(name) {
			text, err := tree.Text(name, maxSize)
			f.add(text)
			f.unread = f.unread || err != nil && (strings.Contains(name, "tmpl") || strings.Contains(name, "templ") || strings.Contains(path.Ext(name), "htm") || path.Ext(name) == ".tpl")
		}
	}
	return f
}

func readEmbedded(tree *source.Tree, prog *program.Program) *found {
	f := newFound()
	for _, pkg := range prog.Packages {
		// What is embedded has not been generated yet.
		f.unread = f.unread || pkg.LacksEmbedded
		for _, name := range pkg.Embedded {
			if !mayBeTemplate(name) || pkg.Std() {
				continue
			}
			var text []byte
			var err error
			if pkg.Own {
				text, err = tree.Bytes(path.Join(pkg.Folder, name), maxSize)
			} else {
				text, err = textfile.ReadBytes(filepath.Join(pkg.Module.Dir, filepath.FromSlash(path.Join(pkg.Folder, name))), maxSize)
			}
			f.add(text)
			f.unread = f.unread || err != nil
		}
	}
	return f
}

// Names returns the names that a template may select. If known is false, it may select any.
func (s *Set) Names(from Source) (names map[string]bool, known bool) {
	if from.Outside {
		return nil, false
	}
	names, s.Used = map[string]bool{}, true
	for _, text := range from.Texts {
		collect(names, []byte(text)) // an action may span several pieces
	}
	var read []*found
	if from.Embedded {
		read = append(read, s.embedded())
	}
	if len(from.Paths) > 0 {
		read = append(read, s.files())
	}
	for _, f := range read {
		if f.unread {
			return nil, false
		}
		if maps.Copy(names, f.actions); from.Delimited {
			maps.Copy(names, f.all)
		}
	}
	return names, !slices.ContainsFunc(from.Paths, func(pieces []string) bool { return !s.holds(pieces) })
}

// holds reports whether the project has the files that some constants name. One that
// looks like a file's name must be there, and else one must be a folder's.
func (s *Set) holds(pieces []string) (held bool) {
	for _, piece := range pieces {
		pattern := strings.TrimLeft(strings.NewReplacer("%s", "*", "%v", "*", "%d", "*").Replace(piece), "/")
		if strings.HasPrefix(pattern, ".") && !strings.Contains(pattern, "/") {
			pattern = "*" + pattern // an ending
		}
		// The program may run in any folder, and an image may hold the project in any.
		pattern = "**/" + strings.TrimLeft(path.Clean(pattern), "./")
		fits := func(name string) bool { return source.Match(pattern, name) || source.Match(pattern+"/**", name) }
		switch {
		case piece == "":
		case slices.ContainsFunc(s.tree.Gaps, func(gap source.Gap) bool { return fits(gap.Path) }), slices.ContainsFunc(s.tree.Excluded, fits):
			return false
		case slices.ContainsFunc(s.tree.Files, func(name string) bool { return mayBeTemplate(name) && fits(name) }):
			held = true
		case strings.ContainsAny(piece, "./"):
			if strings.Trim(piece, "./") != "" {
				return false
			}
		}
	}
	return held
}

// Digest changes when a project's files do in any way that bears on [Set.Names].
func Digest(tree *source.Tree) string {
	hash := sha256.New()
	for _, name := range tree.Files {
		if mayBeTemplate(name) {
			text, err := tree.Bytes(name, maxSize)
			fmt.Fprintf(hash, "%q %x %v\n", name, sha256.Sum256(text), err)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
