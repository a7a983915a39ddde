// Package checkout finds a project's Python code, and the names of code in its
// other files: settings, templates and the commands that start it.
package checkout

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"salve/internal/reach"
	"salve/internal/reach/python/program"
	"salve/internal/textfile"
)

// A Checkout is what a project's folder holds. Paths are relative to it.
type Checkout struct {
	// Code lists its modules, scripts, notebooks and extensions.
	Code []File
	// Texts lists its other files that name something.
	Texts []Text
	// Packaged holds the folders that build a distribution for others to import.
	Packaged []string
	// Libraries holds those of them that install no command.
	Libraries []string
	// Unread lists the code that is there but cannot be reached, with the cause.
	Unread []Gap
	// others holds the files that do not look like code, by base name.
	others map[string][]string
}

// A File is one of the project's files.
type File struct {
	Path string
	// Tooling is set for tests and for what only builds or checks the project.
	Tooling bool
	// Auxiliary is set for a file in a folder of scripts, examples or the like.
	Auxiliary bool
}

// A Gap is code that was not read.
type Gap struct {
	File
	Why string
}

// A Text is a file that is not Python.
type Text struct {
	File
	// Deploys is set when the file says how the project runs in production.
	Deploys bool
	Words   []Word
}

// A Word is a name in a Text, at its first line.
type Word struct {
	Text string
	Line int
	Kind WordKind
}

// A WordKind says where a word stands.
type WordKind uint8

// The kinds of word.
const (
	// Setting is a value that the program may look up or import.
	Setting WordKind = iota
	// Data is a plain word in a short file, which only the project itself would import.
	Data
	// Template is a name in a template's code.
	Template
	// Command is a word of a command line, which may be a program.
	Command
	// RunModule is the module in "python -m module".
	RunModule
	// RunFile is the base name of the file in "python file".
	RunFile
	// EntryPoint is a "module:attribute" that the project's metadata exposes, a
	// class that one of its pickles loads, or a module that a template imports.
	EntryPoint
)

// Scan reads a project, without the paths that excluded reports.
func Scan(ctx context.Context, project reach.Project, excluded func(path string) bool) (*Checkout, error) {
	root, err := filepath.EvalSymlinks(project.Dir)
	if err != nil {
		return nil, err
	}
	c := &Checkout{others: map[string][]string{}}
	err = filepath.WalkDir(root, func(full string, entry fs.DirEntry, err error) error {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if full == root {
			return err
		}
		rel := filepath.ToSlash(strings.TrimPrefix(full[len(root):], string(filepath.Separator)))
		file := File{Path: rel, Tooling: isTooling(rel), Auxiliary: isAuxiliary(rel)}
		switch {
		case err != nil:
			c.Unread = append(c.Unread, Gap{file, "could not be listed"})
		case entry.IsDir() && (excluded(rel) || isForeign(entry.Name()) || !project.Distrust && isEnvironment(full)):
			return filepath.SkipDir
		case entry.IsDir() || excluded(rel):
		case entry.Type().IsRegular() || isWithin(root, full):
			c.add(file, full)
		case isCode(rel) || holdsCode(root, full):
			c.Unread = append(c.Unread, Gap{file, "is a link that does not lead to a file in the project"})
		}
		return nil
	})
	c.addRunFiles()
	return c, err
}

// addRunFiles makes production code of the files that deployment runs with python,
// whatever they are named.
func (c *Checkout) addRunFiles() {
	for _, text := range c.Texts {
		for _, word := range text.Words {
			if word.Kind != RunFile || text.Tooling {
				continue
			}
			for _, file := range c.others[word.Text] {
				c.Code = append(c.Code, File{Path: file})
			}
			delete(c.others, word.Text)
			for i, file := range c.Code {
				if text.Deploys && path.Base(file.Path) == word.Text && word.Text != "setup.py" {
					c.Code[i].Tooling = false
				}
			}
		}
	}
}

// isWithin reports whether link leads to a regular file below root.
func isWithin(root, link string) bool {
	target, err := filepath.EvalSymlinks(link)
	if err != nil {
		return false
	}
	info, err := os.Stat(target)
	return err == nil && info.Mode().IsRegular() && strings.HasPrefix(target, root+string(filepath.Separator))
}

// holdsCode reports whether link leads out of root, to a folder of Python modules.
func holdsCode(root, link string) bool {
	target, err := filepath.EvalSymlinks(link)
	if err != nil || target == root || strings.HasPrefix(target, root+string(filepath.Separator)) {
		return false
	}
	entries, _ := os.ReadDir(target) // a file or a closed folder holds nothing to import
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return program.IsSource(entry.Name()) })
}

var foreignFolders = []string{
	".git", ".hg", ".svn", "node_modules", "bower_components", "__pycache__", "site-packages", "dist-packages", ".tox", ".nox",
	".eggs", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints", ".idea", ".terraform",
}

// isForeign reports whether a folder holds caches or installed packages.
func isForeign(name string) bool {
	return slices.Contains(foreignFolders, name) || strings.HasSuffix(name, ".egg-info") || strings.HasSuffix(name, ".dist-info")
}

func isEnvironment(dir string) bool {
	// A venv made in place of a folder with code in it leaves that code the project's.
	if sources, _ := filepath.Glob(filepath.Join(dir, "*.py")); len(sources) > 0 {
		return false
	}
	return slices.ContainsFunc([]string{"pyvenv.cfg", "conda-meta"}, func(marker string) bool {
		_, err := os.Lstat(filepath.Join(dir, marker))
		return err == nil
	})
}

var codeSuffixes = []string{".py", ".pyw", ".pyx", ".ipynb", ".wsgi", ".tac"}

func isCode(file string) bool {
	return slices.Contains(codeSuffixes, strings.ToLower(path.Ext(file)))
}

func (c *Checkout) add(file File, full string) {
	kind := classify(file.Path)
	code := isCode(file.Path) || program.IsNative(file.Path)
	if kind == plainFile && !code && mayBeScript(file.Path) {
		switch interpreter := shebang(full); {
		case strings.Contains(interpreter, "python") || strings.Contains(interpreter, "uv run"):
			code = true
		case interpreter != "":
			kind = scriptFile
		}
	}
	if code {
		c.Code = append(c.Code, file)
	} else if base := path.Base(file.Path); kind == plainFile {
		c.others[base] = append(c.others[base], file.Path)
	}
	if program.MayBePickle(file.Path) {
		text := Text{File: file}
		for _, name := range program.PickleNames(full) {
			text.Words = append(text.Words, Word{Text: name, Line: 1, Kind: EntryPoint})
		}
		if len(text.Words) > 0 {
			c.Texts = append(c.Texts, text)
		}
	}
	if kind == plainFile {
		return
	}
	limit := int64(program.MaxSourceSize)
	if kind == dataFile || kind == templateFile {
		limit = program.MaxTextSize
	}
	text, err := textfile.Read(full, limit)
	if err != nil {
		if limit == program.MaxSourceSize {
			c.Unread = append(c.Unread, Gap{file, "could not be read for the code that it may name"})
		}
		return
	}
	if kind == packagingFile {
		file.Tooling = isTooling(path.Dir(file.Path) + "/")
		if isPackaged(file.Path, text) {
			c.Packaged = append(c.Packaged, path.Dir(file.Path))
			if !installsCommand.Match(text) {
				c.Libraries = append(c.Libraries, path.Dir(file.Path))
			}
		}
	}
	if words := kind.words(text); len(words) > 0 {
		c.Texts = append(c.Texts, Text{File: file, Deploys: kind == deployFile, Words: words})
	}
}

func mayBeScript(file string) bool {
	ext := path.Ext(file)
	return ext == "" || strings.ContainsAny(ext, "0123456789-_") || ext == ".cgi" || ext == ".fcgi" || ext == ".in" || strings.Contains("/"+file, "/bin/")
}

// shebang returns a script's "#!" line, or "".
func shebang(full string) string {
	file, err := os.Open(full)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, 128))
	line, _, _ := bytes.Cut(textfile.Decode(start), []byte("\n"))
	if !bytes.HasPrefix(line, []byte("#!")) {
		return ""
	}
	return string(line)
}

var installsCommand = regexp.MustCompile(`console_scripts|\[(project|tool\.poetry)\.scripts\]`)

// isPackaged reports whether a packaging file builds a distribution.
func isPackaged(file string, text []byte) bool {
	switch path.Base(file) {
	case "pyproject.toml":
		return bytes.Contains(text, []byte("[project]")) || bytes.Contains(text, []byte("[build-system]"))
	case "setup.cfg":
		return bytes.Contains(text, []byte("[options]"))
	default:
		return path.Base(file) == "setup.py"
	}
}
