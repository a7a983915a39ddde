package usage

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"salve/internal/lang/javascript/framework"
	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/lists"
	"salve/internal/vuln"
)

// The bounds of a trace. A longer path is cut short, and a longer trace is in doubt.
const (
	maxPath   = 6
	maxVisits = 30_000
)

// A mode says what is asked of a value.
type mode uint8

const (
	anyPart    mode = iota // is any of it an attacker's?
	objectPart             // is any object in it?
	hostPart               // is its host, as a URL?
	wholeValue             // which literal is it?
)

// A state is a question about a variable. With no path, it is about all that the value holds.
type state struct {
	unit  *unit
	v     Var
	path  *accessPath
	frame *frame
	mode  mode
	// unsure is set once the answer can only raise doubt, and present if another source is sure to have the property.
	unsure, present bool
	// isOption is set once the value is a property of another.
	isOption bool
}

// A frame is a call whose result the trace has gone into, and so whose arguments alone count.
type frame struct {
	call   *call
	callee *function
	outer  *frame
}

// A cursor is a state, with what has led to it.
type cursor struct {
	state
	at site
	// after lists the calls through which the data goes on, the next first.
	after *crossing
}

type crossing struct {
	step vuln.Evidence
	next *crossing
}

// A tracer follows an argument back to all that it may be made of.
type tracer struct {
	*Analysis
	sink   *call
	counts func(*module) bool
	// options are the names of those that the clause is on.
	options []string
	// exhaustive makes it go on once the answer is known.
	exhaustive bool
	// files is set once a dependency may have read the value from one, and texts holds the project's strings that were met.
	files bool
	texts []string
	seen  map[state]bool
	// sure holds the cursors to visit first, and unsure the others.
	sure, unsure []cursor

	// looked marks the nodes whose stores and methods have been followed, by the question.
	looked map[lookedAt]bool
	// whole marks the packages for which all that they are given counts, and wholeFor says why the last does.
	whole    map[*program.Package]bool
	wholeFor string

	// attack leads from an attacker's entry point to the sink, and input names their data.
	attack []vuln.Evidence
	input  string
	// doubt says what the argument may come from, if that is not known.
	doubt string
	// literals are the values that it may have, and trusts is set if it may be the operator's.
	literals []literal
	trusts   bool
}

type lookedAt struct {
	node *value
	state
}

// isNew reports whether a question about a node is asked for the first time.
func (t *tracer) isNew(c cursor, v *value) bool {
	c.v, c.frame = nothing, nil
	key := lookedAt{v, c.state}
	known := t.looked[key]
	t.looked = put(t.looked, key, true)
	t.work++
	return !known
}

type literal struct {
	text   string
	unsure bool
}

// The literals that are not spelled as in source.
const (
	undefined    = "undefined"
	someOther    = "object"
	someFunction = "function"
)

func (a *Analysis) newTracer(sink *call, counts func(*module) bool) *tracer {
	return &tracer{Analysis: a, sink: sink, counts: counts, seen: map[state]bool{}}
}

// run visits until the answer is known.
func (t *tracer) run() {
	for t.exhaustive && len(t.sure)+len(t.unsure) > 0 || t.attack == nil && (t.doubt == "" || t.sink == nil || t.sink.at.module().Package.IsProject() || len(t.seen) < maxVisits/10) && (len(t.sure) > 0 || len(t.unsure) > 0 && t.doubt == "") {
		queue := &t.sure
		if len(t.sure) == 0 {
			queue = &t.unsure
		}
		c := (*queue)[0]
		switch *queue = (*queue)[1:]; {
		case len(t.seen) > maxVisits || t.work > maxOwnWork || t.ctx.Err() != nil:
			t.doubted("more code than was followed")
			return
		case c.unit.pkg.IsProject():
		case t.whole[c.unit.pkg] && c.mode != wholeValue:
			continue
		case t.work > maxWork || len(t.seen) > maxVisits/2:
			t.lostIn(c, c.unit.pkg, "more code than was followed")
			continue
		}
		if len(c.unit.sources[c.v]) == 0 {
			t.absent(c)
		}
		for _, from := range c.unit.sources[c.v] {
			t.visit(c, from)
		}
	}
	if t.files && lists.Overlap(t.texts, t.writtenFiles()) {
		t.doubted("a file that the project writes")
	}
}

// to queues the same question about another variable.
func (t *tracer) to(c cursor, v Var) {
	t.work++
	if !c.unsure && c.mode != wholeValue && c.unit.isTested(v, c.mode) {
		c.unsure = true
	}
	if c.v = v; c.unit.shared[v] {
		c.frame = nil // another call may have assigned it
	}
	if t.seen[c.state] {
		return
	}
	if t.seen[c.state] = true; c.unsure {
		t.unsure = append(t.unsure, c)
	} else {
		t.sure = append(t.sure, c)
	}
}

func (c cursor) with(steps *accessPath) cursor {
	c.path = steps
	return c
}

func (c cursor) maybe() cursor {
	c.unsure = true
	return c
}

// into returns the cursor for a value of which c's is a property.
func (t *tracer) into(c cursor, step string) cursor {
	steps := c.path.steps()
	if len(steps) < maxPath && (step == result || step == anyName || !slices.Contains(steps, step)) {
		return c.with(t.push(step, c.path))
	}
	if c.mode == wholeValue {
		t.doubted("a property that lies too deep")
	}
	return c.with(t.push(step, nil)).maybe()
}

func (t *tracer) doubted(source string) {
	if t.doubt == "" {
		t.doubt = cmp.Or(t.wholeFor, source)
	}
}

func (t *tracer) found(c cursor, text string) {
	if c.mode == wholeValue {
		t.literals = append(t.literals, literal{text, c.unsure})
	}
}

func (t *tracer) absent(c cursor) {
	if !c.present {
		t.found(c, undefined)
	}
}

// opaque notes a value that is no attacker's, and is not known.
func (t *tracer) opaque(c cursor, source string) {
	if c.mode == wholeValue {
		t.doubted(source)
	}
}

func (t *tracer) visit(c cursor, from source) {
	if from.at.function != nil {
		c.at = from.at
	}
	switch {
	case from.op != nil:
		t.step(c, from)
	case from.call != nil:
		t.result(c, from.call)
	case from.value != nil:
		t.value(c, from.value)
	case from.param != nil:
		t.parameter(c, from)
	default:
		t.to(c, from.from)
	}
}

func (t *tracer) step(c cursor, from source) {
	op := from.op
	var operands []Var
	if op.Call != nil {
		for _, r := range op.Call.Regs {
			operands = append(operands, from.at.module().variable(r))
		}
	}
	switch op.Kind {
	case summary.Load, summary.Iterate:
		// An attacker's object can have a property of that name too.
		c.unsure = c.unsure || op.Name.Prefix == "length"
		t.to(t.into(c, nameIn(op.Name)), from.from)
	case summary.Literal:
		if text, isText := textIn(op.Name.Prefix); isText && c.unit.pkg.IsProject() && strings.Trim(text, "./") != "" {
			t.texts = append(t.texts, path.Base(text))
		}
		if c.path == nil {
			t.found(c, op.Name.Prefix)
		} else if c.path.step == "length" {
			t.opaque(c, "a length")
		} else {
			t.absent(c)
		}
	case summary.Key:
		if t.opaque(c, "a property's name"); c.mode != objectPart {
			t.to(c.with(t.push(summary.MapKeys, nil)), max(from.from, from.at.module().variable(op.X)))
		}
	case summary.Compute:
		t.opaque(c, "a calculation")
		for i := 0; i < len(operands) && c.mode == anyPart; i++ {
			t.to(c.with(nil).maybe(), operands[i])
		}
	case summary.Concat:
		t.concat(c, operands)
	}
}

// value looks at a value where it is made.
func (t *tracer) value(c cursor, v *value) {
	switch step := c.path.first(); {
	case v.kind == node:
		t.node(c, v)
	case v.kind == closure && step == result:
		c.frame = nil
		t.to(c.with(c.path.rest), v.function.result)
	case v.kind == closure && c.mode != wholeValue && v.instance == nil && len(v.unit.sources[v.fields[step]])+len(v.unit.sources[v.parents]) == 0:
		// An option may be given as a function that returns it.
		// What the package itself gives that function is no part of the argument.
		c.frame, c.unsure = t.enter(nil, nil, v.function), c.unsure || !c.isOption
		t.to(c, v.function.result)
		if c.path != nil {
			t.object(c, v)
		}
	case step == result:
	case v.kind == list:
		t.list(c, v)
	case c.path == nil && c.mode == wholeValue && v.kind == closure:
		t.found(c, someFunction)
	case c.path == nil && c.mode == wholeValue:
		t.found(c, someOther)
	default:
		t.object(c, v)
	}
}

// addressFields are the options that give a request's host.
var addressFields = words("url uri href host hostname origin baseURL baseUrl prefixUrl target endpoint")

func (t *tracer) object(c cursor, v *value) {
	step, rest := c.path.first(), c.path
	if rest != nil {
		rest = rest.rest
	}
	// All that one class makes is one value.
	c.unsure = c.unsure || v.class != nil && v.class.function.instances > 1 && v.literal == nothing && c.unit.sources[c.v][0].param == nil
	stored := false
	for _, name := range v.names {
		switch {
		case len(v.unit.sources[v.fields[name]]) == 0, name == "prototype" && step != name:
		case name == summary.MapKeys && step != name && (c.path != nil || c.mode == hostPart):
		case name == step, step == anyName, c.path == nil && (c.mode != hostPart || addressFields[name]):
			stored = true
			t.field(c.with(rest), v, name)
		case name == anyName:
			stored = true
			t.field(c.with(rest).maybe(), v, name)
		}
	}
	inherited := c
	if v.own[step] {
		inherited.present, inherited.unsure = true, true
	} else if len(v.unit.sources[v.parents]) == 0 {
		c.unsure = c.unsure || stored
		t.absent(c)
	} else if stored {
		inherited.unsure = inherited.unsure || c.mode == wholeValue
	}
	if len(v.unit.sources[v.parents]) > 0 {
		t.to(inherited, v.parents)
	}
	t.changedOutside(c, v, stored)
}

// field follows what is stored in a property. Only what the literal spells is sure to come from the same call.
func (t *tracer) field(c cursor, v *value, name string) {
	c.present, c.isOption = c.present && c.path != nil, v.kind == object
	if name == summary.MapKeys && c.mode == objectPart {
		c.mode = anyPart
	}
	for _, from := range v.unit.sources[v.fields[name]] {
		next := c
		if !from.own {
			next.frame = nil
		}
		t.visit(next, from)
	}
}

func (t *tracer) stores(c cursor, v *value) {
	c.unit, c.frame = v.unit, nil
	for _, s := range v.stores {
		c.at = s.at
		t.to(c, s.from)
	}
}

func (t *tracer) list(c cursor, v *value) {
	step, rest := c.path.first(), c.path
	if rest != nil {
		rest = rest.rest
	}
	_, notIndex := strconv.Atoi(step)
	switch {
	case step == "length" || step == "size":
		t.opaque(c, "a length")
		return
	case rest.first() == result && pickers[step]:
		// A map's keys are not told apart.
		c.unsure = c.unsure || step == "get" && len(v.unit.sources[v.fields[anyName]]) > 1
		step, rest = anyName, rest.rest
	case rest.first() == result && (step == "join" || step == "entries" || step == "keys" || step == "flat" || step == "toString"):
		t.opaque(c, "an array's "+step)
		c.path, step, rest, c.unsure = nil, "", nil, c.unsure || c.mode == hostPart
	case rest.first() == result:
		v.shuffled = v.shuffled || step == "slice" || step == "filter" || step == "concat"
		t.list(c.with(rest.rest), v)
		return
	case notIndex != nil && step != anyName && step != summary.MapKeys:
		rest = c.path // an option may be in any item
	}
	if c.path == nil && len(v.names) == 0 {
		t.found(c, someOther)
	}
	for _, name := range v.names {
		_, isNamed := strconv.Atoi(name)
		switch {
		case name == step && name != anyName:
			t.field(c.with(c.path.rest), v, name)
		case step == summary.MapKeys, name == summary.MapKeys && c.path != nil && v.literal == nothing:
		case name == summary.MapKeys && c.path != nil, notIndex == nil && isNamed == nil && v.shuffled:
			t.field(c.with(rest).maybe(), v, name)
		case notIndex != nil || name == anyName:
			t.field(c.with(rest), v, name)
		}
	}
	t.changedOutside(c, v, true)
}

// parameter follows a parameter to the arguments of its function's callers.
func (t *tracer) parameter(c cursor, from source) {
	f := from.param
	if c.frame != nil && c.frame.callee == f {
		made := c.frame.call
		if c.frame = c.frame.outer; made != nil {
			t.argument(c, made, from)
		}
		return
	}
	c.frame, c.at = nil, f.start()
	for _, v := range c.unit.valuesOf(c.v) {
		if v.kind == node && v.step == "" && !v.exported {
			t.assigned(c, v, 0)
		}
	}
	if from.index == receiver && slices.ContainsFunc(c.unit.sources[c.v], func(s source) bool { return s.value != nil }) {
		// Its own objects are sources too. What a framework adds to an object of the project's is not known.
		if f.instance() == nil && c.unit.pkg.IsProject() && c.unit.Len(c.v) > 0 && slices.ContainsFunc(c.unit.valuesOf(c.v), func(v *value) bool { return v.kind == node }) {
			t.doubted("an object that a library fills")
		}
		for _, made := range f.callers {
			if slices.ContainsFunc(c.unit.valuesOf(made.this), func(v *value) bool { return v.kind == node }) || made.name == "" && made.this != nothing {
				t.argument(c, made, from)
			}
		}
		return
	}
	for _, e := range f.entries {
		t.handler(c, e, from)
	}
	for _, made := range f.callers {
		// A handler's wrapper passes on what the handler is known to get.
		if len(f.entries) == 0 || len(made.at.function.entries) == 0 || made.at.function.Name != "" {
			t.cross(c, hit{call: made, at: made.at}, from)
		}
	}
	if len(f.entries) > 0 || t.injected(c, f) {
		return
	}
	hits := t.callersOf(f)
	if len(hits)+len(f.callers) == 0 && c.unit.pkg.IsProject() && f.value.literal == nothing && len(f.Ops) > 0 {
		t.doubted("a parameter of " + f.name() + ", whose callers are not known")
	}
	for _, h := range hits {
		t.cross(c, h, from)
	}
}

// injected follows a constructor's parameter that an injector fills by its declared type, and reports whether it is one.
func (t *tracer) injected(c cursor, f *function) bool {
	if !f.value.injected {
		return false
	}
	if c.unit.Len(c.v) == 0 {
		t.doubted("a value that is injected into " + f.name())
	}
	for _, v := range c.unit.valuesOf(c.v) {
		switch {
		case v.kind != node:
			t.value(c, v)
		case v.origin != nil && framework.Lists(settingsOf, v.origin.name):
			t.operator(c)
		default:
			t.doubted("a value that is injected into " + f.name())
		}
	}
	return true
}

// cross follows a parameter into one caller.
func (t *tracer) cross(c cursor, h hit, from source) {
	if h.at.function != nil && !t.counts(h.at.module()) || h.by != nil && t.isTool(h.by) {
		return
	}
	if t.work++; h.kind == outOfSight && t.doubt != "" {
		return
	} else if h.kind == outOfSight {
		t.lostIn(c, h.by, "a caller of "+from.param.name()+" that is not followed, through "+h.where())
		return
	}
	step := h.at.evidence(from.param.label())
	if h.byName {
		step.Guess, c.unsure = matchedByName, c.unsure || h.computed || !h.by.IsProject() || !c.unit.pkg.IsProject()
	}
	if h.kind == called && h.at.module().unit != c.unit && c.mode == wholeValue {
		c.unsure = true // a package tests its options in ways that are not followed
	}
	c.unit, c.at = h.at.module().unit, h.at
	switch {
	case h.kind == called:
		c.after = &crossing{step, c.after}
		t.argument(c, h.call, from)
	case h.call.route != nil:
		t.handler(c, h.call.route, from)
	default:
		t.opaque(c, "what a callback is given")
		c.unsure = c.unsure || h.call.name != "on"
		t.derived(c.with(nil), h.call)
		// Whoever holds an emitter or a stream can feed it.
		if listens[h.call.name] && !slices.ContainsFunc(h.call.nodes, func(v *value) bool { return v.describe() == "process."+v.step }) {
			t.lostIn(c, c.unit.pkg, "an event at "+h.where())
		}
	}
}

// argument follows what a call gives a parameter.
func (t *tracer) argument(c cursor, made *call, from source) {
	index := from.index
	if index == receiver {
		t.to(c, made.this)
		return
	}
	if position, err := strconv.Atoi(c.path.first()); from.rest && err == nil {
		index, c.path = index+position, c.path.rest
	} else if from.rest {
		if c.path.first() == anyName {
			c.path = c.path.rest
		} else if c.path != nil {
			t.opaque(c, "a list of arguments")
			c = c.with(nil).maybe()
		}
		for _, argument := range made.arguments[min(index, len(made.arguments)):] {
			t.to(c, argument)
		}
		if made.more != nothing {
			t.to(t.into(c, anyName), made.more)
		}
		return
	}
	switch {
	case index < len(made.arguments):
		t.to(c, made.arguments[index])
	case made.more != nothing:
		t.to(t.into(c, strconv.Itoa(index-len(made.arguments))), made.more)
	default:
		t.absent(c)
	}
}
