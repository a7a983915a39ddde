//go:build integration

package python_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"salve/internal/lang"
	"salve/internal/lang/python"
	"salve/internal/lang/python/pypi"
	"salve/internal/lang/python/syntax"
	"salve/internal/notes"
	"salve/internal/status"
)

// TestBuiltInSymbolsExist looks for each note's symbols and triggers in the
// releases that it was checked in.
func TestBuiltInSymbolsExist(t *testing.T) {
	client, err := pypi.New(pypi.Config{CacheDir: t.TempDir(), Status: status.Discard})
	if err != nil {
		t.Fatal(err)
	}
	builtIn, err := lang.Set{python.Language}.LoadNotes()
	if err != nil {
		t.Fatal(err)
	}
	for _, note := range builtIn.All() {
		t.Run(note.Package+"/"+note.CVE, func(t *testing.T) {
			t.Parallel()
			seen := map[string]bool{}
			unseenTriggers := note.Triggers
			for _, version := range note.CheckedIn {
				dist, err := client.Source(t.Context(), pypi.Release{Name: note.Package, Version: version})
				if err != nil {
					t.Fatal(err)
				}
				r := release{t: t, root: dist.Root, version: version}
				for _, symbol := range checkRelease(t, note, r) {
					seen[symbol] = true
				}
				unseenTriggers = r.lacks(unseenTriggers)
			}
			if len(unseenTriggers) > 0 {
				t.Errorf("the triggers %v are in none of %v", unseenTriggers, note.CheckedIn)
			}
			for _, symbol := range note.AllSymbols() {
				if !seen[symbol] {
					t.Errorf("%s is in none of %v", symbol, note.CheckedIn)
				}
			}
		})
	}
}

// checkRelease returns the note's symbols that r defines, once it has checked
// their clauses.
func checkRelease(t *testing.T, note notes.Note, r release) (present []string) {
	for _, symbol := range note.AllSymbols() {
		definition := r.find(symbol)
		if definition == nil {
			continue
		}
		present = append(present, symbol)
		for _, clause := range note.ClausesOn(symbol) {
			if !takes(definition, clause.Argument) {
				t.Errorf("%s: %s takes no argument %q", r.version, symbol, clause.Argument)
			}
			for _, value := range slices.Concat(clause.Is, clause.IsNot) {
				if top, _, _ := strings.Cut(symbol, "."); strings.HasPrefix(value, top+".") && r.find(value) == nil {
					t.Errorf("%s: the value %s does not exist", r.version, value)
				}
			}
		}
	}
	if len(note.Symbols) > 0 && !slices.ContainsFunc(note.Symbols, func(symbol string) bool { return slices.Contains(present, symbol) }) {
		t.Errorf("%s has none of %v", r.version, note.Symbols)
	}
	return present
}

// takes reports whether a function, or a class's own __init__, has the
// parameter, or has **kwargs and mentions the keyword.
func takes(definition *syntax.Node, argument string) bool {
	if definition.Kind == syntax.ClassDef {
		definition = member(definition.Kids[2], "__init__")
	}
	if definition == nil || definition.Kind != syntax.FunctionDef {
		return false
	}
	return slices.ContainsFunc(definition.Kids[1].Kids, func(param *syntax.Node) bool {
		if param.Kind != syntax.KwArgs {
			return param.Kind != syntax.VarArgs && param.Text == argument
		}
		mentioned := false
		syntax.Walk(definition, func(n *syntax.Node) bool {
			mentioned = mentioned || n.Kind == syntax.String && n.Text == argument
			return !mentioned
		})
		return mentioned
	})
}

// A release is an unpacked distribution. It finds definitions by itself, so
// that a fault in the analysis cannot hide one in a note.
type release struct {
	t             *testing.T
	root, version string
}

// lacks returns the identifiers that occur in neither the text nor the path of
// any of the release's modules.
func (r release) lacks(identifiers []string) []string {
	missing := slices.Clone(identifiers)
	tree := os.DirFS(r.root)
	err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || len(missing) == 0 || entry.IsDir() || !strings.HasSuffix(path, ".py") {
			return err
		}
		source, err := fs.ReadFile(tree, path)
		for word := range strings.FieldsFuncSeq(path+" "+string(source), endsIdentifier) {
			if i := slices.Index(missing, word); i >= 0 {
				missing = slices.Delete(missing, i, i+1)
			}
		}
		return err
	})
	if err != nil {
		r.t.Fatal(err)
	}
	return missing
}

func endsIdentifier(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// find returns the statement that defines a dotted name, or nil.
func (r release) find(symbol string) *syntax.Node {
	parts := strings.Split(symbol, ".")
	for split := len(parts) - 1; split > 0; split-- {
		module := strings.Join(parts[:split], ".")
		body := r.parse(module)
		if body == nil {
			continue
		}
		found := member(body, parts[split])
		if found == nil {
			found = r.starImported(module, body, parts[split])
		}
		for _, name := range parts[split+1:] {
			if found == nil || found.Kind != syntax.ClassDef {
				return nil
			}
			found = member(found.Kids[2], name)
		}
		return found
	}
	return nil
}

// starImported finds a name that a package takes from one of its modules with
// "from .module import *".
func (r release) starImported(pkg string, body *syntax.Node, name string) (found *syntax.Node) {
	syntax.Walk(body, func(n *syntax.Node) bool {
		if found == nil && n.Kind == syntax.ImportFrom && n.Kids[0].Text == "*" && strings.HasPrefix(n.Text, ".") {
			found = member(r.parse(pkg+n.Text), name)
		}
		return found == nil
	})
	return found
}

func (r release) parse(module string) *syntax.Node {
	path := filepath.Join(r.root, strings.ReplaceAll(module, ".", "/"))
	for _, file := range []string{path + ".py", filepath.Join(path, "__init__.py")} {
		source, err := os.ReadFile(file)
		if err != nil {
			continue
		}
		body, err := syntax.Parse(source)
		if err != nil {
			r.t.Fatalf("%s: %v", file, err)
		}
		return body
	}
	return nil
}

// member returns the last def or class of that name in a scope, else its first
// assignment: a module may rebind a class as a fallback.
func member(scope *syntax.Node, name string) (found *syntax.Node) {
	syntax.Walk(scope, func(n *syntax.Node) bool {
		switch n.Kind {
		case syntax.FunctionDef, syntax.ClassDef:
			if n.Text == name {
				found = n
			}
			return false
		case syntax.Assign, syntax.AnnAssign:
			if target := n.Kids[0]; found == nil && target.Kind == syntax.Name && target.Text == name {
				found = n
			}
			return false
		default:
			return true
		}
	})
	return found
}
