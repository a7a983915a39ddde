package symbols

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/lists"
	"salve/internal/reach/fixdiff"
)

// dependencyMark starts an entry among a difference's data files that stands for
// a changed range in package.json.
const dependencyMark = "package.json's range of "

var (
	nativeFile = regexp.MustCompile(`\.(node|wasm|c|cc|cpp|cxx|h|hpp|mm|rs|go|gypi?|so|dylib|dll|exe)$`)
	// inertFile matches what no code reads when it runs.
	inertFile = regexp.MustCompile(`(?i)\.(md|markdown|map|flow|[cm]?ts|tsbuildinfo|lock|log|png|jpe?g|gif|svg|ico|patch|nix)$|(^|/)(\.[^/]*|` +
		`(readme|licen[cs]e|change(s|log)|history|authors|notice|contribut\w+|copying|makefile)[^/]*|(package|package-lock|bower|component|composer|tsconfig[\w.]*|tslint|renovate)\.json|appveyor\.yml)$`)
	versionValue = regexp.MustCompile(`(?i)^_*version$`)
)

// A pair is a vulnerable release and the fixed one.
type pair [2]*program.Package

// texts returns a file's two texts. One is nil where the release lacks the file.
func (p pair) texts(file string) (texts [2][]byte, err error) {
	for i, pkg := range p {
		if pkg.Has(file) && err == nil {
			texts[i], err = program.File{Package: pkg, Path: file}.Read()
		}
	}
	return texts, err
}

func (p pair) files() []string {
	all := lists.Set(p[0].Files, p[1].Files)
	return slices.DeleteFunc(all, program.IsDevelopment)
}

func isScript(file string, texts [2][]byte) bool {
	return summary.IsCode(file) || path.Ext(file) == "" && bytes.HasPrefix(texts[0], []byte("#!")) && bytes.Contains(texts[0][:min(len(texts[0]), 80)], []byte("node"))
}

func (p pair) compare(ctx context.Context) (fixdiff.Difference, error) {
	diff := fixdiff.Difference{Before: p[0].Version, After: p[1].Version, Data: p.raisedDependencies()}
	for _, file := range p.files() {
		if err := ctx.Err(); err != nil {
			return diff, err
		}
		switch texts, err := p.texts(file); {
		case err == nil && bytes.Equal(texts[0], texts[1]):
		case nativeFile.MatchString(file):
			diff.Native = append(diff.Native, file)
		case isScript(file, texts):
			changed, fault := p.compareFile(file, texts[0], texts[1])
			if err != nil || fault != nil {
				// Loading the file is all that can be said to reach its fix.
				changed = []fixdiff.Symbol{{Name: program.ModuleName(p[0].Name, file), Kind: fixdiff.Module, Change: fixdiff.Modified}}
			}
			if p[0].Has(file) {
				diff.Changed = append(diff.Changed, changed...)
			}
		case !inertFile.MatchString(file) && p[0].Has(file):
			diff.Data = append(diff.Data, file)
		}
	}
	diff.Changed = fixdiff.Join(diff.Changed)
	return diff, nil
}

func (p pair) raisedDependencies() []string {
	var ranges [2]map[string]any
	for i, pkg := range p {
		ranges[i] = program.ReadManifest(program.File{Package: pkg, Path: "package.json"}.Location()).Dependencies
	}
	var raised []string
	for name, before := range ranges[0] {
		was, _ := before.(string)
		if now, _ := ranges[1][name].(string); now != was {
			raised = append(raised, dependencyMark+name)
		}
	}
	slices.Sort(raised)
	return raised
}

func (p pair) compareFile(file string, before, after []byte) ([]fixdiff.Symbol, error) {
	var tables [2]fixdiff.Table
	for i, text := range [][]byte{before, after} {
		// A release's own number is in many a file, and is no fix.
		for _, quote := range []string{`"`, `'`} {
			text = bytes.ReplaceAll(text, []byte(quote+p[i].Version+quote), []byte(quote+quote))
		}
		var err error
		if tables[i], err = summary.Definitions(file, text); err != nil {
			return nil, err
		}
	}
	changed := slices.DeleteFunc(fixdiff.Compare(tables[0], tables[1]), func(symbol fixdiff.Symbol) bool {
		return symbol.Kind == fixdiff.Value && versionValue.MatchString(symbol.Name)
	})
	for i, symbol := range changed {
		changed[i].Name = strings.TrimSuffix(program.ModuleName(p[0].Name, file)+"."+symbol.Name, ".")
	}
	return changed, nil
}

// patched returns the symbols that a commit changes, in the files that are
// published as they are in the repository.
func (p pair) patched(patches []fixdiff.Patch) []string {
	var names []string
	for _, patch := range patches {
		file := patch.Path
		for file != "" && !p[0].Has(file) { // the package may be one folder of the repository
			_, file, _ = strings.Cut(file, "/")
		}
		texts, err := p.texts(file)
		if err != nil || !isScript(file, texts) || program.IsDevelopment(patch.Path) || bytes.Equal(texts[0], texts[1]) {
			continue
		}
		for _, symbol := range patch.Symbols(texts[0], texts[1], func(before, after []byte) ([]fixdiff.Symbol, error) { return p.compareFile(file, before, after) }) {
			if symbol.Change != fixdiff.Added {
				names = append(names, symbol.Name)
			}
		}
	}
	return names
}
