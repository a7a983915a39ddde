package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/framework"
	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
	"salve/internal/lists"
	"salve/internal/notes"
	"salve/internal/reach"
)

// Check decides one clause of a note on a package, by the code that was read.
func (s *Solver) Check(c notes.Clause, pkg *program.Owner) reach.Check {
	in := s.inquire(Question{Until: Doubt}, &threat{})
	var check reach.Check
	switch {
	case len(c.Call)+len(c.Uses) > 0:
		check = in.checkUses(c, pkg)
	case len(c.Filter) > 0:
		check = in.checkFilter(c, pkg)
	case c.Setting != "":
		check = in.checkSetting(c)
	case len(c.Command) > 0:
		check = s.checkCommand(c.Command)
	case c.Route != "":
		check = s.checkRoute(framework.Kind(c.Route))
	default:
		check = s.checkNames(c.Names, c.Except, pkg)
	}
	if check.Outcome == Refuted && in.threat.trusted {
		check.Assumption = TrustsOperator
	}
	if check.Outcome == Shown && in.threat.isInferred(check.Says) {
		check.Limit = InfersData
	}
	return check
}

func (s *Solver) checkRoute(kind framework.Kind) reach.Check {
	var best Path
	for _, r := range s.routes {
		if r.kind == kind {
			best = best.or(s.attackPath(r.target))
		}
	}
	if best.Phase == Unreached && kind == framework.HTTP && len(s.listeners) > 0 {
		// A server may have only a dependency's routes, such as those of static files.
		at := s.nodes[s.listeners[0].frame.node].place(s.listeners[0].Line)
		at.Symbol, at.EntryPoint = "a request to the server", true
		return reach.Check{Outcome: Shown, Path: reach.Path{Phase: Production, Trail: s.graph.Extend(0, at)}}
	}
	if best.Phase == Unreached {
		return reach.Check{Outcome: Open}
	}
	return reach.Check{Outcome: Shown, Path: s.Record(Use{Path: best})}
}

func (s *Solver) checkNames(names, except []string, pkg *program.Owner) reach.Check {
	if at, named := s.Names(pkg, names, except); named {
		return reach.Check{Outcome: Open, Says: fmt.Sprintf("%s is named at %s", at.Symbol, reach.Place(at))}
	}
	return reach.Check{Says: "no code, template or setting names " + reach.List(names), Assumption: "none is supplied from elsewhere"}
}

// checkUses decides a clause on the calls of some symbols, or on any use of them.
func (in *inquiry) checkUses(c notes.Clause, pkg *program.Owner) reach.Check {
	names, except := slices.Concat(c.Call, c.Uses), lists.Map(c.Except, ecosystem.PyPI.Normalize)
	var worst Use
	var calls []lastStep
	var present []string
	says, installed, isOwn := "", false, false
	for _, name := range names {
		top, _, _ := strings.Cut(name, ".")
		installed = installed || in.program.Installed(top) != nil
		t := in.target(name)
		if t == nil {
			continue
		}
		present, isOwn = append(present, name), isOwn || t.owner.Owner == pkg
		counts := func(o *owner) bool { return o.Owner != pkg && o != t.owner && !slices.Contains(except, o.Package.Name) }
		for _, ref := range in.references(t, counts) {
			// A template passes no arguments, and what only has an attribute read is not called.
			if len(c.Call) > 0 && (ref.text && ref.how == byLookup && c.HasTest() || ref.how == byName && !ref.called && ref.user.Op == summary.Attr || ref.assigns) {
				continue
			}
			use, at := in.weigh(t, ref, &c)
			last := lastStep{at: at.as(ref.how), symbol: name}
			use.Path = use.Path.then(last)
			if use.Outcome > Refuted && !ref.text {
				calls = append(calls, lastStep{at: ref.at.as(ref.how), symbol: name})
			}
			if next := worst.worse(use); next.Path != worst.Path || next.Outcome != worst.Outcome {
				worst, says = next, in.describe(name, ref, use)
			}
		}
	}
	if isOwn && worst.Outcome == Refuted {
		if at, runs := in.runsAsProgram(pkg); runs {
			return reach.Check{Outcome: Open, Says: fmt.Sprintf("%s may be run as a program at %s", pkg.Package.Name, reach.Place(at))}
		}
	}
	switch worst.calls = calls; {
	case installed && len(present) == 0:
		return reach.Check{Outcome: Open, Says: "this release lacks " + reach.List(names)}
	case !installed:
		return reach.Check{}
	case worst.Path.Phase == Unreached:
		return reach.Check{Says: "no code outside " + pkg.Package.Name + " uses " + reach.List(present)}
	}
	return reach.Check{Outcome: worst.Outcome, Says: says, Path: in.Record(worst)}
}

func (in *inquiry) describe(name string, ref reference, use Use) string {
	place := in.where(ref.at)
	switch facts := strings.Join(use.Facts, " and "); {
	case use.Outcome == Refuted:
		return fmt.Sprintf("each call of %s is safe, as at %s, where %s", name, place, cmp.Or(facts, "the argument is not given"))
	case ref.how != direct:
		return fmt.Sprintf("%s may be used at %s", name, place)
	case use.Outcome == Shown && !strings.Contains(name, "."):
		return "" // that a package is used goes without saying
	case facts != "":
		return fmt.Sprintf("in the call of %s at %s %s", name, place, facts)
	}
	return fmt.Sprintf("%s is used at %s", name, place)
}

// weigh returns how one reference stands to a clause, with the path to its site.
func (in *inquiry) weigh(t *target, ref reference, c *notes.Clause) (Use, site) {
	use, at := Use{Outcome: Shown}, ref.at
	if ref.text {
		use.Path = in.attackPath(at.node)
	} else {
		use.Path, at = in.pathToUse(ref.user)
	}
	switch {
	case len(c.Call) > 0 && !ref.called:
		use.Outcome = Open // it is handed on
	case c.HasTest():
		// Where the callers decide, the path is the one through them.
		traced := in.back(ref.user.frame, []demand{in.given(t, ref, c)})
		if use.Outcome, use.Facts = traced.Outcome, traced.Facts; traced.Path.tail != nil {
			use.Path, at = traced.Path, ref.at
		}
	}
	o := in.nodes[ref.at.node].owner()
	if ref.how != direct || use.Path.Phase != Production || o != nil && !o.IsProject() && use.Path.Guessed() ||
		use.Path.unexposed && in.isUndeployed(in.nodes[ref.at.node]) {
		use.Outcome = min(use.Outcome, Open)
	}
	return use, at
}

// given traces the argument that a clause tests, at one call of a target.
func (in *inquiry) given(t *target, ref reference, clause *notes.Clause) demand {
	c, f := caller{frame: ref.user.frame, call: ref.user.Instr}, in.signature(t)
	if f != nil && f.takesSelf() && (ref.onObject || f.def.Params[0].Name == "cls" || len(t.classes) == 0) {
		c.bound = 1
	}
	wanted := input{name: clause.Argument}
	if clause.Default != "" {
		omitted := (&tracer{inquiry: in, clause: clause}).literal(summary.SourceLiteral(clause.Default))
		wanted.omitted, wanted.omittedFact = omitted.floor, omitted.fact
	} else if len(clause.IsNot) > 0 {
		wanted.omitted = Open
	}
	var d demand
	switch position, err := strconv.Atoi(clause.Argument); {
	case clause.Argument == notes.KeywordNames:
		d = in.keywordNames(c, clause, 0)
	case clause.Argument == notes.AnyPositional:
		for _, arg := range c.call.Args {
			if arg.Kind == summary.Plain || arg.Kind == summary.Spread {
				d.join(in.trace(c.frame, arg.Reg, clause))
			}
		}
	case err == nil && position > 0:
		c.bound = 0
		d = in.argumentFor(c, position-1, wanted, clause)
		if len(c.call.Args) > 0 && (position > len(c.call.Args) || c.call.Args[position-1].Kind == summary.Named) {
			d.raise(Open, "") // it may be given by its name
		}
	case f == nil:
		// Its place among the positional arguments is not known.
		d = in.argumentFor(c, -1, wanted, clause)
		if len(c.call.Args) > 0 && c.call.Args[0].Kind != summary.Named && !slices.ContainsFunc(c.call.Args, func(arg summary.Arg) bool { return arg.Name == clause.Argument }) {
			d.raise(Open, "")
		}
	case f.paramIndex(clause.Argument) < 0 && !f.takesKeywords():
		d = untraced
	default:
		d = in.pass(demand{clause: clause, inputs: []input{wanted}}, f, c)
	}
	if in.Symbol.module = t.owner.anyModule(); clause.Attribute != "" && in.Symbol.module != nil && in.assignedOutside(clause) {
		d.raise(Open, "may be set through the attribute "+clause.Attribute)
	}
	d.clause = clause
	return d
}

func (o *owner) anyModule() *module {
	if len(o.modules) == 0 {
		return nil
	}
	return o.modules[0]
}

// signature returns the function whose parameters a call of a target fills, or nil.
func (s *Solver) signature(t *target) *frame {
	values := s.definedBy(s.resolved(t.dotted))
	for _, sym := range s.resolved(t.dotted) {
		// A module may export an object's method.
		if sym.kind == variableSymbol {
			values = append(values, s.valuesOf(sym.module.globals[sym.name])...)
		}
	}
	for _, v := range values {
		if v.frame != nil {
			return v.frame
		}
		if v.kind != classValue {
			continue
		}
		for _, ancestor := range v.class.lineage {
			if frames := ancestor.frame.module.framesNamed(ancestor.def.Name + ".__init__"); len(frames) > 0 {
				return frames[0]
			}
		}
	}
	return nil
}
