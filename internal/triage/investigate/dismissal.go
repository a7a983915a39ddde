package investigate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/triage/codebase"
	"salve/internal/vuln"
)

var (
	// operatorFile matches the files whose input is the operator's by convention.
	operatorFile = regexp.MustCompile(`(?:^|/)(?:management/commands|migrations|alembic)/`)
	fixedHost    = regexp.MustCompile(`["']https?://\w`)
	platformWord = regexp.MustCompile(`(?i)\b(?:windows|macos)\b`)
	imageLine    = regexp.MustCompile(`(?i)^\s*(?:FROM|image:)\s`)
)

// checkRoute says why some support does not rule a route out, or returns "".
func (r *review) checkRoute(route vuln.Evidence, s support) string {
	if len(s.lines)+len(s.searches) == 0 {
		return "it gives no evidence"
	}
	file, err := r.code.Read(route.File)
	call := line{file, route.Line}
	if err != nil || !r.saw(call) {
		return "it did not read the line"
	}
	absent, notAbsent := r.showsAbsence(s.searches, &call, route)
	if absent {
		return ""
	}
	callee := bareName(route.Symbol)
	arguments, isCall := call.arguments(callee)
	variables := variablesIn(arguments)
	seeds := lists.Without(call.words(), append(codebase.Identifiers(route.Symbol), r.flaw.packages...))
	if len(arguments) == 0 && !call.isImport() { // the input may be in the receiver
		variables = seeds
	}
	if slices.ContainsFunc(s.lines, call.covers) && isCall && !call.isImport() &&
		(len(variables) == 0 && (r.takesAllInput(route) || fixedHost.MatchString(call.text())) || setsOption(arguments, r.flaw) || operatorFile.MatchString(route.File)) {
		return ""
	}
	others := slices.DeleteFunc(slices.Clone(s.lines), r.isRoute)
	if slices.ContainsFunc(others, r.setsUp) {
		return r.unread("", r.featuresIn(others), notImport)
	}
	function, _ := file.FunctionAt(route.Line)
	tied, words := tie(others, seeds, func(l line) bool {
		if !l.file.Own {
			return r.onPath(l, callee)
		}
		decorates := l.file.Path == file.Path && function.First <= l.number && l.number < function.Head
		return decorates || slices.Contains(l.words(), function.Name)
	})
	switch {
	case slices.ContainsFunc(tied, line.canRuleOut):
		return r.checkTracing(call, function, variables, words)
	case notAbsent != "":
		return notAbsent
	case len(variables) > 0:
		return fmt.Sprintf("it cites nothing that rules an attack out: an import, an unrelated line or the bare call is no evidence, "+
			"so it must show where %s comes from or is checked, or what turns the flaw off", variables[0])
	}
	return "it cites nothing that rules an attack out: an import or an unrelated line is no evidence, so it must show what turns the flaw off"
}

// readsInput matches the names of functions that take input of their own, whatever their arguments.
var readsInput = regexp.MustCompile(`(?i)^(?:run|main|start|serve|listen|get$|post$|request|fetch|open|urlopen|connect|dial|read|recv|receive|accept)`)

// takesAllInput reports whether fixed arguments leave an attacker nothing. That is not so if the
// route starts a server or reads from one, or if the way to the flaw is only guessed.
func (r *review) takesAllInput(route vuln.Evidence) bool {
	callee := bareName(route.Symbol)
	return !readsInput.MatchString(callee) && (slices.Contains(r.flaw.symbols, callee) || r.isProven())
}

// isProven reports whether the analysis found a path with no guess.
func (r *review) isProven() bool {
	v := r.finding.Verdict
	return v.HasPath() && !slices.ContainsFunc(v.Evidence, func(step vuln.Evidence) bool { return step.Guess != "" })
}

func (r *review) isRoute(l line) bool {
	return l.file.Own && slices.ContainsFunc(r.routes, func(route vuln.Evidence) bool {
		return route.File == l.file.Path.File && line{l.file, route.Line}.covers(l)
	})
}

// onPath reports whether a dependency's line is in a function that the route calls, or that the path goes through.
func (r *review) onPath(l line, callee string) bool {
	function, found := l.file.FunctionAt(l.number)
	return found && (function.Name == callee || slices.ContainsFunc(r.finding.Verdict.Evidence, func(step vuln.Evidence) bool {
		return bareName(step.Symbol) == function.Name
	}))
}

// setsUp reports whether a line of the project sets one of the flaw's features, starts the
// package, or chooses the platform of a flaw that depends on it.
func (r *review) setsUp(l line) bool {
	switch {
	case !r.isOwn(l) || !r.inProduction(l) || !l.canRuleOut():
		return false
	case l.file.IsSource():
		return setsOption([]string{strings.TrimRight(l.statement(), ");")}, terms{features: r.flaw.features})
	}
	return anyWord(slices.Concat(r.flaw.features, r.flaw.packages)...).MatchString(l.text()) ||
		imageLine.MatchString(l.text()) && platformWord.MatchString(r.flaw.text)
}

// featuresIn returns the flaw's features that some lines name. Another line could set them otherwise.
func (r *review) featuresIn(lines []line) (features []string) {
	for _, l := range lines {
		features = append(features, lists.Common(r.flaw.features, l.words())...)
	}
	return lists.Set(features)
}

// tie returns the lines that pass a test, lie in a function that the seeds name, or share a
// word with the seeds or with a line that is tied already. It also returns all those words.
func tie(lines []line, seeds []string, passes func(line) bool) (tied []line, words []string) {
	words = seeds
	for left := slices.Clone(lines); ; {
		i := slices.IndexFunc(left, func(l line) bool {
			function, _ := l.file.FunctionAt(l.number)
			return !l.isImport() && (passes(l) || lists.Overlap(l.words(), words) || slices.Contains(seeds, function.Name))
		})
		if i < 0 {
			return tied, words
		}
		tied, words = append(tied, left[i]), slices.Concat(words, left[i].words())
		left = slices.Delete(left, i, i+1)
	}
}

// checkTracing demands that a model which argues from a call's input has read all that could
// give the input another value: the function up to the call, the file's other assignments,
// and every caller if the input is a parameter.
func (r *review) checkTracing(call line, function codebase.Function, variables, words []string) string {
	names := anyWord(variables...)
	for n := 1; n <= call.file.Len(); n++ {
		l := line{call.file, n}
		target, _, assigns := strings.Cut(call.file.Bare(n), "=")
		before := function.Head <= n && n < call.number && (function.Head > 0 || names.MatchString(call.file.Bare(n)))
		// Elsewhere, only an assignment to a global or to an attribute can matter.
		elsewhere := assigns && names.MatchString(target) && !strings.Contains(target, "(") &&
			(strings.Contains(target, ".") || target == strings.TrimLeft(target, " \t") || strings.ToUpper(target) == target)
		if (before || elsewhere) && call.file.IsCode(n) && !l.isImport() && !r.saw(l) {
			return fmt.Sprintf("it did not read %s, which may affect the call", l)
		}
	}
	if function.Name == "" {
		return ""
	}
	parameters, _ := line{call.file, function.Head}.arguments(function.Name)
	if !lists.Overlap(telling(codebase.Identifiers(strings.Join(parameters, " "))), words) {
		return ""
	}
	return r.unread("", []string{function.Name}, func(l line) bool {
		_, declares := l.file.Declares(l.number)
		return l.file.IsSource() && !l.isImport() && !declares
	})
}

// checkUses says why some support does not rule out a flaw to which no route is known, or returns "".
func (r *review) checkUses(s support) string {
	absent, notAbsent := r.showsAbsence(s.searches, nil, vuln.Evidence{})
	own := slices.DeleteFunc(slices.Clone(s.lines), func(l line) bool { return !r.isOwn(l) })
	tied := r.aboutPackage(own)
	settles := func(l line) bool {
		arguments, _ := l.arguments("")
		return l.canRuleOut() && (len(variablesIn(arguments)) == 0 && !strings.Contains(l.statement(), "().") ||
			setsOption(arguments, r.flaw) || checksOrConverts.MatchString(l.statement()))
	}
	switch {
	case absent && r.hasAllSource():
		return ""
	case absent && !slices.ContainsFunc(tied, line.canRuleOut):
		return "a dependency whose source is not at hand may use what it searched for, so it must also cite how the project uses the dependency"
	case absent, slices.ContainsFunc(tied, settles), slices.ContainsFunc(own, r.setsUp):
	case notAbsent != "":
		return notAbsent
	case len(own) == 0:
		return "it cites none of the project's own code"
	default:
		return "it cites nothing that rules an attack out: an import, an unrelated line or a bare call is no evidence"
	}
	return r.checkOtherUses(own)
}

// checkOtherUses demands that a model has read each line that names the flaw, or if that has no
// names, each that uses the package. It is for where the analysis has not listed every route.
func (r *review) checkOtherUses(cited []line) string {
	if len(r.flaw.all()) > 0 {
		return r.unread("", r.flaw.all(), notImport)
	}
	return r.unread("", r.packageWords(cited), func(l line) bool { return l.file.IsSource() && !l.isImport() })
}

// hasAllSource reports whether the code of the package, and of the one that brings it in, can be searched.
func (r *review) hasAllSource() bool {
	return !slices.ContainsFunc(r.dependencies(), func(name string) bool { return !r.code.HasSourceOf(r.ctx, name) })
}

// dependencies names the package, and then its parent if it has one.
func (r *review) dependencies() []string {
	pkg := r.finding.Package
	return append([]string{pkg.Name}, pkg.Via[max(len(pkg.Via)-1, 0):]...)
}

// aboutPackage returns the lines that use the package or name the flaw, and those that are tied to them.
func (r *review) aboutPackage(lines []line) []line {
	names := anyWord(slices.Concat(r.packageWords(lines), r.flaw.all())...)
	tied, _ := tie(lines, nil, func(l line) bool { return names.MatchString(l.text()) })
	return tied
}

// packageWords returns the names of the package and of the direct dependency that brings
// it in, and the names that the files of some lines import from them.
func (r *review) packageWords(lines []line) []string {
	packages := slices.Clone(r.flaw.packages)
	if parent := r.finding; len(parent.Package.Via) > 0 {
		parent.Package = vuln.Package{Ecosystem: parent.Package.Ecosystem, Name: parent.Package.Via[0]}
		packages = append(packages, cmp.Or(importName(parent), parent.Package.Name))
	}
	words, names := slices.Clone(packages), anyWord(packages...)
	for _, l := range lists.DistinctBy(lines, func(l line) codebase.Path { return l.file.Path }) {
		for n := 1; n <= l.file.Len(); n++ {
			if at := (line{l.file, n}); names.MatchString(at.text()) && at.isImport() {
				words = append(words, importedBy(at)...)
			}
		}
	}
	return lists.Set(words)
}

// pathPart matches the parts of an import that only lead to a name.
var pathPart = regexp.MustCompile(`\w+(?:\.|::)|^from\s+\S+`)

func importedBy(l line) []string {
	return lists.Without(telling(codebase.Identifiers(pathPart.ReplaceAllString(l.statement(), ""))), []string{"require"})
}
