package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/summary"
	"salve/internal/lists"
	"salve/internal/notes"
)

// A reference is one use of a target.
type reference struct {
	// user is the instruction that calls it or does something else with it. If there is none, at is the place.
	user instruction
	at   site
	// how is direct if the use is resolved, and else the kind of guess.
	how link
	// called is set if user calls it, and onObject if that supplies a method's first argument.
	called, onObject bool
	// assigns is set if user gives it a value.
	assigns bool
	// text is set for a name in a string, a template or an annotation.
	text bool
}

// A referenceSearch finds the uses of one target by the owners that count.
type referenceSearch struct {
	*Solver
	*target
	counts func(*owner) bool
	found  []reference
	// names are those that it may go by, which grow as aliases are found.
	names []string
	seen  map[register]bool
}

// references returns the uses of a target in code that production may run.
func (s *Solver) references(t *target, counts func(*owner) bool) []reference {
	r := &referenceSearch{Solver: s, target: t, counts: counts, names: []string{summary.LastPart(t.dotted)}, seen: map[register]bool{}}
	for _, sym := range t.symbols {
		r.names = lists.AppendNew(r.names, summary.LastPart(sym.String()))
	}
	for i := 0; i < len(r.names); i++ {
		for _, read := range slices.Concat(s.instructions(summary.Global, r.names[i]), s.instructions(summary.Attr, r.names[i])) {
			if r.isIn(read.site()) {
				r.consider(read)
			}
		}
		r.findInText(r.names[i])
	}
	r.findCallers()
	r.findStores()
	r.findImports()
	r.findLookups()
	return r.found
}

func (r *referenceSearch) isIn(at site) bool {
	n := r.nodes[at.node]
	o := n.owner()
	if o == nil {
		o = r.Solver.owner(r.program.Project)
	}
	return (n.phase == Production || n.phase == Doubt) && r.counts(o)
}

func (r *referenceSearch) isModule() bool { return slices.ContainsFunc(r.symbols, Symbol.IsModule) }

func (r *referenceSearch) consider(read instruction) {
	switch {
	case !r.isRead(r.target, read):
		// A guess about a dependency's code that may itself never run is too far-fetched.
		if (read.frame.module.owner.IsProject() || r.nodes[read.frame.node].phase == Production) && r.mayBeRead(read) {
			r.follow(read, read.frame, read.Dst, byName)
		}
	case r.isModule():
		r.found = append(r.found, reference{user: read, at: read.site(), how: direct})
	default:
		r.follow(read, read.frame, read.Dst, direct)
	}
}

// follow records what is done with a register that holds what was read.
func (r *referenceSearch) follow(read instruction, f *frame, reg summary.Reg, how link) {
	if r.seen[register{f, reg}] {
		return
	}
	r.seen[register{f, reg}] = true
	imported := read.Flags&summary.FromImport != 0
	add := func(user instruction, called bool) {
		onObject := read.Op != summary.Attr || !r.holdsOnly(read.frame, read.A, func(v *value) bool { return v.kind == classValue })
		r.found = append(r.found, reference{user: user, at: user.site(), how: how, called: called, onObject: onObject})
	}
	users := r.code(f).readers[reg]
	if len(users) == 0 && (!imported || reg == summary.Result || f.parent == nil) {
		add(read, false)
	}
	for _, user := range users {
		switch {
		case user.Op == summary.Call && user.A == reg:
			add(user, true)
		case user.Op == summary.Move || user.Op == summary.Declare:
			r.follow(read, f, user.Dst, how)
		case user.Op == summary.SetGlobal && imported:
			r.names = lists.AppendNew(r.names, user.Name)
			if f.module.isWithin(r.roots.Libraries) && f.module.IsPackage() && !r.isService {
				r.found = append(r.found, reference{user: user, at: user.site(), how: byFramework})
			}
		default:
			add(user, false)
		}
	}
	for _, nested := range f.module.frames {
		if f.parent != nil && nested.running && nested != f && strings.HasPrefix(nested.def.Name, f.def.Name) {
			for _, in := range nested.def.Code {
				if in.Op == summary.Outer && in.B == reg && nested.outer(in.A) == f {
					r.follow(read, nested, in.Dst, how)
				}
			}
		}
	}
}

// findCallers adds the resolved calls that do not name a function, as obj(x) does not name __call__.
func (r *referenceSearch) findCallers() {
	known := map[*summary.Instr]bool{}
	for _, ref := range r.found {
		known[ref.user.Instr] = known[ref.user.Instr] || ref.called
	}
	for _, v := range r.definedBy(r.symbols) {
		// An inherited method is also that of other classes than the one which was named.
		if v.frame == nil || len(r.classes) > 0 && !isSpecial(summary.LastPart(r.dotted)) {
			continue
		}
		for _, c := range v.frame.callers {
			if user := (instruction{c.call, c.frame}); !known[c.call] && r.isIn(user.site()) && c.frame.module.knows(r.target.owner) {
				known[c.call] = true
				r.found = append(r.found, reference{user: user, at: user.site(), how: oneOfSeveral, called: true, onObject: c.bound > 0})
				if len(r.valuesOf(r.reg(c.frame, c.call.A))) == 1 {
					r.found[len(r.found)-1].how = direct
				}
			}
		}
	}
}

// findImports finds the import statements that name a module, or one within it.
func (r *referenceSearch) findImports() {
	if !r.isModule() {
		return
	}
	for _, f := range r.frames {
		for i := range f.def.Code {
			in := instruction{&f.def.Code[i], f}
			if (in.Op == summary.Import || in.Op == summary.ImportStar) && strings.HasPrefix(in.Name+".", r.dotted+".") && r.isIn(in.site()) {
				r.found = append(r.found, reference{user: in, at: in.site(), how: direct})
			}
		}
	}
}

// findLookups finds calls such as getattr(requests, method), which may give the target.
func (r *referenceSearch) findLookups() {
	name := summary.LastPart(r.dotted)
	for _, in := range r.computedReads() {
		subject := in.A
		if in.Op == summary.Call {
			subject = in.Args[0].Reg
		}
		named := slices.Contains(in.Names, name)
		if !named && !slices.ContainsFunc(in.Names, func(text string) bool { return strings.Contains(text, "*") }) || !in.frame.module.knows(r.target.owner) || !r.isIn(in.site()) {
			continue
		}
		if r.isObjectOf(in.frame, subject, r.classes, 0) || r.holds(r.reg(in.frame, subject), func(v *value) bool {
			return v == r.unknown && in.frame.module.owner.IsProject() && (named || len(r.classes) > 0 && r.isNamedByAttacker(in)) ||
				v.kind == moduleValue && (v.module == r.native || lists.Overlap(r.membersOf([]Symbol{{module: v.module}}, name), r.symbols))
		}) {
			r.found = append(r.found, reference{user: in, at: in.site(), how: byLookup})
		}
	}
}

// isNamedByAttacker reports whether getattr gives a method that is called, by a name from outside.
func (s *Solver) isNamedByAttacker(lookup instruction) bool {
	if lookup.Op != summary.Call || lookup.Flags&summary.CalledHere == 0 {
		return false
	}
	in := s.inquire(Question{Until: Doubt}, &threat{})
	clause := &notes.Clause{From: notes.FromOutside}
	return in.settled(lookup.frame, in.trace(lookup.frame, lookup.Args[1].Reg, clause), clause).floor == Shown
}

// findStores finds the assignments to a field or a property.
func (r *referenceSearch) findStores() {
	for _, store := range r.instructions(summary.SetAttr, summary.LastPart(r.dotted)) {
		switch {
		case len(r.classes) == 0 || !r.isIn(store.site()):
		case r.isObjectOf(store.frame, store.A, r.classes, 0):
			r.found = append(r.found, reference{user: store, at: store.site(), how: direct, assigns: true})
		case store.frame.module.owner.IsProject() && r.Has(r.reg(store.frame, store.A), r.unknown.id) && r.spelling(store.frame, store.A) != "self":
			r.found = append(r.found, reference{user: store, at: store.site(), how: byName, assigns: true})
		}
	}
}

// computedReads returns the instructions that may read an attribute by a string.
func (s *Solver) computedReads() []instruction {
	if s.byString == nil {
		s.byString = []instruction{}
		for _, f := range s.frames {
			for i := range f.def.Code {
				if in := (instruction{&f.def.Code[i], f}); len(in.Names) > 0 && (in.Op == summary.Lookup || in.Op == summary.Call && len(in.Args) > 1 && s.spelling(f, in.A) == "getattr") {
					s.byString = append(s.byString, in)
				}
			}
		}
	}
	return s.byString
}
