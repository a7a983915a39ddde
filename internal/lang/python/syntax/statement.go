package syntax

import "strings"

// simpleStatements pushes the statements of one line.
func (p *parser) simpleStatements() {
	for {
		n := p.simpleStatement()
		n.End = p.lastLine()
		p.push(n)
		if !p.accept(tSemicolon) || p.at(tNewline) {
			break
		}
	}
	p.expect(tNewline, "the end of the statement")
}

func (p *parser) simpleStatement() *Node {
	line, mark := p.tok.line, p.mark()
	switch p.tok.kind {
	case tPass:
		return p.node(Pass, line, p.next())
	case tReturn:
		p.next()
		return p.node(Return, line, "", p.optionalExpressions())
	case tDel:
		p.next()
		p.push(p.target())
		p.moreItems((*parser).target)
		return p.finish(Delete, line, "", mark)
	case tRaise:
		if p.next(); p.atExpression() {
			p.push(p.expression())
			for p.accept(tFrom) || p.accept(tComma) {
				p.push(p.expression())
			}
		}
		return p.finish(Raise, line, "", mark)
	case tAssert:
		p.next()
		return p.node(Assert, line, "", p.expression(), p.expressionAfter(tComma))
	case tGlobal:
		return p.declaration(Global)
	case tImport:
		p.next()
		for more := true; more; more = p.accept(tComma) {
			p.push(p.alias())
		}
		return p.finish(Import, line, "", mark)
	case tFrom:
		return p.importFrom()
	case tName:
		if n := p.softStatement(); n != nil {
			return n
		}
	}
	return p.assignment()
}

// softStatement reads a statement whose keyword can also be a name, or returns nil.
func (p *parser) softStatement() *Node {
	switch p.text(p.tok) {
	case "nonlocal":
		if isName(p.ahead(1)) {
			return p.declaration(Nonlocal)
		}
	case "type":
		if isName(p.ahead(1)) {
			line := p.tok.line
			p.next()
			name := p.name()
			p.skipTypeParameters()
			p.expect(tAssign, `"="`)
			return p.node(TypeAlias, line, "", name, p.expression())
		}
	case "print", "exec":
		return p.printOrExec()
	}
	return nil
}

// assignment reads any statement that starts with an expression.
func (p *parser) assignment() *Node {
	line := p.tok.line
	first := p.value()
	switch p.tok.kind {
	case tAssign:
		mark := p.mark()
		p.push(first)
		for p.accept(tAssign) {
			p.push(p.value())
		}
		return p.finish(Assign, line, "", mark)
	case tAugAssign:
		operator := strings.TrimSuffix(p.next(), "=")
		return p.node(AugAssign, line, operator, first, p.value())
	case tColon:
		p.next()
		annotation := p.expression()
		var value *Node
		if p.accept(tAssign) {
			value = p.value()
		}
		return p.node(AnnAssign, line, "", first, annotation, value)
	}
	return p.node(ExprStmt, line, "", first)
}

func (p *parser) declaration(kind Kind) *Node {
	line, mark := p.tok.line, p.mark()
	p.next()
	for more := true; more; more = p.accept(tComma) {
		p.push(p.name())
	}
	return p.finish(kind, line, "", mark)
}

func (p *parser) importFrom() *Node {
	line, mark := p.tok.line, p.mark()
	p.next()
	dots := 0
	for p.at(tDot) || p.at(tEllipsis) {
		dots += len(p.next())
	}
	module := strings.Repeat(".", dots)
	if dots == 0 || !p.at(tImport) {
		module += p.dottedName()
	}
	p.expect(tImport, `"import"`)
	if star := p.tok; p.accept(tStar) {
		return p.node(ImportFrom, line, module, p.node(Alias, star.line, "*", nil))
	}
	bracketed := p.accept(tLParen)
	p.push(p.alias())
	p.moreItems((*parser).alias)
	if bracketed {
		p.expect(tRParen, `")"`)
	}
	return p.finish(ImportFrom, line, module, mark)
}

func (p *parser) alias() *Node {
	line := p.tok.line
	name := p.dottedName()
	var as *Node
	if p.accept(tAs) {
		as = p.name()
	}
	return p.node(Alias, line, name, as)
}

func (p *parser) dottedName() string {
	parts := append(make([]string, 0, 8), p.identifier())
	for p.accept(tDot) {
		parts = append(parts, p.identifier())
	}
	return strings.Join(parts, ".")
}
