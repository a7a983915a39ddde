package program

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/build/constraint"
	"go/parser"
	"go/scanner"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"salve/internal/lang/golang/builds"
	"salve/internal/lang/golang/gotool"
	"salve/internal/textfile"
)

func (l *loader) readPackage(pkg *Package, entry gotool.Package) {
	folder, _ := l.Tree.relative(entry.Dir)
	read := func(name string) ([]byte, error) {
		if pkg.Own || pkg.Module.Vendored {
			return l.Tree.read(folder, name)
		}
		return textfile.ReadBytes(filepath.Join(entry.Dir, name), MaxFileSize)
	}
	add := func(role Role, names ...string) {
		for _, name := range names {
			file := &File{Package: pkg, Name: name, Role: role, Selection: builds.File{Name: name}}
			if strings.HasSuffix(name, "_test.go") && !pkg.withTests {
				file.Role = Tooling
			}
			if file.Role == Tooling && !pkg.Root {
				continue
			}
			text, err := read(name)
			if rule := Constraint(text); rule != nil {
				file.Selection.Rule = rule
				if role == OtherBuild && ForTools(rule) && !slices.ContainsFunc(l.Plan.Stated, func(b builds.Build) bool { return b.Compiles(file.Selection) }) {
					file.Role = Tooling
				}
			}
			if file.Role == Tooling && !pkg.Root {
				continue
			}
			if err == nil {
				err = l.parse(file, text)
			}
			if err != nil {
				file.Fault = explain(file, err)
			}
			pkg.Files = append(pkg.Files, file)
		}
	}
	add(Built, slices.Concat(entry.GoFiles, entry.CgoFiles)...)
	if !pkg.Partial && !l.BuildOnly {
		add(OtherBuild, entry.IgnoredGoFiles...)
	}
	if pkg.withTests {
		add(Built, entry.TestGoFiles...) // the external tests are a package of their own
	} else if !l.BuildOnly {
		add(Tooling, slices.Concat(entry.TestGoFiles, entry.XTestGoFiles)...)
	}
	for _, file := range pkg.Files {
		if file.Role != Tooling {
			pkg.Name = cmp.Or(pkg.Name, file.PackageName)
		}
	}
	for _, name := range pkg.Assets {
		if filepath.Ext(name) == ".s" && !pkg.Std() {
			text, _ := read(name) // what cannot be read is not assembled either
			pkg.Foreign = append(pkg.Foreign, assemblyNames(pkg.Path, text)...)
		}
	}
}

func explain(file *File, err error) string {
	if faults, ok := errors.AsType[scanner.ErrorList](err); ok && len(faults) > 0 {
		return fmt.Sprintf("%s:%d does not parse (%s)", file.Path(), faults[0].Pos.Line, faults[0].Msg)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Sprintf("%s was not read (%v)", file.Path(), err)
}

func (l *loader) parse(file *File, text []byte) error {
	syntax, err := parser.ParseFile(l.Fset, file.Path(), text, parser.ImportsOnly|parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	headerEnd := int(syntax.End() - syntax.FileStart)
	if !l.ImportsOnly {
		pieces, ok := outline(file, text, headerEnd)
		if !ok {
			return syntaxError(text)
		}
		file.text, file.Pieces, file.breaks = text, slices.Clone(pieces), lineBreaks(text)
	}
	file.PackageName, file.base, file.headerEnd = syntax.Name.Name, syntax.FileStart, int32(headerEnd)
	for _, spec := range syntax.Imports {
		imported := Import{Pos: spec.Pos()}
		imported.Path, _ = strconv.Unquote(spec.Path.Value) // the parser has checked it
		if spec.Name != nil {
			imported.Name = spec.Name.Name
		}
		if host, _, _ := strings.Cut(imported.Path, "/"); file.Package.Std() && strings.Contains(host, ".") {
			imported.Path = "vendor/" + imported.Path
		}
		if imported.Path != "C" {
			file.Imports = append(file.Imports, imported)
		} else {
			file.Selection.Cgo = true
		}
	}
	for _, words := range directives(text, "//go:linkname ") {
		if len(words) >= 2 {
			file.Links = append(file.Links, [2]string{words[0], words[1]})
		}
	}
	for _, words := range slices.Concat(directives(text, "//export "), directives(text, "//go:wasmexport ")) {
		file.Exports = append(file.Exports, words...)
	}
	return nil
}

// directives returns the words after each use of a prefix.
func directives(text []byte, prefix string) [][]string {
	var all [][]string
	for {
		_, rest, found := bytes.Cut(text, []byte(prefix))
		if !found {
			return all
		}
		var line []byte
		line, text, _ = bytes.Cut(rest, []byte("\n"))
		all = append(all, strings.Fields(string(line)))
	}
}

// Constraint returns a file's build constraint, or nil.
func Constraint(text []byte) constraint.Expr {
	var old constraint.Expr
	for raw := range bytes.Lines(bytes.TrimPrefix(text, []byte("\uFEFF"))) {
		line := string(bytes.TrimSpace(raw))
		if strings.HasPrefix(line, "package ") {
			break
		}
		switch rule, err := constraint.Parse(line); {
		case err != nil:
		case constraint.IsGoBuild(line):
			return rule
		case old == nil:
			old = rule
		default:
			old = &constraint.AndExpr{X: old, Y: rule}
		}
	}
	return old
}

// ForTools reports whether a constraint needs a tag that by custom no product is
// built with.
func ForTools(rule constraint.Expr) bool {
	switch rule := rule.(type) {
	case *constraint.TagExpr:
		return slices.Contains(builds.ToolTags, rule.Tag)
	case *constraint.AndExpr:
		return ForTools(rule.X) || ForTools(rule.Y)
	case *constraint.OrExpr:
		return ForTools(rule.X) && ForTools(rule.Y)
	}
	return false
}

// assemblyName matches a Go symbol as assembly spells it: path∕pkg·Name(SB).
var assemblyName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\w∕·]*)·(\w+)(?:<\w+>)?\(SB\)`)
})

var assemblyPath = strings.NewReplacer("∕", "/", "·", ".")

func assemblyNames(own string, text []byte) []string {
	var names []string
	for line := range bytes.Lines(text) {
		if !bytes.Contains(line, []byte("·")) || bytes.HasPrefix(line, []byte("TEXT")) {
			continue
		}
		for _, match := range assemblyName().FindAllSubmatch(line, -1) {
			pkg := assemblyPath.Replace(string(match[1]))
			names = append(names, cmp.Or(pkg, own)+"."+string(match[2]))
		}
	}
	return names
}
