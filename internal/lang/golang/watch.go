package golang

import (
	"bytes"
	"fmt"
	"go/token"
	"slices"
	"strings"
	"unicode"

	"salve/internal/lang/golang/builds"
	"salve/internal/lang/golang/calls"
	"salve/internal/lang/golang/ecosystem"
	"salve/internal/lang/golang/mention"
	"salve/internal/lang/golang/program"
	"salve/internal/notes"
	"salve/internal/reach"
)

// watchOf returns what the clauses of all Go notes ask about. A call graph records that
// whatever the findings are, so that it outlasts a new advisory.
func watchOf(set *notes.Set) calls.Watch {
	watch := calls.Watch{}
	for _, note := range set.In(ecosystem.Go) {
		for c := range notes.Walk(slices.Concat(note.Via, note.Needs)...) {
			for _, symbol := range slices.Concat(c.Call, c.Uses) {
				tests := watch[symbol]
				if c.HasTest() && !slices.Contains(tests, testOf(c)) {
					tests = append(tests, testOf(c))
				}
				watch[symbol] = tests
			}
		}
	}
	return watch
}

func testOf(c notes.Clause) calls.Test { return calls.Test{Argument: c.Argument, From: c.From} }

// declared finds a clause's symbol in any module. For a field it finds the package, and no declaration.
func (a *analysis) declared(symbol string) target {
	key := [2]string{"", symbol}
	if _, known := a.targets[key]; !known {
		var found target
		for end := strings.LastIndex(symbol, "."); end > strings.LastIndex(symbol, "/") && found.pkg == nil; end = strings.LastIndex(symbol[:end], ".") {
			if pkg := a.program.Package(symbol[:end]); pkg != nil && a.bound.Phase(a.bound.Import(pkg)) != mention.Dead {
				found = target{pkg: pkg, decls: a.bound.Named(pkg, symbol[end+1:])}
			}
		}
		a.targets[key] = found
	}
	return a.targets[key]
}

// prepareChecks notes what the checks of clauses need, before the program's text and its dead declarations are freed.
func (a *analysis) prepareChecks() {
	for symbol := range a.watch {
		a.declared(symbol)
		a.declared(ownerOf(symbol))
	}
	a.otherWords = map[string]*program.File{}
	for _, pkg := range a.program.Packages {
		for _, file := range pkg.Files {
			if !pkg.Own || file.Role != program.OtherBuild {
				continue
			}
			for i := range file.Pieces {
				for word := range bytes.FieldsFuncSeq(file.Pieces[i].Text(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' }) {
					if a.otherWords[string(word)] == nil && token.IsIdentifier(string(word)) {
						a.otherWords[string(word)] = file
					}
				}
			}
		}
	}
}

// ownerOf returns a symbol without its last name: the type of a field or a method.
func ownerOf(symbol string) string { return symbol[:max(0, strings.LastIndex(symbol, "."))] }

// unseenUse says why the call graph may lack a use of some symbols, or returns "". The
// graph's answer holds only while no further code has one of the names.
func (a *analysis) unseenUse(symbols, names []string) string {
	switch {
	case a.depth == projectOnly:
		return "the calls of dependencies were not followed"
	case a.graph.IsOpaque():
		return "the project's code that uses cgo was not followed"
	}
	for _, name := range names {
		if file := a.otherWords[name]; file != nil {
			return fmt.Sprintf("%s, which is for another build, names %s", file.Path(), name)
		}
	}
	var loaded, present bool
	for _, symbol := range symbols {
		t := a.declared(symbol)
		loaded, present = loaded || t.pkg != nil, present || t.pkg == nil && strings.Contains(symbol, ".") || len(t.decls)+len(a.declared(ownerOf(symbol)).decls) > 0
		for _, d := range t.decls {
			if trail, ok := a.otherBuilds().Trail(d); ok {
				return fmt.Sprintf("%s may lead to %s", trail.Build, symbol)
			}
		}
	}
	if loaded && !present {
		return "the release that was read lacks " + reach.List(symbols)
	}
	return ""
}

// otherBuilds returns what the files lead to that only the project's other builds have.
func (a *analysis) otherBuilds() *mention.Variants {
	if a.watchedVariants == nil {
		ships := func(file *program.File) bool {
			return file.Package.Own || !file.Package.Std() && (a.Plan.Possible.Compiles(file.Selection, false) ||
				slices.ContainsFunc(a.Plan.Stated, func(b builds.Build) bool { return b.Compiles(file.Selection) }))
		}
		a.watchedVariants = a.bound.Variants(ships, anyFile, func(d *mention.Decl) bool {
			_, watched := a.watch[d.Symbol()]
			return !watched && a.calls(d)
		})
	}
	return a.watchedVariants
}
