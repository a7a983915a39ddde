package syntax

import (
	"strconv"
	"unicode"
)

// printOrExec reads Python 2's statement as a Call, or returns nil if the line
// is Python 3.
func (p *parser) printOrExec() *Node {
	switch next := p.ahead(1); {
	case p.text(p.tokens[p.pos+1]) == ">>" && p.atWord("print"):
	case next == tLBracket:
		// Only an assignment makes "print[0]" a subscript.
		ahead := *p
		ahead.next()
		if after := p.tokens[ahead.closer()+1].kind; after == tAssign || after == tAugAssign {
			return nil
		}
	case next == tLParen, next == tStar, next == tSign, next == tNot && p.ahead(2) == tIn, !startsExpression(next):
		return nil
	}
	line, mark := p.tok.line, p.mark()
	callee := p.name()
	p.push(callee)
	switch {
	case callee.Text == "exec":
		p.push(p.binary(0))
		if p.accept(tIn) {
			p.push(p.expression())
		}
	case p.accept(tShift):
		file := p.node(Keyword, line, "file", p.expression())
		p.moreItems((*parser).expression)
		p.push(file)
	default:
		p.push(p.expression())
	}
	p.moreItems((*parser).expression)
	return p.node(ExprStmt, line, "", p.finish(Call, line, "", mark))
}

func (p *parser) backticks() *Node {
	line := p.tok.line
	p.next()
	call := p.node(Call, line, "", p.node(Name, line, "repr"), p.expressions())
	p.expect(tBacktick, "a closing backtick")
	return call
}

// isOldHandler tells Python 2's "except A, e" from Python 3.14's "except A, B".
func isOldHandler(types *Node) bool {
	if types == nil || types.Kind != Tuple || len(types.Kids) != 2 {
		return false
	}
	variables := true
	Walk(types.Kids[1], func(n *Node) bool {
		variables = variables && (n.Kind == Tuple || n.Kind == Name && !isCapitalised(n.Text))
		return n.Kind == Tuple
	})
	return variables
}

// isCapitalised is true for "Error" and "_Error", but not for a lone "E".
func isCapitalised(name string) bool {
	for _, r := range name {
		if r != '_' {
			return unicode.IsUpper(r) && len(name) > 1
		}
	}
	return false
}

// tupleParameter reads the "(a, b)" of "def f((a, b))".
func (p *parser) tupleParameter(position int) (param, unpack *Node) {
	line, name := p.tok.line, "."+strconv.Itoa(position)
	unpack = p.node(Assign, line, "", p.parameterNames(), p.node(Name, line, name))
	unpack.End = line
	return p.node(Param, line, name, nil, p.expressionAfter(tAssign)), unpack
}

func (p *parser) parameterNames() *Node {
	if !p.accept(tLParen) {
		return p.name()
	}
	p.enter()
	names := p.tupleOf((*parser).parameterNames)
	p.leave()
	p.expect(tRParen, `")"`)
	return names
}

// unpackAround binds a lambda's tuple parameters, as "(lambda a, b: body)(*.0)".
func (p *parser) unpackAround(body *Node, unpacking []*Node) *Node {
	for _, assign := range unpacking {
		line, mark := assign.Line, p.mark()
		Walk(assign.Kids[0], func(n *Node) bool {
			if n.Kind == Name {
				p.push(p.node(Param, n.Line, n.Text, nil, nil))
			}
			return true
		})
		inner := p.node(Lambda, line, "", p.finish(Params, line, "", mark), body)
		body = p.node(Call, line, "", inner, p.node(Starred, line, "", assign.Kids[1]))
	}
	return body
}
