package syntax

// maxDimensions is the JVM's bound on arrays of arrays.
const maxDimensions = 255

// maxTypeTokens bounds the search for the end of what may be type arguments.
const maxTypeTokens = 2000

func (p *parser) typ() *Type {
	t := p.elementType()
	return p.withDimensions(t, p.dimensions())
}

// elementType parses a type up to its brackets.
func (p *parser) elementType() *Type {
	p.enter()
	defer p.leave()
	p.next = p.skipAnnotations(p.next)
	t := &Type{Position: p.position()}
	if p.peek(0).kind == primitive {
		t.Name = p.take()
		return t
	}
	for parts := 1; ; parts++ {
		p.within(parts, maxDepth)
		t.Name += p.identifier()
		if p.is("<") {
			t.Args = p.typeArguments()
			t.Diamond = t.Args == nil
		}
		if !p.is(".") || p.at(p.skipAnnotations(p.next+1)).kind != identifier {
			return t
		}
		p.next = p.skipAnnotations(p.next + 1)
		t.Name, t.OuterArgs, t.Args = t.Name+".", append(t.OuterArgs, t.Args...), nil
	}
}

func (p *parser) dimensions() (count int) {
	for i := p.skipAnnotations(p.next); p.isDimension(i); i = p.skipAnnotations(p.next) {
		p.next, count = i+2, count+1
	}
	return count
}

func (p *parser) isDimension(i int) bool { return p.at(i).text == "[" && p.at(i+1).text == "]" }

// withDimensions leaves the type as it is, since several variables may share it.
func (p *parser) withDimensions(t *Type, more int) *Type {
	if more == 0 {
		return t
	}
	array := *t
	array.Dimensions += more
	p.within(array.Dimensions, maxDimensions)
	return &array
}

// typeArguments parses those that come next, if any do.
func (p *parser) typeArguments() []*Type {
	if !p.accept("<") || p.accept(">") {
		return nil
	}
	args := separated(p, ",", func() *Type {
		p.next = p.skipAnnotations(p.next)
		if !p.is("?") {
			return p.typ()
		}
		wildcard := &Type{Position: p.position(), Name: p.take()}
		if wildcard.Super = p.accept("super"); wildcard.Super || p.accept("extends") {
			wildcard.Bound = p.typ()
		}
		return wildcard
	})
	p.expect(">")
	return args
}

func (p *parser) typeParameters() []TypeParameter {
	if !p.accept("<") {
		return nil
	}
	parameters := separated(p, ",", func() TypeParameter {
		p.next = p.skipAnnotations(p.next)
		parameter := TypeParameter{Name: p.identifier()}
		if p.accept("extends") {
			parameter.Bounds = separated(p, "&", p.typ)
		}
		return parameter
	})
	p.expect(">")
	return parameters
}

// typesAfter parses a clause such as "throws A, B", if it comes next.
func (p *parser) typesAfter(word string) []*Type {
	if !p.accept(word) {
		return nil
	}
	return separated(p, ",", p.typ)
}

// skipAnnotations returns the index of the first token, from i, that is no part of an annotation.
func (p *parser) skipAnnotations(i int) int {
	for p.at(i).text == "@" && p.at(i+1).kind == identifier {
		for i += 2; p.at(i).text == "." && p.at(i+1).kind == identifier; {
			i += 2
		}
		if p.at(i).text == "(" {
			i = int(p.at(i).closer) + 1
		}
	}
	return i
}

// skipType returns the index after what could be a type at i, or i if nothing there could.
func (p *parser) skipType(start int) int {
	i := p.skipAnnotations(start)
	if kind := p.at(i).kind; kind != identifier && kind != primitive {
		return start
	}
	for {
		if i++; p.at(i).text == "<" {
			i = p.skipTypeArguments(i)
		}
		if p.at(i).text != "." || p.at(p.skipAnnotations(i+1)).kind != identifier {
			break
		}
		i = p.skipAnnotations(i + 1)
	}
	for p.isDimension(p.skipAnnotations(i)) {
		i = p.skipAnnotations(i) + 2
	}
	return i
}

func (p *parser) skipTypeArguments(start int) int {
	for i, open := start, 0; i < start+maxTypeTokens; i = p.skipAnnotations(i + 1) {
		switch t := p.at(i); t.text {
		case "<":
			open++
		case ">":
			if open--; open == 0 {
				return i + 1
			}
		case ",", ".", "?", "extends", "super", "[", "]":
		default:
			if t.kind != identifier && t.kind != primitive {
				return start
			}
		}
	}
	return start
}

// afterType returns the token after the type that comes next, or an end if no type does.
func (p *parser) afterType() *token {
	if i := p.skipType(p.next); i > p.next {
		return p.at(i)
	}
	return p.at(len(p.tokens))
}
