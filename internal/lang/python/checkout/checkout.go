// Package checkout finds a project's Python code, and the names of code in its
// other files: settings, templates and the commands that start it.
package checkout

import (
	"bytes"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lang/python/program"
	"salve/internal/reach/entry"
	"salve/internal/source"
	"salve/internal/textfile"
)

// A Checkout is what a project's folder holds. Paths are relative to it.
type Checkout struct {
	// Code lists its modules, scripts, notebooks and extensions, and the code inside other files.
	Code []File
	// Texts lists its other files that name something, and its commands.
	Texts []Text
	// Commands lists those that the deployed project runs.
	Commands []Command
	// Packaged holds the folders that build a distribution for others to import.
	Packaged []string
	// Libraries holds those of them that install no command.
	Libraries []string
	// Unread lists the code that runs but cannot be read, with the cause.
	Unread []Gap

	tree     *source.Tree
	evidence *entry.Evidence
	// modules holds each name that a top-level import could mean, with each folder above it.
	modules map[[2]string]bool
}

// A File is one of the project's files.
type File struct {
	Path string
	// Tooling is set for tests and for what only builds or checks the project.
	Tooling bool
	// Auxiliary is set for a file in a folder of scripts, examples or the like,
	// which nothing is known to start.
	Auxiliary bool
	// Script is set for a file that a command runs as the main program.
	Script bool
	// Inline is the code, if the file is of another kind. Opaque is set if that
	// is not plain Python, so that only the names in it can be read.
	Inline string
	Opaque bool
	// Guessed is set if nothing but its import lines says that the file holds Python.
	Guessed bool
	// Imports are the top-level names on its import lines, or the programs of its commands.
	Imports []string
	// StartedFrom lists the files whose commands run it.
	StartedFrom []string
}

// A Gap is code that was not read. Why continues a sentence that starts with Path.
type Gap struct {
	File
	Why string
}

// A Text is a file that is not Python, or the commands in one.
type Text struct {
	File
	// Deploys is set when the file says how the project runs in production.
	Deploys bool
	// Runs is set when the words are those of commands that the deployed project runs.
	Runs  bool
	Words []Word
	// Filters are those that a template applies, and Includes the templates that it takes in.
	Filters  []program.Filter
	Includes []string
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
	// Program is what a command starts, and Argument another of its words, which may be a program too.
	Program
	Argument
	// RunModule is the module in "python -m module".
	RunModule
	// EntryPoint is a "module:attribute" that the project's metadata exposes, a
	// class that one of its pickles loads, or a module that a template imports.
	EntryPoint
)

var python = entry.Language{
	Endings: []string{".py", ".pyw", ".pyx", ".ipynb", ".wsgi", ".tac"}, FolderMain: "__main__",
	Interpreter: regexp.MustCompile(`^(i?python|pypy|py|pythonw|micropython)[\d.]*$`), CodeOption: regexp.MustCompile(`^-[A-Za-z]*c$`),
	CellNames: []string{"python", "python3", "py", "ipython", "ipython3", "pyodide"},
	Lists:     strings.Fields("listdir scandir os.walk glob( iterdir iter_modules walk_packages"),
	Loads: strings.Fields(`import_module __import__ spec_from_file_location SourceFileLoader load_source run_path run_module exec( load_module
		load_extension import_string find_spec subprocess os.system`),
	Scans:     strings.Fields("autodiscover venusian .scan( make_plugin_source setPluginPlaces find_modules( DagBag( .discover( pytest.main("),
	OwnFolder: strings.Fields("__file__ __path__"),
}

func isCode(file string) bool {
	return slices.Contains(python.Endings, strings.ToLower(path.Ext(file)))
}

// Scan reads a project.
func Scan(ctx context.Context, tree *source.Tree, deployment *deploy.Deployment) (*Checkout, error) {
	c := &Checkout{tree: tree, modules: map[[2]string]bool{}}
	language := python
	language.IsTooling = c.presumeTooling
	c.evidence = entry.Find(tree, deployment, language)
	for _, inline := range c.evidence.Inline {
		c.Code = append(c.Code, File{Path: inline.File, Tooling: inline.Tooling, Inline: inline.Text, Opaque: inline.Filled, Imports: importedNames([]byte(inline.Text))})
	}
	c.addCommands()
	for _, name := range tree.Files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		c.add(name)
	}
	c.addGaps(deployment)
	return c, nil
}

// file returns a file with its role: that which its name suggests, unless something starts it.
func (c *Checkout) file(name string) File {
	if c.evidence.Production[name] && !c.isSetupScript(name) {
		return File{Path: name, Script: c.evidence.Scripts[name], StartedFrom: c.evidence.StartedFrom[name]}
	}
	return File{Path: name, Tooling: c.presumeTooling(name), Auxiliary: isAuxiliary(name)}
}

func (c *Checkout) addGaps(deployment *deploy.Deployment) {
	for _, gap := range slices.Concat(c.tree.Gaps, deployment.Unread) {
		// A submodule counts only once something imports or starts what it would hold.
		if gap.Kind != source.Submodule && gap.MayHold(isCode) {
			c.Unread = append(c.Unread, Gap{c.file(gap.Path), gap.Why})
		}
	}
	for _, absent := range c.evidence.Absent {
		gap := Gap{File{Path: absent.Path}, "is run by " + absent.By.File + ", and the checkout lacks it"}
		if absent.Gap != nil {
			gap = Gap{File{Path: absent.Gap.Path}, absent.Gap.Why}
		}
		c.Unread = append(c.Unread, gap)
	}
}

func (c *Checkout) add(name string) {
	file, kind := c.file(name), classify(name)
	code := isCode(name) || program.IsNative(name) || c.evidence.Scripts[name] && kind == plainFile
	if kind == plainFile && !code && source.MayBeScript(name) {
		switch interpreter := c.tree.Shebang(name); {
		case strings.Contains(interpreter, "python") || strings.Contains(interpreter, "uv run"):
			code = true
		case interpreter != "":
			kind = scriptFile
		}
	}
	if program.MayBePickle(name) {
		c.addPickle(file)
	}
	if program.IsNative(name) {
		c.Code = append(c.Code, file)
		return
	}
	if kind == plainFile && !code && isMedia(name) {
		return
	}
	text, err := c.tree.Text(name, program.MaxSourceSize)
	switch {
	case code:
		// One that cannot be read is reported when it is loaded.
		file.Imports = importedNames(text)
		c.Code = append(c.Code, file)
		c.addModule(name)
	case err == nil && !bytes.Contains(text[:min(len(text), 1024)], []byte{0}):
		c.addEmbedded(file, text)
	case err != nil && kind != plainFile && (!errors.Is(err, textfile.ErrTooLarge) || !isBulkData(name)):
		c.Unread = append(c.Unread, Gap{file, "could not be read for the code that it may name (" + err.Error() + ")"})
	}
	if err == nil && (!code || kind == packagingFile) {
		c.addText(file, kind, text)
	}
}

// addModule files a source file under the name of its outermost package, or its own.
func (c *Checkout) addModule(file string) {
	top := strings.TrimSuffix(file, ".py")
	for dir := path.Dir(file); dir != "." && c.tree.Has(dir+"/__init__.py"); dir = path.Dir(dir) {
		top = dir
	}
	for dir := top; program.IsSource(file); dir = path.Dir(dir) {
		if c.modules[[2]string{dir, path.Base(top)}] = true; dir == "." {
			break
		}
	}
}

// HasModule reports whether a folder is or holds, at any depth, a top-level module of that name.
func (c *Checkout) HasModule(dir, name string) bool { return c.modules[[2]string{dir, name}] }

func (c *Checkout) addPickle(file File) {
	data, _ := c.tree.Bytes(file.Path, program.MaxPickleSize) // loading a pickle counts as a name from outside
	text := Text{File: file}
	for _, name := range program.PickleNames(data) {
		text.Words = append(text.Words, Word{Text: name, Line: 1, Kind: EntryPoint})
	}
	if len(text.Words) > 0 {
		c.Texts = append(c.Texts, text)
	}
}

func (c *Checkout) addText(file File, kind fileKind, text []byte) {
	switch {
	case kind == plainFile && !isForeignSource(file.Path) && !isDependencyFile(file.Path) && len(text) <= program.MaxTextSize:
		kind = otherFile
	case kind == plainFile, len(text) > program.MaxTextSize && isBulkData(file.Path):
		return
	case kind == packagingFile:
		if path.Base(file.Path) == "setup.py" && !c.isSetupScript(file.Path) {
			return
		}
		file.Tooling = c.presumeTooling(path.Dir(file.Path) + "/")
		if isPackaged(file.Path, text) {
			c.Packaged = append(c.Packaged, path.Dir(file.Path))
			if !installsCommand.Match(text) {
				c.Libraries = append(c.Libraries, path.Dir(file.Path))
			}
		}
	}
	if words := kind.words(text); len(words) > 0 {
		found := Text{File: file, Deploys: kind == deployFile, Words: words}
		if kind == templateFile {
			found.Filters, found.Includes = program.TemplateParts(text)
		}
		c.Texts = append(c.Texts, found)
	}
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
