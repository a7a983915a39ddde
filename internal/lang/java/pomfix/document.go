package pomfix

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"salve/internal/skill/deps/edit"
)

// A document is a POM with the offsets of its elements, so that an edit leaves the rest alone.
type document struct {
	*edit.File
	root *element
	all  []*element
}

// An element spans Text[start:end], and its content Text[from:to].
type element struct {
	name                 string
	start, from, to, end int
	parent               *element
	children             []*element
	// words spans its last text that is not blank, and so leaves comments out.
	words [2]int
}

// parse returns nil for what is not XML.
func parse(data []byte) *document {
	doc := &document{File: edit.Open(data)}
	// With every other byte replaced, any encoding parses and the offsets stay.
	ascii := []byte(strings.Replace(doc.Text, `<?xml version="1.1"`, `<?xml version="1.0"`, 1))
	for i, b := range ascii {
		if b > '~' {
			ascii[i] = 'x'
		}
	}
	decoder := xml.NewDecoder(strings.NewReader(string(ascii)))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	top := &element{}
	for open := top; ; {
		before := int(decoder.InputOffset())
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && len(top.children) > 0 {
			doc.root = top.children[0]
			return doc
		} else if err != nil {
			return nil
		}
		switch after := int(decoder.InputOffset()); token := token.(type) {
		case xml.StartElement:
			e := &element{name: token.Name.Local, start: before, from: after, parent: open}
			open.children, doc.all, open = append(open.children, e), append(doc.all, e), e
		case xml.EndElement:
			open.to, open.end, open = before, after, open.parent
		case xml.CharData:
			if text := doc.Text[before:after]; strings.TrimSpace(text) != "" {
				start := before + strings.Index(text, strings.TrimSpace(text))
				open.words = [2]int{start, start + len(strings.TrimSpace(text))}
			}
		}
	}
}

func (e *element) child(name string) *element {
	if at := slices.IndexFunc(e.children, func(child *element) bool { return child.name == name }); at >= 0 {
		return e.children[at]
	}
	return nil
}

// at returns the element of that name on a line. Of several, it is the one beside the artifactId.
func (doc *document) at(line int, name, artifactID string) *element {
	found := slices.DeleteFunc(slices.Clone(doc.all), func(e *element) bool { return e.name != name || doc.Line(e.start) != line })
	if len(found) > 1 {
		found = slices.DeleteFunc(found, func(e *element) bool {
			id := e.parent.child("artifactId")
			return id == nil || doc.Text[id.words[0]:id.words[1]] != artifactID
		})
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// indent returns the space before an element, and whether it starts its line.
func (doc *document) indent(offset int) (string, bool) {
	before := doc.Text[strings.LastIndexByte(doc.Text[:offset], '\n')+1 : offset]
	if strings.TrimSpace(before) != "" {
		return "", false
	}
	return before, true
}

// unit returns one level of the file's indentation.
func (doc *document) unit() (unit string) {
	if len(doc.root.children) > 0 {
		unit, _ = doc.indent(doc.root.children[0].start)
	}
	return cmp.Or(unit, "  ")
}

// leaf returns the line of an element with text, or none without.
func leaf(name, text string) []string {
	if text == "" {
		return nil
	}
	return []string{"<" + name + ">" + text + "</" + name + ">"}
}

// branch returns the lines of an element with children, or none without.
func (doc *document) branch(name string, children ...[]string) []string {
	inner := slices.Concat(children...)
	if len(inner) == 0 {
		return nil
	}
	for i := range inner {
		inner[i] = doc.unit() + inner[i]
	}
	return slices.Concat([]string{"<" + name + ">"}, inner, []string{"</" + name + ">"})
}

func escape(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}

// laterSections are those that follow <properties> in Maven's own order.
var laterSections = []string{"dependencyManagement", "dependencies", "repositories", "pluginRepositories", "build", "reporting", "profiles"}

// add returns the change that appends lines to the element at a path, and makes those of the path that are missing.
func (doc *document) add(path []string, lines []string) (edit.Change, bool) {
	into := doc.root
	for ; len(path) > 0 && into.child(path[0]) != nil; path = path[1:] {
		into = into.child(path[0])
	}
	for _, name := range slices.Backward(path) {
		lines = doc.branch(name, lines)
	}
	outer, _ := doc.indent(into.start)
	if len(into.children) == 0 {
		text := indented(outer+doc.unit(), lines)
		if into.to == into.end { // as in <properties/>
			return edit.Change{Start: into.end - len("/>"), End: into.end, With: ">" + text + "\n" + outer + "</" + into.name + ">"}, true
		}
		end := into.from + len(strings.TrimRight(doc.Text[into.from:into.to], " \t\n"))
		return edit.Change{Start: end, End: into.to, With: text + "\n" + outer}, true
	}
	last, gap := len(into.children)-1, ""
	if into == doc.root {
		if next := slices.IndexFunc(into.children, func(e *element) bool { return slices.Contains(laterSections, e.name) }); next > 0 {
			last = next - 1
		}
		if strings.Contains(doc.Text[into.from:into.to], "\n\n") {
			gap = "\n"
		}
	}
	inner, alone := doc.indent(into.children[last].start)
	if !alone {
		inner = outer + doc.unit()
	}
	// A comment at the end of the line stays with the element before it.
	end := into.children[last].end
	if rest, _, _ := strings.Cut(doc.Text[end:], "\n"); isRemark(strings.TrimSpace(rest)) {
		end += len(rest)
	}
	return edit.Change{Start: end, End: end, With: gap + indented(inner, lines)}, true
}

func isRemark(text string) bool {
	return text == "" || strings.HasPrefix(text, "<!--") && strings.Index(text, "-->") == len(text)-len("-->")
}

func indented(indent string, lines []string) string {
	return "\n" + indent + strings.Join(lines, "\n"+indent)
}
