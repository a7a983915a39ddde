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
