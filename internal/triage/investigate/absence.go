package investigate

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/triage/codebase"
	"salve/internal/triage/toolbox"
	"salve/internal/vuln"
)

// showsAbsence reports whether one of the searches shows that something which an attack needs
// is absent, and else says why the first does not. call is the route's line, or nil if there is no route.
func (r *review) showsAbsence(searches []toolbox.Search, call *line, route vuln.Evidence) (absent bool, why string) {
	for _, search := range searches {
		fault := r.checkSearch(search, call, route)
		if fault == "" {
			absent, r.searches = true, lists.AppendNew(r.searches, search.Text)
		} else if why == "" {
			why = fmt.Sprintf("its search for %q shows no absence: %s", toolbox.Shorten(search.Text, maxCodeBytes), fault)
		}
	}
	return absent, why
}

func (r *review) checkSearch(search toolbox.Search, call *line, route vuln.Evidence) string {
	inParent := slices.ContainsFunc(r.finding.Package.Via, func(name string) bool {
		return strings.EqualFold(name, search.Package) || strings.HasPrefix(search.Package, name+"@")
	})
	switch found := search.Found; {
	case r.finding.Verdict.Reason == vuln.ReasonUnreadCode:
		return "some code that could reach the flaw cannot be read"
	case search.Package != "" && !inParent:
		return "it searched " + search.Package + ", and not the code that uses the package"
	case found.More || found.Searched == 0 || len(found.Skipped) > 0:
		return "it was not complete"
	}
	caller := r.uncalledFunction(search, call)
	for _, hit := range search.Found.Hits {
		l := line{hit.File, hit.Line}
		if name, _ := l.file.Declares(l.number); r.inProduction(l) && (caller == "" || name != caller) {
			return fmt.Sprintf("it matches %s", l)
		}
	}
	if caller != "" {
		return r.unread("", []string{caller}, anyLine)
	}
	names := slices.DeleteFunc(r.flaw.all(), func(name string) bool { return !looksFor(search, name) || !r.isInPackage(name) })
	if len(names) == 0 {
		return "it looks for no function, option or setting that the advisory or the note names"
	}
	return r.checkAbsent(names, search, route)
}

// checkAbsent says why it proves nothing that the project lacks some of the flaw's names, or returns "".
func (r *review) checkAbsent(names []string, search toolbox.Search, route vuln.Evidence) string {
	symbols := lists.Common(names, r.flaw.symbols)
	if len(symbols) == len(names) && (r.isProven() || slices.Contains(r.flaw.symbols, bareName(route.Symbol))) {
		return "the path reaches the flaw without the project naming " + symbols[0]
	}
	if callee := bareName(route.Symbol); slices.Contains(r.flaw.all(), callee) && !slices.ContainsFunc(names, r.isOption) {
		return fmt.Sprintf("the route calls %s, which is another way to the flaw", callee)
	}
	withheld := slices.IndexFunc(search.Found.Withheld, func(at codebase.Path) bool { return path.Base(at.File) != "salve.toml" })
	if withheld >= 0 && slices.ContainsFunc(names, func(name string) bool { return name == strings.ToUpper(name) }) {
		return fmt.Sprintf("the setting may be in %s, which is withheld", search.Found.Withheld[withheld])
	}
	if !slices.ContainsFunc(names, func(name string) bool { return !r.flaw.isSafeguard(name) }) {
		return names[0] + " may be a safeguard, without which the flaw is open"
	}
	// The pattern may be narrower than the name, and miss an alias or another spelling.
	why := r.unread("", names, anyLine)
	for _, dependency := range r.dependencies() {
		if r.code.HasSourceOf(r.ctx, dependency) {
			why = cmp.Or(why, r.unread(dependency, names, func(l line) bool { return callsAny(l, names) }))
		}
	}
	return why
}

// callsAny reports whether a line of source calls a function or makes a class of one of these names.
func callsAny(l line, names []string) bool {
	declared, _ := l.file.Declares(l.number)
	text := strings.TrimSpace(l.file.Bare(l.number))
	return l.file.IsSource() && !strings.HasPrefix(text, "class ") &&
		slices.ContainsFunc(names, func(name string) bool { return name != declared && strings.Contains(text, name+"(") })
}

var regexpEscape = regexp.MustCompile(`\\[a-zA-Z]`)

// looksFor reports whether a search's pattern matches a name, or has it as a part.
func looksFor(search toolbox.Search, name string) bool {
	return search.Pattern.MatchString(name) || slices.Contains(codebase.Identifiers(regexpEscape.ReplaceAllString(search.Text, " ")), name)
}

// isInPackage tells a name of the package's from one that only its advisory uses, such as
// ReDoS. Without the source, any may be.
func (r *review) isInPackage(name string) bool {
	found, err := r.code.Search(r.ctx, codebase.Query{Pattern: anyWord(name), Literal: name, Package: r.finding.Package.Name, Limit: 1})
	return err != nil || len(found.Hits) > 0
}

// isOption reports whether a name is no function or class that the package defines.
func (r *review) isOption(name string) bool {
	definition := regexp.MustCompile(`\b(?:def|class|fn|func|function)\s+` + regexp.QuoteMeta(name) + `\b`)
	found, err := r.code.Search(r.ctx, codebase.Query{Pattern: definition, Literal: name, Package: r.finding.Package.Name, Limit: 1})
	return err == nil && len(found.Hits) == 0
}

// uncalledFunction returns the name of the function around a route's line, if the search looks
// for its callers and nothing else could start it: it is no method, has no decorator, and the
// analysis knows of no entry point that leads to the flaw.
func (r *review) uncalledFunction(search toolbox.Search, call *line) string {
	if call == nil || search.Package != "" || slices.ContainsFunc(r.finding.Verdict.Evidence, func(step vuln.Evidence) bool { return step.EntryPoint }) {
		return ""
	}
	function, found := call.file.FunctionAt(call.number)
	head := call.file.Bare(function.Head)
	isMethod := strings.TrimLeft(head, " \t") != head || strings.HasPrefix(head, "func (")
	if !found || isMethod || function.First != function.Head || slices.Contains([]string{"", "main", "init"}, function.Name) || !looksFor(search, function.Name) {
		return ""
	}
	return function.Name
}
