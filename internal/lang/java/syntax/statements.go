package syntax

func (p *parser) block() *Block {
	b := &Block{Position: p.position()}
	for p.expect("{"); !p.accept("}"); {
		b.Statements = p.blockStatement(b.Statements)
	}
	return b
}

// blockStatement appends a statement, a local class, or local variables.
func (p *parser) blockStatement(list []Node) []Node {
	if p.startsYield() || !p.startsDeclaration() {
		return append(list, p.statement())
	}
	m := p.modifiers()
	if p.startsClass() {
		return append(list, p.class(m))
	}
	list = p.variables(list, m, p.typ())
	p.expect(";")
	return list
}

func (p *parser) startsDeclaration() bool {
	switch p.peek(0).text {
	case "@", "final", "abstract", "static", "strictfp":
		return true
	}
	return p.startsClass() || p.afterType().kind == identifier
}

func (p *parser) startsYield() bool {
	if !p.yields || !p.is("yield") {
		return false
	}
	switch after := p.peek(1); after.text {
	case "++", "--":
		return p.peek(2).text != ";"
	case "(", "+", "-", "!", "~":
		return true
	default:
		return after.kind != operator
	}
}

func (p *parser) statement() Node {
	p.enter()
	defer p.leave()
	position := p.position()
	switch {
	case p.is("{"):
		return p.block()
	case p.accept(";"):
		return &Block{Position: position}
	case p.is("if"):
		return p.ifStatement()
	case p.accept("while"):
		return &Loop{Position: position, Condition: p.condition(), Body: p.statement()}
	case p.accept("for"):
		return p.forStatement(position)
	case p.accept("try"):
		return p.tryStatement(position)
	case p.is("switch"):
		return p.switchBlock(false)
	case p.accept("synchronized"):
		return &Locked{position, p.condition(), p.block()}
	case p.peek(0).kind == identifier && p.peek(1).text == ":":
		label := p.take()
		p.next++
		return &Labeled{position, label, p.statement()}
	}
	s := p.simpleStatement(position)
	p.expect(";")
	return s
}

// simpleStatement parses one that ends with a semicolon, up to that.
func (p *parser) simpleStatement(position Position) Node {
	switch {
	case p.is("return") || p.is("throw") || p.startsYield():
		jump := &Jump{Position: position, Keyword: p.take()}
		if jump.Keyword != "return" || !p.is(";") {
			jump.Value = p.expression()
		}
		return jump
	case p.is("break") || p.is("continue"):
		jump := &Jump{Position: position, Keyword: p.take()}
		if !p.is(";") {
			jump.Label = p.identifier()
		}
		return jump
	case p.accept("do"):
		loop := &Loop{Position: position, Do: true, Body: p.statement()}
		p.expect("while")
		loop.Condition = p.condition()
		return loop
	case p.accept("assert"):
		assert := &Assert{Position: position, Condition: p.expression()}
		if p.accept(":") {
			assert.Message = p.expression()
		}
		return assert
	}
	return p.expression()
}

// condition parses an expression in parentheses.
func (p *parser) condition() Node {
	p.expect("(")
	x := p.expression()
	p.expect(")")
	return x
}

func (p *parser) ifStatement() *If {
	s := &If{Position: p.position()}
	for p.accept("if") {
		s.Conditions = append(s.Conditions, p.condition())
		if s.Branches = append(s.Branches, p.statement()); !p.accept("else") {
			return s
		}
	}
	s.Else = p.statement()
	return s
}

func (p *parser) forStatement(position Position) Node {
	loop := &Loop{Position: position}
	p.expect("(")
	if p.startsDeclaration() {
		loop.Init = p.variables(nil, p.modifiers(), p.typ())
		if len(loop.Init) == 1 && p.accept(":") {
			in := p.expression()
			p.expect(")")
			return &ForEach{position, loop.Init[0].(*Variable), in, p.statement()}
		}
	} else if !p.is(";") {
		loop.Init = separated(p, ",", p.expression)
	}
	if p.expect(";"); !p.is(";") {
		loop.Condition = p.expression()
	}
	if p.expect(";"); !p.is(")") {
		loop.Update = separated(p, ",", p.expression)
	}
	p.expect(")")
	loop.Body = p.statement()
	return loop
}

func (p *parser) tryStatement(position Position) *Try {
	s := &Try{Position: position}
	if p.accept("(") {
		for !p.accept(")") {
			if p.startsDeclaration() {
				s.Resources = append(s.Resources, p.variable(p.modifiers(), p.typ()))
			} else {
				s.Resources = append(s.Resources, p.expression())
			}
			if !p.is(")") {
				p.expect(";")
			}
		}
	}
	s.Body = p.block()
	for p.accept("catch") {
		p.expect("(")
		p.modifiers()
		clause := Catch{Types: separated(p, "|", p.typ), Name: p.identifier()}
		p.expect(")")
		clause.Body = p.block()
		s.Catches = append(s.Catches, clause)
	}
	if p.accept("finally") {
		s.Finally = p.block()
	}
	return s
}

func (p *parser) switchBlock(isExpression bool) *Switch {
	s := &Switch{Position: p.position(), IsExpression: isExpression}
	p.expect("switch")
	s.Selector = p.condition()
	outer := p.yields
	p.yields = outer || isExpression
	for p.expect("{"); !p.accept("}"); {
		c := p.caseLabels()
		switch c.Arrow = p.accept("->"); {
		case !c.Arrow:
			for p.expect(":"); !p.is("case") && !p.is("default") && !p.is("}"); {
				c.Body = p.blockStatement(c.Body)
			}
		case p.is("{") || p.is("throw"):
			c.Body = []Node{p.statement()}
		default:
			x := p.expression()
			if p.expect(";"); isExpression {
				x = &Jump{Position: Position{x.Start()}, Keyword: "yield", Value: x}
			}
			c.Body = []Node{x}
		}
		s.Cases = append(s.Cases, c)
	}
	p.yields = outer
	return s
}

func (p *parser) caseLabels() (c Case) {
	if c.Default = p.accept("default"); c.Default {
		return c
	}
	p.expect("case")
	outer := p.caseArrow
	p.caseArrow = p.findArrow()
	for more := true; more; more = p.accept(",") {
		if p.accept("default") {
			c.Default = true
		} else if after := p.afterType(); p.is("final") || after.kind == identifier || after.text == "(" {
			c.Labels = append(c.Labels, p.pattern())
		} else {
			c.Labels = append(c.Labels, p.conditional())
		}
	}
	if p.accept("when") {
		c.Guard = p.expression()
	}
	p.caseArrow = outer
	return c
}

// findArrow returns the index of the next arrow outside brackets, or of what shows that the case has none.
func (p *parser) findArrow() int {
	for i := p.next; ; i++ {
		switch t := p.at(i); t.text {
		case "->", ";", "}", "case", "":
			return i
		case "(", "[", "{":
			i = int(t.closer)
		}
	}
}

func (p *parser) pattern() *Pattern {
	p.enter()
	defer p.leave()
	pattern := &Pattern{Position: p.position()}
	if p.accept("_") {
		return pattern
	}
	p.modifiers()
	if pattern.Type = p.typ(); p.is("(") {
		pattern.Components = parenthesized(p, p.pattern)
	} else if p.peek(0).kind == identifier {
		pattern.Name = p.take()
	}
	return pattern
}
