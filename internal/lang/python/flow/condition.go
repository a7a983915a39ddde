package flow

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/reach/shortest"
)

// An Outcome says whether a condition on a call is met.
type Outcome = reach.Outcome

// The outcomes, from the safest to the worst.
const (
	Refuted = reach.Refuted
	Open    = reach.Open
	Shown   = reach.Shown
)

// A Use is the worst way in which a symbol is called.
type Use struct {
	Outcome Outcome
	// Path leads to that call, or to a refuted one. It is Unreached if there is no call.
	Path Path
	// Facts say what the arguments were found to be.
	Facts []string
	// Trusted is set if the operator was taken to be, and Inferred if the attacker's data was followed by a name.
	Trusted, Inferred bool
	// calls are all those that may meet the condition.
	calls []lastStep
}

// A Question asks whether a symbol is called so that every clause holds.
type Question struct {
	Symbol  Symbol
	Clauses []notes.Clause
	// Until is the last phase whose calls count.
	Until reach.Phase
	// Except, if set, is a dependency whose own calls do not count.
	Except *program.Owner
}

// maxCallsChecked bounds the calls looked at for one question. Those beyond it
// leave the condition open.
const maxCallsChecked = 5000

// maxCallDepth bounds the calls that a result is followed into.
const maxCallDepth = 4

// Ask follows the arguments of each call of a symbol back through its callers.
func (s *Solver) Ask(q Question) Use {
	in := s.inquire(q, &threat{})
	var worst Use
	switch q.Symbol.kind {
	case functionSymbol:
		for _, f := range q.Symbol.module.frames {
			if f.def.Name == q.Symbol.name && f.running {
				worst = worst.worse(in.begin(f, in.entries(f), f.node))
			}
		}
	case classSymbol:
		for _, c := range q.Symbol.classes() {
			worst = worst.worse(in.construction(c))
		}
	default:
		if path := s.reach(q.Symbol); path.Phase != Unreached && path.Phase <= q.Until {
			worst = Use{Outcome: Open, Path: path}
		}
	}
	worst.Trusted, worst.Inferred = in.threat.trusted, in.threat.isInferred(strings.Join(worst.Facts, " "))
	return worst
}

// worse returns the use with the worse outcome, and of equals the better shown.
func (u Use) worse(other Use) Use {
	if other.Path.Phase != Unreached && (other.Outcome > u.Outcome || other.Outcome == u.Outcome && other.Path.Before(u.Path)) {
		return other
	}
	return u
}

type inquiry struct {
	*Solver
	Question
	budget, steps, depth int
	// known holds the answers of back, and the zero Use while one is being found.
	known map[string]Use
	// threat is nil unless the question is what an attacker controls.
	threat *threat
}

func (s *Solver) inquire(q Question, model *threat) *inquiry {
	return &inquiry{Solver: s, Question: q, budget: maxCallsChecked, known: map[string]Use{}, threat: model}
}

// entries are the ways into a function or a class.
type entries struct {
	// calls are resolved to it, and namesakes have an unknown receiver.
	calls, namesakes []caller
	// hidden are the places from which calls that are not seen can come.
	hidden []site
}

// A demand is what is known of one clause, at one point on the way back.
type demand struct {
	clause *notes.Clause
	// floor is the outcome whatever the callers pass, and fact the reason.
	floor Outcome
	fact  string
	// inputs are the parameters that can raise it.
	inputs []input
}

// An input is a parameter, or a keyword that **kwargs passes on.
type input struct {
	name string
	// omitted is the outcome when a keyword is not given.
	omitted     Outcome
	omittedFact string
}

func (d *demand) raise(outcome Outcome, fact string) {
	if outcome > d.floor || outcome == d.floor && d.fact == "" {
		d.floor, d.fact = outcome, fact
	}
}

func (in *inquiry) counts(at site) bool {
	phase := in.nodes[at.node].phase
	return phase != Unreached && phase <= in.Until
}

// entries returns the calls of f, those on unknown receivers included.
func (in *inquiry) entries(f *frame) entries {
	found := entries{calls: slices.Clone(f.callers), hidden: slices.Clone(f.hidden)}
	bound := 0
	if f.takesSelf() {
		bound = 1
	}
	for _, id := range f.names {
		name := in.nameOrder[id-1].text
		found.hidden = append(found.hidden, in.name(name).opaque...)
		for _, read := range in.instructions(summary.Attr, name) {
			if read.Flags&summary.NeverCalled != 0 && f.forms[getterValue-functionValue] == nil || !in.Has(in.reg(read.frame, read.A), in.unknown.id) && !in.Has(in.reg(read.frame, read.A), in.declaredScalar.id) {
				continue
			}
			if how := shapeOf(read.frame, read.Instr); read.Flags&summary.OnlyCalled == 0 {
				found.hidden = append(found.hidden, read.site().as(byName))
			} else if how.reaches(f.form(boundValue)) {
				found.namesakes = append(found.namesakes, caller{read.frame, &read.frame.def.Code[read.B], bound})
			}
		}
	}
	return found
}

func (in *inquiry) construction(c *class) Use {
	ways := entries{calls: c.calls, hidden: c.hidden}
	if c.frame.module.owner.IsProject() && len(c.calls) == 0 && in.Except == nil {
		ways.hidden = append(slices.Clone(ways.hidden), c.made.as(byFramework))
	}
	var worst Use
	inits := in.valuesOf(in.instanceAttribute(c, "__init__"))
	for _, init := range inits {
		// A subclass's own __init__ may take other arguments than the clauses mean.
		if init.frame != nil && (c.def.Name == in.Symbol.name || init.frame.module.owner == in.Symbol.module.owner) {
			worst = worst.worse(in.begin(init.frame, ways, c.node))
		} else {
			worst = worst.worse(in.begin(nil, ways, c.node))
		}
	}
	if len(inits) == 0 {
		worst = in.begin(nil, ways, c.node)
	}
	return worst
}

// begin checks the ways into the symbol itself. f is nil if its parameters are
// not known.
func (in *inquiry) begin(f *frame, ways entries, target shortest.Node) Use {
	excepted := func(at site) bool {
		o := in.nodes[at.node].owner()
		return in.Except != nil && (o == nil || o.Owner == in.Except)
	}
	for _, calls := range []*[]caller{&ways.calls, &ways.namesakes} {
		*calls = slices.DeleteFunc(slices.Clone(*calls), func(c caller) bool { return excepted(c.frame.at(c.call)) })
	}
	ways.hidden = slices.DeleteFunc(slices.Clone(ways.hidden), excepted)
	demands := make([]demand, len(in.Clauses))
	for i := range in.Clauses {
		clause := &in.Clauses[i]
		demands[i] = demand{clause: clause, inputs: []input{{name: clause.Argument}}}
		if f == nil || f.paramIndex(clause.Argument) < 0 && !f.takesKeywords() {
			demands[i] = demand{clause: clause, floor: Open}
		} else if clause.Attribute != "" && in.assignedOutside(clause) {
			demands[i].raise(Open, "may be set through the attribute "+clause.Attribute)
		}
	}
	return in.through(f, ways, demands, target)
}

func (f *frame) takesKeywords() bool {
	return len(f.def.Params) > 0 && f.def.Params[len(f.def.Params)-1].Kind == summary.KwArgs
}

// assignedOutside reports whether code beyond the symbol's package assigns the
// clause's attribute a value that may meet it.
func (in *inquiry) assignedOutside(clause *notes.Clause) bool {
	return in.setByName[clause.Attribute] || slices.ContainsFunc(in.instructions(summary.SetAttr, clause.Attribute), func(store instruction) bool {
		own := in.Symbol.module.owner
		if store.frame.module.owner == own || !in.counts(store.site()) ||
			!in.holds(in.reg(store.frame, store.A), func(v *value) bool {
				return v.kind == unknownValue || v.class != nil && slices.ContainsFunc(v.class.lineage, func(c *class) bool { return c.frame.module.owner == own })
			}) {
			return false
		}
		d := in.trace(store.frame, store.B, clause)
		return d.floor > Refuted || len(d.inputs) > 0
	})
}

// through returns the worst use among the ways into f, given what its
// parameters would have to be.
func (in *inquiry) through(f *frame, ways entries, demands []demand, target shortest.Node) Use {
	var worst Use
	var calls []lastStep
	blind := unseen(demands)
	for _, at := range ways.hidden {
		if in.counts(at) {
			worst = worst.worse(conclude(blind, in.attackPath(at.node).then(lastStep{at: at, to: target})))
		}
	}
	follow := func(c caller, how link) {
		at := c.frame.at(c.call).as(how)
		if !in.counts(at) {
			return
		}
		passed := blind
		if in.budget--; in.budget >= 0 || c.frame.module.owner.IsProject() && in.budget > -maxCallsChecked {
			passed = make([]demand, len(demands))
			for i, d := range demands {
				passed[i] = in.pass(d, f, c)
			}
		}
		use := in.back(c.frame, passed)
		calls = keepCall(calls, lastStep{at: at, to: target}, c.frame.module.owner.IsProject(), use)
		use.Path = use.Path.then(lastStep{at: at, to: target})
		worst = worst.worse(use)
	}
	for _, c := range ways.calls {
		follow(c, direct)
	}
	for _, c := range ways.namesakes {
		// Once the condition is open, a guess in another library adds nothing.
		if worst.Outcome == Refuted || c.frame.module.owner.IsProject() {
			follow(c, byName)
		}
	}
	worst.calls = calls
	return worst
}

// back returns the worst use of f, given what is known at one of its calls.
func (in *inquiry) back(f *frame, demands []demand) Use {
	decided := !slices.ContainsFunc(demands, func(d demand) bool { return len(d.inputs) > 0 })
	if decided || slices.ContainsFunc(demands, func(d demand) bool { return d.floor == Refuted && len(d.inputs) == 0 }) {
		return conclude(demands, in.attackPath(f.node))
	}
	key := fmt.Sprint(f.node, demands)
	if use, known := in.known[key]; known {
		return use
	}
	in.known[key] = Use{}
	ways := in.entries(f)
	use := in.through(f, ways, demands, f.node)
	if use.Path.Phase == Unreached || f.module.owner.IsProject() && in.hasOutsideCallers(f) {
		use = use.worse(conclude(unseen(demands), in.attackPath(f.node)))
	}
	in.known[key] = use
	return use
}

// handlerName matches the names and first parameters by which platforms find a function.
var handlerName = regexp.MustCompile(`(?i)handle|^(event|evt|cloud_?event|request|req|environ|scope|payload|message|msg|job|main|application|app|predict|invoke)$|_fn$|^on_`)

// hasOutsideCallers reports whether a function of the project may be called by
// others than those that are seen: by a library's users, or by a platform.
func (in *inquiry) hasOutsideCallers(f *frame) bool {
	if !f.isPublic() {
		return false
	}
	params := f.def.Params
	if f.takesSelf() {
		params = params[1:]
	}
	if in.isPackaged(f.module) || handlerName.MatchString(summary.LastPart(f.def.Name)) || len(params) > 0 && handlerName.MatchString(params[0].Name) {
		return true
	}
	// A call that only tries the module out says nothing of its real callers.
	return !in.scripts[f.module.Module] && !slices.ContainsFunc(f.callers, func(c caller) bool {
		return c.frame != f.module.main && in.counts(c.frame.at(c.call))
	})
}

// unseen returns the demands as they stand when the caller is not known.
func unseen(demands []demand) []demand {
	open := slices.Clone(demands)
	for i, d := range open {
		if len(d.inputs) > 0 {
			open[i].raise(Open, "")
			open[i].inputs = nil
		}
	}
	return open
}

func conclude(demands []demand, path Path) Use {
	use := Use{Outcome: Shown, Path: path}
	for _, d := range demands {
		use.Outcome = min(use.Outcome, d.floor)
	}
	for _, d := range demands {
		switch {
		case d.floor != use.Outcome || d.floor == Refuted && len(d.inputs) > 0:
		case d.fact != "":
			use.Facts = append(use.Facts, subjectOf(d.clause)+" "+d.fact)
		case d.floor == Open:
			use.Facts = append(use.Facts, subjectOf(d.clause)+" could not be traced")
		}
	}
	return use
}

// subjectOf returns how a sentence names the argument that a clause tests.
func subjectOf(c *notes.Clause) string {
	switch {
	case c.Argument == notes.KeywordNames:
		return "each keyword's name"
	case c.Argument == notes.AnyPositional:
		return "an argument"
	case c.Argument != "" && c.Argument[0] <= '9':
		return "argument " + c.Argument
	}
	return c.Argument
}

// keepCall adds a call that may meet the condition to those that are known. For a
// dependency's call it adds the ones before it, if the condition rests on them.
func keepCall(known []lastStep, call lastStep, inProject bool, before Use) []lastStep {
	switch {
	case before.Outcome == Refuted:
		return known
	case inProject || len(before.calls) == 0:
		return append(known, call)
	}
	return append(known, before.calls[:min(len(before.calls), max(0, maxCallsChecked-len(known)))]...)
}
