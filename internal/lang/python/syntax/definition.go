package syntax

// definition reads a def or a class, with its decorators.
func (p *parser) definition() *Node {
	line, mark := p.tok.line, p.mark()
	for p.accept(tAt) {
		p.push(p.namedExpression())
		p.expect(tNewline, "the end of the decorator")
	}
	decorators := p.finish(List, line, "", mark)
	var n *Node
	if p.at(tClass) {
		n = p.class(decorators)
	} else {
		n = p.function(decorators)
	}
	n.End = p.lastLine()
	return n
}

func (p *parser) class(decorators *Node) *Node {
	line, mark := p.tok.line, p.mark()
	p.next()
	name := p.identifier()
	p.skipTypeParameters()
	if p.at(tLParen) {
		p.arguments()
	}
	bases := p.finish(List, line, "", mark)
	return p.node(ClassDef, line, name, decorators, bases, p.block())
}

func (p *parser) function(decorators *Node) *Node {
	line := p.tok.line
	async := p.acceptAsync()
	p.expect(tDef, `"def" or "class"`)
	name := p.identifier()
	p.skipTypeParameters()
	p.expect(tLParen, `"("`)
	params, unpacking := p.parameters(tRParen)
	returns := p.expressionAfter(tArrow)
	outer := p.inAsync
	p.inAsync = async != ""
	body := p.block()
	p.inAsync = outer
	if unpacking != nil {
		body.Kids = append(unpacking, body.Kids...)
	}
	return p.node(FunctionDef, line, name, decorators, params, returns, body)
}

func (p *parser) lambda(body func(*parser) *Node) *Node {
	line := p.tok.line
	p.next()
	params, unpacking := p.parameters(tColon)
	return p.node(Lambda, line, "", params, p.unpackAround(body(p), unpacking))
}

// parameters reads up to and past end. It also returns an Assign for each of
// Python 2's tuple parameters.
func (p *parser) parameters(end tokenKind) (params *Node, unpacking []*Node) {
	line, mark := p.tok.line, p.mark()
	plain := Param
	for !p.at(end) {
		switch {
		case p.text(p.tok) == "/":
			p.next()
		case p.accept(tStar):
			plain = KwOnly
			if !p.at(tComma) {
				p.push(p.parameter(VarArgs, end))
			}
		case p.accept(tPower):
			p.push(p.parameter(KwArgs, end))
		case p.at(tLParen):
			param, unpack := p.tupleParameter(p.mark() - mark)
			p.push(param)
			unpacking = append(unpacking, unpack)
		default:
			p.push(p.parameter(plain, end))
		}
		if !p.accept(tComma) {
			break
		}
	}
	p.expect(end, "the end of the parameters")
	return p.finish(Params, line, "", mark), unpacking
}

func (p *parser) parameter(kind Kind, end tokenKind) *Node {
	line := p.tok.line
	name := p.identifier()
	var annotation *Node
	if end != tColon && p.accept(tColon) {
		annotation = p.item()
	}
	return p.node(kind, line, name, annotation, p.expressionAfter(tAssign))
}

func (p *parser) skipTypeParameters() {
	if !p.accept(tLBracket) {
		return
	}
	for more := true; more; more = p.accept(tComma) && !p.at(tRBracket) {
		_ = p.accept(tStar) || p.accept(tPower)
		p.identifier()
		p.expressionAfter(tColon)
		if p.accept(tAssign) {
			p.item()
		}
	}
	p.expect(tRBracket, `"]"`)
}
