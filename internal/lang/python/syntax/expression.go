package syntax

import "strings"

func startsExpression(kind tokenKind) bool {
	switch kind {
	case tName, tUnicodeName, tNumber, tString, tFStringStart, tLParen, tLBracket, tLBrace,
		tEllipsis, tBacktick, tTilde, tSign, tStar, tNot, tLambda:
		return true
	}
	return false
}

func (p *parser) atExpression() bool { return startsExpression(p.tok.kind) }

// moreItems pushes each item that follows a comma. A last comma may stand alone.
func (p *parser) moreItems(item func(*parser) *Node) {
	for p.accept(tComma) && p.atExpression() {
		p.push(item(p))
	}
}

// tupleOf reads one item, or a Tuple of them if there is a comma.
func (p *parser) tupleOf(item func(*parser) *Node) *Node {
	line := p.tok.line
	first := item(p)
	if !p.at(tComma) {
		return first
	}
	mark := p.mark()
	p.push(first)
	p.moreItems(item)
	return p.finish(Tuple, line, "", mark)
}

func (p *parser) expressions() *Node { return p.tupleOf((*parser).item) }

func (p *parser) optionalExpressions() *Node {
	if p.atExpression() {
		return p.expressions()
	}
	return nil
}

// expressionAfter returns nil unless the given token comes next.
func (p *parser) expressionAfter(kind tokenKind) *Node {
	if p.accept(kind) {
		return p.expression()
	}
	return nil
}

// value reads what can stand on the right of "=".
func (p *parser) value() *Node {
	line := p.tok.line
	switch {
	case !p.accept(tYield):
		return p.expressions()
	case p.accept(tFrom):
		return p.node(Yield, line, "from", p.expression())
	}
	return p.node(Yield, line, "", p.optionalExpressions())
}

// item reads an element of a sequence, which may be starred.
func (p *parser) item() *Node {
	if line := p.tok.line; p.accept(tStar) {
		return p.node(Starred, line, "", p.expression())
	}
	return p.namedExpression()
}

// target reads an item that stops short of "in".
func (p *parser) target() *Node {
	if line := p.tok.line; p.accept(tStar) {
		return p.node(Starred, line, "", p.binary(0))
	}
	return p.binary(0)
}

// loopTargets reads from "for" to "in".
func (p *parser) loopTargets() *Node {
	p.expect(tFor, `"for"`)
	targets := p.tupleOf((*parser).target)
	p.expect(tIn, `"in"`)
	return targets
}

func (p *parser) namedExpression() *Node {
	if p.ahead(1) != tWalrus {
		return p.expression()
	}
	name := p.name()
	p.next()
	return p.node(NamedExpr, name.Line, "", name, p.expression())
}

func (p *parser) expression() *Node {
	p.enter()
	line := p.tok.line
	var n *Node
	switch {
	case p.inPattern:
		if n = p.binary(0); p.accept(tAs) {
			n = p.node(NamedExpr, line, "", p.name(), n)
		}
	case p.at(tLambda):
		n = p.lambda((*parser).expression)
	default:
		if n = p.boolean(tOr); p.accept(tIf) {
			test := p.boolean(tOr)
			p.expect(tElse, `"else"`)
			n = p.node(IfExp, line, "", test, n, p.expression())
		}
	}
	p.leave()
	return n
}

// boolean reads operands joined by tOr or by tAnd.
func (p *parser) boolean(operator tokenKind) *Node {
	line, mark, text := p.tok.line, p.mark(), ""
	for {
		var operand *Node
		if operator == tOr {
			operand = p.boolean(tAnd)
		} else {
			operand = p.comparison()
		}
		if text == "" && !p.at(operator) {
			return operand
		}
		p.push(operand)
		if !p.at(operator) {
			return p.finish(BoolOp, line, text, mark)
		}
		text = p.next()
	}
}

func (p *parser) comparison() *Node {
	line := p.tok.line
	if p.accept(tNot) {
		p.enter()
		n := p.node(UnaryOp, line, "not", p.comparison())
		p.leave()
		return n
	}
	first := p.binary(0)
	operator := p.comparisonOperator()
	if operator == "" {
		return first
	}
	return p.comparisonChain(line, first, operator)
}

func (p *parser) comparisonChain(line int32, first *Node, operator string) *Node {
	mark := p.mark()
	p.push(first)
	operators := make([]string, 0, 2)
	for ; operator != ""; operator = p.comparisonOperator() {
		operators = append(operators, operator)
		p.push(p.binary(0))
	}
	return p.finish(Compare, line, strings.Join(operators, ","), mark)
}

// comparisonOperator reads one if it is there, else returns "".
func (p *parser) comparisonOperator() string {
	switch p.tok.kind {
	case tComparison, tIn:
		if operator := p.next(); operator != "<>" {
			return operator
		}
		return "!="
	case tIs:
		if p.next(); p.accept(tNot) {
			return "is not"
		}
		return "is"
	case tNot:
		p.next()
		p.expect(tIn, `"in"`)
		return "not in"
	}
	return ""
}

var precedence = [256]uint8{tPipe: 1, tCaret: 2, tAmpersand: 3, tShift: 4, tSign: 5, tStar: 6, tAt: 6, tDivide: 6}

// binary reads operands joined by operators that bind tighter than floor.
func (p *parser) binary(floor uint8) *Node {
	line := p.tok.line
	n := p.unary()
	for level := precedence[p.tok.kind]; level > floor; level = precedence[p.tok.kind] {
		n = p.node(BinOp, line, p.next(), n, p.binary(level))
	}
	return n
}

func (p *parser) unary() *Node {
	p.enter()
	line := p.tok.line
	var n *Node
	switch {
	case p.at(tSign) || p.at(tTilde):
		n = p.node(UnaryOp, line, p.next(), p.unary())
	case p.atAwait():
		p.next()
		n = p.node(Await, line, "", p.primary())
	default:
		n = p.primary()
	}
	if p.accept(tPower) {
		n = p.node(BinOp, line, "**", n, p.unary())
	}
	p.leave()
	return n
}

// atAwait tells the keyword from the name that it was before Python 3.7.
func (p *parser) atAwait() bool {
	if !p.atWord("await") {
		return false
	}
	switch p.ahead(1) {
	case tName, tUnicodeName, tNumber, tString, tFStringStart, tLBrace, tEllipsis:
		return true
	case tLParen, tLBracket:
		return p.inAsync
	}
	return false
}
