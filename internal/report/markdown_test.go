package report

import (
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	rendering "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"pgregory.net/rapid"
)

// rendered returns the elements and the text that GitHub's dialect makes of Markdown.
func rendered(t rapid.TB, markdown string) (elements []*html.Node, text string) {
	var page strings.Builder
	gfm := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(rendering.WithUnsafe()))
	if err := gfm.Convert([]byte(markdown), &page); err != nil {
		t.Fatal(err)
	}
	root, err := html.Parse(strings.NewReader(page.String()))
	if err != nil {
		t.Fatal(err)
	}
	for node := range root.Descendants() {
		switch node.Type {
		case html.ElementNode:
			elements = append(elements, node)
		case html.TextNode:
			text += node.Data
		}
	}
	return elements, strings.TrimSpace(strings.ReplaceAll(text, "\u200b", ""))
}

func TestMarkdownTextRendersAsItself(t *testing.T) {
	pieces := append(strings.Split("\\`*_[]()<>&|~$!#@-+=/.:1a \t\n", ""), "www.a.test", "https://a.test", "a@b.test", "&amp;", "<b>", "    ", "12")
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12).Draw(t, "pieces"), "")
		elements, got := rendered(t, mdText(text))
		if want := strings.TrimSpace(Safe(text)); got != want || len(elements) > len([]string{"html", "head", "body", "p"}) {
			t.Fatalf("%q renders as %q, in %d elements", text, got, len(elements))
		}
	})
}

func TestMarkdownHoldsHostileText(t *testing.T) {
	markdown := written(t, hostileDocument().Markdown)
	elements, text := rendered(t, markdown)
	counts := map[string]int{}
	for _, element := range elements {
		counts[element.Data]++
		if element.Data == "a" && !strings.HasPrefix(element.Attr[0].Val, "https://osv.dev/vulnerability/") {
			t.Errorf("a link leads to %s", element.Attr[0].Val)
		}
	}
	for name, want := range map[string]int{"img": 0, "b": 0, "h1": 0, "strong": 2, "details": 3, "pre": 1, "table": 5, "tr": 10} {
		if counts[name] != want {
			t.Errorf("%d of <%s>, want %d, from:\n%s", counts[name], name, want, markdown)
		}
	}
	expect(t, text, `<img src=x onerror="window.hacked=1"> [click](https://evil.test)`)
	if strings.Contains(markdown, "\n/") || strings.Contains(markdown, "\n::") || strings.Contains(mdText(attack), "@team") {
		t.Errorf("a quick action, command or mention is left in:\n%s", markdown)
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	d := largeDocument(5000)
	for range 5000 {
		d.Unchecked = append(d.Unchecked, d.Unchecked[0])
	}
	markdown := written(t, d.Markdown)
	if len(markdown) > 65536 {
		t.Errorf("it has %d bytes", len(markdown))
	}
	expect(t, markdown, "500 of 5000 findings are exploitable", "more, which the HTML and JSON reports hold", "5002 unchecked")
}

func TestAFilterGivesNoCleanBill(t *testing.T) {
	d := documentOf()
	d.Filtered = true
	expect(t, written(t, d.Markdown), "no finding matches the filter")
}

func TestMarkdownOfACleanProject(t *testing.T) {
	expect(t, written(t, documentOf().Markdown), "✅ Salve: no known vulnerabilities\n", "passes")
}
