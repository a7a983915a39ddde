package flow

import (
	"slices"

	"salve/internal/lang/python/summary"
	"salve/internal/notes"
)

// keywordNames traces the names of the keywords that a call passes with **.
func (in *inquiry) keywordNames(c caller, clause *notes.Clause, depth int) demand {
	d := demand{fact: "is written in the code"}
	keys := keyTracer{in, clause, map[register]bool{}, depth}
	for _, arg := range c.call.Args {
		switch arg.Kind {
		case summary.SpreadNamed:
			d.join(keys.of(c.frame, arg.Reg))
		case summary.Named:
			d.raise(keys.written(arg.Name), "")
		}
	}
	return d
}

// mayHaveKey reports whether a register's dictionary may have a key.
func (in *inquiry) mayHaveKey(f *frame, r summary.Reg, key string) bool {
	d := keyTracer{in, &notes.Clause{Is: []string{"'" + key + "'"}}, map[register]bool{}, 0}.of(f, r)
	return d.floor > Refuted || len(d.inputs) > 0
}

// A keyTracer finds where the keys of a dictionary come from.
type keyTracer struct {
	*inquiry
	clause *notes.Clause
	seen   map[register]bool
	depth  int
}

// written tests a key that is written in the code.
func (k keyTracer) written(key string) Outcome {
	return (&tracer{inquiry: k.inquiry, clause: k.clause}).literal(summary.StringLiteral(key)).floor
}

// readsDict are a dictionary's methods that add no key.
var readsDict = wordSet(`get pop items keys values copy clear`)

// of traces the keys that a register's dictionary is made with, and those that it is given later.
func (k keyTracer) of(f *frame, r summary.Reg) (d demand) {
	if _, literal := r.Literal(); literal || k.seen[register{f, r}] {
		return d
	}
	k.seen[register{f, r}] = true
	writers := k.code(f).writers[r]
	if i := int(r - summary.FirstParam); i >= 0 && i < len(f.def.Params) {
		d.join(k.ofParameter(f, r, f.def.Params[i]))
	} else if len(writers) == 0 {
		return untraced
	}
	for _, in := range writers {
		switch {
		case in.Op == summary.Move || in.Op == summary.Declare:
			d.join(k.of(f, in.A))
		case in.Op == summary.Collect && in.Name == summary.Dict, in.Op == summary.Call && k.spelling(f, in.A) == "dict":
			d.join(k.ofEntries(in))
		default:
			d.join(k.whole(f, in.Dst))
		}
	}
	for _, user := range k.code(f).readers[r] {
		d.join(k.addedBy(user, r))
	}
	if f.parent == nil && len(writers) > 0 && writers[0].Op == summary.Move || f.usedWithin(r, func(_, _ summary.Instr) bool { return true }) {
		d.raise(Open, "")
	}
	return d
}

// whole traces a dictionary that was made elsewhere. Its keys are an attacker's if it is.
func (k keyTracer) whole(f *frame, r summary.Reg) demand {
	d := k.trace(f, r, k.clause)
	d.raise(Open, "")
	return d
}

func (k keyTracer) ofParameter(f *frame, r summary.Reg, p summary.Param) (d demand) {
	if p.Kind != summary.KwArgs {
		return k.whole(f, r)
	}
	ways := k.entries(f)
	if k.depth >= maxCallDepth || len(ways.hidden) > 0 || len(ways.calls) == 0 || f.module.owner.IsProject() && k.hasOutsideCallers(f) {
		return untraced
	}
	for _, c := range slices.Concat(ways.calls, ways.namesakes) {
		if k.counts(c.frame.at(c.call)) {
			d.join(k.settled(c.frame, k.keywordNames(c, k.clause, k.depth+1), k.clause))
		}
	}
	return d
}

// ofEntries traces the keys of a dictionary's display, or the arguments of dict or update.
func (k keyTracer) ofEntries(in instruction) (d demand) {
	for i, arg := range in.Args {
		switch {
		case arg.Kind == summary.Named:
			d.raise(k.written(arg.Name), "")
		case arg.Kind == summary.Plain && in.Op == summary.Collect && k.clause.From == "" && (i == 0 || in.Args[i-1].Kind != summary.DictKey):
			d.raise(Open, "") // its key is a literal that is not kept
		case arg.Kind == summary.DictKey:
			d.join(k.trace(in.frame, arg.Reg, k.clause))
		case arg.Kind == summary.SpreadNamed, in.Op == summary.Call:
			d.join(k.of(in.frame, arg.Reg))
		}
	}
	return d
}

// addedBy traces the keys that one use of a dictionary may add.
func (k keyTracer) addedBy(user instruction, r summary.Reg) (d demand) {
	f := user.frame
	switch {
	case user.Op == summary.Move || user.Op == summary.Declare:
		if user.Dst == summary.Result {
			return d
		}
		return k.of(f, user.Dst)
	case user.Op == summary.SetItem && user.A == r:
		return k.trace(f, user.B, k.clause)
	case user.Op == summary.Attr && (user.Name == "update" || user.Name == "setdefault") && user.Flags&summary.OnlyCalled != 0:
		call := instruction{&f.def.Code[user.B], f}
		if user.Name == "setdefault" && len(call.Args) > 0 {
			return k.trace(f, call.Args[0].Reg, k.clause)
		}
		return k.ofEntries(call)
	case user.Op == summary.Attr && readsDict[user.Name], user.Op == summary.Item, user.Op == summary.Guard, user.Op == summary.Derive,
		user.Op == summary.Operate && user.Flags&summary.InPlace == 0:
		return d
	case user.Op == summary.Call || user.Op == summary.Collect:
		if !slices.ContainsFunc(user.Args, func(arg summary.Arg) bool { return arg.Reg == r && arg.Kind != summary.SpreadNamed }) {
			return d
		}
	}
	return untraced
}
