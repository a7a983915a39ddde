// Package checkout finds a project's JavaScript and TypeScript, and the names in
// its commands, settings and templates.
package checkout

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/reach/javascript/summary"
	"salve/internal/textfile"
)

// skippedFolders hold history, caches or installed copies of dependencies.
var skippedFolders = strings.Fields(`.git .hg .svn .bzr .jj node_modules .pnpm-store .yarn .npm .next .nuxt .svelte-kit .angular .turbo
	.parcel-cache .cache .nyc_output __pycache__ site-packages .venv .tox .gradle .terraform`)

// A Checkout is what a project holds. Paths are slash-separated and sorted.
type Checkout struct {
	Files []string
	Code  []Code
	Texts []Text
	// Unread are the files and folders that may hold code, and were not read.
	Unread []Gap
}

// Code is a file of JavaScript or TypeScript, or a page with scripts.
type Code struct {
	Path string
	Role Role
}

// A Gap is code that was not read. Why continues a sentence that starts with Path.
type Gap struct{ Path, Why string }

// Scan reads the project in root, which is absolute and has no links in it.
func Scan(ctx context.Context, root string, excluded func(path string) bool) (*Checkout, error) {
	c := &Checkout{}
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if name == root {
			return err
		}
		file := filepath.ToSlash(strings.TrimPrefix(name[len(root):], string(filepath.Separator)))
		switch {
		case err != nil:
			c.addGap(file, "cannot be read")
		case entry.IsDir() && (excluded(file) || slices.Contains(skippedFolders, entry.Name())):
			return fs.SkipDir
		case entry.IsDir(), excluded(file), slices.Contains(skippedFolders, entry.Name()), strings.HasPrefix(entry.Name(), ".pnp."):
		case entry.Type().IsRegular():
			c.add(name, file)
		case entry.Type()&fs.ModeSymlink != 0:
			c.addLink(root, name, file)
		}
		return ctx.Err()
	})
	slices.Sort(c.Files)
	c.promoteScripts()
	return c, err
}

func (c *Checkout) addGap(file, why string) {
	if roleOf(file) != Test {
		c.Unread = append(c.Unread, Gap{file, why})
	}
}

// addLink passes over a link within the project, whose target is read in its own place.
// One into node_modules serves a package's files.
func (c *Checkout) addLink(root, name, file string) {
	if written, err := os.Readlink(name); err == nil && strings.Contains(filepath.ToSlash(written), "node_modules/") {
		c.Texts = append(c.Texts, Text{Path: file, Kind: Source, Role: roleOf(file), Tokens: []Token{{filepath.ToSlash(written), 1}}})
	}
	target, err := filepath.EvalSymlinks(name)
	if err != nil {
		return
	}
	if rel, err := filepath.Rel(root, target); err == nil && filepath.IsLocal(rel) {
		return
	}
	if info, err := os.Stat(target); err == nil && (info.IsDir() || summary.IsCode(file)) {
		c.addGap(file, "is a link that leaves the project")
	}
}

func (c *Checkout) add(name, file string) {
	c.Files = append(c.Files, file)
	kind := kindOf(file)
	if summary.IsCode(file) {
		c.Code = append(c.Code, Code{file, roleOf(file)})
		return
	}
	if kind == Plain && path.Ext(file) != "" {
		return
	}
	text, err := textfile.Read(name, maxTextBytes)
	first, _, _ := strings.Cut(string(text[:min(len(text), 100)]), "\n")
	script := strings.HasPrefix(first, "#!")
	switch {
	case err != nil && kind == Plain && startsAsScript(name):
		c.Code = append(c.Code, Code{file, roleOf(file)})
	case err != nil && (kind == Commands || kind == Manifest):
		c.addGap(file, "cannot be read")
	case err != nil:
	case script && isNodeLine(first):
		c.Code = append(c.Code, Code{file, roleOf(file)})
	case script:
		c.addText(file, Commands, text)
	case kind == Manifest:
		c.addManifest(file, text)
	case kind != Plain:
		if summary.IsPage(file) && strings.Contains(string(text), "<script") {
			c.Code = append(c.Code, Code{file, roleOf(file)})
		}
		c.addText(file, kind, text)
	}
}

func isNodeLine(line string) bool {
	return slices.ContainsFunc([]string{"node", "bun", "deno", "tsx", "zx"}, func(runtime string) bool { return strings.Contains(line, runtime) })
}

// startsAsScript is for a file that is too large to be read as text.
func startsAsScript(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 100)
	n, _ := file.Read(start)
	line, _, _ := strings.Cut(string(start[:n]), "\n")
	return strings.HasPrefix(line, "#!") && isNodeLine(line)
}
