package syntax

// statements reads a Block, up to the token that ends it.
func (p *parser) statements(line int32, end tokenKind) *Node {
	p.enter()
	mark := p.mark()
	for !p.at(end) {
		if n := p.compoundStatement(); n != nil {
			p.push(n)
		} else {
			p.simpleStatements()
		}
	}
	p.leave()
	return p.finish(Block, line, "", mark)
}

// block reads a colon and the statements that it introduces.
func (p *parser) block() *Node {
	p.expect(tColon, `":"`)
	if p.accept(tNewline) {
		p.expect(tIndent, "an indented block")
		block := p.statements(p.tok.line, tDedent)
		p.next()
		return block
	}
	line, mark := p.tok.line, p.mark()
	p.simpleStatements()
	return p.finish(Block, line, "", mark)
}

func (p *parser) blockAfter(keyword tokenKind) *Node {
	if p.accept(keyword) {
		return p.block()
	}
	return nil
}

// acceptAsync returns "async" if it is here as a keyword, else "".
func (p *parser) acceptAsync() string {
	if next := p.ahead(1); (next == tDef || next == tFor || next == tWith) && p.atWord("async") {
		return p.next()
	}
	return ""
}

// compoundStatement returns nil if the line holds simple statements.
func (p *parser) compoundStatement() *Node {
	line := p.tok.line
	if p.at(tAt) || p.at(tDef) || p.at(tClass) || p.ahead(1) == tDef {
		return p.definition()
	}
	async := p.acceptAsync()
	switch p.tok.kind {
	case tIf:
		return p.ifStatement()
	case tWhile:
		p.next()
		return p.node(While, line, "", p.namedExpression(), p.block(), p.blockAfter(tElse))
	case tFor:
		return p.node(For, line, async, p.loopTargets(), p.expressions(), p.block(), p.blockAfter(tElse))
	case tTry:
		return p.tryStatement()
	case tWith:
		return p.withStatement(line, async)
	}
	if p.atWord("match") && p.lineEndsInColon() {
		return p.matchStatement()
	}
	return nil
}

func (p *parser) ifStatement() *Node {
	branch := func() *Node {
		line := p.tok.line
		p.next()
		return p.node(If, line, "", p.namedExpression(), p.block(), nil)
	}
	first := branch()
	last := first
	for p.at(tElif) {
		elif := branch()
		last.Kids[2] = p.node(Block, elif.Line, "", elif)
		last = elif
	}
	last.Kids[2] = p.blockAfter(tElse)
	return first
}

func (p *parser) tryStatement() *Node {
	line := p.tok.line
	p.next()
	body := p.block()
	handlersLine, mark := p.tok.line, p.mark()
	for p.at(tExcept) {
		p.push(p.handler())
	}
	if p.mark() == mark && !p.at(tFinally) {
		p.unexpected(`"except" or "finally"`)
	}
	handlers := p.finish(List, handlersLine, "", mark)
	return p.node(Try, line, "", body, handlers, p.blockAfter(tElse), p.blockAfter(tFinally))
}

func (p *parser) handler() *Node {
	line := p.tok.line
	p.next()
	group := p.accept(tStar)
	bracketed := p.at(tLParen) && p.tokens[p.closer()+1].kind != tComma
	types := p.optionalExpressions()
	target := p.expressionAfter(tAs)
	if target == nil && !group && !bracketed && isOldHandler(types) {
		types, target = types.Kids[0], types.Kids[1]
	}
	return p.node(Handler, line, "", types, target, p.block())
}

// closer returns the position of the token that closes the current bracket.
func (p *parser) closer() int { return p.scanBracket(func(int) {}) }

// scanBracket visits the positions directly inside the current bracket, and
// returns that of its closer.
func (p *parser) scanBracket(visit func(pos int)) int {
	for pos, depth := p.pos+1, 0; ; pos++ {
		switch p.tokens[pos].kind {
		case tLParen, tLBracket, tLBrace, tFieldStart:
			depth++
		case tRParen, tRBracket, tRBrace, tFieldEnd:
			if depth--; depth < 0 {
				return pos
			}
		default:
			if depth == 0 {
				visit(pos)
			}
		}
	}
}

func (p *parser) withStatement(line int32, async string) *Node {
	p.next()
	mark := p.mark()
	bracketed := p.atBracketedWithItems() && p.accept(tLParen)
	p.push(p.withItem())
	p.moreItems((*parser).withItem)
	if bracketed {
		p.expect(tRParen, `")"`)
	}
	p.push(p.block())
	return p.finish(With, line, async, mark)
}

// atBracketedWithItems tells "with (a, b as c):" from a bracketed expression.
func (p *parser) atBracketedWithItems() bool {
	if !p.at(tLParen) || p.ahead(1) == tRParen {
		return false
	}
	items := true
	closer := p.scanBracket(func(pos int) {
		switch before := p.tokens[pos-1].kind; p.tokens[pos].kind {
		case tFor, tYield, tWalrus:
			items = false
		case tStar:
			items = items && before != tComma && before != tLParen
		}
	})
	return items && p.tokens[closer+1].kind == tColon
}

func (p *parser) withItem() *Node {
	line := p.tok.line
	return p.node(WithItem, line, "", p.expression(), p.expressionAfter(tAs))
}

// lineEndsInColon tells a match statement from a use of the name "match".
func (p *parser) lineEndsInColon() bool {
	pos := p.pos
	for p.tokens[pos+1].kind != tNewline {
		pos++
	}
	return p.tokens[pos].kind == tColon
}

func (p *parser) matchStatement() *Node {
	line, mark := p.tok.line, p.mark()
	p.next()
	p.push(p.expressions())
	p.expect(tColon, `":"`)
	p.expect(tNewline, "the end of the line")
	p.expect(tIndent, "an indented block")
	for !p.accept(tDedent) {
		if !p.atWord("case") {
			p.unexpected(`"case"`)
		}
		caseLine := p.tok.line
		p.next()
		p.inPattern = true
		pattern := p.expressions()
		p.inPattern = false
		var guard *Node
		if p.accept(tIf) {
			guard = p.namedExpression()
		}
		p.push(p.node(Case, caseLine, "", pattern, guard, p.block()))
	}
	return p.finish(Match, line, "", mark)
}
