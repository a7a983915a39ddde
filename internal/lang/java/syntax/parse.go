// Package syntax parses the source of Java 8 to 25, by recursive descent.
//
// It accepts some programs that a compiler would not, and does not recover from an error.
// The height of a tree is bounded, so that its users may recurse.
package syntax

import (
	"fmt"
	"sync"
)

// The bounds on a tree: constructs within one another, and links in a chain such as a.b().c().
const (
	maxDepth = 1000
	maxLinks = 5000
)

// An Error says where a text stops being Java.
type Error struct {
	Line    int32
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Parse returns the tree of a file, or an [*Error].
func Parse(text []byte) (*File, error) { return run(string(text), (*parser).file) }

// ParseMembers returns the declarations in a text that could be a class's body, all placed at one line.
func ParseMembers(text string, line int32) ([]Node, error) {
	return run(text, func(p *parser) (members []Node) {
		for i := range p.tokens {
			p.tokens[i].line = line
		}
		for p.peek(0).kind != end {
			members = p.member(members)
		}
		return members
	})
}

type parser struct {
	tokens []token
	next   int
	depth  int
	// links is the length of the longest chain in what was just parsed.
	links int
	// caseArrow is the index of the arrow that ends the case label being parsed, and so starts no lambda's body.
	caseArrow int
	// yields says whether a switch expression is open, outside which "yield" is a plain name.
	yields bool
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func run[T any](text string, rule func(*parser) T) (tree T, err error) {
	p := parsers.Get().(*parser)
	defer func() {
		parsers.Put(p)
		switch problem := recover().(type) {
		case nil:
		case *Error:
			err = problem
		default:
			panic(problem)
		}
	}()
	*p = parser{tokens: scan(p.tokens[:0], translate(text))}
	return rule(p), nil
}

// fail unwinds to [run].
func fail(line int32, format string, args ...any) {
	panic(&Error{line, fmt.Sprintf(format, args...)})
}

func (p *parser) expected(what string) {
	t := p.peek(0)
	if t.kind == end {
		fail(t.line, "expected %s, but the file ends", what)
	}
	fail(t.line, "expected %s, but found %.40q", what, t.text)
}

func (p *parser) at(index int) *token   { return &p.tokens[min(index, len(p.tokens)-1)] }
func (p *parser) peek(ahead int) *token { return p.at(p.next + ahead) }
func (p *parser) is(text string) bool   { return p.peek(0).text == text }
func (p *parser) position() Position    { return Position{p.peek(0).line} }

func (p *parser) take() string {
	p.next++
	return p.peek(-1).text
}

func (p *parser) accept(text string) bool {
	if !p.is(text) {
		return false
	}
	p.next++
	return true
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.expected(`"` + text + `"`)
	}
}

func (p *parser) identifier() string {
	if p.peek(0).kind != identifier {
		p.expected("a name")
	}
	return p.take()
}

func (p *parser) dottedName() string {
	name := p.identifier()
	for parts := 1; p.is(".") && p.peek(1).kind == identifier; parts++ {
		p.within(parts, maxDepth)
		name += p.take() + p.take()
	}
	return name
}

func (p *parser) within(count, bound int) {
	if count > bound {
		fail(p.peek(0).line, "the code is nested too deeply")
	}
}

func (p *parser) enter() {
	p.depth++
	p.within(p.depth, maxDepth)
}

func (p *parser) leave() { p.depth-- }

// separated parses one item or more.
func separated[T any](p *parser, separator string, item func() T) []T {
	items := []T{item()}
	for p.accept(separator) {
		items = append(items, item())
	}
	return items
}

// parenthesized parses a list with commas, which may be empty.
func parenthesized[T any](p *parser, item func() T) (items []T) {
	if p.expect("("); !p.is(")") {
		items = separated(p, ",", item)
	}
	p.expect(")")
	return items
}
