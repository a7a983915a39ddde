package maven

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"salve/internal/inventory/lockfile"
)

// An element is an XML element. A nil one reads as empty.
type element struct {
	name       string
	line       int
	content    []byte
	attributes []xml.Attr
	children   []*element
}

// parseXML returns the document's root, which must be named root.
func parseXML(text []byte, root string) (*element, error) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.Entity = xml.HTMLEntity // as Maven allows
	// The text is UTF-8 by now, whatever it declares.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	document := &element{}
	for open := []*element{document}; ; {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, explainXML(text, line, err)
		}
		switch parent := open[len(open)-1]; token := token.(type) {
		case xml.StartElement:
			child := &element{name: token.Name.Local, line: line, attributes: token.Attr}
			parent.children = append(parent.children, child)
			if open = append(open, child); len(open) > lockfile.MaxDepth {
				return nil, lockfile.TooDeep(line)
			}
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			parent.content = append(parent.content, token...)
		}
	}
	if len(document.children) == 0 {
		return nil, lockfile.Truncated(text, "it has no <"+root+">")
	}
	if first := document.children[0]; first.name != root {
		return nil, lockfile.Malformed(first.line, "expected <%s>, not <%s>", root, first.name)
	}
	return document.children[0], nil
}

func explainXML(text []byte, line int, err error) error {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	switch {
	case !ok:
		return lockfile.Malformed(line, "not valid XML: %w", err)
	case strings.Contains(syntax.Msg, "unexpected EOF"):
		return lockfile.Truncated(text, "the XML is not closed")
	}
	return lockfile.Malformed(syntax.Line, "not valid XML: %s", syntax.Msg)
}

// find returns the first element at a path of names, or nil.
func (e *element) find(path ...string) *element {
	if e == nil || len(path) == 0 {
		return e
	}
	for _, child := range e.children {
		if child.name == path[0] {
			return child.find(path[1:]...)
		}
	}
	return nil
}

// list returns the children of the element at path.
func (e *element) list(path ...string) []*element {
	if found := e.find(path...); found != nil {
		return found.children
	}
	return nil
}

func (e *element) text(path ...string) string {
	if found := e.find(path...); found != nil {
		return string(bytes.TrimSpace(found.content))
	}
	return ""
}

func (e *element) attribute(name string) string {
	for _, attribute := range e.attributes {
		if attribute.Name.Local == name {
			return strings.TrimSpace(attribute.Value)
		}
	}
	return ""
}
