// Package apichange finds the places where a project uses something that a
// dependency's new release lacks: an entry file, an export, a method, or a way to
// be loaded by require. It reads the releases' code, and runs none of it.
//
// A use is a chain of steps from an import, such as a call and then a property. It
// is broken if the old release defines each step, and the new one surely lacks one.
// Doubt gives no warning, as where exports are minified, computed or taken from
// another package: the tests have the last word.
package apichange

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// An Upgrade is a package's two releases, and the code that gets them.
type Upgrade struct {
	Old, New *Release
	// Names are those that the package is imported by, and Manifests the project's files that ask for Old.
	Names, Manifests []string
	// RequiresModules is set if the project's Node.js can require an ES module.
	RequiresModules bool
}

func (up Upgrade) concerns(u use) bool {
	return slices.Contains(up.Names, u.name) && slices.Contains(up.Manifests, u.manifest)
}

// Uses reports whether any code loads the upgrade's package. It does not look at the releases.
func (p *Project) Uses(up Upgrade) bool { return slices.ContainsFunc(p.uses, up.concerns) }

// Compare returns a warning for each thing that the project will miss, at its first place.
func (p *Project) Compare(ctx context.Context, up Upgrade) (warnings []string) {
	up.Old.open()
	up.New.open()
	judged, seen := map[*origin]bool{}, map[string]bool{}
	for _, u := range p.uses {
		if !up.concerns(u) || judged[u.origin] || u.assigned {
			continue
		}
		judged[u.origin] = true
		problem := up.entryProblem(u.entry)
		if problem == "" && len(u.steps) > 0 {
			problem = up.stepProblem(ctx, u.origin)
		}
		if problem != "" && !seen[problem] {
			seen[problem] = true
			warnings = append(warnings, fmt.Sprintf("%s:%d %s in %s %s", u.file, u.line, problem, up.New.Name, up.New.Version))
		}
	}
	return warnings
}

func (e entry) specifier() string { return e.name + strings.TrimPrefix(e.subpath, ".") }

// files returns those of a release that an entry may load.
func (e entry) files(r *Release) []string {
	if !e.required {
		return r.imported(e.subpath)
	}
	if file := r.required(e.subpath); file != "" {
		return []string{file}
	}
	return nil
}

func (up Upgrade) entryProblem(e entry) string {
	was, is := e.files(up.Old), e.files(up.New)
	switch {
	case len(was) == 0:
	case e.required && len(is) == 0 && len(up.New.imported(e.subpath)) > 0,
		e.required && len(is) > 0 && !up.RequiresModules && up.New.isModule(is[0]) && !up.Old.isModule(was[0]):
		return fmt.Sprintf("requires %s, which is only an ES module", e.specifier())
	case len(is) > 0, up.New.mayHave(e.subpath):
	case up.New.hasMap():
		return fmt.Sprintf("loads %s, which is not exported", e.specifier())
	default:
		return fmt.Sprintf("loads %s, which is gone", e.specifier())
	}
	return ""
}

// stepProblem names the first step that every file of the new release lacks, if one of the old has it.
func (up Upgrade) stepProblem(ctx context.Context, o *origin) string {
	known := 0
	for _, file := range o.files(up.Old) {
		answers := up.Old.trace(ctx, file, o.imported, o.steps)
		known = max(known, len(slices.DeleteFunc(answers, func(a answer) bool { return a != present })))
	}
	missing := -1
	for _, file := range o.files(up.New) {
		if known == 0 {
			return ""
		}
		at := slices.Index(up.New.trace(ctx, file, o.imported, o.steps[:known]), absent)
		if at < 0 {
			return ""
		}
		missing = max(missing, at)
	}
	switch {
	case missing < 0:
		return ""
	case o.steps[missing] == callStep, o.steps[missing] == newStep:
		return fmt.Sprintf("calls %s, which is no function", o.spell(missing))
	case missing == 0 && o.steps[0] == "default":
		return fmt.Sprintf("uses the default export of %s, which is gone", o.specifier())
	}
	return fmt.Sprintf("uses %s, which is gone", o.spell(missing+1))
}

// spell writes the first steps as code would.
func (o *origin) spell(steps int) string {
	text := o.specifier()
	for i, step := range o.steps[:steps] {
		switch {
		case step == callStep:
			text += "()"
		case step == newStep:
			text = "new " + text + "()"
		case i > 0 || step != "default":
			text += "." + step
		}
	}
	return text
}
