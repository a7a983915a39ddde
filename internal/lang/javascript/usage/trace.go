package usage

import (
	"cmp"
	"path"
	"slices"
	"strings"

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
	if !c.unsure && c.mode != wholeValue && c.unit.isTested(v, c.mode, t.sink) {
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
