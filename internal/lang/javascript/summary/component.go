package summary

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	scriptBlock = regexp.MustCompile(`(?is)<script\b((?:"[^"]*"|'[^']*'|[^>"'])*)>(.*?)</script\s*>`)
	dataScript  = regexp.MustCompile(`(?i)type\s*=\s*["']?[\w/+.-]*(json|template|html|importmap|shader)`)
	frontMatter = regexp.MustCompile(`(?s)^\s*---\n(.*?)\n---`)
	// importLike finds the modules that text in any dialect seems to load.
	importLike = regexp.MustCompile("(?:\\b(?:from|import|require|require\\.resolve)\\s*\\(?\\s*(?:/\\*.*?\\*/\\s*)?|<script[^>]*\\bsrc=)[\"'`]([^\"'`\\s]+)[\"'`]")
	computed   = regexp.MustCompile("\\b(?:import|require)\\s*\\(\\s*[^\"'\\s)]")
)

// IsPage reports whether a file is HTML, whose scripts are read like a component's.
func IsPage(file string) bool {
	return slices.Contains([]string{".html", ".htm"}, strings.ToLower(path.Ext(file)))
}

// splitComponent separates the scripts of a page or a single-file component from
// the markup. Both keep their lines.
func splitComponent(text []byte) (code, markup []byte) {
	code, markup = blanked(text), append([]byte{}, text...)
	take := func(start, end int) {
		copy(code[start:end], text[start:end])
		copy(markup[start:end], blanked(text[start:end]))
		if code[end] != '\n' {
			code[end] = ';'
		}
	}
	if at := frontMatter.FindSubmatchIndex(text); at != nil {
		take(at[2], at[3])
	}
	for _, at := range scriptBlock.FindAllSubmatchIndex(text, -1) {
		if !dataScript.Match(text[at[2]:at[3]]) {
			take(at[4], at[5])
		}
	}
	return code, markup
}

func blanked(text []byte) []byte {
	blank := bytes.Repeat([]byte(" "), len(text))
	for i, c := range text {
		if c == '\n' {
			blank[i] = c
		}
	}
	return blank
}

// skim summarises text that was not parsed.
func skim(text []byte, why string) *Module {
	top := Function{Line: 1, Spills: -1}
	top.addText(text)
	if at := computed.FindIndex(text); at != nil {
		top.Ops = append(top.Ops, Op{Kind: Refer, Line: newPositions(text).lineAt(at[0])})
	}
	top.Ops = append(top.Ops, Op{Kind: Store, Line: 1, X: ModuleReg, Name: exactly("exports"), Y: Unknown})
	return &Module{Functions: []Function{top}, Registers: int(firstFree), Opaque: why, Unparsed: true}
}

// addText takes every word of a text as used, and all of what it seems to import.
func (f *Function) addText(text []byte) {
	where := newPositions(text)
	for _, at := range importLike.FindAllSubmatchIndex(text, -1) {
		name, _, built := strings.Cut(string(text[at[2]:at[3]]), "${")
		f.Ops = append(f.Ops, Op{Kind: Refer, Line: where.lineAt(at[2]), Name: Pattern{Prefix: name, Exact: !built}})
	}
	f.Strings = append(f.Strings, Text{Value: " " + string(text), Line: 1})
}

// OfData summarises a module that holds no code, such as JSON.
func OfData(text []byte) *Module {
	top := Function{Line: 1, Spills: -1, Strings: []Text{{Value: " " + string(text), Line: 1}}}
	top.Ops = []Op{{Kind: Store, Line: 1, X: ModuleReg, Name: exactly("exports"), Y: Unknown}}
	return &Module{Functions: []Function{top}, Registers: int(firstFree)}
}

// OfImports summarises text in another language, of which only the imports can be read.
func OfImports(text []byte) *Module { return skim(text, "is not JavaScript") }

// ImportsIn returns the modules that text in any dialect seems to load.
func ImportsIn(text string) (specifiers []string) {
	if strings.Contains(text, "require") || strings.Contains(text, "import") || strings.Contains(text, "<script") {
		for _, match := range importLike.FindAllStringSubmatch(text, -1) {
			specifiers = append(specifiers, match[1])
		}
	}
	return specifiers
}
