package usage

import (
	"slices"
	"strings"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/code"
)

// Libraries' methods are not read, and are known by how their names start.
var (
	// converters give their argument in another form, and getters a part of their receiver.
	converters = strings.Fields("read parse decode encode deserialize from convert format to wrap with of valueOf copyOf")
	getters    = append(strings.Fields("get as path body value text string bytes param query header next iterator stream elements at content payload key build map flatMap block"), converters...)
	// fetchers look up what their argument names.
	fetchers = strings.Fields("get post load find query fetch send download exec")
	// mappers give what their function does. selectors give some of their receiver, as checkers do of their first argument.
	mappers   = strings.Fields("map flatMap concatMap switchMap thenApply thenCompose submit")
	selectors = strings.Fields("substring subList getBytes toLowerCase toUpperCase orElseThrow doOn peek filter sorted takeWhile dropWhile")
	checkers  = []string{"requireNonNull", "checkNotNull"}
	// decoders make characters or bytes of numbers.
	decoders = strings.Fields("write appendCodePoint toChars toByteArray putInt putLong putShort forDigit")
	// ofServer are the words in the names of a request's methods that give what the client did not send.
	ofServer = strings.Fields("Attribute attribute Session session Context Principal principal Response response Remote Local Dispatcher Scheme Protocol AuthType getMethod")
)

// anyKey is the key of a lookup that is no constant.
const anyKey = "*"

// targets returns the methods that a call or a function may run, without the overloads that the graph allows for in source.
func (c *Checker) targets(op *code.Op) []*callgraph.Method {
	all := c.program.Targets(op)
	isExact := func(m *callgraph.Method) bool { return m.Descriptor == op.Ref.Descriptor }
	if !slices.ContainsFunc(all, isExact) || !slices.ContainsFunc(all, func(m *callgraph.Method) bool { return m.Definition.Inexact && !isExact(m) }) {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(m *callgraph.Method) bool {
		return !isExact(m) && slices.ContainsFunc(m.Definition.Named(m.Name), isExact)
	})
}

// isOwnCall reports whether the methods that a call or a function runs are all read.
func (c *Checker) isOwnCall(op *code.Op) bool {
	targets := c.targets(op)
	return len(targets) > 0 && !c.isTrusted(op.Ref) && !slices.ContainsFunc(targets, func(m *callgraph.Method) bool {
		return !m.Definition.IsOwn() && (!m.Flags.Has(code.Synthetic) || m.Flags.Has(code.Bridge))
	})
}

func (t *trace) visitResult(l *lead) {
	op := l.op()
	switch {
	case t.isOwnCall(op) && (!t.isRequest(op.Ref.Class) || t.program.Class(op.Ref.Class).Own || op.Kind != code.CallVirtual):
		t.followOwnResult(l)
	case l.goal == exactly && (op.Ref.Name == "valueOf" || strings.HasSuffix(op.Ref.Name, "Value")) && t.isNumber(descriptorOf(op.Ref.Class)):
		t.follow(l, op.Args, certain)
	case l.goal == exactly:
		t.doubt("the result of %s at %s is not known", op.Ref.Name, l.place())
	case t.isRequest(op.Ref.Class) && slices.ContainsFunc(ofServer, func(word string) bool { return strings.Contains(op.Ref.Name, word) }):
		t.doubt("what %s gives at %s is not known", op.Ref.Name, l.place())
	case l.Definition.IsOwn() && (t.isRequest(op.Ref.Class) || isListed(t.conventions.Requests, op.Ref)):
		t.attacked(l)
	case isListed(t.conventions.Packaged, op.Ref):
		t.fromOperator(l)
	case isListed(t.conventions.Configured, op.Ref):
		t.followSetting(l)
	case isListed(t.conventions.Digests, op.Ref):
	case t.isTrusted(op.Ref):
		t.followTrusted(l)
	default:
		t.followUnread(l)
	}
}

// followOwnResult follows what the methods return that a call or a function runs.
func (t *trace) followOwnResult(l *lead) {
	op := l.op()
	if t.mayBeProxy(op) {
		t.doubt("a framework or a lambda may give the result of %s at %s", op.Ref.Name, l.place())
	}
	targets := t.targets(op)
	caller, g := t.enter(l.value)
	if len(targets) > 1 {
		g = max(g, likely)
	}
	for _, m := range targets {
		if b := t.read(m); b != nil {
			t.followReturns(l, b, caller, g)
		}
	}
}

func (t *trace) followReturns(l *lead, b *body, caller *value, g grade) {
	if _, result := code.Parameters(b.Descriptor); t.isNumber(result) && !l.numeric && l.goal != exactly {
		return
	}
	for _, op := range b.ops {
		if op.Kind == code.Return && len(op.Args) > 0 {
			t.add(l.in(value{b, op.Args[0], caller}).atBest(g))
		}
	}
}

// mayBeProxy reports whether something other than the classes that were read may answer a call.
func (c *Checker) mayBeProxy(op *code.Op) bool {
	if op.Kind != code.CallVirtual && op.Kind != code.LambdaVirtual {
		return false
	}
	class := c.program.Class(op.Ref.Class)
	return !class.Own || slices.ContainsFunc(c.program.Subtypes(class), func(sub *callgraph.Class) bool {
		d := c.program.Definitions(sub)[0]
		return d.Flags.Has(code.Interface) && (c.isActedOn(d.Annotations) || slices.ContainsFunc(d.Methods, c.isManaged) || c.isLambdaType(sub) ||
			slices.ContainsFunc(c.program.Supertypes(sub), func(super *callgraph.Class) bool { return !super.Own && !super.JDK }) ||
			slices.ContainsFunc(sub.Users, func(use callgraph.Use) bool { return use.Op.Kind == code.ClassLiteral }))
	})
}

// followSetting follows a lookup's default, and what the project itself sets under its key.
func (t *trace) followSetting(l *lead) {
	t.fromOperator(l)
	args := arguments(*l.op())
	t.follow(l, args[min(1, len(args)):], certain)
	for _, use := range t.program.Class("java.lang.System").Users {
		name := use.Op.Ref.Name
		switch {
		case !use.In.Definition.IsOwn() || l.op().Ref.Name == "getenv" || len(args) == 0:
		case name == "setProperty" && len(use.Op.Args) == 2:
			if b := t.read(use.In); b != nil {
				if g, fits := fitsKey(l.keyAt(args[0]), b.keyAt(use.Op.Args[0])); fits {
					t.add(l.via(value{body: b, at: b.find(use.Op)[0]}).to(use.Op.Args[1]).atBest(max(g, likely)))
				}
			}
		case name == "setProperty", name == "setProperties", name == "getProperties":
			t.doubt("%s may set any system property", use.In.Symbol())
		}
	}
}

func (b *body) keyAt(at int32) string {
	if b.ops[at].Kind == code.String {
		return "'" + b.ops[at].Text + "'"
	}
	return anyKey
}

// fitsKey reports whether a lookup may find what is stored under a key, and how surely.
func fitsKey(wanted, stored string) (_ grade, fits bool) {
	if wanted == anyKey || stored == anyKey {
		return likely, true
	}
	return certain, strings.EqualFold(wanted, stored)
}

func (c *Checker) isMap(class string) bool { return c.isA(class, []string{"java.util.Map"}) }

// followTrusted follows those of a call's receiver and arguments that go into its result.
func (t *trace) followTrusted(l *lead) {
	op := l.op()
	name, args := op.Ref.Name, arguments(*op)
	first := len(op.Args) - len(args)
	switch {
	case t.isMap(op.Ref.Class) && first == 1 && len(args) > 0 && slices.Contains([]string{"get", "getOrDefault", "getProperty", "remove"}, name):
		values := l.to(op.Args[0])
		values.key = l.keyAt(args[0])
		t.add(values)
		t.follow(l, args[1:], certain)
		// Characters that are looked up one by one may spell anything.
		if declared := t.typeOf(l.body, args[0]); declared == "C" || declared == "Ljava/lang/Character;" {
			t.add(l.to(args[0]).atBest(possible))
		}
		return
	case t.isMap(op.Ref.Class) && first == 0 && name == "of":
		for pair := range slices.Chunk(args, 2) {
			t.followEntry(l, pair[0], pair[1:])
		}
		return
	case name == "error" && first == 0:
		return // a failed Mono has no value
	}
	if slices.ContainsFunc(op.Args, func(at int32) bool { return l.ops[at].Kind == code.String && strings.Contains(l.ops[at].Text, "%c") }) {
		t.follow(new(l.to(l.at).decoded()), op.Args, possible)
	}
	isMapper := first == 1 && startsWith(name, mappers) && len(args) > 0 && l.ops[args[0]].Kind.IsLambda() && !strings.HasPrefix(name, "mapMulti")
	onlyFirst := first == 1 && startsWith(name, selectors) || slices.Contains(checkers, name) || name == "split" && op.Ref.Class == "java.lang.String"
	for i := range op.Args {
		switch {
		case i == 0 && isMapper, i > 0 && onlyFirst:
		case i >= first && strings.HasPrefix(op.Ref.Class, "java.util.function."), i == 1 && first == 1 && strings.HasPrefix(name, "replace"):
			t.followOperand(l, l.value, i, possible)
		default:
			t.followOperand(l, l.value, i, certain)
		}
	}
}

// followEntry follows a key and its values into a map.
func (t *trace) followEntry(l *lead, key int32, values []int32) {
	g, fits := certain, true
	if l.key == "" {
		t.add(l.to(key))
	} else {
		g, fits = fitsKey(l.key, l.keyAt(key))
	}
	for _, at := range values {
		if next := l.to(at).atBest(g); fits {
			next.key = ""
			t.add(next)
		}
	}
}

// followOperand follows one of the Args of a trusted call into the lead's value.
func (t *trace) followOperand(l *lead, call value, index int, g grade) {
	op := call.op()
	next, taken := l.to(op.Args[index]).atBest(g), t.takenAs(op, index)
	next.key = ""
	switch isReceiver := index == 0 && hasReceiver(op); {
	case !isReceiver && slices.Contains(locations, code.ClassOf(taken)) && !slices.Contains(locations, op.Ref.Class) && !strings.HasSuffix(op.Ref.Class, "Paths") &&
		!strings.Contains(op.Ref.Class, "UriComponents") && !isListed(t.conventions.Packaged, next.op().Ref):
		t.doubt("what %s reads at %s is not known", op.Ref.Class, call.place())
		return
	case l.numeric:
	case taken == "C", taken == "B", taken == "[I" && op.Ref.Class == "java.lang.String", op.Ref.Class == "java.lang.Character", startsWith(op.Ref.Name, decoders) && t.isNumber(taken):
		t.add(next.decoded().atBest(possible))
	}
	if t.isNumber(taken) && !l.numeric {
		return
	}
	if l.goal == host {
		t.followAddressOperand(next, op, index)
	} else {
		t.add(next)
	}
}

// followUnread follows what may go into the result of a library's method.
func (t *trace) followUnread(l *lead) {
	op := l.op()
	t.doubt("what %s gives at %s is not known", op.Ref.Name, l.place())
	if isListed(t.conventions.Opens, op.Ref) && op.Ref.Class != "java.net.Socket" {
		return
	}
	if op.Kind != code.CallStatic && len(op.Args) > 0 && startsWith(op.Ref.Name, getters) && !strings.HasPrefix(op.Ref.Name, "queryFor") {
		t.add(l.to(op.Args[0]).whole().atBest(likely))
	}
	if l.goal == anyPart && (startsWith(op.Ref.Name, converters) || op.Kind == code.CallStatic && strings.Contains(op.Ref.Class, "Util") && !startsWith(op.Ref.Name, fetchers)) {
		for i := len(op.Args) - len(arguments(*op)); i < len(op.Args); i++ {
			if !slices.Contains(locations, code.ClassOf(t.takenAs(op, i))) {
				t.add(l.to(op.Args[i]).whole().atBest(likely))
			}
		}
	}
}
