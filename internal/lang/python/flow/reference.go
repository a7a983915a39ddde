package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/summary"
)

// A target is a dependency's symbol whose uses outside its package are looked for.
type target struct {
	dotted string
	// symbols are its definitions. Those of a class include its package's subclasses.
	symbols []Symbol
	// classes are those that it is an attribute of, if it is one.
	classes []Symbol
	// native is the compiled module that it lies in, or nil.
	native *module
	owner  *owner
}

// target resolves a dotted name. It returns nil if no installed release has it.
func (s *Solver) target(dotted string) *target {
	t := &target{dotted: dotted, symbols: slices.Clone(s.resolved(dotted))}
	name := summary.LastPart(dotted)
	if parent, nested := strings.CutSuffix(dotted, "."+name); nested {
		t.classes = slices.DeleteFunc(slices.Clone(s.resolved(parent)), func(sym Symbol) bool { return sym.kind != classSymbol })
	}
	pm, _ := s.program.Locate(dotted)
	switch {
	case pm == nil:
		return nil
	case len(t.symbols) > 0 || slices.ContainsFunc(t.classes, func(c Symbol) bool { return s.hasField(c, name, 0) }):
	case pm.Native != "":
		t.native = s.module(pm)
	default:
		return nil
	}
	t.owner = s.owner(pm.Owner)
	for _, sym := range t.symbols {
		for _, c := range sym.classes() {
			if sym.kind == classSymbol && c.frame.module.owner == t.owner && !slices.Contains(t.symbols, c.symbol()) {
				t.symbols = append(t.symbols, c.symbol())
			}
		}
	}
	return t
}

// Defines reports whether an installed release has a symbol that takes an argument, which
// may be empty. Of native code and of **kwargs that is presumed.
func (s *Solver) Defines(dotted, argument string) bool {
	t := s.target(dotted)
	if t == nil || argument == "" || argument[0] <= '9' {
		return t != nil
	}
	for _, sym := range s.resolved(dotted) {
		if initializers := s.membersOf([]Symbol{sym}, "__init__"); sym.kind == classSymbol && len(initializers) > 0 {
			sym = initializers[0]
		}
		if sym.kind != functionSymbol || slices.ContainsFunc(sym.module.code.Funcs, func(def summary.Func) bool {
			return def.Name == sym.name && slices.ContainsFunc(def.Params, func(p summary.Param) bool { return p.Name == argument || p.Kind == summary.KwArgs })
		}) {
			return true
		}
	}
	return t.native != nil
}

func (s *Solver) hasField(c Symbol, name string, depth int) bool {
	return slices.ContainsFunc(c.module.code.Classes, func(def summary.Class) bool { return def.Name == c.name && slices.Contains(def.Fields, name) }) ||
		depth < maxDenoted && slices.ContainsFunc(s.Bases(c), func(base Symbol) bool { return s.hasField(base, name, depth+1) })
}

// A reference is one use of a target.
type reference struct {
	// user is the instruction that calls it or does something else with it. If there is none, at is the place.
	user instruction
	at   site
	// how is direct if the use is resolved, and else the kind of guess.
	how link
	// called is set if user calls it, and onObject if that supplies a method's first argument.
	called, onObject bool
	// text is set for a name in a string, a template or an annotation.
	text bool
}

// builtinArity holds the most arguments that each method of a dictionary, a list or a set takes.
var builtinArity = map[string]int{
	"get": 2, "pop": 2, "setdefault": 2, "insert": 2, "update": 1, "append": 1, "extend": 1, "add": 1, "remove": 1,
	"items": 0, "keys": 0, "values": 0, "copy": 0, "clear": 0,
}

// isBuiltinShape reports whether a call looks like that of a string's or a container's method.
func isBuiltinShape(name string, call *summary.Instr) bool {
	most, known := builtinArity[name]
	if isScalarMethod(name) {
		most, known = 2, true
	}
	return known && len(call.Args) <= most && !slices.ContainsFunc(call.Args, func(arg summary.Arg) bool { return arg.Kind != summary.Plain })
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
		r.addName(summary.LastPart(sym.String()))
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
	r.findImports()
	r.findLookups()
	return r.found
}

func (r *referenceSearch) addName(name string) {
	if !slices.Contains(r.names, name) {
		r.names = append(r.names, name)
	}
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

// isRead reports whether a read is resolved to a target.
func (s *Solver) isRead(t *target, read instruction) bool {
	f := read.frame
	if len(t.classes) > 0 && read.Op == summary.Attr {
		return read.Name == summary.LastPart(t.dotted) && s.isObjectOf(f, read.A, t.classes, 0)
	}
	return overlap(s.denote(read, 0), t.symbols) ||
		s.holds(s.reg(f, read.Dst), func(v *value) bool {
			return v.frame != nil && slices.Contains(t.symbols, Symbol{v.frame.module, v.frame.def.Name, functionSymbol}) ||
				v.kind == classValue && slices.Contains(t.symbols, v.class.symbol()) || v.kind == nativeValue && v.module == t.native
		}) ||
		read.Op == summary.Attr && s.holds(s.reg(f, read.A), func(v *value) bool {
			return v.kind == moduleValue && (v.module == t.native || overlap(s.membersOf([]Symbol{{module: v.module}}, read.Name), t.symbols))
		})
}

// mayBeRead reports whether a read from an unknown value may be of the target.
func (r *referenceSearch) mayBeRead(read instruction) bool {
	f := read.frame
	if read.Op != summary.Attr || !r.isUnresolved(read) || !f.module.knows(r.target.owner) || r.isDeclaredOther(f, read.A) {
		return false
	}
	if len(r.classes) == 0 {
		return r.native != nil || slices.ContainsFunc(r.target.owner.modules, func(m *module) bool {
			return m.escaped && overlap(r.membersOf([]Symbol{{module: m}}, read.Name), r.symbols) &&
				(r.handsOn(f.module.owner, m) || r.handsOn(r.Solver.owner(r.program.Project), m))
		}) && !r.looksBuiltIn(read)
	}
	return slices.ContainsFunc(r.classes, func(sym Symbol) bool {
		return slices.ContainsFunc(sym.classes(), func(c *class) bool { return c.instantiated && (!r.looksBuiltIn(read) || r.makes(f.module.owner, c)) })
	})
}

// isUnresolved reports whether an attribute is read from a value that is unknown, or from
// an object whose class does not have it, such as a proxy.
func (s *Solver) isUnresolved(read instruction) bool {
	return s.holds(s.reg(read.frame, read.A), func(v *value) bool {
		switch v.kind {
		case unknownValue, dataValue, nativeValue, absentValue:
			return true
		case classValue, instanceValue:
			return !v.class.has(read.Name) && s.Has(s.reg(read.frame, read.Dst), s.unknown.id)
		case superValue:
			return s.Has(s.reg(read.frame, read.Dst), s.unknown.id)
		}
		return false
	})
}

// isDeclaredOther reports whether a register is a parameter whose annotation rules the target's classes out.
func (r *referenceSearch) isDeclaredOther(f *frame, reg summary.Reg) bool {
	i := int(reg - summary.FirstParam)
	if i < 0 || i >= len(f.def.Params) || len(r.code(f).writers[reg]) > 0 {
		return false
	}
	for name := range strings.SplitSeq(f.def.Params[i].Type, "|") {
		declared := slices.DeleteFunc(r.definedBy(r.denoteName(f.module, name)), func(v *value) bool { return v.kind != classValue })
		if len(declared) == 0 { // it may be an alias
			declared = slices.DeleteFunc(r.valuesOf(f.module.globals[name]), func(v *value) bool { return v.kind != classValue })
		}
		if len(declared) == 0 || slices.ContainsFunc(declared, func(v *value) bool {
			related := v.class.hasBase("typing.Protocol") || v.class.defines("__getattr__") || v.class.inherits(r.classes)
			v.class.eachDescendant(func(sub *class) { related = related || sub.inherits(r.classes) })
			return related
		}) {
			return false
		}
	}
	return true
}

func (r *referenceSearch) looksBuiltIn(read instruction) bool {
	return read.Flags&summary.OnlyCalled != 0 && isBuiltinShape(read.Name, &read.frame.def.Code[read.B])
}

// handsOn reports whether an owner's code passes or stores a module as a value.
func (s *Solver) handsOn(o *owner, m *module) bool {
	if o.handed == nil {
		o.handed = map[*module]bool{}
		for _, own := range o.modules {
			for _, f := range own.frames {
				for i := range f.def.Code {
					in := instruction{&f.def.Code[i], f}
					if !f.running || in.Op == summary.Attr || in.Op == summary.SetGlobal || in.Op == summary.Move && in.Dst != summary.Result {
						continue
					}
					for _, r := range in.operands() {
						for object := range s.Objects(s.reg(f, r)) {
							if v := s.values[object]; v.kind == moduleValue {
								o.handed[v.module] = true
							}
						}
					}
				}
			}
		}
	}
	return o.handed[m]
}

// makes reports whether an owner's code makes instances of a class, or has a function make one for it.
func (s *Solver) makes(o *owner, c *class) bool {
	return c.frame.module.owner == o || slices.ContainsFunc(c.calls, func(made caller) bool {
		return made.frame.module.owner == o || s.Has(s.reg(made.frame, summary.Result), c.instance.id) &&
			slices.ContainsFunc(made.frame.callers, func(asker caller) bool { return asker.frame.module.owner == o })
	})
}

// knows reports whether a module's code can be expected to hold a package's objects.
func (m *module) knows(pkg *owner) bool {
	if m.owner.IsProject() || m.owner == pkg || m.owner.Needs(pkg.Owner) {
		return true
	}
	if m.imported == nil {
		m.imported = map[string]bool{}
		for _, def := range m.code.Funcs {
			for _, in := range def.Code {
				if top, _, _ := strings.Cut(in.Name, "."); in.Op == summary.Import || in.Op == summary.ImportStar {
					m.imported[top] = true
				}
			}
		}
	}
	return slices.ContainsFunc(pkg.topLevel(), func(top string) bool { return m.imported[top] })
}

func (o *owner) knows(pkg *owner) bool {
	return o.IsProject() || o.Needs(pkg.Owner) || slices.ContainsFunc(o.modules, func(m *module) bool { return m.knows(pkg) })
}

func (o *owner) topLevel() []string {
	if o.tops == nil {
		o.tops = o.TopLevel()
	}
	return o.tops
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
			r.addName(user.Name)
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
		if !r.isIn(in.site()) || !named && !slices.ContainsFunc(in.Names, func(text string) bool { return strings.Contains(text, "*") }) {
			continue
		}
		if r.isObjectOf(in.frame, subject, r.classes, 0) || r.holds(r.reg(in.frame, subject), func(v *value) bool {
			return named && v == r.unknown && in.frame.module.owner.IsProject() ||
				v.kind == moduleValue && (v.module == r.native || overlap(r.membersOf([]Symbol{{module: v.module}}, name), r.symbols))
		}) {
			r.found = append(r.found, reference{user: in, at: in.site(), how: byLookup})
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

// A spelledName is a dotted name in a string, a template or an annotation.
type spelledName struct {
	text string
	at   site
	// module is set for an annotation, and is where its names are looked up.
	module  *module
	inField bool
}

// findInText finds the strings and annotations that name the target, and the templates that may.
func (r *referenceSearch) findInText(name string) {
	for _, said := range r.spelledNames()[name] {
		how := direct
		switch o := r.nodes[said.at.node].owner(); {
		case !r.isIn(said.at):
			continue
		case said.module != nil && overlap(r.denoteName(said.module, said.text), r.symbols):
			if !o.IsProject() {
				how = byFramework
			}
		case said.module == nil && strings.Contains(said.text, ".") && (strings.HasPrefix(said.text+".", r.dotted+".") || overlap(r.resolved(said.text), r.symbols)):
			if o != nil && !o.IsProject() {
				how = byString
			}
		case said.inField && len(r.classes) > 0 && (o == nil || o.IsProject()) && !isCommonName(name):
			how = byLookup
		default:
			continue
		}
		r.found = append(r.found, reference{at: said.at, how: how, text: true})
	}
}

// spelledNames returns the names in running code's strings and annotations, by each of their parts.
func (s *Solver) spelledNames() map[string][]spelledName {
	if s.spelled != nil {
		return s.spelled
	}
	s.spelled = map[string][]spelledName{}
	add := func(said spelledName) {
		for part := range strings.FieldsFuncSeq(said.text, func(r rune) bool { return r == '.' || r == ':' }) {
			s.spelled[part] = append(s.spelled[part], said)
		}
	}
	annotate := func(m *module, types []string, at site) {
		for _, name := range types {
			add(spelledName{text: name, at: at, module: m})
		}
	}
	for _, o := range s.ownerOrder {
		for _, said := range o.mentions {
			if inField := said.Kind == summary.Field; inField && o.IsProject() || strings.Contains(said.Text, ".") && said.Kind != summary.Label {
				add(spelledName{text: said.Text, at: said.site(direct), inField: inField})
			}
		}
		for _, m := range o.modules {
			for _, c := range m.classes {
				annotate(m, c.def.Types, site{node: c.node, line: c.def.Line, how: direct})
			}
		}
	}
	for _, f := range s.frames {
		// Only a decorator's framework acts on a dependency's annotations, and then the function has escaped.
		if f.module.owner.IsProject() || len(f.hidden) > 0 {
			annotate(f.module, f.def.Types, site{node: f.node, line: f.def.Line, how: direct})
		}
	}
	return s.spelled
}
