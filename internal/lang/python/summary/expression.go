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
		return b.joined(Builtin|Pure|Formats, n.Kids)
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
			return b.derive(Builtin)
		}
		return b.joined(Pure, n.Kids)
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
		b.move(Result, b.derive(Builtin, n.Kids...))
		return Unknown
	case syntax.Dict:
		return b.dict(n)
	case syntax.Comprehension:
		return b.comprehension(n)
	case syntax.Tuple:
		return b.derive(Builtin|Pure, n.Kids...)
	default:
		return b.derive(Builtin, n.Kids...)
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
		return b.derive(Builtin)
	}
	if n == nil || !isSequence(n) {
		return b.label(n)
	}
	for _, kid := range n.Kids {
		b.inspect(kid)
	}
	return b.derive(Builtin)
}

func (b *builder) derive(flags Flags, operands ...*syntax.Node) Reg {
	regs := make([]Reg, len(operands))
	for i, operand := range operands {
		regs[i] = b.expr(operand)
	}
	return b.deriveFrom(flags, regs)
}

func (b *builder) deriveFrom(flags Flags, regs []Reg) Reg {
	in := Instr{Op: Derive, Flags: flags}
	for _, r := range regs {
		if r > Nothing {
			in.Args = append(in.Args, Arg{Reg: r})
		}
	}
	if len(in.Args) == 0 {
		in.Flags |= Builtin
	}
	return b.value(in)
}

// joined is derive for operands whose strings are fragments, not whole names.
func (b *builder) joined(flags Flags, operands []*syntax.Node) Reg {
	regs := make([]Reg, len(operands))
	for i, operand := range operands {
		if operand.Kind == syntax.String {
			b.mentionCode(operand.Text)
		} else {
			regs[i] = b.expr(operand)
		}
	}
	if len(operands) > 0 && operands[0].Kind == syntax.String && Origin(operands[0].Text) != "" {
		flags |= FixedHost
	}
	return b.deriveFrom(flags|Operator, regs)
}

func (b *builder) operation(n *syntax.Node) Reg {
	operands := n.Kids
	if n.Text == "+" {
		operands = terms(n)
	}
	if n.Text == "+" || n.Text == "%" {
		b.mentionPatterns(n)
	}
	flags := Pure
	switch operands[0].Kind {
	case syntax.String, syntax.FString, syntax.List, syntax.Tuple, syntax.Set:
		// The right operand's reflected method may return its own type, but not for %.
		if n.Text == "%" || operands[0].Kind != syntax.String && operands[0].Kind != syntax.FString {
			flags |= Builtin
		}
	}
	return b.joined(flags, operands)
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
		return b.derive(Builtin)
	}
	// A comparison method receives the other operand, and may return anything.
	if len(regs) == 2 && (regs[0] < 0 || regs[1] < 0) {
		return Unknown
	}
	return b.deriveFrom(Operator, regs)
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
	} else {
		in.B = b.expr(index)
	}
	return b.value(in)
}

func (b *builder) dict(n *syntax.Node) Reg {
	regs := make([]Reg, len(n.Kids))
	for i, kid := range n.Kids {
		if i%2 == 0 {
			regs[i] = b.key(kid)
		} else {
			regs[i] = b.expr(kid)
		}
	}
	return b.deriveFrom(Builtin, regs)
}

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
	result := b.derive(Builtin, n.Kids[0])
	b.scope = outside
	return result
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
