package script

import (
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
)

// Parse returns a script's statements. The file's name gives its language. An error is
// a [*lockfile.Error].
func Parse(file, text string) ([]*Node, error) {
	l := &lexer{text: text, line: 1, kotlin: IsKotlin(file)}
	tokens := l.tokens(0)
	if l.err != nil {
		return nil, l.err
	}
	p := &parser{list: tokens, state: &state{kotlin: l.kotlin}}
	nodes := p.statements()
	if p.tooDeep > 0 {
		return nil, lockfile.TooDeep(p.tooDeep)
	}
	return nodes, nil
}

// IsKotlin reports whether a file's name makes it Kotlin.
func IsKotlin(file string) bool {
	return strings.HasSuffix(file, ".kts") || strings.HasSuffix(file, ".kt")
}

// A parser reads the tokens of one group, and shares its state with those of the others.
type parser struct {
	list []token
	at   int
	*state
}

type state struct {
	kotlin bool
	// tooDeep is the line at which depth passed its bound.
	depth, tooDeep int
}

func (p *parser) within(t token) *parser { return &parser{list: t.inside, state: p.state} }

func (p *parser) peek(ahead int) token {
	if p.at+ahead < len(p.list) {
		return p.list[p.at+ahead]
	}
	return token{}
}

func (p *parser) next() token {
	t := p.peek(0)
	p.at = min(p.at+1, len(p.list))
	return t
}

func (p *parser) take(text string) bool {
	found := p.peek(0).is(text)
	if found {
		p.at++
	}
	return found
}

func (p *parser) skipBreaks() {
	for p.peek(0).kind == lineBreak {
		p.at++
	}
}

// continuesWith moves past line breaks only if one of the tokens comes after them.
func (p *parser) continuesWith(texts ...string) bool {
	ahead := 0
	for p.peek(ahead).kind == lineBreak {
		ahead++
	}
	found := slices.ContainsFunc(texts, p.peek(ahead).is)
	if found {
		p.at += ahead
	}
	return found
}

func (p *parser) atLineEnd() bool { return p.peek(0).kind == end || p.peek(0).kind == lineBreak }

// skipTo stops at the end of the line, or before one of the tokens.
func (p *parser) skipTo(texts ...string) {
	for !p.atLineEnd() && !slices.ContainsFunc(texts, p.peek(0).is) {
		p.at++
	}
}

// descend reports whether there is room for one more level. The caller lowers depth again.
func (p *parser) descend() bool {
	if p.depth++; p.depth > maxDepth {
		p.tooDeep, p.at = max(p.peek(0).line, 1), len(p.list)
	}
	return p.depth <= maxDepth
}

func (p *parser) statements() (nodes []*Node) {
	for p.skipBreaks(); p.peek(0).kind != end; p.skipBreaks() {
		if n := p.statement(); n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

var modifiers = strings.Fields("private public internal protected const static lateinit inline override")

// statement returns nil for one that has no effect, such as an import.
func (p *parser) statement() *Node {
	defer func() { p.depth-- }()
	if !p.descend() {
		return nil
	}
	for slices.ContainsFunc(modifiers, p.peek(0).is) && p.peek(1).kind == word || p.peek(0).is("final") && p.peek(2).kind == word {
		p.at++
	}
	first, second := p.peek(0), p.peek(1)
	switch {
	case first.is("import"), first.is("package"):
		p.skipTo()
		return nil
	case first.is("->"):
		p.at++
		return &Node{Kind: If, Line: first.line, On: &Node{}, Args: []*Node{p.body()}}
	case first.is("@"):
		p.at++
		p.postfix()
		return nil
	case first.is("for") && second.is("("):
		return p.loop()
	case first.is("return"):
		if p.at++; p.take("@") {
			p.next()
		}
		if p.atLineEnd() {
			return &Node{Kind: Return, Line: first.line}
		}
		return &Node{Kind: Return, Line: first.line, Args: []*Node{p.expression()}}
	case first.is("object") && second.kind == word && p.peek(2).is("{"):
		p.at += 2
		return &Node{Kind: Object, Text: second.text, Line: first.line, Args: p.within(p.next()).statements()}
	case first.is("fun"), p.startsType() && p.peek(2).is("(") && p.peek(3).is("{"):
		return p.function()
	case second.kind == word && (first.is("val") || first.is("var") || first.is("def")), p.startsType() && p.peek(2).is("="):
		return p.declaration()
	}
	n := p.expression()
	if p.peek(0).is("=") || p.peek(0).is("+=") {
		operator := p.next().text
		p.skipBreaks()
		return &Node{Kind: Assign, Text: operator, On: n, Line: n.Line, Args: []*Node{p.command(p.expression())}}
	}
	return p.command(n)
}

// startsType reports whether a Groovy declaration may start here, as "String name" does.
func (p *parser) startsType() bool {
	t := p.peek(0)
	return !p.kotlin && t.kind == word && p.peek(1).kind == word &&
		(t.text[0] >= 'A' && t.text[0] <= 'Z' || slices.ContainsFunc([]string{"def", "void", "boolean", "int", "final"}, t.is))
}

func (p *parser) startsValue() bool {
	t := p.peek(0)
	return t.kind == word && !t.is("else") || t.kind == quoted || t.kind == number || t.is("[")
}

// command reads calls without brackets: "id 'a' version '1'", and Kotlin's infix calls.
func (p *parser) command(n *Node) *Node {
	if (n.Kind == Name || n.Kind == Member) && !p.kotlin && p.startsValue() {
		n = &Node{Kind: Call, Text: n.Text, On: n.On, Line: n.Line, Args: p.arguments()}
	} else if n.Kind == Template && !p.kotlin && p.startsValue() {
		n = &Node{Kind: Call, On: n, Line: n.Line, Args: p.arguments()}
	} else if n.Kind == Call && !p.kotlin && p.take(",") {
		p.skipBreaks()
		n.Args = append(n.Args, p.arguments()...)
	}
	for links := 0; n.Kind == Call && p.peek(0).kind == word && p.startsValue() && links < maxDepth; links++ {
		n = &Node{Kind: Call, Text: p.next().text, On: n, Line: n.Line}
		if !p.atLineEnd() {
			n.Args = p.arguments()
		}
	}
	return n
}

func (p *parser) declaration() *Node {
	p.at++
	name := p.next()
	n := &Node{Kind: Declare, Text: name.text, Line: name.line}
	p.skipTo("=", "by")
	if p.take("by") {
		n.On = p.expression()
	} else if p.take("=") {
		p.skipBreaks()
		n.Args = []*Node{p.command(p.expression())}
	}
	return n
}

func (p *parser) function() *Node {
	n := &Node{Kind: Function, Line: p.next().line}
	for !p.atLineEnd() && !p.peek(0).is("(") {
		n.Text = p.next().text
	}
	n.Params = p.parameters(p.next().inside)
	p.skipTo("{", "=")
	if p.take("=") || p.peek(0).is("{") {
		n.Args = p.body().Args
	}
	return n
}

// parameters returns the names in "a: A, b: B" or in "A a, B b".
func (p *parser) parameters(tokens []token) (names []string) {
	name, settled := "", false
	for _, t := range append(slices.Clone(tokens), token{kind: symbol, text: ","}) {
		switch {
		case t.is(",") && name != "":
			names, name, settled = append(names, name), "", false
		case t.is(":"), t.is("="):
			settled = true
		case t.is("(") && name == "":
			names = append(names, p.parameters(t.inside)...)
		case t.kind == word && !settled:
			name = t.text
		}
	}
	return names
}

// body reads a block, or one statement, as a Lambda.
func (p *parser) body() *Node {
	p.skipBreaks()
	n := &Node{Kind: Lambda, Line: p.peek(0).line}
	if p.peek(0).is("{") {
		n.Args = p.within(p.next()).statements()
	} else if only := p.statement(); only != nil {
		n.Args = []*Node{only}
	}
	return n
}

func (p *parser) condition(line int) *Node {
	n := &Node{Kind: If, Line: line, On: p.within(p.next()).whole()}
	n.Args = []*Node{p.body()}
	if at := p.at; p.continuesWith("else") && p.peek(1).is("->") {
		p.at = at
	} else if p.peek(0).is("else") {
		p.at++
		n.Args = append(n.Args, p.body())
	}
	return n
}

func (p *parser) loop() *Node {
	n := &Node{Kind: For, Line: p.next().line}
	head := p.within(p.next())
	head.skipTo("in", ":")
	names := p.parameters(head.list[:head.at])
	head.next()
	n.On, n.Args = head.whole(), []*Node{p.body()}
	n.Args[0].Params = names
	return n
}

func (p *parser) lambda(t token) *Node {
	n, inner := &Node{Kind: Lambda, Line: t.line, Start: t.start, End: t.stop - 1}, p.within(t)
	inner.skipBreaks()
	start := inner.at
	for t := inner.peek(0); t.kind == word || slices.ContainsFunc([]string{",", ":", ".", "<", ">", "?"}, t.is) || t.is("(") && inner.at == start; t = inner.peek(0) {
		inner.at++
	}
	if inner.take("->") {
		n.Params = p.parameters(inner.list[start : inner.at-1])
	} else {
		inner.at = start
	}
	n.Args = inner.statements()
	return n
}
