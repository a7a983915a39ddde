package usage

import (
	"slices"
	"strings"

	"salve/internal/lang/java/code"
)

// These start the names of trusted methods.
var (
	// mutators put their arguments into their receiver.
	mutators = strings.Fields(`<init> add put set append insert push offer write print format load replace merge compute complete obtrude accept reset update
		accumulate getAndSet getAndUpdate getAndAccumulate compareAnd weakCompareAnd lazySet exchange transfer tryTransfer`)
	// fillers put their receiver or their other arguments into an argument.
	fillers = strings.Fields(`read copy arraycopy fill get transferTo writeTo drainTo toArray appendReplacement appendTail appendTo store setAll decode encode inflate deflate list`)
)

// followUses follows a value forwards, to each step that takes it.
func (t *trace) followUses(l *lead) {
	// Only what makes these can fill them.
	declared := t.typeOf(l.body, l.at)
	onlyMade := l.role != invoked && (t.isFrozen(l.fields) || isReadOnly(declared) || t.isImmutable(declared))
	for _, at := range l.takers[l.at] {
		use := value{l.body, at, l.caller}
		for index, arg := range use.op().Args {
			isMaker := index == 0 && (use.op().Ref.Name == code.Constructor || use.op().Kind == code.SetField)
			if arg == l.at && (t.sink.body != l.body || t.sink.at != at) && (!onlyMade || isMaker) {
				t.followUse(l, use, index)
			}
		}
	}
}

// followUse follows a step that takes a lead's value as one of its Args.
func (t *trace) followUse(l *lead, use value, index int) {
	op := use.op()
	switch {
	case op.Kind == code.Join, op.Kind == code.Cast:
		t.add(l.in(use).as(l.role))
	case op.Kind == code.Return:
		t.followReturned(l)
	case op.Kind == code.SetStatic, op.Kind == code.SetField && index == 1:
		t.followKept(l, op)
	case (op.Kind.IsCall() || op.Kind.IsLambda()) && t.isOwnCall(op) && (l.role != invoked || index > 0 || op.Kind != code.CallVirtual):
		if t.mayBeProxy(op) && (index > 0 || !hasReceiver(op)) {
			t.doubt("%s may change it at %s", op.Ref.Name, use.place())
		}
		t.passOn(l, use, index)
	case l.role == invoked:
		t.followInvocation(l, use, index)
	case op.Kind == code.Derive:
		t.add(l.in(use).as(changed).atBest(possible))
	case op.Kind == code.Store && index == 1:
		t.add(l.to(op.Args[0]).as(held).atBest(possible))
		t.followHolder(l, op.Args[0])
	case op.Kind == code.Store && l.role == changed:
		t.add(l.to(op.Args[1]))
	case op.Kind == code.SetField && l.role == changed:
		if next, bears := l.to(op.Args[1]).past(op.Ref); bears {
			t.add(next)
		}
	case op.Kind == code.GetField && l.role == held:
		t.add(l.in(use).as(changed).atBest(possible))
	case op.Kind == code.GetField:
		if next, bears := l.in(use).as(changed).past(op.Ref); bears {
			t.add(next)
		}
	case op.Kind.IsCall() || op.Kind.IsLambda():
		t.followLibraryUse(l, use, index)
	}
}

// followReturned follows a value to the calls that give it.
func (t *trace) followReturned(l *lead) {
	follow := func(call value, g grade) {
		if call.op().Kind.IsLambda() {
			t.followYielded(l, call)
		} else {
			t.add(l.in(call).as(l.role).atBest(g))
		}
	}
	if l.caller != nil {
		follow(*l.caller, certain)
		return
	}
	// A route's result is only sent.
	if e := t.entries[l.Method]; e == nil && t.isManaged(l.Method) || e != nil && e.kind == "" || l.role == invoked && t.isCalledUnseen(l.Method) {
		t.doubt("%s hands it to code that was not read", l.Symbol())
	}
	t.eachCall(l.Method, func(call value, g grade) { follow(call, max(g, likely)) })
}

// followKept follows a value that is stored in a field to where that is read.
func (t *trace) followKept(l *lead, store *code.Op) {
	f := t.fieldOf(store.Ref)
	switch {
	case f.Field == nil:
		t.doubt("it is kept in the field %s, which is not known", store.Ref.Name)
	case store.Kind == code.SetStatic || f.Flags.Has(code.Synthetic) || t.isComponent(f.class):
		t.followReaders(l, f, l.role, likely)
	default:
		t.followReaders(l, f, l.role, possible)
	}
}

// followHolder follows the other names of a container that a lead's value is put into. Where they are hard to find, it records a doubt.
func (t *trace) followHolder(l *lead, at int32) {
	for steps := 0; l.ops[at].Kind == code.Cast && len(l.ops[at].Args) > 0 && steps < len(l.ops); steps++ {
		at = l.ops[at].Args[0]
	}
	switch op := &l.ops[at]; {
	case op.Kind == code.New, op.Kind == code.Derive && len(op.Args) < 2:
	case op.Kind == code.GetField || op.Kind == code.GetStatic:
		t.followKept(new(l.to(at).as(held)), op)
	default:
		t.doubt("it is put where other code may change it, at %s", l.place())
	}
}

// followLibraryUse follows what a library's method may do to a value that it takes.
func (t *trace) followLibraryUse(l *lead, use value, index int) {
	op := use.op()
	isReceiver := index == 0 && hasReceiver(op)
	switch {
	case t.isImmutable(t.takenAs(op, index)) && (!isReceiver || op.Ref.Name != code.Constructor), isListed(t.conventions.Printers, op.Ref) && !isReceiver && op.Ref.Name != code.Constructor, isListed(t.conventions.Digests, op.Ref):
	// A cast to an array is known only by its elements' class, but then the call takes an array.
	case l.op().Kind == code.Cast && t.isImmutable(descriptorOf(l.op().Ref.Class)) && t.takenAs(op, index) == "Ljava/lang/Object;" && !t.isTrusted(op.Ref):
	case l.goal == exactly && l.fields.isEmpty():
		if l.op().Kind != code.New && strings.HasPrefix(t.takenAs(op, index), "[") {
			t.doubt("%s may change it at %s", op.Ref.Name, use.place())
		}
	case !t.isTrusted(op.Ref), !isReceiver && strings.HasPrefix(op.Ref.Class, "java.util.function."):
		t.followUnreadUse(l, use, isReceiver)
	case op.Kind.IsLambda():
		if l.role == changed && isMutator(op.Ref) {
			t.followGiven(l.via(use), everyArgument, certain)
		}
		t.followYielded(l, use)
	case isReceiver:
		t.followTrustedReceiver(l, use)
	default:
		t.followTrustedArgument(l, use, index)
	}
}

func isMutator(ref code.Ref) bool {
	return startsWith(ref.Name, mutators) || strings.Contains(ref.Class, "UriComponentsBuilder") && !startsWith(ref.Name, []string{"build", "to"})
}

func (t *trace) followUnreadUse(l *lead, use value, isReceiver bool) {
	op := use.op()
	if isReceiver && !l.fields.isEmpty() && t.areRelated(t.program.Class(op.Ref.Class), l.fields[0].class) {
		return // a library's superclass knows nothing of the project's fields
	}
	t.doubt("%s may change it at %s", op.Ref.Name, use.place())
	// What is given to a client or a statement does not come back from it, so only an object that is itself traced shows anything.
	isDirect := l.grade == certain && (l.goal == anyPart || len(op.Args) == 2 && op.Ref.Name == code.Constructor)
	switch {
	case !isReceiver || l.role != changed || op.Kind.IsLambda() || isListed(t.conventions.Opens, op.Ref):
	case op.Ref.Name == code.Constructor && (isDirect || l.goal == anyPart):
		t.follow(new(l.to(l.at).whole()), op.Args[1:], certain)
	case isDirect && startsWith(op.Ref.Name, []string{"set", "add", "put", "append"}):
		t.follow(new(l.to(l.at).whole()), op.Args[1:], likely)
	}
}

// followTrustedReceiver follows a trusted call on a value: what it puts in, and what is done to the parts that it gives out.
func (t *trace) followTrustedReceiver(l *lead, use value) {
	op := use.op()
	switch {
	case l.role == held || !isMutator(op.Ref):
	case t.isMap(op.Ref.Class) && len(op.Args) > 2 && op.Ref.Name != code.Constructor:
		t.followEntry(l, op.Args[1], op.Args[2:])
	default:
		for i := 1; i < len(op.Args); i++ {
			t.followOperand(l, use, i, certain)
		}
	}
	part := l.in(use).as(changed)
	// A chain of appends gives the value itself, and a lookup gives a part that counts as much.
	if part.key = ""; l.role == held || !isMutator(op.Ref) && !strings.HasPrefix(op.Ref.Name, "get") {
		part.grade = possible
	}
	t.add(part)
	for _, at := range op.Args[1:] {
		if l.ops[at].Kind.IsLambda() {
			t.followVisitor(&part, value{l.body, at, l.caller})
		} else if strings.Contains(t.takenAs(op, slices.Index(op.Args, at)), "Consumer") {
			t.doubt("a function at %s may change it", use.place())
		}
	}
}

// followTrustedArgument follows a value that a trusted call may fill, wrap or keep.
func (t *trace) followTrustedArgument(l *lead, use value, index int) {
	op := use.op()
	taken := t.takenAs(op, index)
	isOutput := strings.HasSuffix(taken, "OutputStream;") || strings.HasSuffix(taken, "Writer;") || strings.HasSuffix(taken, "Appendable;")
	isFilled := startsWith(op.Ref.Name, fillers) && !strings.HasPrefix(op.Ref.Name, "copyOf") && (taken != "Ljava/lang/Object;" || op.Ref.Name == "arraycopy" && index == 2)
	if l.role == changed && (isFilled || isOutput && op.Ref.Name != code.Constructor || op.Kind == code.CallStatic && index == 0 && isMutator(op.Ref)) {
		for i := range op.Args {
			if i != index {
				t.followOperand(l, use, i, likely)
			}
		}
	}
	switch {
	case op.Ref.Name == code.Constructor && isOutput:
		t.add(l.to(op.Args[0]).as(l.role))
	case hasReceiver(op) && isMutator(op.Ref) && !strings.HasPrefix(op.Ref.Class, "java.lang.String") && !strings.HasPrefix(op.Ref.Class, "java.io."):
		t.add(l.to(op.Args[0]).as(held).atBest(possible))
		t.followHolder(l, op.Args[0])
	}
	t.add(l.in(use).as(changed).atBest(possible))
}
