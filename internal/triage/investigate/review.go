package investigate

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/prose"
	"salve/internal/triage/codebase"
	"salve/internal/triage/toolbox"
	"salve/internal/vuln"
)

// maxFaults is the most that a refusal spells out.
const maxFaults = 4

// A review checks one answer against what the model was shown. It shows that the evidence
// is real and bears on the flaw, and cannot show that the reasoning is right.
type review struct {
	ctx     context.Context
	code    *codebase.Codebase
	finding vuln.Finding
	flaw    terms
	routes  []vuln.Evidence
	seen    toolbox.Seen

	// evidence and searches gather what counts.
	evidence []vuln.Evidence
	searches []string
}

// A support is the lines and the searches that an answer gives for one claim.
type support struct {
	lines    []line
	searches []toolbox.Search
}

func (r *run) newReview(ctx context.Context, f vuln.Finding, seen toolbox.Seen) *review {
	return &review{
		ctx: ctx, code: r.Tools.Code, finding: f, flaw: termsOf(f, r.Notes), routes: routesOf(f.Verdict, r.Tools.Code),
		seen: seen, evidence: []vuln.Evidence{},
	}
}

// refusal says why an answer's evidence does not bear it, or returns "". One invented line
// or search spoils the whole: its author cannot be trusted about the others.
func (r *review) refusal(a answer) string {
	whole, why := r.resolve(a.grounds)
	byRoute := make([]support, len(r.routes))
	for _, part := range a.Routes {
		s, invented := r.resolve(part.grounds)
		if why == "" {
			why = invented
		}
		for _, number := range part.Numbers {
			if number >= 1 && number <= len(byRoute) {
				byRoute[number-1] = byRoute[number-1].and(s)
			}
		}
		if len(r.routes) <= 1 || a.Exploitable != vuln.Dismissed {
			whole = whole.and(s)
		}
	}
	switch {
	case why != "":
		return why
	case len(r.evidence) == 0 && a.cites() > 0 && a.searches() == 0:
		return "it cites only comments, prose or blank lines"
	case a.cites()+a.searches() == 0:
		return "it cites no line"
	case a.Exploitable != vuln.Dismissed:
		return r.checkAttack(whole)
	case len(r.routes) == 0:
		return r.checkUses(whole)
	case len(r.routes) == 1:
		byRoute[0] = whole
	case len(r.routes) > maxRoutes:
		return fmt.Sprintf("%d routes lead to the flaw, and a model can rule out %d at most", len(r.routes), maxRoutes)
	}
	var faults []string
	for i, route := range r.routes {
		if why := r.checkRoute(route, byRoute[i]); why != "" {
			faults = append(faults, fmt.Sprintf("for route %d (%s:%d), %s", i+1, route.File, route.Line, why))
		}
	}
	if len(faults) == 0 && !r.finding.Verdict.HasPath() {
		return r.checkOtherUses(whole.lines)
	}
	return prose.First(maxFaults, faults, "; ")
}

func (s support) and(other support) support {
	return support{slices.Concat(s.lines, other.lines), slices.Concat(s.searches, other.searches)}
}

// resolve returns the cited lines that are code and the cited searches, and names one that is invented.
func (r *review) resolve(g grounds) (s support, invented string) {
	for _, at := range g.Evidence {
		file, err := r.code.Read(at.File)
		// A blank line is left out of what is shown, and so is no invention.
		blank := err == nil && at.Line >= 1 && at.Line <= file.Len() && strings.TrimSpace(file.Line(at.Line)) == ""
		switch l := (line{file, at.Line}); {
		case !blank && (err != nil || !r.saw(l)):
			if invented == "" {
				invented = fmt.Sprintf("it cites %s:%d, which it was not shown", toolbox.Shorten(at.File, maxCodeBytes), at.Line)
			}
		case file.IsCode(at.Line):
			s.lines = append(s.lines, l)
			r.evidence = lists.AppendNew(r.evidence, vuln.Evidence{
				File: file.Path.File, Package: file.Path.Package, Line: at.Line, Symbol: toolbox.Shorten(l.text(), maxCodeBytes),
			})
		}
	}
	for _, text := range g.Searches {
		made := slices.DeleteFunc(slices.Clone(r.seen.Searches), func(search toolbox.Search) bool { return search.Text != text })
		if s.searches = append(s.searches, made...); len(made) == 0 && invented == "" {
			invented = fmt.Sprintf("it cites a search for %q, which it did not make", toolbox.Shorten(text, maxCodeBytes))
		}
	}
	return s, invented
}

func (r *review) saw(l line) bool {
	return r.seen.Lines[toolbox.Line{Path: l.file.Path, Number: l.number}]
}

// isOwn reports whether a line is the project's code or settings, and more than the package's declaration.
func (r *review) isOwn(l line) bool {
	pkg, at := r.finding.Package, vuln.Location{File: l.file.Path.File, Line: l.number}
	return l.file.Own && at != vuln.Location{File: pkg.File, Line: pkg.Line} && !slices.Contains(pkg.AlsoIn, at)
}

// checkAttack asks of a "true" that it shows the project's own part in the attack.
func (r *review) checkAttack(s support) string {
	own := slices.DeleteFunc(slices.Clone(s.lines), func(l line) bool { return !r.isOwn(l) || l.isImport() })
	onPath := func(l line) bool {
		return slices.ContainsFunc(slices.Concat(r.finding.Verdict.Evidence, r.routes), func(step vuln.Evidence) bool {
			function, _ := l.file.FunctionAt(step.Line)
			return step.Package == "" && step.File == l.file.Path.File && (step.Line == l.number || function.First <= l.number && l.number <= function.Last)
		})
	}
	switch {
	case len(own) == 0:
		return "it cites none of the project's own code, imports aside"
	// The project's line that feeds an indirect dependency need not name it.
	case len(r.finding.Package.Via) > 0 || slices.ContainsFunc(own, onPath) || len(r.aboutPackage(own)) > 0:
		return ""
	}
	return "none of the lines that it cites has to do with " + r.finding.Package.Name + " or the flaw"
}

// unread returns the first line of production code or settings that has one of some words,
// passes a test, and was not shown. It searches a dependency if one is named.
func (r *review) unread(dependency string, words []string, counts func(line) bool) (why string) {
	if len(words) == 0 {
		return ""
	}
	pattern := regexp.MustCompile(`(?:^|\W)(` + strings.Join(lists.Map(words, regexp.QuoteMeta), "|") + `)(?:\W|$)`)
	query := codebase.Query{Pattern: pattern, Package: dependency, Limit: 1, Keep: func(hit codebase.Hit) bool {
		l := line{hit.File, hit.Line}
		return r.inProduction(l) && !r.saw(l) && counts(l)
	}}
	if len(words) == 1 {
		query.Literal = words[0]
	}
	found, err := r.code.Search(r.ctx, query)
	switch {
	case err != nil:
		return "its claim cannot be checked: " + err.Error()
	case len(found.Hits) > 0:
		l := line{found.Hits[0].File, found.Hits[0].Line}
		return fmt.Sprintf("it did not read %s, or search for the other lines that name %s", l, pattern.FindStringSubmatch(l.text())[1])
	case len(found.Skipped) > 0:
		return fmt.Sprintf("%s cannot be searched", found.Skipped[0])
	}
	return ""
}

// inProduction reports whether a line may have an effect outside tests. A file that a route
// starts in does, whatever its name.
func (r *review) inProduction(l line) bool {
	// A line may be nothing but a string, such as a class's name in a list of settings.
	isCode := l.file.IsCode(l.number) || strings.Contains(l.file.Bare(l.number), `"",`)
	return isCode && (!l.file.Own || r.isOwn(l)) &&
		(!l.file.IsTest() || slices.ContainsFunc(r.routes, func(route vuln.Evidence) bool { return route.File == l.file.Path.File }))
}

func anyLine(line) bool { return true }

func notImport(l line) bool { return !l.isImport() }
