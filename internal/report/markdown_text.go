package report

import (
	"regexp"
	"strings"
)

// maxProse is the most characters of one untrusted text in Markdown.
const maxProse = 600

// autolinks matches what code hosts turn into links, mentions and references
// after Markdown's own escapes are undone.
var autolinks = regexp.MustCompile(`(?i)@|#|://|www\.`)

// mdText returns text that renders as itself, on one line, also in a table.
func mdText(text string) string {
	const zeroWidthSpace = '\u200b'
	text = autolinks.ReplaceAllStringFunc(strings.TrimSpace(clip(text, maxProse)), func(match string) string {
		return match[:1] + string(zeroWidthSpace) + match[1:]
	})
	var escaped strings.Builder
	// A list or a quick action can begin only before the first letter.
	leading := true
	for i, r := range text {
		switch {
		case r == '.' && i > 0 && i+1 < len(text) && text[i+1] != ' ': // a version, and no list's number
		case r == zeroWidthSpace:
			escaped.WriteString("&#8203;")
			continue
		case strings.ContainsRune("\\`*_[]<>&|~$!#", r), leading && strings.ContainsRune("-+=/.)", r):
			escaped.WriteByte('\\')
		}
		leading = leading && r >= '0' && r <= '9'
		escaped.WriteRune(r)
	}
	return escaped.String()
}

var backticks = regexp.MustCompile("`+")

// fenceFor returns more backticks than the text has in a row, and at least least.
func fenceFor(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// mdCode returns a name as a code span. One that could end the span or its
// table cell is written as text.
func mdCode(name string) string {
	if name = clip(name, maxProse); strings.TrimSpace(name) == "" || strings.ContainsAny(name, "`|\\") {
		return mdText(name)
	}
	return "`" + name + "`"
}

// mdBlock returns lines as a code block that none of them can end.
func mdBlock(language string, lines []string) string {
	var body strings.Builder
	for _, line := range lines {
		body.WriteString(clip(line, maxProse) + "\n")
	}
	fence := fenceFor(body.String(), 3)
	return fence + language + "\n" + body.String() + fence + "\n"
}

var linkEscapes = strings.NewReplacer("&", "%26", "$", "%24")

func mdAdvisory(id string) string {
	return "[" + mdText(id) + "](" + linkEscapes.Replace(advisoryURL(clip(id, maxProse))) + ")"
}
