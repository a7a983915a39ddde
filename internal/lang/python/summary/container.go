package summary

import (
	"slices"
	"strconv"
	"strings"

	"salve/internal/lang/python/syntax"
)

// The kinds of container, as the Name of a [Collect].
const (
	// List is also a set, a generator and anything else whose items have no fixed place.
	List  = "list"
	Tuple = "tuple"
	Dict  = "dict"
)

// sequence summarises a list, a set or a tuple. A tuple of literals is itself a literal.
func (b *builder) sequence(n *syntax.Node) Reg {
	in := Instr{Op: Collect, Name: List, Line: n.Line}
	if n.Kind == syntax.Tuple {
		if in.Flags = Pure; isSequence(n) && len(n.Kids) <= MaxPosition {
			in.Name = Tuple
		}
	}
	for _, item := range n.Kids {
		arg := Arg{Kind: Plain}
		if item.Kind == syntax.Starred {
			arg.Kind, item = Spread, item.Kids[0]
		}
		arg.Reg = b.expr(item)
		if len(n.Kids) <= MaxPosition || arg.Reg >= 0 || len(in.Args) == 0 || !b.areAlike(arg.Reg, in.Args[len(in.Args)-1].Reg) {
			in.Args = append(in.Args, arg)
		} else {
			in.Args[len(in.Args)-1].Reg = b.several(arg.Reg)
		}
	}
	if n.Kind == syntax.Tuple && !slices.ContainsFunc(in.Args, func(arg Arg) bool { return arg.Reg >= 0 }) {
		return b.literal(b.tupleLiteral(in))
	}
	return b.value(in)
}

// TupleLiteral is the form that [Module.Literals] gives a tuple of literals that is too long to spell out.
const TupleLiteral = "(…)"

func (b *builder) tupleLiteral(in Instr) string {
	var items []string
	for _, arg := range in.Args {
		i, _ := arg.Reg.Literal()
		items = append(items, Items(b.module.Literals[i])...)
	}
	if text := strings.Join(items, itemSeparator); in.Name == Tuple && len(text) <= maxPath {
		return "(" + text + ")"
	}
	return TupleLiteral
}

// itemSeparator is in no literal, as a string's is quoted.
const itemSeparator = "\n"

// Items returns the literals in a tuple's, or else the literal itself.
func Items(literal string) []string {
	if literal[0] != '(' || literal == TupleLiteral || literal == "()" {
		return []string{literal}
	}
	return strings.Split(literal[1:len(literal)-1], itemSeparator)
}

// several returns a literal that stands for a run of those like one.
func (b *builder) several(literal Reg) Reg {
	if i, _ := literal.Literal(); IsFalse(b.module.Literals[i]) {
		return literal
	}
	return b.literal(TupleLiteral)
}

// areAlike reports whether two registers are literals that one can stand for, in a container.
func (b *builder) areAlike(first, second Reg) bool {
	i, isLiteral := first.Literal()
	j, alsoLiteral := second.Literal()
	return isLiteral && alsoLiteral && IsFalse(b.module.Literals[i]) == IsFalse(b.module.Literals[j])
}

// IsFalse reports whether a literal is None or False.
func IsFalse(literal string) bool { return literal == "None" || literal == "False" }

// maxKeys is the size of the largest dictionary whose keys are told apart.
const maxKeys = 64

func (b *builder) dict(n *syntax.Node) Reg {
	in := Instr{Op: Collect, Name: Dict, Line: n.Line}
	add := func(arg Arg) {
		if last := len(in.Args) - 1; arg.Kind == Named || last < 0 || in.Args[last].Kind != arg.Kind || !b.areAlike(arg.Reg, in.Args[last].Reg) {
			in.Args = append(in.Args, arg)
		}
	}
	for pair := range slices.Chunk(n.Kids, 2) {
		key := b.key(pair[0])
		switch value := b.expr(pair[1]); {
		case pair[0] == nil:
			add(Arg{Reg: value, Kind: SpreadNamed})
		case KeyOf(pair[0]) != "" && len(n.Kids) <= 2*maxKeys:
			add(Arg{Reg: value, Kind: Named, Name: KeyOf(pair[0])})
		case key >= 0:
			add(Arg{Reg: key, Kind: DictKey})
			fallthrough
		default:
			add(Arg{Reg: value})
		}
	}
	return b.value(in)
}

// KeyOf returns the text of a string that is short enough to be told apart as a key, or "".
func KeyOf(n *syntax.Node) string {
	if n.Kind == syntax.String && len(n.Text) <= maxLiteral {
		return n.Text
	}
	return ""
}

// Key returns the key that a literal stands for, as [KeyOf] gives it.
func (m *Module) Key(r Reg) string {
	if text, _ := m.Text(r); len(text) <= maxLiteral {
		return text
	}
	return ""
}

// Text returns the string that a register is, if it is one whose text is kept.
func (m *Module) Text(r Reg) (text string, kept bool) {
	if i, ok := r.Literal(); ok && m.Literals[i][0] == '"' && !IsCut(m.Literals[i]) {
		text, err := strconv.Unquote(m.Literals[i])
		return text, err == nil
	}
	return "", false
}

// MaxPosition is the length of the longest tuple whose items are told apart.
const MaxPosition = 8

func (b *builder) comprehension(n *syntax.Node) Reg {
	outside := b.scope
	inside := &scope{kind: comprehensionScope, parent: outside, fn: outside.fn, prefix: outside.prefix, vars: map[string]*variable{}}
	for _, clause := range n.Kids[1:] {
		element := b.element(clause.Kids[1])
		b.scope = inside
		inside.declareTarget(clause.Kids[0], source{node: clause.Kids[1], element: true})
		b.assign(clause.Kids[0], element)
		for _, condition := range clause.Kids[2:] {
			b.expr(condition)
		}
	}
	in := Instr{Op: Collect, Name: List}
	if item := n.Kids[0]; n.Text == "dict" && len(item.Kids) == 2 && item.Kind == syntax.Tuple {
		in.Name, in.Args = Dict, []Arg{{Reg: b.expr(item.Kids[0]), Kind: DictKey}, {Reg: b.expr(item.Kids[1])}}
	} else {
		in.Args = []Arg{{Reg: b.expr(item)}}
	}
	result := b.value(in)
	b.scope = outside
	return result
}

// yield adds a value to the generator that the current function returns.
func (b *builder) yield(n *syntax.Node) Reg {
	fn, value := b.scope.fn, Nothing
	if len(n.Kids) > 0 {
		value = b.expr(n.Kids[0])
	}
	if n.Text != "from" {
		fn.yields = append(fn.yields, Arg{Reg: value})
		return Unknown
	}
	fn.yields = append(fn.yields, Arg{Reg: value, Kind: Spread})
	// What the other generator returns is among the results of its call.
	return b.either(value, Unknown)
}

// finishGenerator makes a function that yields return a container of what it yields.
func (fn *function) finishGenerator() {
	if len(fn.yields) > 0 {
		made := fn.newReg()
		fn.Code = append(fn.Code, Instr{Op: Collect, Flags: Generator, Name: List, Line: fn.Line, Dst: made, Args: fn.yields}, Instr{Op: Move, Line: fn.Line, Dst: Result, A: made})
	}
}

// unpack assigns the items of a value to the targets in a tuple or a list.
func (b *builder) unpack(targets []*syntax.Node, value Reg) {
	placed := true
	for i, target := range targets {
		in := Instr{Op: Item, A: value}
		if placed = placed && target.Kind != syntax.Starred; placed {
			in.Name = strconv.Itoa(i)
		}
		item := b.value(in)
		if target.Kind == syntax.Starred {
			item, target = b.value(Instr{Op: Collect, Name: List, Args: []Arg{{Reg: item}}}), target.Kids[0]
		}
		b.assign(target, item)
	}
}
