package golang

import (
	"context"
	"fmt"
	"slices"

	"salve/internal/reach"
	"salve/internal/reach/flaw"
	"salve/internal/reach/golang/builds"
	"salve/internal/reach/golang/mention"
	"salve/internal/reach/golang/program"
	"salve/internal/vuln"
)

// maxBuilds is how many builds get a call graph beside the plain one. Each takes as long as that.
const maxBuilds = 3

// weighBuilds revises the plain build's verdicts by the project's other builds. One
// is analysed only if its files, beyond those analysed so far, may lead to a flaw.
// clues holds those of the findings whose module some build imports.
func (a *Analyzer) weighBuilds(ctx context.Context, plain *judge, clues map[int]clue, verdicts []vuln.Verdict) {
	analysed := []builds.Build{plain.Build}
	unseen := func(file *program.File) bool {
		return file.Role == program.OtherBuild && !slices.ContainsFunc(analysed[1:], func(b builds.Build) bool { return b.Compiles(file.Selection) })
	}
	for _, build := range plain.Plan.Stated {
		adds := func(file *program.File) bool { return unseen(file) && build.Compiles(file.Selection) }
		leads := plain.leads(adds, func(file *program.File) bool { return build.Compiles(file.Selection) }, clues, verdicts)
		// A tag may also change which values reach code that every build has.
		wanted := len(leads) > 0 || len(build.Tags) > 0 && plain.hasFile(adds) && len(plain.inBound(clues, verdicts)) > 0
		if !wanted {
			continue
		}
		q := plain.question
		q.Build = build
		var j *judge
		if len(analysed) <= maxBuilds {
			j, _ = a.examine(ctx, q) // without it, what may be reached stays open
		}
		if j == nil || j.graph.Fault != "" {
			for i, trail := range leads {
				verdicts[i] = worse(verdicts[i], mayLead(trail, build.String()+" has it, and could not be analysed", clues[i]))
			}
		}
		if j == nil {
			continue
		}
		if analysed = append(analysed, build); a.Explorable {
			a.judges = append(a.judges, j)
		}
		plain.templates.Used = plain.templates.Used || j.templates.Used
		for _, i := range plain.inBound(clues, verdicts) {
			// Only a path counts: what else is in doubt, the plain build has shown.
			if found := j.search(q.findings[i].Package, clues[i]); found.best != nil || found.doubtful != nil {
				verdict := j.byCall(q.findings[i], clues[i])
				verdict.Justification += fmt.Sprintf(" This is in %s.", build)
				verdicts[i] = worse(verdict, verdicts[i])
			}
		}
	}
	if possible := plain.Plan.Possible; len(possible.At) > 0 {
		adds := func(file *program.File) bool {
			return unseen(file) && possible.Compiles(file.Selection, file.Package.Std()) &&
				!slices.ContainsFunc(plain.Plan.Stated, func(b builds.Build) bool { return b.Compiles(file.Selection) })
		}
		var files []string
		for _, at := range possible.At {
			files = append(files, at.File)
		}
		for i, trail := range plain.leads(adds, anyFile, clues, verdicts) {
			verdicts[i] = worse(verdicts[i], mayLead(trail, "the settings in "+flaw.List(files)+" may select it", clues[i]))
		}
	}
}

func mayLead(trail mention.Trail, why string, c clue) vuln.Verdict {
	return reach.Undecided(vuln.ReasonUnreadCode, fmt.Sprintf("No path was found, but %s may lead to the vulnerable code (from %s), and %s. "+
		"Triage that build to decide, with GOOS, GOARCH or GOFLAGS=-tags.", trail.Build, c.Origin, why), trail.Steps)
}

// inBound returns the findings that are not yet exploitable, and that some build may reach.
func (j *judge) inBound(clues map[int]clue, verdicts []vuln.Verdict) (open []int) {
	for i, f := range j.findings {
		if c, ok := clues[i]; ok && verdicts[i].Exploitable != vuln.Exploitable &&
			slices.ContainsFunc(j.suspects(f.Package, c), func(d *mention.Decl) bool { return j.bound.Phase(d) <= mention.Reflected }) {
			open = append(open, i)
		}
	}
	return open
}

// leads returns, for each such finding, a way to it from the files that another build adds.
func (j *judge) leads(adds, beside func(*program.File) bool, clues map[int]clue, verdicts []vuln.Verdict) map[int]mention.Trail {
	open, trails := j.inBound(clues, verdicts), map[int]mention.Trail{}
	if len(open) == 0 {
		return nil
	}
	variants := j.bound.Variants(adds, beside, j.calls)
	for _, i := range open {
		for _, d := range j.suspects(j.findings[i].Package, clues[i]) {
			if trail, ok := variants.Trail(d); ok && trails[i].Build == "" {
				trails[i] = trail
			}
		}
	}
	return trails
}

func (j *judge) suspects(pkg vuln.Package, c clue) (decls []*mention.Decl) {
	for _, s := range c.Suspects {
		decls = append(decls, j.locate(pkg, s.Name).decls...)
	}
	return decls
}

// hasFile reports whether a package in use, outside the standard library, has a file that fits.
func (j *judge) hasFile(fits func(*program.File) bool) bool {
	return slices.ContainsFunc(j.program.Packages, func(pkg *program.Package) bool {
		return !pkg.Std() && j.bound.Loads(pkg) && slices.ContainsFunc(pkg.Files, fits)
	})
}
