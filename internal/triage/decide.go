package triage

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"salve/internal/lists"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/vuln"
)

// decide gives every finding its verdict. It fails only when ctx ends.
func decide(ctx context.Context, result *Result, opts Options) error {
	declared := declare(opts.Inventory.Packages())
	pending := map[vuln.Ecosystem][]*vuln.Finding{}
	var undeclared []*vuln.Finding
	for i := range result.Findings {
		f := &result.Findings[i]
		switch _, isDeclared := declared.find(f.Package); {
		case f.Malware:
			f.Verdict = malware(f.Package)
		case isLoose(f.Package, opts.Inventory):
			f.Verdict = unmanagedVerdict(f.Package)
		case len(opts.Reports) > 0 && !isDeclared:
			undeclared = append(undeclared, f)
		default:
			pending[f.Package.Ecosystem] = append(pending[f.Package.Ecosystem], f)
		}
	}
	decideUndeclared(ctx, undeclared, result.Inventory, opts)
	for _, ecosystem := range slices.Sorted(maps.Keys(pending)) {
		analyze(ctx, ecosystem, pending[ecosystem], opts)
	}
	return ctx.Err()
}

// analyze decides the findings of one ecosystem. They stay undecided when it
// has no analyzer or the analyzer fails.
func analyze(ctx context.Context, ecosystem vuln.Ecosystem, findings []*vuln.Finding, opts Options) {
	leave := func(why string) {
		for _, f := range findings {
			f.Verdict = reach.Undecided(vuln.ReasonNotAnalyzed, why, nil)
		}
	}
	analyzer := opts.Analyzers[ecosystem]
	if analyzer == nil {
		leave(fmt.Sprintf("The version is affected; the use of %s packages was not analysed.", ecosystem))
		return
	}
	project := reach.Project{Tree: opts.Inventory.Tree, Deployment: opts.Inventory.Deployment}
	for _, group := range opts.Inventory.Groups {
		if group.Ecosystem == ecosystem {
			project.Groups = append(project.Groups, group)
		}
	}
	copies := lists.Map(findings, func(f *vuln.Finding) vuln.Finding { return *f })
	verdicts, err := analyzer.Analyze(ctx, project, copies)
	if err != nil {
		if ctx.Err() == nil {
			why := fmt.Sprintf("%s findings stay undecided: %v", ecosystem, err)
			opts.Status.Warn(why)
			status.ReportFault(ctx, vuln.FaultAnalysis, why)
		}
		leave(fmt.Sprintf("The version is affected; the analysis failed: %v.", err))
		return
	}
	for i, f := range findings {
		f.Verdict = verdicts[i]
	}
}

func malware(pkg vuln.Package) vuln.Verdict {
	v := reach.Exploitable(vuln.High, "The package is malware: installing it is enough.",
		[]vuln.Evidence{{File: pkg.File, Line: pkg.Line, Symbol: pkg.Name}})
	v.Reason = vuln.ReasonMalware
	return v
}

// action says what to do about a decided finding.
func action(f vuln.Finding) string {
	pkg := f.Package
	upgrade := fmt.Sprintf("%s to %s or later", pkg.Name, f.FixedIn)
	if len(pkg.Via) > 0 {
		upgrade += fmt.Sprintf(" (it comes with %s)", pkg.Via[0])
	}
	switch dismissed := f.Verdict.Exploitable == vuln.Dismissed; {
	case f.Malware:
		return fmt.Sprintf("Remove %s %s, and replace every secret that a machine with it installed could read.", pkg.Name, pkg.Version)
	case dismissed && f.FixedIn == "":
		return "Nothing now. No fixed release is known."
	case dismissed:
		return fmt.Sprintf("Nothing now. With your next routine update, move %s.", upgrade)
	case f.FixedIn == "":
		return fmt.Sprintf("No fixed release is known: avoid the vulnerable code, or replace %s.", pkg.Name)
	default:
		return fmt.Sprintf("Upgrade %s.", upgrade)
	}
}
