package usage

import (
	"fmt"
	"strings"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/code"
	"salve/internal/reach"
)

// The bounds on one trace. Past them, what is left is unknown or less sure.
const (
	maxValues  = 10000
	maxDepth   = 8
	maxFields  = 3
	maxCallers = 200
)

// A goal is what a trace looks for.
type goal uint8

const (
	// anyPart finds all that goes into a value, and host what can choose the host of an address.
	anyPart goal = iota
	host
	// exactly finds the constants that the value can be.
	exactly
)

// A grade says what finding the attacker's data at the end of a trail shows.
type grade uint8

const (
	certain grade = iota
	// likely went through a shared field, or through a method that was not read.
	likely
	// possible may have gone astray: it keeps a clause open, and shows nothing.
	possible
)

// A role says which way a trace goes from a value.
type role uint8

const (
	// made goes back to where the value comes from, and on as changed does.
	made role = iota
	// changed goes forwards, to what is put into the value.
	changed
	// held is as changed, for something that the value contains.
	held
	// invoked goes forwards from a function, to an argument that it is called with.
	invoked
)

// A value is a step of a method. If the trace entered that method by a call, its parameters come from there.
type value struct {
	*body
	at     int32
	caller *value
}

func (v value) op() *code.Op { return &v.ops[v.at] }

func (v value) place() string { return reach.Place(v.Definition.Place(v.op().Line, "")) }

// A lead is a value that bears on the one that is traced, with the part of it that does.
type lead struct {
	value
	goal  goal
	grade grade
	role  role
	// fields is an access path: only that field of the value counts. It looks through the JDK's containers.
	fields accessPath
	// key is set if only a map's values count. It is anyKey, or a constant in quotes.
	key string
	// numeric is set where numbers count, as they are wanted or are turned into characters.
	numeric bool
	// argument is the position that an invoked lead wants.
	argument int
	next     *lead
}

// in returns a lead to the origin of the same part of another value.
func (l *lead) in(v value) lead {
	return lead{value: v, goal: l.goal, grade: l.grade, fields: l.fields, key: l.key, numeric: l.numeric, argument: l.argument, next: l}
}

// to is as in, for a step of the same method.
func (l *lead) to(at int32) lead { return l.in(value{l.body, at, l.caller}) }

// via returns a lead that only records a step on the way, for the evidence.
func (l *lead) via(v value) *lead { return new(l.in(v).as(l.role)) }

func (l lead) as(r role) lead {
	l.role = r
	return l
}

// atBest lowers a lead's grade.
func (l lead) atBest(g grade) lead {
	l.grade = max(l.grade, g)
	return l
}

// whole makes every part of the value count.
func (l lead) whole() lead {
	l.fields, l.key = accessPath{}, ""
	return l
}

// decoded makes numbers count, as they may be turned into text.
func (l lead) decoded() lead {
	l.numeric = true
	return l
}

// An origin is what a trace found.
type origin struct {
	// attacker is the best lead that is the attacker's data, or nil.
	attacker *lead
	// unknown says why something else may go into the value, or is empty.
	unknown string
	// operator is set if a setting does.
	operator bool
	// constants are what the value can be, and doubtful what it only may.
	constants, doubtful []string
}

// A trace follows a value backwards, through callers, results and fields, breadth first. Where the value
// can change, it also follows it forwards to what is put into it. It takes no account of the order of statements.
type trace struct {
	*Checker
	origin
	// hasty is set if any doubt ends the trace.
	hasty bool
	// sink is the call whose argument is traced.
	sink  value
	todo  []*lead
	seen  map[lead]bool
	calls map[value]*value
}

// trace follows an argument of a call or of a method's reference, counted from 0 without the receiver.
func (c *Checker) trace(b *body, call int32, position int, g goal, hasty bool) origin {
	sink, op := &lead{value: value{body: b, at: call}, goal: g}, &b.ops[call]
	if hasReceiver(op) {
		position++
	}
	taken := c.takenAs(op, position)
	if taken == "" && position < len(op.Args) {
		taken = c.typeOf(b, op.Args[position])
	}
	if sink.numeric = c.isNumber(strings.TrimLeft(taken, "[")); position < len(op.Args) {
		return c.run(sink.value, sink.to(op.Args[position]), hasty)
	}
	sink.argument = position - len(op.Args)
	return c.run(sink.value, sink.to(call).as(invoked), hasty)
}

func (c *Checker) run(sink value, start lead, hasty bool) origin {
	t := &trace{Checker: c, sink: sink, hasty: hasty, seen: map[lead]bool{}, calls: map[value]*value{}}
	for t.add(start); len(t.todo) > 0 && (t.attacker == nil || t.attacker.grade > certain) && (!hasty || t.unknown == ""); t.todo = t.todo[1:] {
		if len(t.seen) > maxValues {
			t.unknown = "its value has too many origins to follow"
			break
		}
		// Such a lead could only leave the clause open, which it already is.
		if l := t.todo[0]; l.grade < possible || t.unknown == "" && t.attacker == nil {
			t.visit(l)
		}
	}
	return t.origin
}

func (t *trace) add(l lead) {
	declared := t.typeOf(l.body, l.at)
	if op := l.op(); op.Kind == code.Cast && t.isNumber(descriptorOf(op.Ref.Class)) {
		declared = descriptorOf(op.Ref.Class)
	}
	if !l.numeric && l.goal != exactly && t.isNumber(declared) || (l.role != made && l.op().Kind != code.New || !l.fields.isEmpty()) && t.isImmutable(declared) {
		return
	}
	key := l
	if key.next = nil; !t.seen[key] {
		t.seen[key] = true
		t.todo = append(t.todo, &l)
	}
}

// follow adds some steps of a lead's method.
func (t *trace) follow(from *lead, steps []int32, g grade) {
	for _, at := range steps {
		t.add(from.to(at).atBest(g))
	}
}

func (t *trace) doubt(format string, args ...any) {
	if t.unknown == "" {
		t.unknown = fmt.Sprintf(format, args...)
	}
}

func (t *trace) attacked(l *lead) {
	if l.grade == possible || l.goal == exactly {
		t.doubt("an attacker's data may go into it")
	} else if t.attacker == nil || l.grade < t.attacker.grade {
		t.attacker = l
	}
}

func (t *trace) fromOperator(l *lead) {
	if t.operator = true; l.goal == exactly {
		t.doubt("it comes from a setting")
	}
}

func (t *trace) visit(l *lead) {
	op := l.op()
	switch {
	case l.role != made:
		t.followUses(l)
		return
	case l.goal == exactly && l.fields.isEmpty() && t.takeConstant(l), l.goal == host && t.followAddress(l):
		return
	case op.Kind == code.New && t.conventions.Packaged.Has(op.Ref.Class):
		t.fromOperator(l)
		return
	}
	t.add(l.to(l.at).as(changed))
	switch {
	case op.Kind == code.String, op.Kind == code.Literal, op.Kind == code.ClassLiteral, !l.numeric && t.isLength(l.value):
	case op.Kind == code.Derive && len(op.Args) == 1 && !l.numeric && t.mayBeNumber(l.body, op.Args[0]):
		t.add(l.to(op.Args[0]).decoded().atBest(possible)) // it may be a cast to a char or a byte
		t.follow(l, op.Args, certain)
	case op.Kind == code.Join, op.Kind == code.Cast, op.Kind == code.Derive, op.Kind == code.Concat:
		t.follow(l, op.Args, certain)
	case op.Kind == code.Parameter:
		t.visitParameter(l)
	case op.Kind == code.GetField, op.Kind == code.GetStatic:
		t.visitField(l)
	case op.Kind == code.New:
		t.visitInstance(l, op.Ref.Class)
	case op.Kind.IsCall():
		t.visitResult(l)
	case op.Kind.IsLambda():
		t.visitFunction(l)
	default:
		t.doubt("a value at %s is not known", l.place())
	}
}

// read returns a method's body. If there is none to follow, it records a doubt and returns nil.
func (t *trace) read(m *callgraph.Method) *body {
	b := t.bodyOf(m)
	if b == nil || m.Flags.Has(code.Native) || m.Definition.IsJDK() {
		t.doubt("the values in %s could not be followed", m.Symbol())
		return nil
	}
	return b
}

// enter returns the context of a method that a call or a lambda runs. One that is too deep
// is nil, so that the method's parameters come from all its callers, which shows nothing.
func (t *trace) enter(call value) (*value, grade) {
	depth, repeats := 0, 0
	for outer := call.caller; outer != nil; outer = outer.caller {
		if depth++; outer.body == call.body && outer.at == call.at {
			repeats++
		}
	}
	if depth >= maxDepth || repeats > 1 {
		return nil, possible
	}
	if t.calls[call] == nil {
		t.calls[call] = &call
	}
	return t.calls[call], certain
}
