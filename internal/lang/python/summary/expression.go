package summary

import (
	"slices"
	"strings"

	"salve/internal/lang/python/syntax"
)

// expr summarises an expression and returns the register of its value.
func (b *builder) expr(n *syntax.Node) Reg {
	if n == nil {
		return Nothing
	}
	b.line = n.Line
	switch n.Kind {
	case syntax.Name:
		return b.load(n.Text)
	case syntax.Constant:
		return b.literal(n.Text)
	case syntax.String:
		return b.text(n, Value)
	case syntax.Bytes:
		for _, global := range pickledGlobal.FindAllStringSubmatch(n.Text, -1) {
			b.mention(global[1]+"."+global[2], Value)
		}
		return b.literal("b" + StringLiteral(n.Text))
	case syntax.FString:
		b.mentionPatterns(n)
		return b.joined(Instr{Op: Derive}, n.Kids)
	case syntax.BinOp:
		return b.operation(n)
	case syntax.Attribute:
		return b.value(Instr{Op: Attr, A: b.expr(n.Kids[0]), Name: b.mangle(n.Text), Line: n.Line})
	case syntax.Subscript:
		return b.subscript(n.Kids[0], n.Kids[1])
	case syntax.Call:
		return b.call(n)
	case syntax.Starred:
		return b.value(Instr{Op: Item, A: b.expr(n.Kids[0])})
	case syntax.BoolOp:
		return b.anyOf(n.Kids)
	case syntax.IfExp:
		b.expr(n.Kids[0])
		return b.anyOf(n.Kids[1:])
	case syntax.UnaryOp:
		if n.Text == "not" {
			b.expr(n.Kids[0])
			return b.scalar()
		}
		return b.joined(Instr{Op: Operate, Name: unaryOperators[n.Text]}, n.Kids)
	case syntax.Compare:
		return b.comparison(n)
	case syntax.NamedExpr:
		value := b.expr(n.Kids[1])
		b.assign(n.Kids[0], value)
		return value
	case syntax.Lambda:
		made, _ := b.function("<lambda>", n.Line, n.Kids[0], n.Kids[1])
		return made
	case syntax.Await:
		return b.value(Instr{Op: Await, A: b.expr(n.Kids[0])})
	case syntax.Yield:
		return b.yield(n)
	case syntax.Dict:
		return b.dict(n)
	case syntax.Comprehension:
		return b.comprehension(n)
	case syntax.Tuple, syntax.List, syntax.Set:
		return b.sequence(n)
	default:
		for _, kid := range n.Kids {
			b.escape(b.expr(kid))
		}
		return b.scalar()
	}
}

func (b *builder) text(n *syntax.Node, kind MentionKind) Reg {
	b.line = n.Line
	b.mentionText(n.Text, kind)
	return b.literal(StringLiteral(n.Text))
}

func (b *builder) key(n *syntax.Node) Reg   { return b.exprAs(Key, n) }
func (b *builder) label(n *syntax.Node) Reg { return b.exprAs(Label, n) }

// exprAs summarises an expression that, if it is a string, is a kind of mention.
func (b *builder) exprAs(kind MentionKind, n *syntax.Node) Reg {
	if n != nil && n.Kind == syntax.String {
		return b.text(n, kind)
	}
	return b.expr(n)
}

// inspect summarises an expression that is looked at but not kept, as the
// classes in isinstance(x, (A, B)) are.
func (b *builder) inspect(n *syntax.Node) Reg {
	if object := namespaceOf(n); object != nil {
		b.expr(object)
		return b.scalar()
	}
	if n == nil || !isSequence(n) {
		return b.label(n)
	}
	for _, kid := range n.Kids {
		b.inspect(kid)
	}
	return b.scalar()
}

// scalar returns a register that holds a string, a number or a truth value.
func (b *builder) scalar() Reg { return b.value(Instr{Op: Derive}) }

func operands(regs ...Reg) (args []Arg) {
	for _, r := range regs {
		if r > Nothing {
			args = append(args, Arg{Reg: r})
		}
	}
	return args
}

// joined completes an instruction with operands whose strings are fragments, not whole names.
func (b *builder) joined(in Instr, nodes []*syntax.Node) Reg {
	for _, operand := range nodes {
		if operand.Kind == syntax.String {
			b.mentionCode(operand.Text)
		} else {
			in.Args = append(in.Args, operands(b.expr(operand))...)
		}
	}
	if len(nodes) > 0 && nodes[0].Kind == syntax.String && Origin(nodes[0].Text) != "" {
		in.Flags |= FixedHost
	}
	if len(nodes) > 1 && nodes[0].Kind != syntax.String && nodes[1].Kind == syntax.String && startsPath(nodes[1].Text) && len(in.Args) > 0 {
		in.Flags |= AfterBase
	}
	if in.Flags |= Pure | Operator; len(in.Args) == 0 {
		in.Op, in.Name = Derive, ""
	}
	return b.value(in)
}

func startsPath(text string) bool {
	return strings.IndexAny(text, "/?") == 0 && !strings.HasPrefix(text, "//")
}

// The operators, by the names of their special methods.
var (
	unaryOperators  = map[string]string{"-": "neg", "+": "pos", "~": "invert"}
	binaryOperators = map[string]string{
		"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "**": "pow", "@": "matmul",
		"<<": "lshift", ">>": "rshift", "&": "and", "|": "or", "^": "xor",
	}
)

// The operators that have no one special method.
const (
	// Compare is ==, < or their like, and Contains is "in", with the container last.
	Compare  = "compare"
	Contains = "contains"
)

func (b *builder) operation(n *syntax.Node) Reg {
	nodes := n.Kids
	if n.Text == "+" {
		nodes = terms(n)
	}
	if n.Text == "+" || n.Text == "%" {
		b.mentionPatterns(n)
	}
	switch first := nodes[0].Kind; {
	case n.Text == "%" && (first == syntax.String || first == syntax.FString || first == syntax.Bytes):
		return b.joined(Instr{Op: Derive}, nodes)
	case n.Text == "*" && first == syntax.List:
		b.expr(nodes[1])
		return b.expr(nodes[0])
	}
	return b.joined(Instr{Op: Operate, Name: binaryOperators[n.Text]}, nodes)
}

// terms flattens a + b + c.
func terms(n *syntax.Node) []*syntax.Node {
	var all []*syntax.Node
	for ; n.Kind == syntax.BinOp && n.Text == "+"; n = n.Kids[0] {
		all = append(all, n.Kids[1])
	}
	all = append(all, n)
	slices.Reverse(all)
	return all
}

func (b *builder) anyOf(options []*syntax.Node) Reg {
	dst := b.scope.fn.newReg()
	for _, option := range options {
		b.move(dst, b.expr(option))
	}
	return dst
}

func (b *builder) comparison(n *syntax.Node) Reg {
	regs := make([]Reg, len(n.Kids))
	for i, operand := range n.Kids {
		regs[i] = b.inspect(operand)
	}
	if strings.HasPrefix(n.Text, "is") && len(regs) == 2 {
		return b.scalar()
	}
	in := Instr{Op: Operate, Name: Compare, Flags: Operator, Args: operands(regs...)}
	if strings.Contains(n.Text, "in") {
		in.Name, in.Args = Contains, nil
		for _, r := range regs {
			in.Args = append(in.Args, Arg{Reg: r})
		}
	}
	return b.value(in)
}

func (b *builder) subscript(container, index *syntax.Node) Reg {
	if b.isNamespace(container) {
		return b.namespaceItem(container, index)
	}
	if object := namespaceOf(container); object != nil && index.Kind == syntax.String {
		// Read this way, a property or a method is not bound, so it escapes.
		member := b.value(Instr{Op: Attr, A: b.expr(object), Name: index.Text})
		b.escape(member)
		return b.either(member, Unknown)
	}
	in := Instr{Op: Item, A: b.expr(container), Line: index.Line}
	if calleeName(container) == "modules" {
		in.Names, _ = b.names(index)
	}
	if index.Kind == syntax.String {
		in.B = b.literal(StringLiteral(index.Text))
	} else if in.B = b.expr(index); index.Kind == syntax.Slice {
		in.Op = Slice
	}
	return b.value(in)
}

// namespaceOf returns x for x.__dict__ or vars(x), and nil for anything else.
func namespaceOf(n *syntax.Node) *syntax.Node {
	switch {
	case n == nil:
	case n.Kind == syntax.Attribute && n.Text == "__dict__":
		return n.Kids[0]
	case n.Kind == syntax.Call && len(n.Kids) == 2 && isName(n.Kids[0], "vars"):
		return n.Kids[1]
	}
	return nil
}
