package syntax

import (
	"fmt"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

const (
	// MaxSize is the largest source that Parse reads, in bytes.
	MaxSize = 32 << 20
	// MaxDepth bounds the depth of a parsed tree, so callers may recurse over it.
	MaxDepth = 20_000
	// maxNesting bounds the lexer's and the parser's own recursion.
	maxNesting = 4_000

	tooDeep = "the code is nested too deeply"
)

// An Error says why source could not be parsed.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

var tokenBuffers = sync.Pool{New: func() any { return new([]token) }}

// Parse returns the Block of a file's statements, or an *Error. It takes the
// file's bytes as they are, and accepts some code that Python refuses, such as
// an assignment to a call. Text refers to one copy of the source: clone what
// should outlive the tree.
//
// Forms that have no Kind of their own are read as follows.
//   - Type parameters are left out.
//   - Backticks are a Call of repr, and "<>" is "!=".
//   - A tuple parameter is a Param named like ".0", which the body unpacks.
//   - "except A, b" binds b, as in Python 2, unless b is capitalised or dotted.
//   - An FString's Text holds its conversions and the literal parts of its format specs.
func Parse(source []byte) (*Node, error) {
	src, err := decode(source)
	if err != nil {
		return nil, err
	}
	buffer := tokenBuffers.Get().(*[]token)
	defer tokenBuffers.Put(buffer)
	var module *Node
	if err := catch(func() {
		*buffer = tokenize(src, (*buffer)[:0])
		p := parser{src: src, tokens: *buffer, tok: (*buffer)[0]}
		module = p.statements(1, tEOF)
		if p.made > MaxDepth {
			checkDepth(module, MaxDepth)
		}
	}); err != nil {
		return nil, err
	}
	return module, nil
}

// Walk calls visit for n and, each time that it returns true, for the node's
// kids in order. Nil nodes are skipped.
func Walk(n *Node, visit func(*Node) bool) {
	if n != nil && visit(n) {
		for _, kid := range n.Kids {
			Walk(kid, visit)
		}
	}
}

// catch returns the *Error that step panics with, if any.
func catch(step func()) (err *Error) {
	defer func() {
		if cause := recover(); cause != nil {
			var ours bool
			if err, ours = cause.(*Error); !ours {
				panic(cause)
			}
		}
	}()
	step()
	return nil
}

// checkDepth catches the chains that the parser builds in loops.
func checkDepth(n *Node, allowed int) {
	if allowed == 0 {
		fail(n.Line, tooDeep)
	}
	for _, kid := range n.Kids {
		if kid != nil {
			checkDepth(kid, allowed-1)
		}
	}
}

type parser struct {
	src    string
	tokens []token
	pos    int
	tok    token // tokens[pos]

	nesting   int
	inAsync   bool // in the body of an async def
	inPattern bool

	made    int     // how many nodes
	nodes   []Node  // unused part of the current slab
	kids    []*Node // likewise
	pending []*Node // a stack of the kids of unfinished nodes
}

// slabSize guesses how many more nodes are needed.
func (p *parser) slabSize() int { return min(512, (len(p.tokens)-p.pos)/2+8) }

func (p *parser) node(kind Kind, line int32, text string, kids ...*Node) *Node {
	if len(p.nodes) == 0 {
		p.nodes = make([]Node, p.slabSize())
	}
	n := &p.nodes[0]
	p.nodes = p.nodes[1:]
	p.made++
	n.Kind, n.Line, n.Text = kind, line, text
	if count := len(kids); count > 0 {
		if len(p.kids) < count {
			p.kids = make([]*Node, max(count, p.slabSize()))
		}
		n.Kids, p.kids = p.kids[:count:count], p.kids[count:]
		copy(n.Kids, kids)
	}
	return n
}

// mark starts a list of kids, push adds to it, and finish makes their parent.
func (p *parser) mark() int    { return len(p.pending) }
func (p *parser) push(n *Node) { p.pending = append(p.pending, n) }

func (p *parser) finish(kind Kind, line int32, text string, mark int) *Node {
	n := p.node(kind, line, text, p.pending[mark:]...)
	p.pending = p.pending[:mark]
	return n
}

// enter and leave surround every cycle of the grammar.
func (p *parser) enter() {
	if p.nesting++; p.nesting > maxNesting {
		fail(p.tok.line, tooDeep)
	}
}

func (p *parser) leave() { p.nesting-- }

func (p *parser) text(t token) string     { return p.src[t.start:t.end] }
func (p *parser) at(kind tokenKind) bool  { return p.tok.kind == kind }
func (p *parser) ahead(n int) tokenKind   { return p.tokens[p.pos+n].kind }
func (p *parser) atWord(word string) bool { return p.at(tName) && p.text(p.tok) == word }
func isName(kind tokenKind) bool          { return kind == tName || kind == tUnicodeName }

// next moves past the current token, and returns its text.
func (p *parser) next() string {
	text := p.text(p.tok)
	p.pos++
	p.tok = p.tokens[p.pos]
	return text
}

func (p *parser) accept(kind tokenKind) bool {
	if p.tok.kind != kind {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(kind tokenKind, wanted string) {
	if !p.accept(kind) {
		p.unexpected(wanted)
	}
}

func (p *parser) unexpected(wanted string) {
	found := fmt.Sprintf("%.20q", p.text(p.tok))
	switch p.tok.kind {
	case tEOF:
		found = "the end of the file"
	case tNewline:
		found = "the end of the line"
	case tIndent:
		found = "an indented line"
	case tDedent:
		found = "the end of the block"
	}
	fail(p.tok.line, "expected %s, found %s", wanted, found)
}

func (p *parser) identifier() string {
	switch p.tok.kind {
	case tName:
	case tUnicodeName:
		return norm.NFKC.String(p.next())
	default:
		p.unexpected("a name")
	}
	return p.next()
}

func (p *parser) name() *Node {
	line := p.tok.line
	return p.node(Name, line, p.identifier())
}

// lastLine is the line on which the code read so far ends.
func (p *parser) lastLine() int32 {
	i := p.pos - 1
	for p.tokens[i].kind <= tDedent {
		i--
	}
	last := p.tokens[i]
	if last.kind == tString {
		return last.line + int32(strings.Count(p.text(last), "\n"))
	}
	return last.line
}
