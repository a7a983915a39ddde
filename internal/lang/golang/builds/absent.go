package builds

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/source"
	"salve/internal/vuln"
)

// An Absence is Go code that belongs in a folder, and is not in the checkout.
type Absence struct {
	Folder string
	// Why is a clause that names the code and the cause.
	Why string
	At  vuln.Evidence
	// Only, if set, starts the path of the one module that the code can use.
	Only string
}

var (
	generatorName = regexp.MustCompile(`(?i)(^|[^a-z])(gen|generate|generator|protoc|buf|templ|sqlc|wire|swag|swagger|stringer|enumer|bindata|statik|packr2?|pkger|moq|mockery|` +
		`counterfeiter|goyacc|qtc|easyjson|(code|mock|gql|cue|msg)gen)([^a-z]|$)`)
	// harmless matches the generators whose output serves tests, or calls no dependency.
	harmless = regexp.MustCompile(`\b(stringer|mockgen|mockery|moq|counterfeiter)\b`)
	// goName matches the name of a Go file, or the end of one.
	goName = regexp.MustCompile(`[\w./-]*\w\.go\b`)
	// written matches a Go file that a line of a script writes.
	written       = regexp.MustCompile(`(?:>|\btee\s|\s--?(?:o|O|out\w*|dest\w*)[= ])\s*["']?(?:\$[({]?\w+[)}]?/)?([\w./-]*\w\.go)\b|^([\w./-]+\.go)\s*:`)
	generatedMark = regexp.MustCompile(`(?mi)^//.*(generated|DO NOT EDIT)`)
	// generatedName matches the patterns of .gitignore that fit generated files with any ending.
	generatedName = regexp.MustCompile(`(?i)(gen|generated|pb)[._-]?\*$`)
)

// embedders holds the modules that pack files into a program, by how the name of their output
// ends. That code only hands constant data to its own module.
var embedders = map[string]string{
	"-packr.go": "github.com/gobuffalo/packr", "pkged.go": "github.com/markbates/pkger",
	"rice-box.go": "github.com/GeertJohan/go.rice", "statik.go": "github.com/rakyll/statik",
}

// confine limits the last absence to one module, if the name of its files says that it uses no other.
func (c checkout) confine(name string) {
	for ending, module := range embedders {
		if strings.HasSuffix(name, ending) {
			c.Absent[len(c.Absent)-1].Only = module
		}
	}
}

func isGenerator(word string) bool { return generatorName.MatchString(path.Base(word)) }

// maxSource is the size of the largest file that is searched for directives.
const maxSource = 64 << 20

// A checkout is the Go files that are there.
type checkout struct {
	*reader
	files []string
	// generated are those that say so, or that git ignores.
	generated []string
	// generating holds the folders that have go:generate lines.
	generating map[string]bool
}

type directive struct {
	line string
	at   vuln.Evidence
}

func (r *reader) findAbsent() {
	c := checkout{reader: r, generating: map[string]bool{}}
	var directives []directive
	for _, file := range r.tree.Files {
		if !isGo(file) {
			continue
		}
		text, _ := r.tree.Bytes(file, maxSource) // the loader reports it
		header, _, _ := bytes.Cut(text, []byte("package "))
		if c.files = append(c.files, file); generatedMark.Match(header) || r.tree.IsIgnored(file) {
			c.generated = append(c.generated, file)
		}
		if !bytes.Contains(text, []byte("//go:generate")) || strings.HasSuffix(file, "_test.go") {
			continue
		}
		for i, line := range strings.Split(string(text), "\n") {
			if command, ok := strings.CutPrefix(line, "//go:generate"); ok {
				c.generating[path.Dir(file)] = true
				directives = append(directives, directive{command, vuln.Evidence{File: file, Line: i + 1}})
			}
		}
	}
	if len(c.files) == 0 {
		return
	}
	for _, d := range directives {
		peers := slices.DeleteFunc(slices.Clone(directives), func(other directive) bool { return path.Dir(other.at.File) != path.Dir(d.at.File) })
		if !harmless.MatchString(d.line) {
			c.checkDirective(d, len(peers))
		}
	}
	c.checkCommands()
	for _, gap := range r.tree.Gaps {
		if isGo(gap.Path) && !strings.HasSuffix(gap.Path, "_test.go") && isCompiled(gap.Path) {
			r.lack(path.Dir(gap.Path), vuln.Evidence{}, "%s %s", gap.Path, gap.Why)
		} else if gap.Kind == source.Unreadable && slices.ContainsFunc(c.files, func(file string) bool { return source.IsBelow(file, path.Dir(gap.Path)) }) && !r.tree.IsIgnored(gap.Path) {
			r.lack(gap.Path, vuln.Evidence{}, "%s %s", gap.Path, gap.Why)
		}
	}
}

func isCompiled(name string) bool { return !strings.ContainsAny(path.Base(name)[:1], "._") }

// has reports whether any file has a name, or ends with it if it is only an ending.
func (c checkout) has(name string) bool {
	base := path.Base(name)
	if isCompiled(base) {
		base = "/" + base
	}
	return slices.ContainsFunc(c.files, func(file string) bool { return strings.HasSuffix("/"+file, base) })
}

// checkDirective looks for the output of one of a folder's go:generate lines.
func (c checkout) checkDirective(d directive, inFolder int) {
	dir := path.Dir(d.at.File)
	text, inputs := c.generatorText(d)
	made := len(slices.DeleteFunc(slices.Clone(c.generated), func(file string) bool {
		return !source.IsBelow(file, dir) || path.Dir(file) != dir && c.generating[path.Dir(file)]
	}))
	found := false
	for _, name := range goName.FindAllString(text, -1) {
		full := path.Join(dir, name)
		switch ignored := c.tree.IsIgnored(full); {
		case strings.HasSuffix(name, "_test.go"):
			found = true
		case slices.Contains(inputs, full):
		case c.tree.Has(full):
			found = found || slices.Contains(c.generated, full)
		case ignored && isCompiled(name) && (!c.has(name) || !strings.Contains(text, "..") && made < inFolder), !c.has(name) && made < inFolder:
			c.lack(c.folderOf(full, dir), d.at, "%s, which go:generate writes, is not in the checkout; run `go generate` first", full)
			c.confine(full)
			return
		default:
			found = found || c.has(name) && isCompiled(name)
		}
	}
	if found || made >= inFolder {
		return
	}
	for _, rule := range c.goRules() {
		// A generator may write to any folder, but mostly does to its own.
		here := source.Match(rule.Pattern, path.Join(dir, sample(rule))) && !strings.Contains(text, "..")
		if folder := fixedFolder(rule); here || !c.matches(rule) && (source.IsBelow(dir, folder) || source.IsBelow(folder, dir) || strings.Contains(text, "..")) {
			c.lack(deeper(dir, folder), d.at, "go:generate writes files that git ignores (%s:%d), and they are not in the checkout; run `go generate` first", rule.File, rule.Line)
			c.confine(rule.Pattern)
			return
		}
	}
}

// generatorText returns a directive with the code of the project's that it runs, and that code's files.
func (c checkout) generatorText(d directive) (text string, files []string) {
	text, dir := d.line, path.Dir(d.at.File)
	words := strings.Fields(strings.ReplaceAll(d.line, `"`, " "))
	for i, word := range words {
		name, isRun := path.Join(dir, word), i > 0 && words[i-1] == "run"
		switch {
		case c.tree.Has(name) && !slices.Contains(c.generated, name) && (!isGo(name) || isRun):
			files = append(files, name)
		case isRun && c.tree.HasFolder(name):
			files = append(files, slices.DeleteFunc(slices.Clone(c.files), func(file string) bool { return path.Dir(file) != name })...)
		}
	}
	for _, file := range files {
		code, _ := c.tree.Text(file, 1<<20) // a larger one is data
		for line := range strings.Lines(string(code)) {
			if line = strings.TrimSpace(line); !strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "#") && !strings.Contains(strings.ToLower(line), "generated by") {
				text += "\n" + line
			}
		}
	}
	return text, files
}

// checkCommands looks for the Go files that the build's own commands write.
func (c checkout) checkCommands() {
	read := map[string]bool{}
	rules := slices.DeleteFunc(c.goRules(), c.matches)
	for _, command := range c.deployment.Commands {
		in, compiles := parse(command)
		line, at := strings.Join(command.Args, " "), placeOf(command)
		if command.Stage == deploy.Develop && !isCI(command.Origin) || harmless.MatchString(line) {
			continue
		}
		if last := command.Args[len(command.Args)-1]; slices.Contains([]string{"cp", "mv", "ln"}, command.Program()) && isGo(last) {
			c.checkOutput(last, command.Dir, at)
		}
		if !read[command.File] {
			read[command.File] = true
			c.checkScript(command)
		}
		if compiles && !in.runs() || command.Program() == "go" && !compiles || !command.RunsArguments() {
			continue
		}
		text, _ := c.generatorText(directive{line, vuln.Evidence{File: path.Join(command.Dir, "_")}})
		for _, rule := range rules {
			fits := func(name string) bool { return source.Match(path.Base(rule.Pattern), path.Base(name)) }
			if slices.ContainsFunc(command.Args, isGenerator) && !strings.Contains(rule.Pattern, "mock") && (strings.Contains(path.Base(rule.Pattern), "*") || isGenerator(rule.Pattern)) ||
				slices.ContainsFunc(goName.FindAllString(text, -1), fits) {
				c.lack(deeper(command.Dir, fixedFolder(rule)), at, "the build writes files that git ignores (%s:%d), and they are not in the checkout; generate them first", rule.File, rule.Line)
				c.confine(rule.Pattern)
			}
		}
	}
}

// checkScript reads the text of a command's file, as commands do not say where their output goes.
func (c checkout) checkScript(command deploy.Command) {
	text, _ := c.tree.Text(command.File, deploy.MaxFileSize) // the deployment lists it as unread
	for i, line := range strings.Split(string(text), "\n") {
		if !strings.Contains(line, ".go") || strings.HasPrefix(strings.TrimSpace(line), "#") || harmless.MatchString(line) {
			continue
		}
		for _, match := range written.FindAllStringSubmatch(line, -1) {
			c.checkOutput(match[1]+match[2], command.Dir, vuln.Evidence{File: command.File, Line: i + 1})
		}
	}
}

func (c checkout) checkOutput(name, dir string, at vuln.Evidence) {
	if full := path.Join(dir, name); !c.has(name) && !strings.HasSuffix(name, "_test.go") && !strings.HasPrefix(name, "/tmp/") {
		c.lack(c.folderOf(full, dir), at, "%s, which %s:%d writes, is not in the checkout; generate it first", name, at.File, at.Line)
	}
}

// folderOf returns a file's folder if the project has it, and else the fallback.
func (c checkout) folderOf(file, fallback string) string {
	if c.tree.HasFolder(path.Dir(file)) {
		return path.Dir(file)
	}
	return fallback
}

// goRules returns the lines of .gitignore files that are meant for Go files which a product compiles.
func (c checkout) goRules() (rules []source.IgnoreRule) {
	for _, file := range c.tree.Files {
		if path.Base(file) != ".gitignore" {
			continue
		}
		for _, rule := range c.tree.IgnoreRules(path.Dir(file)) {
			if name := sample(rule); rule.File == file && !rule.Negated && isGo(name) && isCompiled(name) && !strings.HasSuffix(name, "_test.go") {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// sample returns a file name that fits a rule.
func sample(rule source.IgnoreRule) string {
	name := path.Base(rule.Pattern)
	if generatedName.MatchString(name) {
		name = strings.TrimSuffix(strings.TrimSuffix(name, "*"), ".") + ".go"
	}
	return strings.NewReplacer("*", "x", "?", "x").Replace(name)
}

func (c checkout) matches(rule source.IgnoreRule) bool {
	return slices.ContainsFunc(c.files, func(file string) bool { return source.Match(rule.Pattern, file) })
}

// fixedFolder returns the folder that holds all that a rule matches.
func fixedFolder(rule source.IgnoreRule) string {
	fixed, _, _ := strings.Cut(rule.Pattern, "*")
	return path.Dir(fixed + "x")
}

// deeper returns the folder that says more of where a file goes.
func deeper(dir, ruled string) string {
	if source.IsBelow(dir, ruled) {
		return dir
	}
	return ruled
}
