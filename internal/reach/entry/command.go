package entry

import (
	"path"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/source"
)

// follow records a command, with the code that it runs.
func (f *finder) follow(c deploy.Command) {
	if f.Commands = append(f.Commands, c); !c.RunsArguments() {
		return
	}
	// The program is not known if it is a variable, or an image's entry point.
	interpreted := slices.ContainsFunc(c.Args, f.isInterpreter) || strings.HasPrefix(c.Args[0], "$") || strings.HasPrefix(c.Args[0], "-")
	if interpreted && c.Stdin != "" {
		f.addInline(c.File, c.StdinLine, c.Stdin, c.Stage)
	}
	operand := f.isInterpreter(c.Args[0])
	for i, arg := range c.Args {
		if i > 0 && interpreted && f.CodeOption.MatchString(c.Args[i-1]) {
			f.addInline(c.File, c.Line, arg, c.Stage)
			continue
		}
		if _, value, isOption := strings.Cut(arg, "="); isOption {
			arg = value
		} else if i > 0 && operand && !strings.HasPrefix(arg, "-") {
			for _, file := range f.deployment.Resolve(c, arg) {
				f.Scripts[file] = true
			}
			operand = false
		}
		operand = operand && arg != "-m"
		if c.Stage >= deploy.Manual && !strings.HasPrefix(arg, "-") {
			f.start(c, arg, i > 0 && c.Args[i-1] == "-m")
		}
		// The tests that production runs are production code.
		if i > 0 && c.IsCheck() && (c.Stage == deploy.Run || f.isCode(c.Origin) && !f.isTooling(c.Origin) && !deploy.IsForDevelopment(arg+"/")) && arg != "." {
			f.load(loader{folders: f.deployment.ResolveFolder(c, arg)})
		}
	}
}

// start marks the files that one word of a production command may mean: a path, with
// or without its ending, a dotted module, or either with a function after it.
func (f *finder) start(c deploy.Command, word string, isModule bool) {
	found := f.deployment.Resolve(c, word)
	stem, _, _ := strings.Cut(strings.ReplaceAll(word, "#", ":"), ":")
	if word != stem {
		found = append(found, f.deployment.Resolve(c, stem)...)
	}
	bare := strings.TrimSuffix(stem, path.Ext(stem))
	names := []string{stem, bare, asPath(stem), asPath(bare)}
	for _, folder := range f.OutputFolders {
		if _, compiled, ok := strings.Cut("/"+bare, "/"+folder+"/"); ok {
			names = append(names, compiled)
		}
	}
	for _, name := range slices.Compact(names) {
		if len(found) > 0 || name == "" || name == "." || strings.ContainsAny(name, " *") {
			break
		}
		// A bare word is more often a subcommand than a folder.
		var folders []string
		if name == stem && strings.Contains(name, "/") || f.isInterpreter(c.Args[0]) {
			folders = f.deployment.ResolveFolder(c, name)
		}
		for _, ending := range f.Endings {
			found = append(found, f.deployment.Resolve(c, name+ending)...)
			for _, dir := range folders {
				if main := path.Join(dir, f.FolderMain+ending); f.tree.Has(main) {
					found = append(found, main)
				}
			}
		}
	}
	for _, file := range found {
		if f.Production[file] = true; !slices.Contains(f.StartedFrom[file], c.Origin) {
			f.StartedFrom[file] = append(f.StartedFrom[file], c.Origin)
		}
	}
	if len(found) == 0 {
		f.noteAbsence(c, stem, isModule)
	}
}

func asPath(dotted string) string {
	if strings.Contains(dotted, "/") {
		return dotted
	}
	return strings.ReplaceAll(dotted, ".", "/")
}

// namesakeTools are the modules that share their name with a folder which projects have git ignore.
var namesakeTools = strings.Fields("venv virtualenv build coverage tox nox site pip wheel pytest mypy")

func (f *finder) noteAbsence(c deploy.Command, word string, isModule bool) {
	if !f.isCode(word) && !f.isInterpreter(c.Args[0]) {
		return
	}
	for i, gap := range f.tree.Gaps {
		if gap.Kind != source.Special && strings.Contains("/"+asPath(word)+"/", "/"+path.Base(gap.Path)+"/") {
			f.Absent = append(f.Absent, Absence{word, &f.tree.Gaps[i], c})
			return
		}
	}
	name := path.Join(c.Dir, word)
	if isModule {
		name = path.Join(c.Dir, asPath(word), f.FolderMain+f.Endings[0])
	}
	// Other deployment files also start other people's images.
	inImage := c.Stage == deploy.Run && strings.Contains(strings.ToLower(c.Origin), "dockerfile") && !isModule && f.isInterpreter(c.Args[0])
	written := slices.ContainsFunc(f.deployment.Inline, func(inline deploy.Inline) bool { return path.Base(inline.Name) == path.Base(word) })
	installed := strings.Contains(word, "node_modules/") || strings.Contains(word, "-packages/") || strings.Contains(word, "venv/") || strings.Contains(word, "${") ||
		isModule && slices.Contains(namesakeTools, word)
	if f.isCode(name) && (inImage || f.tree.IsIgnored(name)) && !written && !installed && !f.tree.IsExcluded(name) {
		f.Absent = append(f.Absent, Absence{Path: word, By: c})
	}
}
