package javascript

import (
	"context"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/javascript/checkout"
	"salve/internal/lang/javascript/flow"
	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/reach"
	"salve/internal/reach/loadable"
	"salve/internal/source"
)

const computedImport = `\b(require|import)\s*\(\s*([^'"\s]|['"][^'"]*['"]\s*[^\s)])|createRequire|\beval\(`

var computes = regexp.MustCompile(computedImport)

// loadsUnnamed matches the signs that code may load a module whose name it does not hold: a
// computed import, a name from the environment, or generated code.
var loadsUnnamed = regexp.MustCompile(computedImport + `|\brequire\s*[^\s(]|import\.meta\.glob|process\.(env|argv)|child_process|virtual:|generated|_pb\b`)

// relativeImport matches the last part of a relative specifier, without its ending.
var relativeImport = regexp.MustCompile(`(?:require\(|import\(?|from)\s*['"][.@~#][^'"]*/([\w-]+)[\w.-]*['"]`)

// Parts implements [reach.Fallback].
func (sub *subproject) Parts(ctx context.Context) []loadable.Part {
	p := sub.program(ctx)
	context.AfterFunc(ctx, p.Close) // the parts open packages as they are asked
	if !p.Locked() || len(sub.files.Unread)+len(sub.files.Absent) > 0 ||
		slices.ContainsFunc(sub.tree.Gaps, func(gap source.Gap) bool { return gap.Kind != source.Special }) ||
		!slices.ContainsFunc(sub.roots.Code, func(code checkout.Code) bool { return code.Role == checkout.Production }) {
		return nil
	}
	parts, open := sub.projectParts(ctx)
	for _, pkg := range p.All {
		parts = append(parts, packagePart(p, pkg, open))
	}
	return parts
}

// projectParts returns the project's files, and whether they may load what they do not name.
func (sub *subproject) projectParts(ctx context.Context) (parts []loadable.Part, open bool) {
	stems := map[string]bool{}
	for _, file := range sub.files.Files {
		stems[stemOf(file)], stems[path.Base(path.Dir(file))] = true, true
	}
	for _, code := range sub.roots.Code {
		part := loadable.Part{Text: code.Inline, Names: []string{stemOf(code.Path)}}
		text, err := []byte(code.Inline), ctx.Err()
		if code.Inline == "" && err == nil {
			part.Files = func() ([]string, error) { return []string{filepath.Join(sub.tree.Root, code.Path)}, nil }
			text, err = sub.tree.Bytes(code.Path, program.MaxFileBytes)
		}
		if err != nil || slices.Contains(text, 0) { // words cannot be told in UTF-16
			part.Files = func() ([]string, error) { return nil, errors.New("it is not plain text") }
		}
		if code.Role == checkout.Test && !code.Presumed {
			// A library may load all that is in a folder that it is given.
			part.Starts, part.Names = loadable.ByTooling, append(part.Names, strings.Split(path.Dir(code.Path), "/")...)
		} else if !open {
			open = loadsUnnamed.Match(text) ||
				slices.ContainsFunc(relativeImport.FindAllSubmatch(text, -1), func(match [][]byte) bool { return !stems[string(match[1])] })
		}
		parts = append(parts, part)
	}
	for _, text := range sub.roots.Texts {
		words := []string{text.Tool}
		for _, token := range text.Tokens {
			words = append(words, token.Value)
		}
		part := loadable.Part{Text: strings.Join(words, " ")}
		if text.Role == checkout.Test {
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

func packagePart(p *program.Program, pkg *program.Package, open bool) loadable.Part {
	part := loadable.Part{Label: reach.Label(pkg.Package), Starts: loadable.Never, Names: append([]string{pkg.Name}, pkg.ImportAs...)}
	part.Computes, part.Offered = computes, !pkg.Dev
	for _, needed := range p.Needs(pkg) {
		part.Needs = append(part.Needs, reach.Label(needed.Package))
	}
	if pkg.Dev {
		part.Starts = loadable.ByTooling
	} else if open || pkg.NeededByUnlisted() {
		part.Starts = loadable.InProduction
	}
	// A command's name need not be its package's, and a framework's runs the project.
	if slices.Contains(p.Direct, pkg) {
		if !p.Open(pkg) || flow.RunsUnnamed(pkg.Name) || !pkg.Dev && len(pkg.Commands) > 0 {
			part.Starts = loadable.InProduction
		}
		part.Names = slices.AppendSeq(part.Names, maps.Keys(pkg.Commands))
	}
	part.Files = func() (paths []string, _ error) {
		if !p.Open(pkg) {
			return nil, pkg.Missing
		}
		for _, file := range pkg.Files {
			if summary.IsCode(file) || slices.Contains([]string{"", ".json", ".node"}, path.Ext(file)) {
				paths = append(paths, filepath.Join(pkg.Root, file))
			}
		}
		return paths, nil
	}
	return part
}
