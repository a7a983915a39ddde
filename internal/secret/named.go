package secret

import (
	"regexp"
	"slices"
	"strings"
)

// This file finds the values that are given to names such as password. It looks at
// what follows each such name. In every pattern, the last group to match is the value.

const (
	// reach bounds how far from its name a value may end, and lookBack how much of
	// the text before the name is read.
	reach    = 8 << 10
	lookBack = 80

	// literal is a string in quotes. They are escaped where JSON is quoted in JSON.
	literal = `(?:[bruf@]|br|rb)?(?:"""([^"]*)"""|'''([^']*)'''|"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)'|` +
		"`([^`\n]*)`" + `|\\+"([^"\\\n]*)\\+")`
	// closing ends a name that is itself in quotes or brackets.
	closing = `(?:\\*["'])?\]?`
	// assign also takes a declared type, and a comparison.
	assign = closing + `(?:(?:[ \t]*:[ \t]*|[ \t]+)[&\w\[\].|' ]{1,30}?[ \t]*=|[ \t]*(?:=>|[!=]==?|(?::|\?|\|\||\?\?)?=|:))[ \t]*`
	// wrapper is what may stand between the sign and the literal.
	wrapper = `(?:\s*(?:\(|\[|\\\n|(?:new )?(?:\[\]byte|Secret(?:Str|Bytes)?|Some|String(?:::from)?|Buffer\.from|str|bytes|b64decode|base64\.b64decode)\())*\s*`
	// orElse comes before the value that is taken when a variable is not set.
	orElse = `\s*(?:\|\||\?\?|\?:|or\b|\.(?:unwrap_or|orElse|unwrap_or_else)\((?:\|_?\|)?|\|\s*default\(|\{)\s*`
	// defaultIs comes before a default that is passed by keyword.
	defaultIs = `\b(?:default(?:_?[vV]alue)?|fallback)\s*[=:]\s*`
	getter    = `(?i:[\w.]*(?:get|env|config|fetch|setting)[\w.]*)`
)

var (
	// valueAfter matches after any secret's name.
	valueAfter = []func() *regexp.Regexp{
		pattern(`^` + assign + wrapper + literal),
		pattern(`^` + closing + `\)?(?:\.ok\(\))?` + orElse + literal),
		pattern(`^` + assign + `(?:[\w.]+(?:\([^()\n]*\)|\[[^\[\]\n]*\])?` + orElse + `)+` + literal),
		pattern(`^` + assign + getter + `\(\s*["'][\w.-]+["']\s*,\s*` + literal),
		pattern(`^(?:` + assign + `[\w.]+\(|["']\s*,)[^()]{0,200}?` + defaultIs + literal),
		// An entry with a name and a value, in Kubernetes, JSON or XML.
		pattern(`^(?:["'],?|,?\r?\n)\s*["']?[vV]alue["']?[ \t]*[:=][ \t]*(?:` + literal + `|([^\s"',}]+))`),
		pattern(`^["']?>\s*([^<>\s][^<>\n]*?)\s*</`),
	}
	secondArgument = pattern(`^["']\s*,\s*` + literal)
	inAccessor     = pattern(`(?i)(?:get|env|set|put|add|define|config|fetch|header|default|property|flag\.string)\w*\(\s*["']$`)
	onlyArgument   = pattern(`^\(\s*` + literal + `\s*\)`)
	shellDefault   = pattern(`^(?::?[-=]|:)([^}\s?+]+)\}`)
	nextWord       = pattern(`^["']\s*,\s*` + literal + `|^(?:,?[ \t]+(?:\\\r?\n\s*)?|["']?\r?\n[ \t]*- +)(?:` + literal + `|([^\s"'<|&;-][^\s"'` + "`" + `]*))`)
	bareValue      = pattern(`^` + closing + `([ \t]*(?::=|\?=|=>|=|:)[ \t]*)([^\s"'=][^\r\n]*)`)
	expression     = pattern(`^(?:[A-Za-z_][\w.]*(?:\(.*\)|\[.*\]|\(\s*$)|(?:self|this|settings|config|os|process|request)\.\w|[\[{(]|![A-Za-z]+ |[&*][a-z_-]+\s*$)`)
	blockScalar    = pattern(`^[|>][+-]?\s*$`)
	scheme         = pattern(`^(?i:bearer|basic|token|digest|apikey|bot|negotiate)(?: +|$)`)
	// wordTakers are followed by their value with no sign, in Redis's and LDAP's settings.
	wordTakers = setOf("requirepass masterauth rootpw bindpw")
	// readers are the verbs of functions that are given a secret's name, not its value.
	readers = setOf("get read fetch load find lookup require has is delete remove parse expect match next access")
)

// hints are in every name that [classify] accepts. Most names have none.
var hints = strings.Fields("pass pw psk secret token key auth cred cookie salt pepper sig session bearer")

func isNamePart(c byte) bool { return isAlphanumeric(rune(c)) || c == '_' || c == '-' || c == '.' }

func findNamed(text string, in syntax) []span {
	var found []span
	lower := lowerASCII(text)
	for start, end := 0, 0; start < len(text); start = end + 1 {
		for end = start; end < len(text) && isNamePart(text[end]); {
			end++
		}
		if end == start || !slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower[start:end], hint) }) {
			continue
		}
		if i := strings.Index(text[start:end], ".unwrap_or"); i > 0 {
			end = start + i
		}
		if n := classify(text[start:end]); n.certain || n.possible {
			before := text[max(0, start-lookBack):start]
			u := use{name: n, in: in, identifier: text[start:end], before: before, after: text[end:min(len(text), end+reach)]}
			if value, ok := u.value(); ok {
				found = append(found, span{end + value.start, end + value.end})
			}
		}
	}
	return found
}

// A use is one occurrence of a secret's name, with the text around it.
type use struct {
	name
	in                        syntax
	identifier, before, after string
}

// lead returns what the name's line has before it.
func (u use) lead() string { return u.before[strings.LastIndexByte(u.before, '\n')+1:] }

// value returns the place of the secret in the text after the name.
func (u use) value() (span, bool) {
	for _, p := range u.patterns() {
		if match := p().FindStringSubmatchIndex(u.after); match != nil {
			if value, ok := u.accept(lastGroup(match, 0)); ok {
				return value, true
			}
		}
	}
	return u.bare()
}

func (u use) patterns() []func() *regexp.Regexp {
	if strings.HasSuffix(u.before, "${") {
		return []func() *regexp.Regexp{shellDefault}
	}
	lead := strings.ToLower(strings.TrimSpace(u.lead()))
	isQuoted := strings.HasSuffix(u.before, `"`) || strings.HasSuffix(u.before, "'")
	all := slices.Clip(valueAfter)
	switch {
	case strings.HasSuffix(u.before, "</"):
		return nil
	case isQuoted && strings.HasPrefix(u.after, u.before[len(u.before)-1:]) && inAccessor().MatchString(u.before):
		return append(all, secondArgument)
	case strings.HasPrefix(u.identifier, "-"):
		// An option that is being declared is followed by its other names or its help.
		if isDeclared := strings.HasSuffix(strings.TrimRight(lead, `"' `), "("); !isDeclared && u.words[0] != "no" && u.words[0] != "ask" {
			return append(all, nextWord)
		}
	case wordTakers[u.last()], lead == "env", u.last() == "password" && strings.Contains(" "+lead, " login "):
		if u.in != source || u.lead() != "" {
			return append(all, nextWord)
		}
	case u.certain:
		method := splitWords(u.identifier[strings.LastIndexByte(u.identifier, '.')+1:])
		if len(method) > 0 && !readers[method[0]] {
			return append(all, onlyArgument)
		}
	}
	return all
}

// accept leaves a header's scheme readable, as in "Bearer [withheld]".
func (u use) accept(value span) (span, bool) {
	value.start += len(scheme().FindString(u.after[value.start:value.end]))
	return value, u.holds(u.after[value.start:value.end])
}

// bare finds a value without quotes. In source code that is a secret only inside a
// string, such as a DSN, a header or a command line.
func (u use) bare() (span, bool) {
	match := bareValue().FindStringSubmatchIndex(u.after)
	if match == nil || strings.HasSuffix(u.before, "${") {
		return span{}, false
	}
	sign, rest, start := u.after[match[2]:match[3]], u.after[match[4]:match[5]], match[4]
	isColon, lead := strings.TrimSpace(sign) == ":", u.lead()
	switch {
	case u.in == source && (!endsInString(lead) || match[2] > 0 || sign != "=" && u.last() != "authorization"):
		return span{}, false
	case isColon && (strings.HasSuffix(lead, "/") || u.identifier == "PASS" || sign == ":" && !isNumber(rest[:1]) && match[2] == 0):
		return span{}, false // a file's name, a test's result, or a part of an address
	case strings.HasPrefix(sign, "=") && sign != "=" && sign != "=>" && u.in != settings:
		return span{}, false // the value is empty
	case isColon && blockScalar().MatchString(rest):
		return indentedBlock(u.after, match[5], len(lead)), u.certain
	case expression().MatchString(rest) && !looksGenerated(rest):
		return span{}, false
	}
	prefix := scheme().FindString(rest)
	rest, start = rest[len(prefix):], start+len(prefix)
	value := u.extent(rest, sign)
	isSentence := isColon && prefix == "" && isWord(strings.TrimRight(value, ".,:")) && strings.HasPrefix(rest[len(value):], " ")
	isReference := value == u.identifier && !isColon || isColon && sign == ":" && match[2] == 0
	return span{start, start + len(value)}, u.holds(value) && (u.in == settings || !isSentence) && !isReference
}

// extent returns as much of the rest of a line as belongs to a value without quotes.
func (u use) extent(rest, sign string) string {
	lead := u.lead()
	ends := " \t\"'`"
	switch startsLine := strings.Trim(lead, " \t-") == ""; {
	case startsLine && (u.in == settings && sign != "=" || u.last() == "cookie"):
		value, _, _ := strings.Cut(rest, " #")
		return strings.TrimRight(value, " \t,")
	case strings.HasSuffix(lead, "?"), strings.HasSuffix(lead, "&"):
		ends += "&"
	case strings.HasSuffix(lead, ";"):
		ends += ";"
	case startsLine:
		ends = " \t"
	}
	if i := strings.IndexAny(rest, ends); i >= 0 {
		rest = rest[:i]
	}
	if placeholder().MatchString(rest) {
		return rest
	}
	return strings.TrimRight(rest, `,;)}]\`)
}

// endsInString reports whether the start of a line of code leaves a string open.
func endsInString(code string) bool {
	var open byte
	for i := 0; i < len(code); i++ {
		switch c := code[i]; {
		case c == '\\':
			i++
		case c == open:
			open = 0
		case open == 0 && strings.IndexByte("\"'`", c) >= 0:
			open = c
		}
	}
	return open != 0
}

// indentedBlock returns the lines after an offset that are indented further than depth.
func indentedBlock(text string, from, depth int) span {
	block := span{from, from}
	for line := range strings.Lines(text[from:]) {
		if content := strings.TrimLeft(line, " \t"); strings.TrimSpace(content) != "" && len(line)-len(content) <= depth {
			break
		}
		block.end += len(line)
	}
	return block
}
