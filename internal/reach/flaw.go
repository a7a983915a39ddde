package reach

import (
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
	// Via lists the ways in, and Needs the other preconditions, by any note.
	Via, Needs []notes.Clause
	// Origin says where the suspects came from.
	Origin string
	// Open says why reaching none of them would prove nothing, or is empty.
	Open string
	// Assumption is why the suspects may not be all, or empty.
	Assumption string
	// Option is one that the advisory ties a derived flaw to, or empty.
	Option string
	// Fix is set when the suspects were derived from one.
	Fix *fixdiff.Fix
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
	Confirmed               // and the commit or the advisory's text says so, or nothing else changed
	Stated                  // the advisory's fields or a note name it
)

// Noted returns the flaw that a note describes.
func Noted(note notes.Note) Flaw {
	f := Flaw{Note: &note, Via: note.Via, Needs: note.Preconditions(), Origin: "the built-in note"}
	if note.Source != notes.BuiltIn {
		f.Origin = "the note at " + note.Source
	}
	for _, name := range note.AllSymbols() {
		f.Suspects = append(f.Suspects, Suspect{Name: name, Weight: Stated, Direct: !slices.Contains(note.Symbols, name)})
	}
	return f
}

// NoteOn returns the note on a finding, if there is one on each of its CVEs. One record
// can stand for several flaws, and a note speaks of one.
func NoteOn(set *notes.Set, f vuln.Finding) (notes.Note, bool) {
	note, noted := set.For(f.Package, f.Advisory)
	cves := slices.DeleteFunc(f.IDs(), func(id string) bool { return !strings.HasPrefix(id, "CVE-") })
	return note, noted && (len(cves) < 2 || !slices.ContainsFunc(cves, func(id string) bool {
		_, ok := set.For(f.Package, vuln.Advisory{ID: id})
		return !ok
	}))
}

var errOutlined = errors.New("only its imports were followed, and not its functions")

// Derived joins the symbols that an advisory names with those that its fix
// changed. If err is set, it is why there is no fix. named picks the symbols
// that the advisory's text names.
func Derived(adv vuln.Advisory, fix *fixdiff.Fix, err error, named func(vuln.Advisory, []string) []string) Flaw {
	f := Flaw{Fix: fix, Assumption: "these are all the vulnerable symbols"}
	var origins []string
	for _, name := range adv.Symbols {
		f.Suspects, origins = append(f.Suspects, Suspect{Name: name, Weight: Stated}), []string{"the advisory"}
	}
	switch {
	case err == nil:
		origins = append(origins, "the changes in "+strings.Join(fix.Releases, " and "))
		f.addFix(fix, func(names []string) []string { return named(adv, names) })
	case len(f.Suspects) > 0:
	case errors.Is(err, errOutlined):
		f.Open = err.Error()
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
		case slices.Contains(fix.Commit, s.Name) || (slices.Contains(inText, s.Name) || len(changed) == 1) && !s.Module:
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

// Unproven says why finding no path to the suspects shows nothing, or returns "". absent
// are those that the release lacks; a note lists the spellings of several releases.
func (f Flaw) Unproven(absent []string) string {
	if f.Open == "" && f.Note == nil && len(absent) > 0 {
		return fmt.Sprintf("this release lacks %s (from %s), so the flaw may lie elsewhere in it", First(absent), f.Origin)
	}
	return f.Open
}

// IsShownBy reports whether a use in production shows that the flaw's code is reached.
func (f Flaw) IsShownBy(use Use) bool {
	return use.Says == "" && use.Outcome != Refuted && (use.Suspect.Weight > Changed || use.Suspect.Weight == Changed && f.Open == "")
}
