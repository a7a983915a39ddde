package depfiles

import (
	"regexp"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/python/ecosystem"
)

// A token is a word, a sign or, when quoted, a string literal's value.
type token struct {
	entry
	quoted bool
}

func (t token) is(signs ...string) bool { return !t.quoted && slices.Contains(signs, t.text) }

var pythonToken = regexp.MustCompile(`(?s)#[^\n]*|[rRuU]?(?:""".*?"""|'''.*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|\w+|[^\s\\]`)

var unescape = strings.NewReplacer("\\\n", "", `\"`, `"`, `\'`, `'`, `\n`, "\n")

// tokenize splits Python source just well enough to find literal lists. It
// ends with an empty token, so that looking one ahead is always safe.
func tokenize(text []byte) []token {
	var tokens []token
	lines := lockfile.IndexLines(text)
	for _, span := range pythonToken.FindAllIndex(text, -1) {
		t := token{entry: entry{lines.At(span[0]), string(text[span[0]:span[1]])}}
		if t.text[0] == '#' {
			continue
		}
		if start := strings.IndexAny(t.text, `"'`); start >= 0 && len(t.text) > 1 {
			width := 1
			if strings.HasPrefix(t.text[start:], `"""`) || strings.HasPrefix(t.text[start:], "'''") {
				width = 3
			}
			t.text, t.quoted = unescape.Replace(t.text[start+width:len(t.text)-width]), true
		}
		tokens = append(tokens, t)
	}
	return append(tokens, token{})
}

// A script is a setup.py, which is read and never run.
type script struct {
	tokens []token
	// uses gives the positions of each word.
	uses map[string][]int
}

// readSetupPy returns nil for a module that is only named like a build script.
func readSetupPy(f lockfile.File) (*list, error) {
	s := script{tokens: tokenize(f.Text), uses: map[string][]int{}}
	for i, t := range s.tokens {
		if !t.quoted {
			s.uses[t.text] = append(s.uses[t.text], i)
		}
	}
	// The function may be called under another name, but then it is imported.
	if len(s.uses["setup"]) == 0 || len(s.uses["setuptools"])+len(s.uses["distutils"]) == 0 && !slices.ContainsFunc(s.uses["setup"], s.isCall) {
		return nil, nil
	}
	l := &list{}
	var groups []group
	stated := false
	for i := 1; i+2 < len(s.tokens); i++ {
		key := s.tokens[i]
		if i > 1 && s.tokens[i-2].is("setup") && key.is("name") && s.isKeyword(i) && s.tokens[i+2].quoted {
			l.project = ecosystem.PyPI.Normalize(s.tokens[i+2].text)
		}
		if key.text != "install_requires" && key.text != "extras_require" || !key.quoted && !s.isKeyword(i) {
			continue
		}
		stated = stated || key.text == "install_requires"
		found, ok := s.groups(i)
		if groups = append(groups, found...); !ok {
			l.computed = append(l.computed, f.Unchecked(key.line, "", key.text+" is not a plain list"+lockThem))
		}
	}
	if at := s.unpacking(); !stated && at > 0 {
		l.computed = append(l.computed, f.Unchecked(at, "", "the arguments of setup() are computed"+lockThem))
	}
	l.addGroups(f, groups)
	if len(groups)+len(l.computed) == 0 {
		return nil, nil
	}
	return l, nil
}

// isKeyword reports whether the word at i names an argument of a call.
func (s script) isKeyword(i int) bool {
	return i > 0 && s.tokens[i-1].is("(", ",") && s.tokens[i+1].is("=")
}

func (s script) isCall(i int) bool {
	return s.tokens[i+1].is("(") && (i == 0 || !s.tokens[i-1].is("def"))
}

// unpacking returns the line of a "**" after "setup(", or 0.
func (s script) unpacking() int {
	called := false
	for i, t := range s.tokens[:len(s.tokens)-1] {
		called = called || t.is("setup") && s.isCall(i)
		if called && t.is("*") && s.tokens[i+1].is("*") && s.tokens[i-1].is("(", ",") {
			return t.line
		}
	}
	return 0
}

// groups reads the value of the keyword or dictionary key at i.
func (s script) groups(i int) ([]group, bool) {
	if !s.tokens[i+1].is("=", ":") {
		return nil, false
	}
	if s.tokens[i].text == "install_requires" {
		entries, end := s.list(i + 2)
		return []group{{entries: entries}}, end > 0 && s.tokens[end].is(",", ")", "}")
	}
	var groups []group
	end := s.value(i+2, func(at int) int {
		if !s.tokens[at].is("{") {
			return 0
		}
		for at++; s.tokens[at].quoted && s.tokens[at+1].is(":"); {
			// A key may be "extra:marker", or only ":marker".
			name, _, _ := strings.Cut(s.tokens[at].text, ":")
			g := namedGroup(name)
			g.entries, at = s.list(at + 2)
			if groups = append(groups, g); at == 0 {
				return 0
			}
			if s.tokens[at].is(",") {
				at++
			}
		}
		if !s.tokens[at].is("}") {
			return 0
		}
		return at + 1
	})
	return groups, end > 0 && s.tokens[end].is(",", ")", "}")
}

// value reads the literal at i, or the one that the name at i stands for, if
// nothing else assigns or touches that name. It returns the position after
// the value, or 0 when that is no plain literal.
func (s script) value(i int, literal func(at int) (end int)) int {
	if end := literal(i); end > 0 || s.tokens[i].quoted || len(s.uses[s.tokens[i].text]) > 3 {
		return end
	}
	others := slices.DeleteFunc(slices.Clone(s.uses[s.tokens[i].text]), func(at int) bool { return at == i || s.isKeyword(at) })
	if i+1 == len(s.tokens) || len(others) != 1 || !s.tokens[others[0]+1].is("=") {
		return 0
	}
	end := literal(others[0] + 2)
	if end == 0 || end+1 < len(s.tokens) && s.tokens[end].line == s.tokens[end-1].line {
		return 0
	}
	return i + 1
}

// list reads a list or a tuple of strings. When it gives up, it still returns
// the strings that came first.
func (s script) list(i int) (entries []entry, end int) {
	end = s.value(i, func(at int) int {
		if !s.tokens[at].is("[", "(") {
			return 0
		}
		for at++; s.tokens[at].quoted; {
			item := entry{line: s.tokens[at].line}
			var text strings.Builder
			for ; s.tokens[at].quoted; at++ {
				text.WriteString(s.tokens[at].text)
			}
			if !s.tokens[at].is(",", "]", ")") {
				return 0
			}
			if item.text = text.String(); strings.TrimSpace(item.text) != "" {
				entries = append(entries, item)
			}
			if s.tokens[at].is(",") {
				at++
			}
		}
		if !s.tokens[at].is("]", ")") {
			return 0
		}
		return at + 1
	})
	return entries, end
}
