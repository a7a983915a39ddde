// Package entry finds the evidence that a project's code runs in production,
// whatever its name: the commands that start it, the loaders that read its
// folder, and the code that stands inside other files. A name such as
// "speed_test.py" is only a presumption, and any of this evidence outranks it.
package entry

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/source"
)

// A Language is what must be known of a language to find where its code is started.
type Language struct {
	// Endings are those of its files, each with its dot.
	Endings []string
	// FolderMain is the file, without its ending, that runs when a folder is started.
	FolderMain string
	// OutputFolders are those into which its sources are compiled.
	OutputFolders []string
	// Interpreter matches the programs that run its files, and CodeOption their
	// option that takes code.
	Interpreter, CodeOption *regexp.Regexp
	// CellNames are its names in the code cells of documents.
	CellNames []string
	// IsTooling reports whether a file is presumed, by its path, not to run in production.
	IsTooling func(file string) bool
	// A file is a loader if it holds one of Lists and one of Loads, or one of
	// Scans. OwnFolder are the words by which it asks where it is.
	Lists, Loads, Scans, OwnFolder []string
}

// Evidence is what shows a language's code to run.
type Evidence struct {
	// Commands are those of the deployment, and those that the project's code starts.
	Commands []deploy.Command
	// Production holds the files that a production command or a loader reaches.
	Production map[string]bool
	// StartedFrom lists, for each of those that a command starts, the files that lead to the command.
	StartedFrom map[string][]string
	// Scripts holds the files that an interpreter is told to run, whatever their ending.
	Scripts map[string]bool
	Inline  []Inline
	// Absent lists what production commands run and the checkout lacks, and the documents
	// that may run and cannot be read.
	Absent []Absence
}

// Inline is code that stands inside a file of another kind.
type Inline struct {
	File string
	// Text is the code, with each line at its line of File.
	Text string
	// Tooling is set if only development runs it.
	Tooling bool
	// Filled is set if a shell puts values into the text before it runs.
	Filled bool
}

// An Absence is a path that a command names, and that is not in the checkout, or a
// document whose cells cannot be read.
type Absence struct {
	Path string
	// Gap is the submodule or the link that would hold it, or the document. If there is
	// none, a build is expected to write or fetch it.
	Gap *source.Gap
	By  deploy.Command
}

type finder struct {
	Language
	*Evidence
	tree       *source.Tree
	deployment *deploy.Deployment
}

// Find gathers the evidence on one language's code.
func Find(tree *source.Tree, deployment *deploy.Deployment, language Language) *Evidence {
	f := &finder{language, &Evidence{Production: map[string]bool{}, StartedFrom: map[string][]string{}, Scripts: map[string]bool{}}, tree, deployment}
	for _, c := range deployment.Commands {
		f.follow(c)
	}
	// Azure runs each folder that has a function.json.
	for _, file := range tree.Files {
		if dir := path.Dir(file); f.isCode(file) && !f.HasSubject(tree, file) && tree.Has(path.Join(dir, "function.json")) {
			f.Production[file] = true
		}
	}
	// A file that turns out to be production's can start or load others in turn.
	spawned, loaders := slices.Clone(deployment.Spawned()), f.loaders()
	for known := -1; known < len(f.Production); {
		known = len(f.Production)
		spawned = slices.DeleteFunc(spawned, func(c deploy.Command) bool {
			if f.isTooling(c.Origin) {
				return false
			}
			if f.Production[c.Origin] {
				c.Stage = deploy.Manual
			}
			f.follow(c)
			return true
		})
		for _, l := range loaders {
			if !f.isTooling(l.file) {
				f.load(l)
			}
		}
	}
	for _, c := range spawned {
		c.Stage = deploy.Develop
		f.follow(c)
	}
	for _, written := range deployment.Inline {
		first, _, _ := strings.Cut(written.Text, "\n")
		if f.isCode(written.Name) || strings.HasPrefix(first, "#!") && slices.ContainsFunc(strings.Fields(first), f.isInterpreter) {
			f.addInline(written.File, written.Line, written.Text, written.Stage)
		}
	}
	f.readDocuments()
	return f.Evidence
}

func (f *finder) isCode(file string) bool {
	return slices.Contains(f.Endings, strings.ToLower(path.Ext(file)))
}

func (f *finder) isTooling(file string) bool { return !f.Production[file] && f.IsTooling(file) }

func (f *finder) isInterpreter(word string) bool {
	return f.Interpreter.MatchString(deploy.Command{Args: []string{word}}.Program())
}

func (f *finder) addInline(file string, line int, text string, stage deploy.Stage) {
	inline := Inline{file, strings.Repeat("\n", max(line, 1)-1) + dedent(text), stage == deploy.Develop, strings.Contains(text, "${")}
	if strings.TrimSpace(text) != "" && !slices.Contains(f.Inline, inline) {
		f.Inline = append(f.Inline, inline)
	}
}

// dedent removes the indent of a text's first line from all its lines.
func dedent(text string) string {
	first := strings.TrimLeft(text, "\n")
	indent := first[:len(first)-len(strings.TrimLeft(first, " \t"))]
	return strings.ReplaceAll("\n"+text, "\n"+indent, "\n")[1:]
}
