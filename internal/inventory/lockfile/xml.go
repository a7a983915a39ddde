package lockfile

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

// An Element is an XML element. A nil one reads as empty.
type Element struct {
	Name       string
	Line       int
	content    []byte
	attributes []xml.Attr
	Children   []*Element
}

// ParseXML returns the document's root, which must be named root.
func ParseXML(text []byte, root string) (*Element, error) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.Entity = xml.HTMLEntity // as Maven allows
	// The text is UTF-8 by now, whatever it declares.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	document := &Element{}
	for open := []*Element{document}; ; {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, explainXML(text, line, err)
		}
		switch parent := open[len(open)-1]; token := token.(type) {
		case xml.StartElement:
			child := &Element{Name: token.Name.Local, Line: line, attributes: token.Attr}
			parent.Children = append(parent.Children, child)
			if open = append(open, child); len(open) > MaxDepth {
				return nil, TooDeep(line)
			}
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			parent.content = append(parent.content, token...)
		}
	}
	if len(document.Children) == 0 {
		return nil, Truncated(text, "it has no <"+root+">")
	}
	if first := document.Children[0]; first.Name != root {
		return nil, Malformed(first.Line, "expected <%s>, not <%s>", root, first.Name)
	}
	return document.Children[0], nil
}

func explainXML(text []byte, line int, err error) error {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	switch {
	case !ok:
		return Malformed(line, "not valid XML: %w", err)
	case strings.Contains(syntax.Msg, "unexpected EOF"):
		return Truncated(text, "the XML is not closed")
	}
	return Malformed(syntax.Line, "not valid XML: %s", syntax.Msg)
}

// Find returns the first element at a path of names, or nil.
func (e *Element) Find(path ...string) *Element {
	if e == nil || len(path) == 0 {
		return e
	}
	for _, child := range e.Children {
		if child.Name == path[0] {
			return child.Find(path[1:]...)
		}
	}
	return nil
}

// List returns the children of the element at path.
func (e *Element) List(path ...string) []*Element {
	if found := e.Find(path...); found != nil {
		return found.Children
	}
	return nil
}

// Text returns the content of the element at path, without surrounding space.
func (e *Element) Text(path ...string) string {
	if found := e.Find(path...); found != nil {
		return string(bytes.TrimSpace(found.content))
	}
	return ""
}

// Attribute returns the value of an attribute, or "".
func (e *Element) Attribute(name string) string {
	for _, attribute := range e.attributes {
		if attribute.Name.Local == name {
			return strings.TrimSpace(attribute.Value)
		}
	}
	return ""
}
