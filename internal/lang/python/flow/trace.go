package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/summary"
	"salve/internal/notes"
)

// Bounds on the assignments followed for one argument, and for one question.
const (
	maxTraceSteps    = 400
	maxQuestionSteps = 50_000
)

// A tracer follows one value back through the assignments that can give it.
type tracer struct {
	*inquiry
	clause *notes.Clause
	seen   map[register]bool
	// inBase is set while the start of a URL is traced.
	inBase bool
}

type register struct {
	frame *frame
	reg   summary.Reg
}

// trace returns how a register's value stands to a clause, as far as that is
// decided within f, and the parameters of f that it comes from.
func (in *inquiry) trace(f *frame, r summary.Reg, clause *notes.Clause) demand {
	t := &tracer{inquiry: in, clause: clause, seen: map[register]bool{}}
	return t.register(f, r)
}

var untraced = demand{floor: Open}

func (t *tracer) register(f *frame, r summary.Reg) demand {
	if literal, ok := r.Literal(); ok {
		return t.literal(f.module.code.Literals[literal])
	}
	if t.steps++; r == summary.Unknown || len(t.seen) > maxTraceSteps || t.steps > maxQuestionSteps {
		return untraced
	}
	if t.seen[register{f, r}] {
		return demand{}
	}
	t.seen[register{f, r}] = true
	var d demand
	assigned := false
	if i := int(r - summary.FirstParam); i >= 0 && i < len(f.def.Params) {
		d, assigned = t.parameter(f, f.def.Params[i]), true
	}
	for i := range f.def.Code {
		if in := &f.def.Code[i]; in.Dst == r && r != summary.Nothing {
			d.join(t.instruction(instruction{in, f}))
			assigned = true
		}
	}
	if !assigned || d.floor == Refuted && f.assignedWithin(r) {
		d.raise(Open, "")
	}
	return d
}

// assignedWithin reports whether a nested function may assign f's variable.
func (f *frame) assignedWithin(r summary.Reg) bool {
	return f.usedWithin(r, func(outer, next summary.Instr) bool { return next.Op == summary.Move && next.Dst == outer.Dst })
}

// usedWithin reports whether a nested function may use f's variable in a way that
// the instruction after the reference shows.
func (f *frame) usedWithin(r summary.Reg, uses func(outer, next summary.Instr) bool) bool {
	prefix := f.def.Name + ".<locals>."
	for _, nested := range f.module.code.Funcs {
		if !strings.HasPrefix(nested.Name, prefix) {
			continue
		}
		for i, in := range nested.Code[:max(len(nested.Code)-1, 0)] {
			if in.Op == summary.Outer && in.B == r && uses(in, nested.Code[i+1]) {
				return true
			}
		}
	}
	return false
}

func (t *tracer) parameter(f *frame, p summary.Param) demand {
	if t.clause.From != "" {
		if source := t.sourceOf(f, p); source != "" {
			return t.outside(source, site{node: f.node, line: f.def.Line})
		}
	}
	if t.clause.From != "" && t.threat != nil && t.isOperators(f) && p.Name != "self" && !slices.ContainsFunc(f.callers, func(c caller) bool { return c.frame.module.owner.IsProject() }) &&
		len(t.instructions(summary.Global, "call_command"))+len(t.instructions(summary.Attr, "call_command")) == 0 {
		return t.trust("the input of a management command")
	}
	if p.Kind >= summary.VarArgs {
		return untraced
	}
	return demand{inputs: []input{{name: p.Name}}}
}

func (t *tracer) outside(source string, at site) demand {
	return demand{floor: Shown, fact: "comes from " + source + " (" + t.where(at) + ")"}
}

func (t *tracer) literal(text string) demand {
	if t.inBase && schemeOnly.MatchString(text) {
		return untraced
	}
	if t.clause.From != "" {
		return demand{fact: "is a constant"}
	}
	var d demand
	for _, item := range summary.Items(text) {
		if summary.IsCut(item) {
			return untraced
		}
		d.join(t.compare(item, func(listed string) bool {
			listed = summary.SourceLiteral(listed)
			return listed == item || equalLiterals[listed] == item
		}))
		// A string may be searched as if it were a list.
		for part := range strings.FieldsFuncSeq(strings.Trim(item, `"`), func(r rune) bool { return r == ',' || r == ' ' }) {
			if slices.Contains(t.clause.Is, "'"+part+"'") {
				d.raise(Open, "")
			}
		}
	}
	return d
}

// items tests those of a list that is written out, unless some code may add to it.
func (t *tracer) items(list instruction) demand {
	var d demand
	for _, arg := range list.Args {
		d.join(t.register(list.frame, arg.Reg))
	}
	if len(list.Args) == 0 || list.Flags&summary.Pure == 0 && t.mayGrow(list) {
		d.raise(Open, "")
	}
	return d
}

func (s *Solver) mayGrow(list instruction) bool {
	made := s.valuesOf(s.reg(list.frame, list.Dst))
	isList := func(in instruction, r summary.Reg) bool {
		return s.holds(s.reg(in.frame, r), func(v *value) bool { return slices.Contains(made, v) })
	}
	for _, method := range []string{"append", "extend", "insert", "add", "update", ""} {
		changes := s.instructions(summary.Attr, method)
		if method == "" {
			changes = s.instructions(summary.SetItem, "")
		}
		if slices.ContainsFunc(changes, func(read instruction) bool {
			return read.frame.module.owner == list.frame.module.owner && isList(read, read.A)
		}) {
			return true
		}
	}
	return false
}

var equalLiterals = map[string]string{"False": "0", "0": "False", "True": "1", "1": "True"}

// compare tests a value, shown as text, against the clause's list.
func (t *tracer) compare(text string, is func(listed string) bool) demand {
	d := demand{fact: "is " + text}
	if slices.ContainsFunc(t.clause.Is, is) || len(t.clause.IsNot) > 0 && !slices.ContainsFunc(t.clause.IsNot, is) {
		d.floor = Shown
	}
	return d
}

func (t *tracer) instruction(in instruction) demand {
	f := in.frame
	switch in.Op {
	case summary.Move, summary.Await, summary.Declare:
		return t.register(f, in.A)
	case summary.Outer:
		return t.elsewhere(f.outer(in.A), in.B)
	}
	if t.clause.From != "" {
		return t.origin(in)
	}
	if in.Op == summary.Item && in.B == summary.Nothing && t.listsConstants(f, in.A) {
		return t.register(f, in.A)
	}
	if in.Op == summary.Collect && in.Name != summary.Dict {
		return t.items(in)
	}
	values := t.valuesOf(t.reg(f, in.Dst))
	if len(values) > 0 && !slices.ContainsFunc(values, func(v *value) bool { return v.kind != classValue && v.kind != functionValue }) {
		return t.definitions(values)
	}
	if d, ok := t.variable(in); ok {
		return d
	}
	// A new object is no literal.
	if in.Op == summary.Call && len(t.clause.IsNot) > 0 && !slices.ContainsFunc(t.clause.IsNot, notes.IsDotted) &&
		t.holdsOnly(f, in.A, func(v *value) bool { return v.kind == classValue }) {
		return demand{floor: Shown, fact: "is an object"}
	}
	return untraced
}

// definitions tests classes and functions against the clause's dotted names.
func (t *tracer) definitions(values []*value) demand {
	var d demand
	for _, v := range values {
		isSymbol := func(name string, m *module) func(string) bool {
			return func(listed string) bool {
				return slices.ContainsFunc(t.Resolve(listed), func(sym Symbol) bool { return sym.module == m && sym.name == name })
			}
		}
		if v.frame != nil {
			d.join(t.compare(t.nodes[v.frame.node].symbol(), isSymbol(v.frame.def.Name, v.frame.module)))
			continue
		}
		own := t.compare(t.nodes[v.class.node].symbol(), isSymbol(v.class.def.Name, v.class.frame.module))
		// A subclass may or may not keep what makes its base safe or unsafe.
		for _, ancestor := range v.class.lineage[1:] {
			listed := isSymbol(ancestor.def.Name, ancestor.frame.module)
			if self := isSymbol(v.class.def.Name, v.class.frame.module); slices.ContainsFunc(slices.Concat(t.clause.Is, t.clause.IsNot), listed) &&
				!slices.ContainsFunc(slices.Concat(t.clause.Is, t.clause.IsNot), self) {
				own = demand{floor: Open, fact: "is a subclass of " + t.nodes[ancestor.node].symbol()}
			}
		}
		d.join(own)
	}
	return d
}

// elsewhere traces a register of another function, through that one's callers.
func (t *tracer) elsewhere(f *frame, r summary.Reg) demand {
	return t.settled(f, t.register(f, r), t.clause)
}

// settled follows what a demand leaves to f's parameters back through its callers.
func (in *inquiry) settled(f *frame, d demand, clause *notes.Clause) demand {
	if len(d.inputs) == 0 {
		return d
	}
	d.clause = clause
	use := in.back(f, []demand{d})
	found := demand{floor: use.Outcome}
	if len(use.Facts) > 0 && use.Outcome != Open {
		found.fact = strings.TrimPrefix(use.Facts[0], subjectOf(clause)+" ")
	}
	return found
}

// variable traces a read of a module's or a class's variable, if in is one.
func (t *tracer) variable(in instruction) (demand, bool) {
	if in.Op == summary.Global {
		return t.global(in.frame.module, in.Name), true
	}
	receivers := t.valuesOf(t.reg(in.frame, in.A))
	if in.Op != summary.Attr || len(receivers) == 0 ||
		slices.ContainsFunc(receivers, func(v *value) bool { return v.kind != moduleValue && v.kind != classValue && v.kind != instanceValue }) {
		return demand{}, false
	}
	var d demand
	for _, v := range receivers {
		if v.kind == moduleValue {
			d.join(t.global(v.module, in.Name))
		} else {
			d.join(t.member(v.class, in.Name))
		}
	}
	return d, true
}

func (t *tracer) global(m *module, name string) demand {
	if _, bound := m.bindings[name]; !bound || m.patched[name] || m.patched[anyName] || len(m.stars) > 0 {
		return untraced
	}
	var d demand
	for _, store := range t.instructions(summary.SetGlobal, name) {
		if store.frame.module == m {
			d.join(t.elsewhere(store.frame, store.A))
		}
	}
	return d
}

func (t *tracer) member(c *class, name string) demand {
	// A library's fields join too many uses for a trace through them to show anything.
	if !c.frame.module.owner.IsProject() {
		return untraced
	}
	var d demand
	if c.openFields || c.fillsFields() || t.setByName[name] || !c.has(name) || c.escaped && t.stored[name] {
		d.floor = Open
	}
	for _, ancestor := range c.lineage {
		for _, b := range ancestor.def.Members {
			if b.Name == name {
				d.join(t.elsewhere(ancestor.frame, b.Reg))
			}
		}
	}
	for _, store := range t.instructions(summary.SetAttr, name) {
		if t.holds(t.reg(store.frame, store.A), func(v *value) bool { return slices.Contains(c.lineage, v.class) }) {
			d.join(t.elsewhere(store.frame, store.B))
		}
	}
	return d
}

// fillsFields reports whether code other than the project's may set the class's
// attributes, so that a value in its body is only a default. That is so of a named
// tuple, a model or a view, and of any class that a library decorates.
func (c *class) fillsFields() bool {
	return c.managed || c.foreign || c.unplaced ||
		slices.ContainsFunc(c.externalBases, func(path string) bool { return !isMarkerBase(path) && !strings.HasPrefix(path, "enum.") }) ||
		slices.ContainsFunc(c.lineage, func(ancestor *class) bool {
			return !ancestor.frame.module.owner.IsProject() || len(ancestor.hidden) > 0
		})
}
