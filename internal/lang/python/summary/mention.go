package summary

import (
	"strings"
	"unicode"

	"salve/internal/lang/python/syntax"
)

const (
	// maxNameLength is the longest string taken for a name.
	maxNameLength = 200
	// maxCodeLength is the longest string searched for code. Longer ones are data.
	maxCodeLength = 1 << 16
)

func (b *builder) mention(text string, kind MentionKind) {
	fn := b.scope.fn
	key := Mention{Text: text, Kind: kind}
	if fn.mentioned[key] {
		return
	}
	if fn.mentioned == nil {
		fn.mentioned = map[Mention]bool{}
	}
	fn.mentioned[key] = true
	fn.Mentions = append(fn.Mentions, Mention{Text: text, Kind: kind, Line: b.line})
}

// mentionText records what a string literal could name.
func (b *builder) mentionText(text string, kind MentionKind) {
	if IsName(text) {
		b.mention(text, kind)
		return
	}
	if len(text) <= maxNameLength && strings.ContainsAny(text, "%{") && !strings.Contains(text, " ") {
		b.mentionPattern(braceField.ReplaceAllString(percentField.ReplaceAllString(text, "*"), "*"))
	}
	b.mentionCode(text)
}

// mentionCode records the names in a string that may be a format, source code,
// a template, a URL or a command.
func (b *builder) mentionCode(text string) {
	if len(text) > maxCodeLength {
		return
	}
	previous, braces := "", 0
	var end int
	for start := 0; start < len(text); start = end {
		for ; start < len(text) && !isWordByte(text[start]); start++ {
			switch text[start] {
			case '{':
				braces++
			case '}':
				braces = max(braces-1, 0)
			}
		}
		for end = start; end < len(text) && (isWordByte(text[end]) || text[end] == '-' && previous == ""); {
			end++
		}
		word, after := text[start:end], text[end:]
		dot := start > 0 && text[start-1] == '.'
		switch {
		case word == "" || word[0] <= '9':
		case previous == "m" && strings.HasSuffix(text[:start], "-m "):
			b.mention(text[start:end+dottedLength(after)], Command)
		case dot && braces > 0:
			b.mention(word, Field)
		case previous == "import" || previous == "from" && strings.Contains(after[:min(len(after), maxNameLength)], " import "):
			b.mention(text[start:end+dottedLength(after)], Code)
		case dot || braces > 0 || strings.HasPrefix(after, "("):
			b.mention(word, Code)
		case start == 0 && (strings.HasPrefix(after, "://") || strings.HasPrefix(after, "+")):
			// Frameworks load a back end by a URL's scheme.
			b.mention(word, Value)
		case previous == "" && strings.HasPrefix(after, " ") && unicode.IsLower(rune(word[0])),
			strings.HasSuffix(text[:start], "&& ") || strings.HasSuffix(text[:start], "| ") || strings.HasSuffix(text[:start], "; "):
			b.mention(word, Command)
		case start > 0 && text[start-1] == '+' && strings.HasPrefix(after, "://"):
			b.mention(word, Value)
		case after == ".py" && (start == 0 || text[start-1] == '/'):
			// It may be a script to start.
			b.mention(word+after, Command)
		case word == "templates" && (strings.HasPrefix(after, "/") || strings.HasSuffix(text[:start], "/")):
			// The function may write a template.
			b.mention(word, Label)
		case after == "/*.py":
			// The function may load the code in this folder.
			b.mention(word, Label)
		}
		previous = word
	}
}

func dottedLength(text string) int {
	n := 0
	for n < len(text) && (isWordByte(text[n]) || text[n] == '.') {
		n++
	}
	return n
}

// mentionPatterns records the names that an expression builds from parts.
func (b *builder) mentionPatterns(n *syntax.Node) {
	names, _ := b.names(n)
	for _, name := range names {
		b.mentionPattern(name)
	}
}

// mentionAffixes records x.startswith("do_") as the pattern "do_*", since it is
// how code picks names out of dir() or a class's namespace.
func (b *builder) mentionAffixes(method string, args []*syntax.Node) {
	for _, arg := range args {
		affixes := []*syntax.Node{arg}
		if arg.Kind == syntax.Tuple {
			affixes = arg.Kids
		}
		for _, affix := range affixes {
			switch {
			case affix.Kind != syntax.String || strings.Contains(affix.Text, "."):
			case method == "startswith":
				b.mentionPattern(affix.Text + "*")
			default:
				b.mentionPattern("*" + affix.Text)
			}
		}
	}
}

func (b *builder) mentionPattern(pattern string) {
	filled := patternFiller.Replace(pattern)
	switch {
	case !IsName(filled):
	case filled == pattern:
		b.mention(pattern, Value)
	case strings.ContainsAny(pattern, OwnName+OwnPackage) || strings.ContainsFunc(pattern, unicode.IsLetter):
		b.mention(pattern, Pattern)
	}
}

var patternFiller = strings.NewReplacer("*", "x", OwnName, "x", OwnPackage, "x")

// IsName reports whether text could name code: an identifier, a dotted path that
// may be relative, "module:attribute", or a command or entry point with dashes.
func IsName(text string) bool {
	trimmed := strings.TrimLeft(text, ".")
	if trimmed == "" || len(text) > maxNameLength || trimmed[0] <= '9' {
		return false
	}
	for _, r := range trimmed {
		if !isWordRune(r) && r != '.' && r != ':' && r != '-' {
			return false
		}
	}
	return true
}

func isWordByte(c byte) bool {
	return c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c >= 0x80
}

func isWordRune(r rune) bool {
	return r < 0x80 && isWordByte(byte(r)) || r >= 0x80 && unicode.IsLetter(r)
}
