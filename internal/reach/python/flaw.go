package python

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"salve/internal/download"
	"salve/internal/notes"
	"salve/internal/reach/fixdiff"
	"salve/internal/reach/python/symbols"
	"salve/internal/status"
	"salve/internal/vuln"
)

// largeDifference is the number of changed symbols past which reaching one says
// little: most of them are not the fix.
const largeDifference = 25

// A flaw is what is known of where a vulnerability lies in its package.
type flaw struct {
	suspects []suspect
	// note is set when a note gave the suspects, which are then complete.
	note *notes.Note
	// changed holds the suspects that come from the fix.
	changed map[string]bool
	// requires is what else an attack needs, by any note.
	requires string
	// origin says where the suspects came from.
	origin string
	// open says why reaching none of them would prove nothing, or is empty.
	open string
}

// A suspect is a symbol that is, or may be, the vulnerable code.
type suspect struct {
	name   string
	weight weight
	// module is set when name is a module's own top-level code.
	module bool
	// direct is set when only calls from outside the package count.
	direct bool
}

// weight says what a path to a suspect shows.
type weight int

const (
	// amongMany: it changed with much else, and a path shows nothing.
	amongMany weight = iota
	// derived: the fix changed it.
	derived
	// confirmed: the fix changed it, and the commit or the advisory's text says so.
	confirmed
	// stated: the advisory's fields or a note name it.
	stated
)

// judgeAll returns the verdicts on the findings. Fixes are fetched only for
// the packages that are loaded.
func (a *Analyzer) judgeAll(ctx context.Context, j *judge, findings []vuln.Finding) answer {
	verdicts, flaws := make([]vuln.Verdict, len(findings)), make([]flaw, len(findings))
	var loaded []int
	for i, f := range findings {
		var decided bool
		if verdicts[i], decided = j.byImport(f.Package); !decided {
			loaded = append(loaded, i)
		}
	}
	task := a.Status.Begin("Reading fixes", int64(len(loaded)), status.Items)
	var fetches errgroup.Group
	fetches.SetLimit(parallelFetches)
	for _, i := range loaded {
		f := findings[i]
		note, ok := a.Notes.For(f.Package, f.Advisory)
		if ok && a.coversAll(f) && slices.ContainsFunc(note.Symbols, func(name string) bool { return len(j.solver.Resolve(name)) > 0 }) {
			flaws[i] = noted(note)
			task.Add(1)
			continue
		}
		fetches.Go(func() error {
			flaws[i] = a.derive(ctx, f)
			flaws[i].requires = note.Requires
			task.Add(1)
			return nil
		})
	}
	_ = fetches.Wait() // a failure is part of the flaw
	task.Done()
	fixes := map[int]string{}
	for _, i := range loaded {
		if verdicts[i] = j.byCall(findings[i].Package, flaws[i]); flaws[i].note == nil {
			fixes[i] = flaws[i].digest()
		}
	}
	return answer{Verdicts: verdicts, Fixes: fixes}
}

// coversAll reports whether there is a note on each CVE of a finding. One record
// can stand for several flaws, and a note speaks of one.
func (a *Analyzer) coversAll(f vuln.Finding) bool {
	cves := slices.DeleteFunc(f.IDs(), func(id string) bool { return !strings.HasPrefix(id, "CVE-") })
	return len(cves) < 2 || !slices.ContainsFunc(cves, func(id string) bool {
		_, ok := a.Notes.For(f.Package, vuln.Advisory{ID: id})
		return !ok
	})
}

func noted(note notes.Note) flaw {
	f := flaw{note: &note, requires: note.Requires, origin: "the built-in note"}
	if note.Source != notes.BuiltIn {
		f.origin = "the note at " + note.Source
	}
	for _, name := range note.AllSymbols() {
		f.suspects = append(f.suspects, suspect{name: name, weight: stated, direct: !slices.Contains(note.Symbols, name)})
	}
	return f
}

// derive joins the symbols that the advisory names with those that its fix changed.
func (a *Analyzer) derive(ctx context.Context, finding vuln.Finding) flaw {
	var f flaw
	var origins []string
	for _, name := range finding.Symbols {
		f.suspects, origins = append(f.suspects, suspect{name: name, weight: stated}), []string{"the advisory"}
	}
	fix, err := a.Fixes.Derive(ctx, finding.Package.Name, finding.Package.Indexes, finding.Advisory)
	switch {
	case err == nil:
		origins = append(origins, "the changes in "+strings.Join(fix.Releases, " and "))
		f.addFix(fix, finding.Advisory)
	case len(f.suspects) > 0:
	case errors.Is(err, symbols.ErrNoFix):
		f.open = "the advisory names no function and no fixed release"
	case errors.Is(err, download.ErrOffline):
		f.open = "the advisory names no function, and its fix cannot be fetched offline"
	default:
		f.open = fmt.Sprintf("the advisory names no function, and its fix could not be read (%v)", err)
	}
	f.origin = strings.Join(origins, " and ")
	return f
}

func (f *flaw) addFix(fix *symbols.Fix, adv vuln.Advisory) {
	// What a fix adds is not in the vulnerable release; the code that uses it changed too.
	var changed []suspect
	added := map[string]bool{}
	for _, sym := range fix.Changed {
		if added[sym.Name] = sym.Change == symbols.Added; !added[sym.Name] && !versionValue.MatchString(sym.Name) {
			changed = append(changed, suspect{name: sym.Name, module: sym.Kind == symbols.Module})
		}
	}
	for _, name := range fix.Commit {
		if _, known := added[name]; !known {
			changed = append(changed, suspect{name: name})
		}
	}
	names := make([]string, len(changed))
	for i, s := range changed {
		names[i] = s.name
	}
	named := symbols.Named(adv, names)
	f.changed = map[string]bool{}
	for _, s := range changed {
		switch f.changed[s.name] = true; {
		case slices.Contains(fix.Commit, s.name) || slices.Contains(named, s.name) && !s.module:
			s.weight = confirmed
		case len(changed) <= largeDifference && (!s.module || len(changed) == 1):
			s.weight = derived
		}
		f.suspects = append(f.suspects, s)
	}
	switch untouched := untouchedFile(adv, fix); {
	case untouched != "":
		f.open = "the advisory blames " + untouched + ", which its fixed release does not change"
	case len(fix.Native) > 0:
		f.open = "the fix may be in native code (" + others(fix.Native[0], len(fix.Native)-1) + ")"
	case len(fix.Data) > 0:
		f.open = "the fix may be in a data file (" + others(fix.Data[0], len(fix.Data)-1) + ")"
	case len(fix.Unparsed) > 0:
		f.open = "the fix may be in a file that does not parse (" + others(fix.Unparsed[0], len(fix.Unparsed)-1) + ")"
	case len(f.suspects) == 0:
		f.open = "the fixed release changes none of the existing code"
	}
}

// versionValue matches the constants of a module that only holds the version.
var versionValue = regexp.MustCompile(`\._*version_*\.[A-Z]+$`)

// modulePath matches a Python file with at least one of its folders.
var modulePath = regexp.MustCompile(`\w+/\w+\.py\b`)

// untouchedFile returns a file that the advisory's text names when the fix changed
// none of those it names. The advisory then cites the wrong release.
func untouchedFile(adv vuln.Advisory, fix *symbols.Fix) string {
	files := modulePath.FindAllString(adv.Summary+"\n"+fixdiff.Prose(adv.Details), -1)
	for _, file := range files {
		module := "." + strings.TrimSuffix(strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", "."), ".__init__") + "."
		if slices.ContainsFunc(fix.Changed, func(sym symbols.Symbol) bool { return strings.Contains("."+sym.Name+".", module) }) {
			return ""
		}
	}
	if len(files) == 0 {
		return ""
	}
	return files[0]
}
