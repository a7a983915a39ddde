// Package flaw holds the verdict rules that are the same in every language:
// which symbols may be a flaw's vulnerable code, and what a path to one shows.
package flaw

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/download"
	"salve/internal/notes"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

// largeDifference is the number of changed symbols past which reaching one says
// little: most of them are not the fix.
const largeDifference = 25

// A Flaw is what is known of where a vulnerability lies in its package.
type Flaw struct {
	Suspects []Suspect
	// Note is set when a note gave the suspects, which are then taken as complete.
	Note *notes.Note
	// Requires is what else an attack needs, by any note.
	Requires string
	// Origin says where the suspects came from.
	Origin string
	// Open says why reaching none of them would prove nothing, or is empty.
	Open string
}

// A Suspect is a symbol that is, or may be, the vulnerable code.
type Suspect struct {
	Name   string
	Weight Weight
	// Module is set when Name is a module's own top-level code.
	Module bool
	// Direct is set when only calls from outside the package count.
	Direct bool
}

// A Weight says what a path to a suspect shows.
type Weight int

// The weights, from the least telling.
const (
	AmongMany Weight = iota // it changed with much else, and a path shows nothing
	Changed                 // the fix changed it
	Confirmed               // and the commit or the advisory's text says so
	Stated                  // the advisory's fields or a note name it
)

// Noted returns the flaw that a note describes.
func Noted(note notes.Note) Flaw {
	f := Flaw{Note: &note, Requires: note.Requires, Origin: "the built-in note"}
	if note.Source != notes.BuiltIn {
		f.Origin = "the note at " + note.Source
	}
	for _, name := range note.AllSymbols() {
		f.Suspects = append(f.Suspects, Suspect{Name: name, Weight: Stated, Direct: !slices.Contains(note.Symbols, name)})
	}
	return f
}

// AllNoted reports whether there is a note on each CVE of a finding. One record
// can stand for several flaws, and a note speaks of one.
func AllNoted(set *notes.Set, f vuln.Finding) bool {
	cves := slices.DeleteFunc(f.IDs(), func(id string) bool { return !strings.HasPrefix(id, "CVE-") })
	return len(cves) < 2 || !slices.ContainsFunc(cves, func(id string) bool {
		_, ok := set.For(f.Package, vuln.Advisory{ID: id})
		return !ok
	})
}

// Derived joins the symbols that an advisory names with those that its fix
// changed. If err is set, it is why there is no fix. named picks the symbols
// that the advisory's text names.
func Derived(adv vuln.Advisory, fix *fixdiff.Fix, err error, named func(vuln.Advisory, []string) []string) Flaw {
	var f Flaw
	var origins []string
	for _, name := range adv.Symbols {
		f.Suspects, origins = append(f.Suspects, Suspect{Name: name, Weight: Stated}), []string{"the advisory"}
	}
	switch {
	case err == nil:
		origins = append(origins, "the changes in "+strings.Join(fix.Releases, " and "))
		f.addFix(fix, func(names []string) []string { return named(adv, names) })
	case len(f.Suspects) > 0:
	case errors.Is(err, fixdiff.ErrNoFix):
		f.Open = "the advisory names no function and no fixed release"
	case errors.Is(err, download.ErrOffline):
		f.Open = "the advisory names no function, and its fix cannot be fetched offline"
	default:
		f.Open = fmt.Sprintf("the advisory names no function, and its fix could not be read (%v)", err)
	}
	f.Origin = strings.Join(origins, " and ")
	return f
}

func (f *Flaw) addFix(fix *fixdiff.Fix, named func([]string) []string) {
	// What a fix adds is not in the vulnerable release; the code that uses it changed too.
	var changed []Suspect
	var names []string
	known := map[string]bool{}
	for _, sym := range fix.Changed {
		if known[sym.Name] = true; sym.Change != fixdiff.Added {
			changed, names = append(changed, Suspect{Name: sym.Name, Module: sym.Kind == fixdiff.Module}), append(names, sym.Name)
		}
	}
	for _, name := range fix.Commit {
		if !known[name] {
			changed, names = append(changed, Suspect{Name: name}), append(names, name)
		}
	}
	inText := named(names)
	for _, s := range changed {
		switch {
		case slices.Contains(fix.Commit, s.Name) || slices.Contains(inText, s.Name) && !s.Module:
			s.Weight = Confirmed
		case len(changed) <= largeDifference && (!s.Module || len(changed) == 1):
			s.Weight = Changed
		}
		f.Suspects = append(f.Suspects, s)
	}
	switch {
	case len(fix.Native) > 0:
		f.Open = "the fix may be in native code (" + First(fix.Native) + ")"
	case len(fix.Data) > 0:
		f.Open = "the fix may be in a data file (" + First(fix.Data) + ")"
	case len(fix.Unparsed) > 0:
		f.Open = "the fix may be in a file that does not parse (" + First(fix.Unparsed) + ")"
	case len(f.Suspects) == 0:
		f.Open = "the fixed release changes none of the existing code"
	}
}

// Digest changes when what is known of the flaw does.
func (f Flaw) Digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v %q %q", f.Suspects, f.Origin, f.Open)))
}
