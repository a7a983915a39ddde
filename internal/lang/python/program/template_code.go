package program

import (
	"bytes"
	"iter"
	"regexp"
)

// talAttribute matches the start of an attribute of Chameleon's.
var talAttribute = regexp.MustCompile(`^tal:\w+="`)

// makoTag matches the start of a tag, which unlike a block of code has no "%" at its end.
var makoTag = regexp.MustCompile(`^<%(include|inherit|namespace|def|block|call|page)\s`)

// templateCode returns the start and the end of each part of a template that is code, in the
// syntax of Jinja, Django, Mako and Chameleon.
func templateCode(text []byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		// absent holds the closers that the rest of the text lacks.
		absent := map[string]bool{}
		for at := 0; at < len(text); at++ {
			if !mayOpen[text[at]] && at > 0 && text[at-1] != '\n' {
				continue
			}
			opener, closer := delimitersAt(text, at)
			if opener == 0 || absent[closer] {
				continue
			}
			length := bytes.Index(text[at+opener:], []byte(closer))
			switch {
			case closer == "\n" && length < 0:
				length = len(text) - at - opener
			case length < 0:
				absent[closer] = true
				continue
			case closer != "\n":
				length += len(closer)
			}
			if !yield(at, at+opener+length) {
				return
			}
			at += opener + length - 1
		}
	}
}

var mayOpen = [256]bool{'{': true, '$': true, '<': true, 't': true}

// delimitersAt returns the length of what opens code at an offset, or 0, and what closes that code.
func delimitersAt(text []byte, at int) (opener int, closer string) {
	rest := text[at:]
	switch string(rest[:min(len(rest), 2)]) {
	case "{{":
		return 2, "}}"
	case "{%":
		return 2, "%}"
	case "${":
		return 2, "}"
	case "<%":
		if makoTag.Match(rest[:min(len(rest), 16)]) {
			return 2, ">"
		}
		return 2, "%>"
	}
	if bytes.HasPrefix(rest, []byte("tal:")) {
		return len(talAttribute.Find(rest)), `"`
	}
	if at == 0 || text[at-1] == '\n' {
		if code := bytes.TrimLeft(rest, " \t"); bytes.HasPrefix(code, []byte("% ")) {
			return len(rest) - len(code) + 2, "\n"
		}
	}
	return 0, ""
}
