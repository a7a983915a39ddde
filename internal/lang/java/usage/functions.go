package usage

import (
	"slices"
	"strings"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/code"
)

// everyArgument stands for all the positions of a function's arguments.
const everyArgument = -1

// visitFunction follows what a lambda or a method reference gives, by its result or through its arguments.
func (t *trace) visitFunction(l *lead) {
	op := l.op()
	switch {
	case l.goal == exactly:
		t.doubt("the function at %s is no constant", l.place())
	case t.isOwnCall(op) && op.Ref.Name == code.Constructor:
		t.passOn(new(l.to(l.at).as(changed)), l.value, -1)
		t.visitInstance(l, op.Ref.Class)
		t.followYielded(new(l.to(l.at).as(changed)), l.value)
	case t.isOwnCall(op):
		t.followOwnResult(l)
		t.followVisitor(l, l.value)
	case t.isNumber(t.resultOf(op)) && !l.numeric && !isMutator(op.Ref), isListed(t.conventions.Printers, op.Ref), isListed(t.conventions.Digests, op.Ref):
	case t.isTrusted(op.Ref):
		next := l.to(l.at)
		if next.key = ""; op.Ref.Class == "java.lang.Character" || startsWith(op.Ref.Name, decoders) {
			next = next.decoded().atBest(possible)
		}
		t.follow(&next, op.Args, certain)
		t.followGiven(&next, everyArgument, certain)
	default:
		t.doubt("what %s gives at %s is not known", op.Ref.Name, l.place())
		if t.isRequest(op.Ref.Class) || startsWith(op.Ref.Name, converters) {
			t.followGiven(new(l.to(l.at).whole()), everyArgument, likely)
		}
	}
}

// followVisitor follows what a function puts into the arguments that it is called with, which are parts of a lead's value.
func (t *trace) followVisitor(l *lead, function value) {
	if function.body == t.sink.body && function.at == t.sink.at {
		return
	}
	op, part := function.op(), l.in(function).as(changed).atBest(possible)
	if !t.isOwnCall(op) {
		if !t.isTrusted(op.Ref) && !isListed(t.conventions.Printers, op.Ref) && !t.isImmutable(t.takenAs(op, len(op.Args))) {
			t.doubt("%s may change it at %s", op.Ref.Name, function.place())
		}
		return
	}
	count := code.Arity(t.targets(op)[0].Descriptor)
	if hasReceiver(op) {
		count++
	}
	for index := len(op.Args); index < count; index++ {
		t.passOn(&part, function, index)
	}
}

// followYielded follows a value that a function returns, into the results of the calls that take the function.
func (t *trace) followYielded(l *lead, function value) {
	for _, at := range function.takers[function.at] {
		use := value{function.body, at, function.caller}
		op := use.op()
		// A collector fills what its supplier gives.
		isFilled := op.Kind.IsCall() && strings.Contains(strings.ToLower(op.Ref.Class+op.Ref.Name), "collect") && strings.HasSuffix(t.takenAs(op, slices.Index(op.Args, function.at)), "Supplier;")
		if l.role == invoked || !op.Kind.IsCall() || !t.isTrusted(op.Ref) || isFilled {
			t.doubt("the function at %s hands it on", function.place())
		} else {
			t.add(l.in(use).as(changed).atBest(possible))
		}
	}
}

// followGiven follows an argument that the function of a lead is called with.
func (t *trace) followGiven(l *lead, argument int, g grade) {
	next := l.to(l.at).as(invoked).atBest(g)
	next.argument = argument
	t.add(next)
}

// combinators start the names of a function's methods that make another of it, and folds those that feed a function its own results.
var (
	combinators = strings.Fields("and or compose negate reversed then")
	folds       = strings.Fields("reduce merge compute iterate scan expand collect accumulate updateAnd getAnd")
)

// followInvocation follows a use of a function, to the argument that a lead wants.
func (t *trace) followInvocation(l *lead, use value, index int) {
	op, step := use.op(), l.via(use)
	step.argument = 0
	switch {
	case op.Kind == code.CallVirtual && index == 0 && !startsWith(op.Ref.Name, combinators) && t.isAbstract(op):
		for i, at := range op.Args[1:] {
			if l.argument == everyArgument || i == l.argument {
				t.add(step.to(at))
			}
		}
	case op.Kind == code.CallStatic && (op.Ref.Class == "java.util.stream.Collectors" || op.Ref.Class == "java.util.Comparator" || op.Ref.Name == "requireNonNull"):
		t.add(l.in(use).as(invoked).atBest(likely))
	case op.Kind == code.CallVirtual && index > 0 && t.isTrusted(op.Ref) && t.isFunctional(t.takenAs(op, index)):
		// It is applied to the receiver's elements, as by a stream.
		step.key = ""
		g := certain
		if t.isMap(op.Ref.Class) {
			g = likely
		}
		t.add(step.to(op.Args[0]).atBest(g))
		for _, at := range op.Args[1:] {
			if at != l.at {
				t.add(step.to(at).atBest(possible))
			}
		}
		if startsWith(op.Ref.Name, folds) {
			t.add(step.to(use.at).atBest(possible))
		}
	case op.Kind == code.CallStatic && t.isTrusted(op.Ref) && strings.HasSuffix(t.takenAs(op, index), "Supplier;"), op.Ref.Name == "getClass":
	default:
		t.doubt("what the function at %s is given is not known", use.place())
		if op.Kind == code.CallVirtual && index > 0 && !t.isTrusted(op.Ref) && startsWith(op.Ref.Name, []string{"forEach", "map", "flatMap", "subscribe", "if"}) {
			t.add(step.to(op.Args[0]).whole().atBest(likely))
		}
	}
}

func (c *Checker) isAbstract(op *code.Op) bool {
	return slices.ContainsFunc(c.program.Declarations(op), func(m *callgraph.Method) bool { return m.Flags.Has(code.Abstract) })
}

// isFunctional reports whether a parameter of a trusted method takes a function to apply, and not one to keep.
func (c *Checker) isFunctional(descriptor string) bool {
	class := code.ClassOf(descriptor)
	return strings.HasPrefix(class, "java.util.function.") || class == "java.util.Comparator" || class == "java.util.stream.Collector"
}

// isLambdaType reports whether the project may make a function of one of its interfaces.
func (c *Checker) isLambdaType(class *callgraph.Class) bool {
	if c.lambdaTypes == nil {
		c.lambdaTypes = map[string]bool{}
		for m := range c.ownMethods {
			for _, op := range m.Body {
				if op.Kind.IsLambda() {
					c.lambdaTypes[op.Text] = true
				}
			}
		}
	}
	abstract := slices.DeleteFunc(slices.Clone(c.program.Definitions(class)[0].Methods), func(m *callgraph.Method) bool { return !m.Flags.Has(code.Abstract) })
	return c.lambdaTypes[class.Name] || c.lambdaTypes[""] && len(abstract) <= 1
}
