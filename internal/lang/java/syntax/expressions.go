package syntax

import "strings"

func (p *parser) expression() Node {
	p.enter()
	defer p.leave()
	x := p.conditional()
	op, size := p.operator()
	if !strings.HasSuffix(op, "=") || precedence(op) != 0 {
		return x
	}
	position := p.position()
	p.next += size
	return &Assign{position, strings.TrimSuffix(op, "="), x, p.expression()}
}

func (p *parser) conditional() Node {
	x := p.binary(1)
	if !p.is("?") {
		return x
	}
	p.enter()
	defer p.leave()
	c := &Conditional{Position: p.position(), Condition: x}
	p.next++
	c.Then = p.expression()
	p.expect(":")
	c.Else = p.conditional()
	return c
}

// operator returns the operator that comes next, if one does, and the number of its tokens.
func (p *parser) operator() (op string, size int) {
	if p.peek(0).kind != operator && !p.is("instanceof") {
		return "", 0
	}
	for op, size = p.peek(0).text, 1; p.peek(size-1).joined && size < len(">>>="); size++ {
		op += p.peek(size).text
	}
	return op, size
}

// precedence is 0 for what is no binary operator.
func precedence(op string) int {
	switch op {
	case "||":
		return 1
	case "&&":
		return 2
	case "|":
		return 3
	case "^":
		return 4
	case "&":
		return 5
	case "==", "!=":
		return 6
	case "<", ">", "<=", ">=", "instanceof":
		return 7
	case "<<", ">>", ">>>":
		return 8
	case "+", "-":
		return 9
	case "*", "/", "%":
		return 10
	}
	return 0
}

func (p *parser) binary(lowest int) Node {
	outer := p.links
	p.links = 0
	x := p.unary()
	var run *Binary
	for {
		op, size := p.operator()
		level, position := precedence(op), p.position()
		if level < lowest {
			p.links = max(p.links, outer)
			return x
		}
		if p.next += size; op == "instanceof" {
			p.link()
			x, run = &InstanceOf{position, x, p.pattern()}, nil
			continue
		}
		if run == nil || precedence(run.Operators[0]) != level {
			p.link()
			run = &Binary{Position: position, Operands: append(make([]Node, 0, 2), x)}
		}
		x, run.Operators, run.Operands = run, append(run.Operators, op), append(run.Operands, p.binary(level+1))
	}
}

// link counts a node that takes all before it as its child, and so adds height with no recursion here.
func (p *parser) link() {
	p.links++
	p.within(p.links, maxLinks)
}

func (p *parser) unary() Node {
	p.enter()
	defer p.leave()
	position := p.position()
	switch p.peek(0).text {
	case "+", "-", "++", "--", "!", "~":
		return &Unary{position, p.take(), p.unary()}
	}
	switch {
	case p.startsLambda():
		return p.lambda()
	case p.startsCast():
		p.next++
		types := separated(p, "&", p.typ)
		p.expect(")")
		return &Cast{position, types, p.unary()}
	}
	return p.suffixes(p.primary())
}

func (p *parser) startsLambda() bool {
	arrow := p.next + 1
	if p.is("(") {
		arrow = int(p.peek(0).closer) + 1
	} else if p.peek(0).kind != identifier {
		return false
	}
	return p.at(arrow).text == "->" && arrow != p.caseArrow
}

func (p *parser) lambda() *Lambda {
	l := &Lambda{Position: p.position()}
	parameter := func() *Variable {
		if after := p.peek(1).text; after == "," || after == ")" || after == "->" {
			position := p.position()
			return &Variable{Position: position, Name: p.identifier()}
		}
		return p.parameter()
	}
	if p.is("(") {
		l.Parameters = parenthesized(p, parameter)
	} else {
		l.Parameters = []*Variable{parameter()}
	}
	if p.expect("->"); p.is("{") {
		l.Body = p.block()
	} else {
		l.Body = p.expression()
	}
	return l
}

func (p *parser) startsCast() bool {
	if !p.is("(") {
		return false
	}
	i := p.skipType(p.next + 1)
	for p.at(i).text == "&" {
		i = p.skipType(i + 1)
	}
	if i == p.next+1 || i != int(p.peek(0).closer) {
		return false
	}
	after := p.at(i + 1)
	if p.at(i-1).kind == primitive || after.kind != operator && after.text != "instanceof" {
		return true
	}
	return after.text == "(" || after.text == "!" || after.text == "~"
}

func (p *parser) primary() Node {
	position, t := p.position(), p.peek(0)
	switch {
	case t.kind == number:
		return &Literal{position, Number, p.take()}
	case t.kind == quoted && t.text[0] == '"':
		return &Literal{position, String, unquote(p.take())}
	case t.kind == quoted:
		return &Literal{position, Character, unquote(p.take())}
	case t.kind == primitive || t.text == "@" || t.kind == identifier && p.startsType():
		typ := p.typ()
		if p.is("::") {
			return typ
		}
		p.expect(".")
		p.expect("class")
		return &ClassLiteral{position, typ}
	case t.kind == identifier && p.peek(1).text != "(":
		return &Name{position, p.take()}
	}
	switch t.text {
	case "(":
		return p.condition()
	case "true", "false":
		return &Literal{position, Boolean, p.take()}
	case "null":
		return &Literal{position, Null, p.take()}
	case "switch":
		return p.switchBlock(true)
	case "new", "this", "super", "<":
	default:
		if t.kind != identifier {
			p.expected("an expression")
		}
	}
	return p.selection(nil)
}

// startsType reports whether a name goes on as only a type can: to a class literal, or with brackets to a method reference.
func (p *parser) startsType() bool {
	i := p.skipType(p.next)
	if last := p.at(i - 1).text; p.at(i).text == "::" {
		return last == ">" || last == "]"
	}
	return p.at(i).text == "." && p.at(i+1).text == "class"
}

func (p *parser) suffixes(x Node) Node {
	for ; ; p.link() {
		switch position := p.position(); {
		case p.accept("."):
			x = p.selection(x)
		case p.accept("["):
			x = &Index{position, x, p.expression()}
			p.expect("]")
		case p.accept("::"):
			ref := &MethodRef{Position: position, X: x, TypeArgs: p.typeArguments(), Name: "new"}
			if x = ref; !p.accept("new") {
				ref.Name = p.identifier()
			}
		case p.is("++") || p.is("--"):
			x = &Unary{position, p.take(), x}
		default:
			return x
		}
	}
}

// selection parses what may follow "x.", or with a nil x the same forms on their own.
func (p *parser) selection(x Node) Node {
	typeArgs := p.typeArguments()
	position := p.position()
	switch {
	case p.accept("new"):
		return p.creation(position, x)
	case !p.is("this") && !p.is("super"):
		name := p.identifier()
		if x != nil && !p.is("(") {
			return &Select{position, x, name}
		}
		return &Call{position, x, typeArgs, name, p.arguments()}
	case p.peek(1).text == "(":
		return &Call{position, x, typeArgs, p.take(), p.arguments()}
	}
	this := &This{Position: position}
	if x != nil {
		if this.Qualifier = (&Type{Position: position, Name: Dotted(x)}); this.Qualifier.Name == "" {
			p.expected("a name")
		}
	}
	this.Super = p.take() == "super"
	return this
}

func (p *parser) arguments() []Node { return parenthesized(p, p.expression) }

// creation parses what follows "new".
func (p *parser) creation(position Position, outer Node) Node {
	p.typeArguments()
	t := p.elementType()
	if p.is("(") || outer != nil {
		return &New{position, outer, t, p.arguments(), p.anonymousBody()}
	}
	array := &NewArray{Position: position}
	for i := p.skipAnnotations(p.next); p.at(i).text == "[" && !p.isDimension(i); i = p.skipAnnotations(p.next) {
		p.next = i + 1
		array.Sizes = append(array.Sizes, p.expression())
		p.expect("]")
	}
	if array.Type = p.withDimensions(t, len(array.Sizes)+p.dimensions()); array.Type == t {
		p.expected(`"(" or "["`)
	}
	if array.Sizes == nil {
		array.Values = p.arrayValues()
	}
	return array
}
