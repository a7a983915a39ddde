package summary

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	scriptBlock = regexp.MustCompile(`(?is)<script\b((?:"[^"]*"|'[^']*'|[^>"'])*)>(.*?)</script\s*>`)
	dataScript  = regexp.MustCompile(`(?i)type\s*=\s*["']?[\w/+.-]*(json|template|html|importmap|shader)`)
	frontMatter = regexp.MustCompile(`(?s)^\s*---\r?\n(.*?)\n---`)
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

// exposeToMarkup lets markup use the top-level variables. In [WithData] it has only those that it names.
func (b *builder) exposeToMarkup(markup []byte) {
	b.current().addText(markup)
	if !b.data {
		b.exposeScope()
		return
	}
	b.escape(b.this)
	names := namesIn(string(markup))
	for symbol, v := range b.variables {
		if v != nil && v.home == 0 && names[b.Symbols[symbol].OriginalName] {
			b.exposeVariable(symbol)
		}
	}
}

// markupName matches a word or several with hyphens between, and the bracket before a tag's.
var markupName = regexp.MustCompile(`<?[\w$[:^ascii:]]+(?:-[\w$[:^ascii:]]+)*`)

// namesIn returns the variables that markup may mean: $user is also the store
// user, v-focus is vFocus, and <user-card> is userCard or UserCard.
func namesIn(markup string) map[string]bool {
	names := map[string]bool{}
	for _, match := range markupName.FindAllString(markup, -1) {
		spelled, isTag := strings.CutPrefix(match, "<")
		words := strings.Split(spelled, "-")
		for i, word := range words {
			names[word], names[strings.TrimPrefix(word, "$")] = true, true
			if i > 0 {
				words[i] = capitalised(word)
			}
		}
		camel := strings.Join(words, "")
		names[camel] = true
		if isTag || len(words) > 1 {
			names[capitalised(camel)] = true
		}
	}
	return names
}

func capitalised(word string) string {
	_, size := utf8.DecodeRuneInString(word)
	return strings.ToUpper(word[:size]) + word[size:]
}
