package symbols

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"salve/internal/lang/golang/mention"
	"salve/internal/lang/golang/program"
	"salve/internal/reach/fixdiff"
)

// versionValue matches the names of the values that change with every release.
var versionValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i)(?:(?:lib|library|sdk|package)?version(?:major|minor|patch)?|major|minor|patch)$`)
})

// newTable returns a package's table. Its start-up code always exists, so that a
// first init function is a change to it.
func newTable(pkg string) fixdiff.Table {
	table := fixdiff.Table{}
	table.Add(pkg+"."+mention.Init, fixdiff.Module, nil)
	return table
}

// A source is one file, to be reduced to forms that ignore comments and layout.
type source struct {
	text []byte
	file *token.File
	// builds is the build constraint: the same code in other builds is a change.
	builds string
	// imports holds paths by local name, and used the names that were met.
	imports map[string]string
	used    map[string]bool
}

// addFile adds a file's declarations to its package's table.
func addFile(table fixdiff.Table, pkg string, text []byte) error {
	s := source{text: text, imports: map[string]string{}, used: map[string]bool{}}
	if rule := program.Constraint(text); rule != nil {
		if program.ForTools(rule) {
			return nil
		}
		s.builds = rule.String()
	}
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, "", text, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	s.file = fset.File(syntax.FileStart)
	for _, spec := range syntax.Imports {
		name, imported := importOf(spec)
		s.imports[name] = imported
	}
	add := func(name string, kind fixdiff.Kind, form []byte) {
		if name == mention.Init || name == "_" {
			name, kind = mention.Init, fixdiff.Module
		}
		if kind != fixdiff.Value || !versionValue().MatchString(name) {
			table.Add(pkg+"."+name, kind, form)
		}
	}
	for _, decl := range syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			add(program.FuncName(decl), fixdiff.Function, s.form(decl))
		case *ast.GenDecl:
			s.addSpecs(decl, add)
		}
	}
	// What is left are imports for their effects, and those whose name is unusual.
	for _, spec := range syntax.Imports {
		if name, imported := importOf(spec); !s.used[name] {
			add(mention.Init, fixdiff.Module, []byte(imported))
		}
	}
	return nil
}

func (s *source) addSpecs(decl *ast.GenDecl, add func(string, fixdiff.Kind, []byte)) {
	var above []byte
	for i, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			add(spec.Name.Name, fixdiff.Class, s.form(spec))
		case *ast.ValueSpec:
			form := s.form(spec)
			if decl.Tok == token.CONST {
				if len(spec.Values) > 0 {
					above = form
				}
				if form = above; strings.Contains(string(above), " iota ") {
					form = fmt.Appendf(nil, "%s %d", above, i)
				}
			}
			for _, name := range spec.Names {
				// A typed blank only asserts that an interface is implemented.
				if name.Name != "_" || spec.Type == nil && decl.Tok == token.VAR {
					add(name.Name, fixdiff.Value, form)
				}
			}
		}
	}
}

// form returns a declaration's tokens. An import's name is replaced by its path,
// since a fix may only swap math/rand for crypto/rand.
func (s *source) form(node ast.Node) []byte {
	text := s.text[s.file.Offset(node.Pos()):s.file.Offset(node.End())]
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, 0)
	form := []byte(s.builds + " ")
	for {
		switch _, kind, literal := tokens.Scan(); {
		case kind == token.EOF:
			return form
		case kind == token.SEMICOLON || kind == token.COMMA: // these come and go with line breaks
		case kind == token.IDENT && s.imports[literal] != "":
			s.used[literal], form = true, append(append(form, s.imports[literal]...), ' ')
		default:
			form = append(append(form, cmp.Or(literal, kind.String())...), ' ')
		}
	}
}

var versionSuffix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[./]v\d+$`) })

// importOf returns an import's path, and the name that by custom it has.
func importOf(spec *ast.ImportSpec) (name, imported string) {
	imported, _ = strconv.Unquote(spec.Path.Value) // the parser has checked it
	if spec.Name != nil {
		if spec.Name.Name == "_" || spec.Name.Name == "." {
			return "", imported
		}
		return spec.Name.Name, imported
	}
	return strings.TrimPrefix(path.Base(versionSuffix().ReplaceAllString(imported, "")), "go-"), imported
}

// compare returns what differs between two tables of a package. A new exported
// method changes its type: an interface or an encoder may now find it.
func compare(pkg string, before, after fixdiff.Table) []fixdiff.Symbol {
	changed := fixdiff.Compare(before, after)
	var types []fixdiff.Symbol
	for _, symbol := range changed {
		owner, method, _ := strings.Cut(strings.TrimPrefix(symbol.Name, pkg+"."), ".")
		if _, existed := before[pkg+"."+owner]; existed && symbol.Change == fixdiff.Added && token.IsExported(method) {
			types = append(types, fixdiff.Symbol{Name: pkg + "." + owner, Kind: fixdiff.Class, Change: fixdiff.Modified})
		}
	}
	return fixdiff.Join(changed, types)
}
