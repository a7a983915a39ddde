package usage

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/code"
	"salve/internal/reach"
)

// The bounds on one trace. Past them, what is left is unknown.
const (
	maxValues = 5000
	maxDepth  = 6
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
	// likely went through a field, or through a method that was not read.
	likely
	// possible went through a number, or was only an argument of such a method.
	possible
)

// A value is a step of a method. If the trace entered that method by a call, its parameters come from there.
type value struct {
	*body
	at     int32
	caller *value
}

// A lead is a value that goes into the one that is traced.
type lead struct {
	value
	grade grade
	// aside is set if only the attacker's data counts there, and not that something is unknown.
	aside bool
	next  *lead
}

// An origin is what a trace found.
type origin struct {
	// attacker is the best lead that is the attacker's data, or nil.
	attacker *lead
	// unknown says why something else may go into the value, or is empty.
	unknown string
	// operator is set if a setting does.
	operator  bool
	constants []string
}

// A trace follows a value backwards, through callers, results and fields, breadth first.
type trace struct {
	*Checker
	origin
	goal goal
	// numeric is set if the traced value is itself a number. hasty is set if any doubt ends the trace.
	numeric, hasty bool
	// sink is the call whose argument is traced.
	sink  value
	todo  []*lead
	seen  map[lead]bool
	calls map[value]*value
}

// trace follows the argument of a call.
func (c *Checker) trace(b *body, call, argument int32, g goal, hasty bool) origin {
	t := &trace{Checker: c, sink: value{body: b, at: call}, goal: g, hasty: hasty, numeric: c.isNumber(c.typeOf(b, argument)), seen: map[lead]bool{}, calls: map[value]*value{}}
	t.follow(&lead{value: t.sink}, argument, certain)
	for ; len(t.todo) > 0 && (t.attacker == nil || t.attacker.grade > certain) && (!hasty || t.unknown == ""); t.todo = t.todo[1:] {
		if len(t.seen) > maxValues {
			t.unknown = "its value has too many origins to follow"
			break
		}
		t.visit(t.todo[0])
	}
	return t.origin
}

// follow adds a value of the same method.
func (t *trace) follow(from *lead, at int32, g grade) {
	t.add(from, value{from.body, at, from.caller}, g, from.aside)
}

func (t *trace) followAll(from *lead, values []int32, g grade) {
	for _, at := range values {
		t.follow(from, at, g)
	}
}

func (t *trace) add(from *lead, v value, g grade, aside bool) {
	l := lead{value: v, grade: max(g, from.grade), aside: aside}
	if !t.numeric && t.goal != exactly && t.isNumber(t.typeOf(v.body, v.at)) {
		return // no text gets through it
	}
	if !t.seen[l] {
		t.seen[l], l.next = true, from
		t.todo = append(t.todo, &l)
	}
}

func (t *trace) doubt(l *lead, format string, args ...any) {
	if !l.aside && t.unknown == "" {
		t.unknown = fmt.Sprintf(format, args...)
	}
}

func (t *trace) attacked(l *lead) {
	if l.grade == possible || t.goal == exactly {
		l.aside = false
		t.doubt(l, "an attacker's data may go into it")
	} else if t.attacker == nil || l.grade < t.attacker.grade {
		t.attacker = l
	}
}

func (l *lead) place() string { return reach.Place(l.Definition.Place(l.ops[l.at].Line, "")) }

func (t *trace) visit(l *lead) {
	op := l.ops[l.at]
	if t.goal == exactly && t.takeConstant(l, op) {
		return
	}
	if op.Kind == code.New && t.conventions.Packaged.Has(op.Ref.Class) {
		t.operator = true
		return
	}
	t.followContents(l)
	switch {
	case op.Kind == code.String, op.Kind == code.Literal, op.Kind == code.ClassLiteral:
	case op.Kind == code.Concat && t.goal == host:
		t.followHost(l, op.Args)
	case op.Kind == code.Join, op.Kind == code.Cast, op.Kind == code.Derive, op.Kind == code.Concat:
		t.followAll(l, op.Args, certain)
	case op.Kind == code.Parameter:
		t.visitParameter(l, op)
	case op.Kind == code.GetField, op.Kind == code.GetStatic:
		t.visitField(l, op)
	case op.Kind == code.New:
		if !t.isTrusted(code.Ref{Class: op.Ref.Class, Name: code.Constructor}) && !t.isPlain(op.Ref.Class) {
			t.doubt(l, "what the %s at %s holds is not known", op.Ref.Class, l.place())
		}
	case op.Kind.IsCall():
		t.visitResult(l, op)
	case op.Kind.IsLambda():
		t.followAll(l, op.Args, possible)
		t.enter(l, t.program.Targets(&l.ops[l.at]), false)
	default:
		t.doubt(l, "a value at %s is not known", l.place())
	}
}

// isPlain reports whether a class is the project's, and its instances hold only what they are given.
func (t *trace) isPlain(name string) bool {
	class := t.program.Class(name)
	return class.Own && !slices.ContainsFunc(t.program.Definitions(class), func(d *callgraph.Definition) bool {
		return d.Super != code.Object && d.Super != "java.lang.Record" || slices.ContainsFunc(d.Methods, func(m *callgraph.Method) bool {
			return slices.ContainsFunc(m.Body, func(op code.Op) bool {
				return op.Kind == code.GetStatic || op.Kind.IsCall() && op.Ref.Class != name && !t.isTrusted(op.Ref) && op.Ref.Class != d.Super
			})
		})
	})
}

// takeConstant records a value that is a constant, and reports whether nothing is left to follow.
func (t *trace) takeConstant(l *lead, op code.Op) bool {
	switch {
	case l.aside:
	case op.Kind == code.String:
		t.constants = append(t.constants, "'"+op.Text+"'")
	case op.Kind == code.Literal:
		t.constants = append(t.constants, op.Text)
	case op.Kind == code.ClassLiteral, op.Kind == code.New:
		t.constants = append(t.constants, op.Ref.Class)
	case op.Kind == code.GetStatic && op.Ref.Class == "java.lang.Boolean":
		t.constants = append(t.constants, strings.ToLower(op.Ref.Name))
	case op.Kind == code.GetStatic && !t.program.Class(op.Ref.Class).Own:
		t.constants = append(t.constants, op.Ref.Class+"."+op.Ref.Name)
		if _, field := t.program.Field(op.Ref); field != nil && field.Constant != "" {
			t.constants = append(t.constants, literalOf(field))
		} else if field == nil || !field.Flags.Has(code.Final) {
			t.doubt(l, "%s.%s may be anything", op.Ref.Class, op.Ref.Name)
		}
	case op.Kind == code.Concat, op.Kind == code.Derive && slices.ContainsFunc(op.Args, func(at int32) bool { return l.ops[at].Kind != code.String }) &&
		!slices.ContainsFunc(l.takers[l.at], func(at int32) bool { return l.ops[at].Kind == code.Store }):
		t.doubt(l, "the value at %s is computed", l.place())
	default:
		return false
	}
	return true
}

func literalOf(field *code.Field) string {
	if code.ClassOf(field.Descriptor) == "" {
		return field.Constant
	}
	return "'" + field.Constant + "'"
}

// followHost follows the parts of an address until one has ended its host.
func (t *trace) followHost(l *lead, parts []int32) {
	text := ""
	for _, at := range parts {
		if part := l.ops[at]; part.Kind == code.String {
			text += part.Text
		} else if text == "" || strings.HasSuffix(text, "//") || strings.HasSuffix(text, "@") {
			t.follow(l, at, certain)
			text += "x"
		} else {
			t.follow(l, at, possible)
			text += "x"
		}
		authority := text
		if _, rest, hasScheme := strings.Cut(text, "://"); hasScheme {
			authority = rest
		}
		// Two slashes at the start would begin a host.
		if end := strings.IndexAny(authority, "/?#"); end > 0 && authority[end-1] != ':' || end == 0 && len(authority) > 1 && authority[1] != '/' {
			return
		}
	}
}

// builtParts returns the parts of a text that one chain of appends builds, or nil.
func (b *body) builtParts(op code.Op) (parts []int32) {
	if op.Ref.Class != "java.lang.StringBuilder" || op.Ref.Name != "toString" || len(op.Args) == 0 {
		return nil
	}
	at := op.Args[0]
	for ; b.ops[at].Ref.Name == "append" && len(b.ops[at].Args) == 2 && len(b.takers[at]) == 1 && len(parts) < len(b.ops); at = b.ops[at].Args[0] {
		parts = append(parts, b.ops[at].Args[1])
	}
	if b.ops[at].Kind != code.New || len(b.takers[at]) != 2 || slices.ContainsFunc(b.takers[at], func(taker int32) bool {
		return b.ops[taker].Ref.Name == code.Constructor && len(b.ops[taker].Args) > 1
	}) {
		return nil
	}
	slices.Reverse(parts)
	return parts
}

// parsers start the names of the methods whose result is their argument in another form.
var parsers = []string{"read", "parse", "decode", "from", "convert", "format", "to", "wrap", "with"}

func (t *trace) visitResult(l *lead, op code.Op) {
	targets := t.program.Targets(&l.ops[l.at])
	isOwn := len(targets) > 0 && !t.isTrusted(op.Ref) && !slices.ContainsFunc(targets, func(m *callgraph.Method) bool { return !m.Definition.IsOwn() })
	switch parts := l.builtParts(op); {
	case t.isRequest(op.Ref.Class) && l.Definition.IsOwn() && !strings.Contains(op.Ref.Name, "Attribute") && !strings.Contains(op.Ref.Name, "Session"):
		t.attacked(l)
	case t.conventions.Packaged.Has(op.Ref.Class+"."+op.Ref.Name) && t.goal != exactly:
		t.operator = true
	case parts != nil && t.goal == host:
		t.followHost(l, parts)
	case isOwn || op.Kind == code.CallStatic && len(targets) > 0 && targets[0].Flags.Has(code.Synthetic):
		if op.Kind == code.CallVirtual && t.mayBeProxy(op.Ref) {
			t.doubt(l, "a framework may give the result of %s at %s", op.Ref.Name, l.place())
		}
		t.enter(l, targets, true)
	case t.goal == exactly && op.Ref.Name == "valueOf" && slices.Contains(numbers, op.Ref.Class):
		t.followAll(l, op.Args, certain)
	case t.goal == exactly:
		t.doubt(l, "the result of %s at %s is not known", op.Ref.Name, l.place())
	case t.isTrusted(op.Ref):
		t.operator = t.operator || strings.Contains(op.Ref.Name, "Property") || op.Ref.Name == "getenv"
		t.followTrusted(l, op)
	default:
		t.doubt(l, "what %s gives at %s is not known", op.Ref.Name, l.place())
		if op.Kind != code.CallStatic && len(op.Args) > 0 {
			t.follow(l, op.Args[0], likely)
		}
		g := possible
		if t.goal == anyPart && (op.Kind == code.CallStatic || slices.ContainsFunc(parsers, func(start string) bool { return strings.HasPrefix(op.Ref.Name, start) })) {
			g = likely
		}
		t.followAll(l, arguments(op), g)
	}
}

// followTrusted follows a call's receiver and arguments. A key only chooses among values.
func (t *trace) followTrusted(l *lead, op code.Op) {
	isLookup := strings.HasPrefix(op.Ref.Name, "get") && op.Ref.Class != "java.nio.file.Paths"
	for i, at := range op.Args {
		if isReceiver := i == 0 && op.Kind != code.CallStatic; isLookup && !isReceiver || t.goal == host && i > 0 && op.Ref.Name != "toString" {
			t.follow(l, at, possible)
		} else {
			t.follow(l, at, certain)
		}
	}
}

// mayBeProxy reports whether something other than the classes that were read may answer a call on a type.
func (t *trace) mayBeProxy(ref code.Ref) bool {
	class := t.program.Class(ref.Class)
	return !class.Own || slices.ContainsFunc(t.program.Definitions(class), func(d *callgraph.Definition) bool {
		return d.Flags.Has(code.Interface) && (len(d.Annotations)+len(d.Interfaces) > 0 || len(d.Methods) == 1)
	})
}

// enter follows what some methods return. With bound set, their parameters are the arguments of the lead's call.
func (t *trace) enter(l *lead, targets []*callgraph.Method, bound bool) {
	depth := 0
	for at := l.caller; at != nil; at = at.caller {
		depth++
	}
	var caller *value
	if bound && depth < maxDepth {
		if t.calls[l.value] == nil {
			t.calls[l.value] = &l.value
		}
		caller = t.calls[l.value]
	}
	if len(targets) == 0 {
		t.doubt(l, "what %s gives at %s is not known", l.ops[l.at].Ref.Name, l.place())
	}
	for _, m := range targets {
		b := t.bodyOf(m)
		if b == nil || m.Flags.Has(code.Native) || m.Definition.IsJDK() || m.Name == code.Constructor {
			t.doubt(l, "what %s gives is not known", m.Symbol())
			continue
		}
		for _, op := range b.ops {
			if op.Kind == code.Return && len(op.Args) > 0 {
				t.add(l, value{b, op.Args[0], caller}, map[bool]grade{true: likely}[len(targets) > 1 || !bound], l.aside)
			}
		}
	}
}

// followContents follows what a method puts into a value that can change, under any name that it has there.
func (t *trace) followContents(l *lead) {
	declared := t.typeOf(l.body, l.at)
	if t.isImmutable(declared) {
		return
	}
	onlyMade := t.isReadOnly(declared)
	aliases := []int32{l.at}
	for i := 0; i < len(aliases); i++ {
		for _, at := range l.takers[aliases[i]] {
			op := l.ops[at]
			isReceiver := op.Kind != code.CallStatic && op.Args[0] == aliases[i]
			switch isNext := l.next.body == l.body && l.next.at == at; {
			case t.sink.body == l.body && t.sink.at == at, onlyMade && (op.Ref.Name != code.Constructor || !isReceiver):
				continue
			case op.Kind == code.Store && isReceiver, op.Kind == code.SetField && isReceiver && l.ops[l.at].Kind != code.Parameter:
				t.followAll(l, op.Args[1:], certain)
			case t.goal == exactly && op.Kind != code.Join && op.Kind != code.Cast:
			case op.Kind.IsLambda():
				t.doubt(l, "a lambda at %s may change it", l.place())
			case op.Kind == code.SetField && !isReceiver || op.Kind == code.SetStatic:
				t.followReaders(l, op.Ref)
			case op.Kind.IsCall() && (!isNext || isReceiver && l.next.next != nil):
				t.followCallOn(l, op, aliases[i], isReceiver)
			}
			// What a call on it gives may be the value itself, as in a chain of appends, or a part of it.
			isAlias := op.Kind == code.Join || op.Kind == code.Cast || op.Kind == code.Derive ||
				t.goal != exactly && (isReceiver && (op.Kind.IsCall() || op.Kind == code.GetField) && !t.isImmutable(t.typeOf(l.body, at)) && l.ops[l.at].Kind != code.Parameter)
			if op.Ref.Name == code.Constructor && op.Kind == code.CallSpecial && !isReceiver && t.goal != exactly {
				at, isAlias = op.Args[0], true // a wrapper, such as a writer around a buffer
			}
			if isAlias && !slices.Contains(aliases, at) {
				aliases = append(aliases, at)
			}
		}
	}
}

// followCallOn follows what a call may put into one of its arguments.
func (t *trace) followCallOn(l *lead, op code.Op, changed int32, isReceiver bool) {
	g := possible
	if isReceiver && changed == l.at && op.Ref.Name == code.Constructor || isReceiver && t.isTrusted(op.Ref) && !strings.HasPrefix(op.Ref.Name, "get") {
		g = certain
	} else if isReceiver && strings.HasPrefix(op.Ref.Name, "set") {
		g = likely
	}
	if t.goal == host && len(op.Args) > 2 || t.goal == host && op.Ref.Name != code.Constructor {
		g = possible
	}
	if !t.isTrusted(op.Ref) && (!isReceiver || op.Ref.Name != code.Constructor && l.ops[l.at].Kind != code.New) {
		t.doubt(l, "%s may change it at %s", op.Ref.Name, l.place())
	}
	for _, at := range op.Args {
		if at != changed {
			t.follow(l, at, g)
		}
	}
}
