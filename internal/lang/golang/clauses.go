package golang

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/golang/calls"
	"salve/internal/lang/golang/frameworks"
	"salve/internal/lang/golang/mention"
	"salve/internal/lang/golang/taint"
	"salve/internal/notes"
	"salve/internal/reach"
)

// checkAll returns what a build shows of each precondition of a flaw.
func (a *analysis) checkAll(g *reach.Graph, l *lookup) reach.Checks {
	note, _ := reach.NoteOn(a.notes, l.finding)
	return reach.CheckClauses(notes.Note{Via: note.Via, Needs: slices.Concat(note.Needs, platformClauses(note, l.finding.Advisory))}, func(c notes.Clause) reach.Check {
		key := reach.Digest(c)
		if _, known := a.checks[key]; !known {
			a.checks[key] = a.check(g, c)
		}
		return a.checks[key]
	})
}

func (a *analysis) check(g *reach.Graph, c notes.Clause) reach.Check {
	found := reach.Check{Outcome: reach.Open}
	switch {
	case len(c.Call)+len(c.Uses) > 0:
		found = a.checkUses(g, c)
	case c.Setting == systemSetting || c.Setting == processorSetting:
		found = a.checkPlatform(c)
	case c.Route != "":
		if path, ok := a.graph.Entry(frameworks.Kind(c.Route)); ok {
			found = reach.Check{Outcome: reach.Shown, Says: "the project takes in clients at " + place(path.Steps[0]), Path: pathIn(g, path)}
		}
	}
	if found.Outcome == reach.Refuted && a.blind != nil {
		return reach.Check{Outcome: reach.Open, Says: a.blind.Why}
	}
	return found
}

// pathIn adds a path's steps to a graph.
func pathIn(g *reach.Graph, p calls.Path) reach.Path {
	return reach.Path{
		Phase: reach.Production, Trail: g.Extend(0, p.Steps...), Cost: p.Cost,
		Guessed: p.Guesses > 0, Inferred: p.Guesses > 0 && p.IsSound(), Unexposed: !p.Exposed,
	}
}

// A weighing is what one use shows of a clause.
type weighing struct {
	reach.Check
	path calls.Path
}

func (w weighing) outranks(other weighing) bool {
	switch {
	case w.Outcome != other.Outcome:
		return w.Outcome > other.Outcome
	case w.path.Exposed == other.path.Exposed && (w.Limit == "") != (other.Limit == ""):
		return w.Limit == ""
	}
	return w.path.Cost < other.path.Cost
}

// checkUses decides a clause on calls or uses by the one that comes nearest to meeting it.
func (a *analysis) checkUses(g *reach.Graph, c notes.Clause) reach.Check {
	symbols := slices.Concat(c.Call, c.Uses)
	var all []weighing
	// A refutation rests on no other code having these names.
	var names []string
	trusted := false
	for _, symbol := range symbols {
		names = append(names, symbol[strings.LastIndex(symbol, ".")+1:])
		all = append(all, a.weighMentions(c, symbol)...)
		for _, use := range a.graph.Uses(symbol) {
			if isExcepted(c, use.Package) {
				continue
			}
			answer := calls.Answer{Origin: taint.Unknown}
			if c.HasTest() && use.Called {
				answer = use.Answers[slices.Index(a.watch[symbol], testOf(c))]
			}
			all, names = append(all, a.weighUse(c, symbol, use, answer)), append(names, answer.Names...)
			trusted = trusted || answer.Origin == taint.Trusted
		}
	}
	best := weighing{Check: reach.Check{Says: "nothing outside its package uses " + reach.List(symbols)}}
	for i, w := range all {
		if i == 0 || w.outranks(best) {
			best = w
		}
	}
	if len(best.path.Steps) > 0 {
		best.Path = pathIn(g, best.path)
	}
	if best.Outcome != reach.Refuted {
		return best.Check
	}
	if why := a.unseenUse(symbols, names); why != "" {
		return reach.Check{Outcome: reach.Open, Says: why}
	}
	if trusted {
		best.Assumption = "the operator's settings, and the files and servers that they name, are not an attacker's"
	}
	return best.Check
}

func isExcepted(c notes.Clause, path string) bool {
	return slices.ContainsFunc(c.Except, func(except string) bool { return strings.HasPrefix(path+"/", except+"/") })
}

func (a *analysis) weighUse(c notes.Clause, symbol string, use calls.Use, answer calls.Answer) weighing {
	w := weighing{reach.Check{Outcome: reach.Open}, a.graph.PathTo(use, symbol)}
	at := "package " + use.Package
	if len(w.path.Steps) > 0 {
		at = place(w.path.Steps[len(w.path.Steps)-1])
	}
	switch {
	case c.From != "":
		w.Check = weighOrigin(c, symbol, at, answer.Origin)
	case c.HasTest():
		w.Check = weighLiterals(c, symbol, at, answer)
	// A dependency mostly uses a feature only if it is told to.
	case len(c.Uses) > 0 && use.Own && !use.Vague, len(c.Call) > 0 && use.Called:
		w.Outcome, w.Says = reach.Shown, fmt.Sprintf("%s uses %s", at, symbol)
	default:
		w.Says = fmt.Sprintf("%s may use %s", at, symbol)
	}
	if w.Outcome == reach.Shown && !w.path.IsSound() {
		w.Outcome, w.Says = reach.Open, w.Says+", on a path that is a guess"
	}
	return w
}

func weighOrigin(c notes.Clause, symbol, at string, origin taint.Origin) reach.Check {
	what := "data"
	if c.From == notes.FromOutsideHost {
		what = "host"
	}
	switch origin {
	case taint.Constant, taint.Trusted:
		return reach.Check{Outcome: reach.Refuted, Says: fmt.Sprintf("the %s that %s gets is fixed or the operator's in every call, as at %s", what, symbol, at)}
	case taint.Unknown:
		return reach.Check{Outcome: reach.Open, Says: fmt.Sprintf("the %s that %s gets at %s is of unknown origin", what, symbol, at)}
	}
	shown := reach.Check{Outcome: reach.Shown, Says: fmt.Sprintf("%s gets an attacker's %s at %s", symbol, what, at)}
	if origin == taint.Inferred {
		shown.Limit = "a step of the data's way there is inferred"
	}
	return shown
}

func weighLiterals(c notes.Clause, symbol, at string, answer calls.Answer) reach.Check {
	listed := slices.Concat(c.Is, c.IsNot)
	meets := func(literal string) bool {
		return slices.ContainsFunc(listed, func(value string) bool { return value == literal || value == `"`+strings.Trim(literal, "'")+`"` }) == (len(c.Is) > 0)
	}
	open := reach.Check{Outcome: reach.Open, Says: fmt.Sprintf("the value that %s gets at %s is not known", symbol, at)}
	switch met := slices.IndexFunc(answer.Literals, meets); {
	case slices.ContainsFunc(listed, notes.IsDotted): // SSA has a constant's value, and not its name
		return open
	case met >= 0:
		return reach.Check{Outcome: reach.Shown, Says: fmt.Sprintf("%s gets %s at %s", symbol, answer.Literals[met], at)}
	case answer.Origin == taint.Constant:
		return reach.Check{Outcome: reach.Refuted, Says: fmt.Sprintf("no call of %s passes such a value: %s passes %s", symbol, at, reach.List(answer.Literals))}
	}
	return open
}

// weighMentions weighs a type, a variable or a constant. The call graph has none of
// those, so it is unused only if no live code names it.
func (a *analysis) weighMentions(c notes.Clause, symbol string) (all []weighing) {
	for _, d := range a.declared(symbol).decls {
		if d.Kind == mention.Function || a.bound.Phase(d) > mention.Reflected {
			continue
		}
		all = append(all, weighing{Check: reach.Check{Outcome: reach.Open, Says: "code that may run names " + symbol}})
		for _, user := range a.bound.Users(d) {
			if path, ok := a.graph.Path(user.Symbol()); ok && user.Package.Own && !c.HasTest() && !isExcepted(c, user.Package.Path) && path.IsSound() {
				all = append(all, weighing{reach.Check{Outcome: reach.Shown, Says: fmt.Sprintf("%s uses %s", user.Symbol(), symbol)}, path})
			}
		}
	}
	return all
}

// worseChecks returns, for each clause, the finding of two builds that comes nearer to meeting it.
func worseChecks(known, other reach.Checks) reach.Checks {
	for key, check := range other {
		if check.Outcome > known[key].Outcome {
			known[key] = check
		}
	}
	return known
}
