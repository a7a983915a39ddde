package fixdiff

import (
	"slices"
	"strings"
	"unicode"
)

// Mentions are the identifiers in a text, by their last part.
type Mentions map[string][]mention

type mention struct {
	// qualifier is the part before the last, as "yaml" in "yaml.load".
	qualifier string
	// marked is set when the text presents the word as code.
	marked bool
}

// FindMentions reads prose or Markdown.
func FindMentions(text string) Mentions {
	mentions := Mentions{}
	for pos := 0; pos < len(text); {
		rest := text[pos:]
		if strings.HasPrefix(rest, "://") {
			pos += lengthWhile(rest, func(r rune) bool { return !unicode.IsSpace(r) })
			continue
		}
		length := lengthWhile(rest, func(r rune) bool { return isWordRune(r) || r == '.' })
		if word := strings.TrimRight(rest[:length], "."); word != "" {
			parts := strings.Split(word, ".")
			m := mention{marked: isMarked(text[:pos], rest[len(word):])}
			if len(parts) > 1 {
				m.qualifier = parts[len(parts)-2]
			}
			mentions[parts[len(parts)-1]] = append(mentions[parts[len(parts)-1]], m)
		}
		pos += max(length, 1)
	}
	return mentions
}

// Prose returns Markdown without its fenced code.
func Prose(text string) string {
	var prose strings.Builder
	for i, part := range strings.Split(text, "```") {
		if i%2 == 0 {
			prose.WriteString(part + "\n")
		}
	}
	return prose.String()
}

// Name reports whether the text names a dotted symbol. A name that could be an
// ordinary word counts only if it is qualified ("yaml.load"), or is presented as
// code ("`load`", "load()", "the load function").
func (m Mentions) Name(symbol string) bool {
	parts := strings.Split(symbol, ".")
	name, owners := parts[len(parts)-1], parts[:len(parts)-1]
	if len(owners) == 0 {
		return false // a package's name is in all its advisories
	}
	return slices.ContainsFunc(m[name], func(found mention) bool {
		if slices.ContainsFunc(owners, func(owner string) bool { return strings.EqualFold(owner, found.qualifier) }) {
			return true
		}
		if strings.HasPrefix(name, "__") { // every class has these
			return false
		}
		if found.qualifier != "" { // a subclass or a variable, if the name is distinctive
			return looksLikeCode(strings.TrimLeft(name, "_"))
		}
		return found.marked || looksLikeCode(name)
	})
}

// looksLikeCode is true for snake_case and camelCase, but not for "Word" or "URL".
func looksLikeCode(name string) bool {
	return strings.Contains(name, "_") ||
		strings.ContainsFunc(name, unicode.IsLower) && strings.ContainsFunc(name[1:], unicode.IsUpper)
}

// isMarked judges a word by the text on each side of it.
func isMarked(before, after string) bool {
	following := strings.TrimPrefix(strings.TrimLeft(after, "`\"' "), "template ")
	switch following[:lengthWhile(following, isWordRune)] {
	case "function", "functions", "method", "methods", "class", "filter", "filters", "decorator":
		return true
	case "parameter", "argument", "option", "header", "keyword":
		return false
	}
	quoted := strings.HasSuffix(before, "`") && (strings.HasPrefix(after, "`") || strings.HasPrefix(after, "("))
	return quoted || strings.HasPrefix(after, "()") ||
		strings.HasSuffix(before, "function ") || strings.HasSuffix(before, "def ")
}

func isWordRune(r rune) bool {
	return r == '_' || r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

func lengthWhile(text string, belongs func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, belongs))
}
