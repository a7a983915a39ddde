package syntax

// primary reads an atom with its attributes, calls and subscripts.
func (p *parser) primary() *Node {
	line := p.tok.line
	n := p.atom()
	for {
		switch p.tok.kind {
		case tDot:
			p.next()
			n = p.node(Attribute, line, p.identifier(), n)
		case tLParen:
			mark := p.mark()
			p.push(n)
			p.arguments()
			n = p.finish(Call, line, "", mark)
		case tLBracket:
			p.next()
			n = p.node(Subscript, line, "", n, p.index())
		default:
			return n
		}
	}
}

func (p *parser) atom() *Node {
	line := p.tok.line
	switch p.tok.kind {
	case tName:
		word := p.next()
		if word == "None" || word == "True" || word == "False" {
			return p.node(Constant, line, word)
		}
		return p.node(Name, line, word)
	case tUnicodeName:
		return p.name()
	case tNumber, tEllipsis:
		return p.node(Constant, line, p.next())
	case tString, tFStringStart:
		return p.stringLiterals()
	case tLParen:
		return p.parenthesised()
	case tLBracket:
		return p.list()
	case tLBrace:
		return p.dictOrSet()
	case tBacktick:
		return p.backticks()
	}
	p.unexpected("an expression")
	return nil
}

// arguments pushes those of a call, reading both brackets.
func (p *parser) arguments() {
	open := p.tok.line
	p.next()
	for !p.at(tRParen) {
		switch line := p.tok.line; {
		case p.accept(tPower):
			p.push(p.node(Keyword, line, "", p.expression()))
		case p.ahead(1) == tAssign:
			name := p.identifier()
			p.next()
			p.push(p.node(Keyword, line, name, p.expression()))
		default:
			argument := p.item()
			if p.atClause() {
				argument = p.comprehension(open, "generator", argument)
			}
			p.push(argument)
		}
		if !p.accept(tComma) {
			break
		}
	}
	p.expect(tRParen, `"," or ")"`)
}

// index reads a subscript, with its closing bracket.
func (p *parser) index() *Node {
	line, mark := p.tok.line, p.mark()
	n := p.slice()
	if p.at(tComma) || n.Kind == Starred {
		p.push(n)
		for p.accept(tComma) && !p.at(tRBracket) {
			p.push(p.slice())
		}
		n = p.finish(Tuple, line, "", mark)
	}
	p.expect(tRBracket, `"]"`)
	return n
}

func (p *parser) slice() *Node {
	line := p.tok.line
	var lower, upper, step *Node
	if !p.at(tColon) {
		lower = p.item()
	}
	if !p.accept(tColon) {
		return lower
	}
	if p.atExpression() {
		upper = p.expression()
	}
	if p.accept(tColon) && p.atExpression() {
		step = p.expression()
	}
	return p.node(Slice, line, "", lower, upper, step)
}

func (p *parser) parenthesised() *Node {
	line := p.tok.line
	p.next()
	var n *Node
	switch p.tok.kind {
	case tRParen:
		n = p.node(Tuple, line, "")
	case tYield:
		n = p.value()
	default:
		if n = p.item(); p.at(tComma) || p.atClause() {
			n = p.display(Tuple, line, "generator", n)
		}
	}
	p.expect(tRParen, `"," or ")"`)
	return n
}

func (p *parser) list() *Node {
	line := p.tok.line
	if p.next(); p.accept(tRBracket) {
		return p.node(List, line, "")
	}
	n := p.display(List, line, "list", p.item())
	p.expect(tRBracket, `"," or "]"`)
	return n
}

// display reads the rest of a sequence of the given kind, or of a comprehension
// that makes the given type.
func (p *parser) display(kind Kind, line int32, makes string, first *Node) *Node {
	if p.atClause() {
		return p.comprehension(line, makes, first)
	}
	mark := p.mark()
	p.push(first)
	p.moreItems((*parser).item)
	return p.finish(kind, line, "", mark)
}

func (p *parser) dictOrSet() *Node {
	line, mark := p.tok.line, p.mark()
	p.next()
	for !p.at(tRBrace) {
		var key *Node
		if !p.accept(tPower) {
			if key = p.item(); p.mark() == mark && !p.at(tColon) {
				return p.closeBrace(p.display(Set, line, "set", key))
			}
			p.expect(tColon, `":"`)
		}
		value := p.expression()
		if key != nil && p.mark() == mark && p.atClause() {
			return p.closeBrace(p.comprehension(line, "dict", p.node(Tuple, key.Line, "", key, value)))
		}
		p.push(key)
		p.push(value)
		if !p.accept(tComma) {
			break
		}
	}
	return p.closeBrace(p.finish(Dict, line, "", mark))
}

func (p *parser) closeBrace(n *Node) *Node {
	p.expect(tRBrace, `"," or "}"`)
	return n
}

func (p *parser) atClause() bool { return p.at(tFor) || p.ahead(1) == tFor && p.atWord("async") }

func (p *parser) comprehension(line int32, makes string, element *Node) *Node {
	mark := p.mark()
	p.push(element)
	for p.atClause() {
		clauseLine, clause := p.tok.line, p.mark()
		p.acceptAsync()
		p.push(p.loopTargets())
		if makes == "list" { // Python 2 allows "[x for x in 1, 2]"
			p.push(p.tupleOf((*parser).clauseOperand))
		} else {
			p.push(p.clauseOperand())
		}
		for p.accept(tIf) {
			p.push(p.clauseOperand())
		}
		p.push(p.finish(Clause, clauseLine, "", clause))
	}
	return p.finish(Comprehension, line, makes, mark)
}

// clauseOperand reads an expression that stops short of "if".
func (p *parser) clauseOperand() *Node {
	if !p.at(tLambda) {
		return p.boolean(tOr)
	}
	p.enter()
	n := p.lambda((*parser).clauseOperand)
	p.leave()
	return n
}
