package golang

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/golang/builds"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// The settings that a Go note's clause can test.
const (
	systemSetting    = "GOOS"
	processorSetting = "GOARCH"
)

// platformClauses returns the facts that must hold, where a note or the advisory places a flaw off the plain build's platform.
func platformClauses(note notes.Note, advisory vuln.Advisory) (clauses []notes.Clause) {
	var systems, processors []string
	// The platforms of one record say nothing of another's flaw.
	if len(goRecords(advisory)) <= 1 {
		for _, platform := range advisory.Platforms {
			system, processor, _ := strings.Cut(platform, "/")
			systems, processors = append(systems, system), append(processors, processor)
		}
	}
	if note.Platform != "" {
		systems = []string{note.Platform}
	}
	add := func(setting, plain string, names []string) {
		if names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) == 0 || slices.Contains(names, "*") || slices.Contains(names, plain) {
			return
		}
		rule := notes.Clause{Setting: setting}
		for _, name := range names {
			rule.Is = append(rule.Is, "'"+name+"'")
		}
		ask := strings.Replace(fmt.Sprintf("Does production run on %s?", reach.List(names)), notes.Windows, "Windows", 1)
		clauses = append(clauses, notes.Clause{Fact: strings.Join(names, "-"), Ask: ask, Rule: []notes.Clause{rule}})
	}
	add(systemSetting, builds.Plain.OS, systems)
	add(processorSetting, builds.Plain.Arch, processors)
	return clauses
}

func goRecords(advisory vuln.Advisory) []string {
	return slices.DeleteFunc(advisory.IDs(), func(id string) bool { return !strings.HasPrefix(id, "GO-") })
}

// checkPlatform refutes a platform if the project shows where it runs, and has no sign of that one.
// A build for it shows only that it may be used there, unless the user asks for that build.
func (a *analysis) checkPlatform(c notes.Clause) reach.Check {
	of, mentioned := func(b builds.Build) string { return b.OS }, a.Plan.Possible.Systems
	if c.Setting == processorSetting {
		of, mentioned = func(b builds.Build) string { return b.Arch }, a.Plan.Possible.Processors
	}
	var names []string
	for _, literal := range c.Is {
		names = append(names, strings.Trim(literal, `'"`))
	}
	wanted := func(name string) bool { return slices.Contains(names, name) }
	if len(names) == 0 || wanted(of(builds.Plain)) {
		return reach.Check{Outcome: reach.Open}
	}
	for _, b := range a.Plan.Stated {
		if wanted(of(b)) && b.At.File == "" {
			return reach.Check{Outcome: reach.Shown, Says: fmt.Sprintf("%s is set to %s", c.Setting, of(b))}
		}
	}
	for _, b := range a.Plan.Stated {
		if wanted(of(b)) {
			return reach.Check{Outcome: reach.Open, Says: fmt.Sprintf("the flaw exists only on %s, and %s is for it", of(b), b)}
		}
	}
	only := "the flaw exists only on " + reach.List(names)
	if a.Plan.Deployed == "" || slices.ContainsFunc(mentioned, wanted) || a.hasOwnFileFor(names) {
		return reach.Check{Outcome: reach.Open, Says: only}
	}
	return reach.Check{Outcome: reach.Refuted, Says: only + ", and no build is for it", Assumption: "the project runs where " + a.Plan.Deployed + " puts it"}
}

// hasOwnFileFor reports whether the project has a Go file that is named for one of some platforms.
func (a *analysis) hasOwnFileFor(names []string) bool {
	for _, pkg := range a.program.Packages {
		for _, file := range pkg.Files {
			words := strings.Split(strings.TrimSuffix(file.Name, path.Ext(file.Name)), "_")
			if pkg.Own && slices.ContainsFunc(words, func(word string) bool { return slices.Contains(names, word) }) {
				return true
			}
		}
	}
	return false
}
