package triage

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"salve/internal/inventory"
	"salve/internal/inventory/scanreport"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// decideUndeclared decides reported findings in releases that the project does not declare,
// where their language's analysis needs no lockfile.
func decideUndeclared(ctx context.Context, findings []*vuln.Finding, listed []vuln.Package, opts Options) {
	pending := map[vuln.Ecosystem][]*vuln.Finding{}
	for _, f := range findings {
		why := "The version is affected; the project's dependency files do not declare it, so its use was not analysed."
		if f.Package.Version == "" {
			why = "The report gives no version, and no lockfile of the project has an affected one, so its use was not analysed."
		} else {
			pending[f.Package.Ecosystem] = append(pending[f.Package.Ecosystem], f)
		}
		f.Verdict = reach.Undecided(vuln.ReasonNotAnalyzed, why, nil)
	}
	for _, ecosystem := range slices.Sorted(maps.Keys(pending)) {
		if analyzer, ok := opts.Analyzers[ecosystem].(reach.Unlocked); ok && analyzer.TakesAnyRelease(opts.Inventory.Tree) {
			analyzeReported(ctx, ecosystem, pending[ecosystem], listed, opts)
		}
	}
}

// analyzeReported analyses the project's code on the reports' releases. The reports may
// be of something else than this code, which limits a dismissal.
func analyzeReported(ctx context.Context, ecosystem vuln.Ecosystem, findings []*vuln.Finding, listed []vuln.Package, opts Options) {
	named := map[string]bool{}
	for _, group := range opts.Inventory.Groups {
		for _, pkg := range slices.Concat(group.Packages, group.Unknown) {
			if group.Ecosystem == ecosystem {
				named[pkg.Name] = true
			}
		}
	}
	// A machine or an image runs other programs than this project.
	onlyProject := len(named) == 0 && !slices.ContainsFunc(opts.Reports, func(r *scanreport.Report) bool { return r.Host != "" })

	opts.Inventory = &inventory.Inventory{Tree: opts.Inventory.Tree, Deployment: opts.Inventory.Deployment, Groups: []inventory.Group{reportedEnvironment(ecosystem, listed, opts.Inventory)}}
	analyze(ctx, ecosystem, findings, opts)
	for _, f := range findings {
		switch v := &f.Verdict; {
		case v.Exploitable != vuln.Dismissed:
		case onlyProject || named[f.Package.Name]:
			v.Confidence = vuln.Medium
			v.Justification += " The version is the report's, which is taken to be of this project."
		default:
			*v = reach.Undecided(vuln.ReasonUnreadCode,
				fmt.Sprintf("The project does not declare %s, so it may serve code that was not read. %s", f.Package.Name, v.Justification), v.Evidence)
		}
	}
}

// reportedEnvironment returns the reports' packages of one ecosystem, with those of the
// project that they leave out.
func reportedEnvironment(ecosystem vuln.Ecosystem, listed []vuln.Package, project *inventory.Inventory) inventory.Group {
	env := inventory.Group{Ecosystem: ecosystem, Dir: ".", Incomplete: true}
	reported := map[string]bool{}
	for _, pkg := range listed {
		if pkg.Ecosystem == ecosystem && pkg.Version != "" {
			reported[pkg.Name], env.Packages = true, append(env.Packages, pkg)
		}
	}
	others := func(packages []vuln.Package) []vuln.Package {
		return slices.DeleteFunc(slices.Clone(packages), func(pkg vuln.Package) bool { return reported[pkg.Name] })
	}
	for _, group := range project.Groups {
		if group.Ecosystem != ecosystem {
			continue
		}
		env.Packages, env.Unknown = append(env.Packages, others(group.Packages)...), append(env.Unknown, others(group.Unknown)...)
		if env.Env == nil {
			env.Env = group.Env
		}
	}
	return env
}
