package triage

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"salve/internal/version"
	"salve/internal/vuln"
)

// match adds the findings in some of the result's packages, and moves those that
// cannot be checked out of its count. It fails only when ctx ends: one ecosystem's
// advisories being out of reach costs no other its findings.
func (r *Result) match(ctx context.Context, packages []vuln.Package, advisories Matcher) error {
	var done []vuln.Ecosystem
	for _, pkg := range packages {
		if ecosystem := pkg.Ecosystem; !slices.Contains(done, ecosystem) {
			done = append(done, ecosystem)
			r.matchEcosystem(ctx, slices.DeleteFunc(slices.Clone(packages), func(p vuln.Package) bool { return p.Ecosystem != ecosystem }), advisories)
		}
	}
	return ctx.Err()
}

func (r *Result) matchEcosystem(ctx context.Context, packages []vuln.Package, advisories Matcher) {
	leave := func(why string, fault bool, left ...vuln.Package) {
		for _, pkg := range left {
			r.Unchecked = append(r.Unchecked, vuln.Unchecked{File: pkg.File, Line: pkg.Line, Name: pkg.Name, Why: why, Fault: fault, Dev: pkg.Dev})
		}
		r.Packages -= len(left)
	}
	ecosystem := packages[0].Ecosystem
	findings, err := advisories.Match(ctx, packages)
	switch {
	case err != nil:
		leave(err.Error(), true, packages...)
	case slices.Contains(advisories.Uncovered(), ecosystem):
		// No source would help with versions that salve cannot put in order.
		_, err := version.Parse(ecosystem, "1")
		leave(fmt.Sprintf("the advisory source has no %s data; name one that does with --advisories", ecosystem), !errors.Is(err, version.ErrUnknownEcosystem), packages...)
	default:
		r.Findings = append(r.Findings, withoutNamesakes(findings)...)
		for _, pkg := range advisories.Unordered() {
			leave(fmt.Sprintf("%q cannot be compared with the affected ranges; pin a released version", pkg.Version), false, pkg)
		}
	}
}
