package entry

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/source"
)

// MaxFileSize is the size in bytes of the largest file that is searched for evidence.
const MaxFileSize = 32 << 20

// A loader is a file that lists folders, and runs the code that it finds there.
type loader struct {
	file    string
	folders []string
}

// shipsFolder are the calls by which infrastructure code, in any language, deploys a folder.
var shipsFolder = []string{"fromAsset(", "from_asset("}

func holds(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func (f *finder) loaders() (all []loader) {
	byName, seen := map[string][]string{}, map[string]bool{".": true}
	for _, file := range f.tree.Files {
		for dir := path.Dir(file); f.isCode(file) && !seen[dir]; dir = path.Dir(dir) {
			seen[dir], byName[path.Base(dir)] = true, append(byName[path.Base(dir)], dir)
		}
	}
	for _, file := range f.tree.Files {
		if !f.isCode(file) && !strings.Contains(strings.ToLower(path.Base(file)), "stack") {
			continue
		}
		raw, _ := f.tree.Text(file, MaxFileSize) // the front end reports it
		if text := string(raw); holds(text, shipsFolder) || f.isCode(file) && (holds(text, f.Scans) || holds(text, f.Lists) && holds(text, f.Loads)) {
			l := loader{file, namedFolders(file, text, byName)}
			if len(l.folders) == 0 && holds(text, f.OwnFolder) {
				l.folders = []string{path.Dir(file)}
			}
			all = append(all, l)
		}
	}
	return all
}

var (
	pathWord = regexp.MustCompile(`[\w-]+`)
	// leavesOut matches a line that may name a folder in order to pass over it.
	leavesOut = regexp.MustCompile(`(?i)[!=]=|\bnot\b|\bin \(|ignore|exclude|skip|!\w`)
)

// namedFolders returns the innermost folders whose names a loader's strings or
// package paths hold, among those near the loader.
func namedFolders(file, text string, byName map[string][]string) (found []string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		isImport := strings.HasPrefix(line, "import ") || strings.HasPrefix(line, "from ") && !strings.Contains(line, "(")
		if len(line) > 500 || isImport || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "* ") ||
			!strings.ContainsAny(line, "\"'`") && !strings.Contains(line, ".__") {
			continue
		}
		for _, word := range pathWord.FindAllString(line, -1) {
			for _, dir := range byName[word] {
				near := source.IsBelow(file, path.Dir(dir)) || source.IsBelow(dir, path.Dir(file))
				if near && !slices.Contains(found, dir) && (!deploy.IsForDevelopment(dir+"/") || !leavesOut.MatchString(line) && holds(line, []string{word + "/", word + `"`, word + "'", word + "."})) {
					found = append(found, dir)
				}
			}
		}
	}
	all := slices.Clone(found)
	return slices.DeleteFunc(found, func(dir string) bool {
		return slices.ContainsFunc(all, func(inner string) bool { return source.IsBelow(inner, dir) && !deploy.IsForDevelopment(inner+"/") })
	})
}

// load marks the code in a loader's folders, but for the tests that lie with it: those
// in a folder of their own, and those beside the file that they test.
func (f *finder) load(l loader) {
	for _, dir := range l.folders {
		for _, file := range f.tree.Below(dir) {
			if f.isCode(file) && !deploy.IsForDevelopment(strings.TrimPrefix(file, dir+"/")) && !f.HasSubject(f.tree, file) {
				f.Production[file] = true
			}
		}
	}
}

var testAffix = regexp.MustCompile(`^test[_-]|[._-](tests?|spec|stories)$`)

// HasSubject reports whether a file is named as the test of another beside it, as
// ping.test.js is of ping.js.
func (l Language) HasSubject(tree *source.Tree, file string) bool {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	subject := testAffix.ReplaceAllString(stem, "")
	return subject != stem && slices.ContainsFunc(l.Endings, func(ending string) bool { return tree.Has(path.Join(path.Dir(file), subject+ending)) })
}
