package syntax

import "strings"

// A literal gathers adjacent string literals into one node.
type literal struct {
	text    []string // not yet made into a String
	line    int32    // where that text starts
	formats []string
}

func (l *literal) add(line int32, text string) {
	if text == "" {
		return
	}
	if len(l.text) == 0 {
		l.line = line
	}
	l.text = append(l.text, text)
}

func (p *parser) flush(l *literal) {
	if len(l.text) > 0 {
		p.push(p.node(String, l.line, strings.Join(l.text, "")))
		l.text = l.text[:0]
	}
}

func (p *parser) stringLiterals() *Node {
	line, mark := p.tok.line, p.mark()
	kind := String
	if quotingOf(p.text(p.tok)).has('b') {
		kind = Bytes
	}
	if next := p.ahead(1); p.at(tString) && next != tString && next != tFStringStart {
		return p.node(kind, line, p.plainString())
	}
	var l literal
	for p.at(tString) || p.at(tFStringStart) {
		if partLine := p.tok.line; p.at(tString) {
			l.add(partLine, p.plainString())
		} else {
			kind = FString
			p.fstring(&l)
		}
	}
	if kind != FString {
		return p.node(kind, line, strings.Join(l.text, ""))
	}
	p.flush(&l)
	return p.finish(FString, line, strings.Join(l.formats, ""), mark)
}

func (p *parser) plainString() string {
	text := p.next()
	q := quotingOf(text)
	return q.value(text[len(q.prefix)+len(q.quote) : len(text)-len(q.quote)])
}

func (p *parser) fstring(l *literal) {
	q := quotingOf(p.next())
	for !p.accept(tFStringEnd) {
		if line := p.tok.line; p.at(tFStringText) {
			l.add(line, q.value(strings.ReplaceAll(strings.ReplaceAll(p.next(), "{{", "{"), "}}", "}")))
		} else {
			p.field(l)
		}
	}
}

// field pushes a replacement field's expression, then those of its format spec.
func (p *parser) field(l *literal) {
	open := p.tok
	p.expect(tFieldStart, `"{"`)
	value := p.value()
	if p.accept(tAssign) { // f"{x=}" prints its own source
		l.add(open.line, p.src[open.end:p.tok.start])
	}
	p.flush(l)
	p.push(value)
	for !p.accept(tFieldEnd) {
		switch p.tok.kind {
		case tFieldFormat:
			l.formats = append(l.formats, p.next())
		case tFieldStart:
			p.field(l)
		default:
			p.unexpected(`"}"`)
		}
	}
	l.formats = append(l.formats, "}")
}
