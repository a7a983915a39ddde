package script

import (
	"slices"
	"strings"
)

// precedence has the binary operators. A higher one binds more tightly.
var precedence = map[string]int{
	"||": 1, "&&": 2, "==": 3, "!=": 3, "===": 3, "!==": 3, "=~": 3, "==~": 3,
	"<": 4, ">": 4, "<=": 4, ">=": 4, "in": 4, "is": 4, "instanceof": 4, "?:": 5, "to": 6, "<<": 6, "..": 6,
	"+": 7, "-": 7, "*": 8, "/": 8, "%": 8, "as": 9,
}

// whole reads all of a group as one expression. It is Unknown if it is more than that.
func (p *parser) whole() *Node {
	nodes := p.items()
	if len(nodes) == 1 {
		return nodes[0]
	}
	return &Node{Kind: Unknown, Args: nodes}
}

// items reads all of a group as a list, in which line breaks mean nothing.
func (p *parser) items() (nodes []*Node) {
	p.list = slices.DeleteFunc(slices.Clone(p.list[p.at:]), func(t token) bool { return t.kind == lineBreak })
	for p.at = 0; p.peek(0).kind != end; {
		nodes = append(nodes, p.arguments()...)
	}
	return nodes
}

func (p *parser) arguments() (nodes []*Node) {
	for {
		label := ""
		if t := p.peek(0); p.peek(1).is(":") || p.kotlin && t.kind == word && p.peek(1).is("=") {
			if label = t.text; len(t.inside) == 1 {
				label = t.inside[0].text
			}
			p.at += 2
			p.skipBreaks()
		}
		n := p.expression()
		n.Label, nodes = label, append(nodes, n)
		if !p.take(",") {
			return nodes
		}
		if p.skipBreaks(); p.peek(0).kind == end {
			return nodes
		}
	}
}

func (p *parser) expression() *Node {
	defer func() { p.depth-- }()
	if !p.descend() {
		return &Node{}
	}
	n := p.binary(1)
	if !p.kotlin && p.continuesWith("?") {
		p.at++
		p.skipBreaks()
		yes := p.expression()
		p.continuesWith(":")
		p.take(":")
		p.skipBreaks()
		return &Node{Kind: Operator, Text: "?", Line: n.Line, Args: []*Node{n, yes, p.expression()}}
	}
	return n
}

func (p *parser) binary(lowest int) *Node {
	n := p.unary()
	for range maxDepth {
		p.continuesWith("?:", "&&", "||")
		t := p.peek(0)
		level := precedence[t.text]
		if level < lowest || t.kind == quoted || t.is("to") && !p.kotlin {
			break
		}
		if p.at++; t.is("as") {
			p.take("?")
			p.postfix()
			if !p.peek(0).spaced {
				p.take("?")
			}
			continue
		}
		p.skipBreaks()
		n = &Node{Kind: Operator, Text: t.text, Line: n.Line, Args: []*Node{n, p.binary(level + 1)}}
	}
	return n
}

func (p *parser) unary() *Node {
	if t := p.peek(0); t.is("!") || t.is("-") || t.is("*") || t.is("~") {
		p.at++
		return &Node{Kind: Operator, Text: t.text, Line: t.line, Args: []*Node{p.postfix()}}
	}
	return p.postfix()
}

func (p *parser) postfix() *Node {
	n := p.primary()
	for range maxDepth {
		named := n.Kind == Name || n.Kind == Member
		switch t := p.peek(0); {
		case t.is("!!"):
			p.at++
		case t.is("::"):
			p.at++
			n = &Node{Kind: Unknown, Text: p.next().text, Line: n.Line}
		case t.is("<") && named && !t.spaced && p.skipTypeArguments():
		case t.is("(") && named:
			n = &Node{Kind: Call, Text: n.Text, On: n.On, Line: n.Line, Args: p.within(p.next()).items()}
		case t.is("("):
			n = &Node{Kind: Call, On: n, Line: n.Line, Args: p.within(p.next()).items()}
		case t.is("[") && !t.spaced:
			n = &Node{Kind: Index, On: n, Line: n.Line, Args: p.within(p.next()).items()}
		case (named || n.Kind == Call) && p.continuesWith("{"):
			n.Kind, n.Args = Call, append(n.Args, p.lambda(p.next()))
		case p.continuesWith(".", "?.", "*."):
			p.at++
			p.skipBreaks()
			if name := p.peek(0); name.kind == quoted {
				n = &Node{Kind: Index, On: n, Line: n.Line, Args: []*Node{p.primary()}}
			} else {
				n = &Node{Kind: Member, Text: p.next().text, On: n, Line: name.line}
			}
		default:
			return n
		}
	}
	return n
}

// skipTypeArguments passes "<A, B>", and reports whether that is what stands here.
func (p *parser) skipTypeArguments() bool {
	for ahead, open := 0, 0; ahead < maxDepth; ahead++ {
		switch t := p.peek(ahead); {
		case t.is("<"):
			open++
		case t.is(">"):
			if open--; open == 0 {
				p.at += ahead + 1
				return true
			}
		case t.kind != word && (t.kind != symbol || !strings.Contains(".,?*", t.text)):
			return false
		}
	}
	return false
}

func (p *parser) primary() *Node {
	t := p.next()
	switch {
	case t.is("if") && p.peek(0).is("("):
		return p.condition(t.line)
	case t.is("when") && p.kotlin && (p.peek(0).is("{") || p.peek(1).is("{")):
		// Its branches are conditions that are not worked out.
		p.take("(")
		branches := &Node{Kind: Lambda, Line: t.line, Args: p.within(p.next()).statements()}
		return &Node{Kind: If, Line: t.line, On: &Node{}, Args: []*Node{branches}}
	case t.is("new") && p.peek(0).kind == word:
		return &Node{Kind: Name, Text: p.next().text, Line: t.line}
	case t.kind == word && t.text != "":
		return &Node{Kind: Name, Text: t.text, Line: t.line}
	case t.kind == number:
		return &Node{Kind: Literal, Text: t.text, Line: t.line}
	case t.kind == quoted:
		n := &Node{Kind: Template, Line: t.line}
		for _, part := range t.inside {
			if part.kind == group {
				n.Args = append(n.Args, p.within(part).whole())
			} else {
				n.Args = append(n.Args, &Node{Kind: Literal, Text: part.text, Line: part.line})
			}
		}
		return n
	case t.is("("):
		return p.within(t).whole()
	case t.is("[") && len(t.inside) == 1 && t.inside[0].is(":"):
		return &Node{Kind: Call, Text: "mapOf", Line: t.line}
	case t.is("["):
		return &Node{Kind: List, Line: t.line, Args: p.within(t).items()}
	case t.is("{"):
		return p.lambda(t)
	}
	return &Node{Kind: Unknown, Text: t.text, Line: t.line}
}
