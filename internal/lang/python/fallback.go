package python

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/python/checkout"
	"salve/internal/lang/python/pep508"
	"salve/internal/lang/python/program"
	"salve/internal/reach"
	"salve/internal/reach/loadable"
	"salve/internal/source"
)

const computedImport = `import_module|__import__|importlib|\bimp\b|runpy|pkgutil|pickle|\b(exec|eval)\(`

var computes = regexp.MustCompile(computedImport)

// loadsUnnamed matches the signs that code may load a module whose name it does not hold: a
// computed import, a pickle, a name from the environment, or generated code.
var loadsUnnamed = regexp.MustCompile(computedImport + `|import_|entry_?points|\b(load|loads|locate)\(|` +
	`environ|getenv|dotenv|decouple|dynaconf|Settings|argv|argparse|subprocess|os\.(system|exec|spawn|popen)|_pb2|_grpc|_twirp|generated`)

// relativeImport matches the module in "from .module import name".
var relativeImport = regexp.MustCompile(`(?m)^\s*from\s+\.+(?:\w+\.)*(\w+)\s+import`)

// Parts implements [reach.Fallback].
func (u *unit) Parts(ctx context.Context) []loadable.Part {
	if u.env.group.Incomplete || slices.ContainsFunc(u.files.Unread, func(gap checkout.Gap) bool { return !gap.Tooling }) ||
		slices.ContainsFunc(u.tree.Gaps, func(gap source.Gap) bool { return gap.Kind == source.Submodule || gap.Kind == source.BrokenLink }) ||
		slices.ContainsFunc(u.sources.missing, func(m missingSource) bool { return !m.Dev }) ||
		!slices.ContainsFunc(u.roots.Code, func(f checkout.File) bool { return !f.Tooling && !f.Guessed }) {
		return nil
	}
	parts, open := u.projectParts(ctx)
	labels := map[string]string{}
	for _, o := range u.sources.read {
		labels[o.Package.Name] = reach.Label(o.Package)
	}
	for _, o := range u.sources.read {
		parts = append(parts, packagePart(o, labels, open))
	}
	for _, missing := range u.sources.missing {
		parts = append(parts, loadable.Part{Starts: loadable.ByTooling, Names: []string{missing.Name}, Files: func() ([]string, error) { return nil, errors.New(missing.why) }})
	}
	return parts
}

// projectParts returns the project's files, and whether they may load what they do not name.
func (u *unit) projectParts(ctx context.Context) (parts []loadable.Part, open bool) {
	stems := map[string]bool{}
	for _, file := range u.roots.Code {
		stems[stemOf(file.Path)] = true
		stems[path.Base(path.Dir(file.Path))] = true
	}
	for _, file := range u.roots.Code {
		part := loadable.Part{Text: file.Inline, Names: []string{stemOf(file.Path)}}
		text, err := []byte(file.Inline), ctx.Err()
		if file.Inline == "" && err == nil {
			part.Files = func() ([]string, error) { return []string{filepath.Join(u.tree.Root, file.Path)}, nil }
			text, err = u.tree.Bytes(file.Path, program.MaxSourceSize)
		}
		if err != nil || slices.Contains(text, 0) { // words cannot be told in UTF-16 or in compiled code
			part.Files = func() ([]string, error) { return nil, errors.New("it is not plain text") }
		}
		if file.Tooling {
			// A framework may load the modules of a package that it is given.
			part.Starts, part.Names = loadable.ByTooling, append(part.Names, strings.Split(path.Dir(file.Path), "/")...)
		} else if !open {
			open = loadsUnnamed.Match(text) ||
				slices.ContainsFunc(relativeImport.FindAllSubmatch(text, -1), func(match [][]byte) bool { return !stems[string(match[1])] })
		}
		parts = append(parts, part)
	}
	if open {
		for i := range parts {
			parts[i].Starts = loadable.InProduction
		}
	}
	for _, text := range u.roots.Texts {
		var words []string
		for _, word := range text.Words {
			words = append(words, word.Text)
		}
		part := loadable.Part{Text: strings.Join(words, " "), Names: []string{stemOf(text.Path)}}
		if text.Tooling {
			part.Starts = loadable.ByTooling
		}
		parts = append(parts, part)
	}
	return parts, open
}

func stemOf(file string) string {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	return stem
}

func packagePart(o *program.Owner, labels map[string]string, open bool) loadable.Part {
	part := loadable.Part{Label: reach.Label(o.Package), Starts: loadable.Never, Names: append(o.TopLevel(), o.Package.Name)}
	part.Computes, part.Offered = computes, !o.Package.Dev
	for _, entry := range o.Dist.EntryPoints {
		part.Names = append(part.Names, entry.Name)
	}
	for _, script := range o.Dist.Scripts {
		part.Names = append(part.Names, filepath.Base(script))
	}
	for _, text := range o.Dist.Requires {
		if r, err := pep508.Parse(text); err == nil && labels[r.Name] != "" && !r.NeedsExtra(nil) {
			part.Needs = append(part.Needs, labels[r.Name])
		}
	}
	hooksIn := o.Dist.Configures || slices.ContainsFunc(o.Dist.Files, func(file string) bool {
		return program.IsStartupFile(file) || slices.Contains([]string{"sitecustomize", "usercustomize"}, stemOf(strings.Split(file, "/")[0]))
	})
	// Commands and plugins are started by what no code of the project shows.
	isStarted := len(o.Dist.EntryPoints)+len(o.Dist.Scripts) > 0
	if hooksIn || o.Dist.Partial != "" || len(o.TopLevel()) == 0 || !o.Package.Dev && (open || isStarted) {
		part.Starts = loadable.InProduction
	} else if o.Package.Dev {
		part.Starts = loadable.ByTooling
	}
	part.Files = func() ([]string, error) {
		paths := slices.Clone(o.Dist.Scripts)
		for _, file := range o.Dist.Files {
			if program.IsSource(file) || program.IsNative(file) || program.IsStartupFile(file) || program.IsTemplate(file) || program.MayBePickle(file) {
				paths = append(paths, filepath.Join(o.Root, file))
			}
		}
		if o.Dist.Partial != "" {
			return nil, errors.New(o.Dist.Partial)
		}
		return paths, nil
	}
	return part
}
