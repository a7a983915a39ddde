package summary

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"strings"
)

var (
	// importLike matches what seems to load a module in any dialect, and computed an import of no literal.
	importLike = regexp.MustCompile("^(?:(?:from|import|require|require\\.resolve)\\s*\\(?\\s*(?:/\\*.*?\\*/\\s*)?|<script[^>]*\\bsrc=)[\"'`]([^\"'`\\s]+)[\"'`]")
	computed   = regexp.MustCompile("^(?:import|require)\\s*\\(\\s*[^\"'\\s)]")
	// passedOn matches a require that is given another name.
	passedOn = regexp.MustCompile(`^require\s*[;,)}]`)
)

// isAddedTo reports whether the text after a string joins another to it.
func isAddedTo(after []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(after, " \t\r\n"), []byte("+"))
}

// maxImport is the length of the longest import that is recognised.
const maxImport = 4096

// importStarts returns each place at which an import may start, and the text from there.
// Trying the patterns only there is many times as fast as searching with them.
func importStarts(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		var places []int
		for _, word := range []string{"from", "import", "require", "<script"} {
			for at := 0; ; at += len(word) {
				next := bytes.Index(text[at:], []byte(word))
				if next < 0 {
					break
				}
				if at += next; at == 0 || word[0] == '<' || text[at-1] == '$' || !isWordByte(text[at-1]) {
					places = append(places, at)
				}
			}
		}
		slices.Sort(places)
		for _, at := range places {
			if !yield(at, text[at:min(len(text), at+maxImport)]) {
				return
			}
		}
	}
}

// skim summarises text without parsing it.
func skim(text []byte, why string) *Module {
	top := Function{Line: 1}
	top.addText(text)
	for at, rest := range importStarts(text) {
		if computed.Match(rest) {
			top.Ops = append(top.Ops, Op{Kind: Refer, Line: linesOf(text).at(at)})
			break
		}
	}
	top.Ops = append(top.Ops, Op{Kind: Store, Line: 1, X: ModuleReg, Name: exactly("exports"), Y: Unknown})
	return &Module{Functions: []Function{top}, Registers: int(firstFree), Opaque: why, Unparsed: true}
}

// addText takes every word of a text as used, and all of what it seems to import.
func (f *Function) addText(text []byte) {
	where := linesOf(text)
	for at, rest := range importStarts(text) {
		if match := importLike.FindSubmatchIndex(rest); match != nil {
			name, _, built := strings.Cut(string(rest[match[2]:match[3]]), "${")
			built = built || isAddedTo(rest[match[1]:])
			f.Ops = append(f.Ops, Op{Kind: Refer, Line: where.at(at + match[2]), Name: Pattern{Prefix: name, Exact: !built}})
		}
	}
	words, known := []string{""}, map[string]bool{}
	for word := range bytes.FieldsFuncSeq(text, isSeparator) {
		if !known[string(word)] {
			words = append(words, string(word))
			known[words[len(words)-1]] = true
		}
	}
	f.Strings = append(f.Strings, Text{Value: " " + strings.Join(words, " "), Line: 1})
}

// skimOutline is [Module.outline] for a file that is too large to parse for so little. Whatever
// stands between quotes and holds no space is taken for a string.
func skimOutline(text []byte) *Module {
	m := skim(text, opacity(text))
	m.Outlined = true
	m.Located = bytes.Contains(text, []byte("__dirname")) || bytes.Contains(text, []byte("__filename")) || bytes.Contains(text, []byte("import.meta"))
	top, where, known := &m.Functions[0], linesOf(text), map[string]bool{}
	for i := range top.Ops {
		if op := top.Ops[i]; op.Kind == Refer && op.Name.Exact {
			top.Ops = append(top.Ops, Op{Kind: Require, Line: op.Line, Name: op.Name})
		}
	}
	renamed := bytes.Contains(text, []byte("createRequire"))
	for _, rest := range importStarts(text) {
		renamed = renamed || passedOn.Match(rest)
	}
	if renamed {
		top.Ops = append(top.Ops, Op{Kind: Refer, Line: 1})
	}
	for at, c := range text {
		if c != '"' && c != '\'' && c != '`' {
			continue
		}
		rest := text[at+1 : min(len(text), at+1+maxPattern)]
		if end := bytes.IndexAny(rest, "\"'` \t\n(){};,"); end > 0 && rest[end] == c && !known[string(rest[:end])] {
			value := string(rest[:end])
			known[value], top.Strings = true, append(top.Strings, Text{value, where.at(at)})
			if isAddedTo(text[at+end+2:]) {
				top.Affixes = append(top.Affixes, Pattern{Prefix: value})
			}
		}
	}
	return m
}

// OfData summarises a module that holds no code, such as JSON.
func OfData(text []byte) *Module {
	top := Function{Line: 1, Strings: []Text{{Value: " " + string(text), Line: 1}}}
	top.Ops = []Op{{Kind: Store, Line: 1, X: ModuleReg, Name: exactly("exports"), Y: Unknown}}
	return &Module{Functions: []Function{top}, Registers: int(firstFree)}
}

// Unread stands for the outline of a file that is not read.
func Unread() *Module {
	m := OfData(nil)
	m.Outlined = true
	return m
}

// OfImports summarises text in another language, of which only the imports can be read.
func OfImports(text []byte) *Module { return skim(text, "is not JavaScript") }

// ImportsIn returns the modules that text in any dialect seems to load.
func ImportsIn(text string) (specifiers []string) {
	if strings.Contains(text, "require") || strings.Contains(text, "import") || strings.Contains(text, "<script") {
		for _, rest := range importStarts([]byte(text)) {
			if match := importLike.FindSubmatch(rest); match != nil {
				specifiers = append(specifiers, string(match[1]))
			}
		}
	}
	return specifiers
}
