package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

const (
	// A shorter value is not looked for, as it would match ordinary text. Nor is a
	// word of fewer than shortestWord letters: local servers take "none" for a key.
	shortestValue = 6
	shortestWord  = 8
	// A value of this length is masked even inside a longer word.
	unmistakable = 12
	// mostKnown bounds the work for an output that is nothing but secrets.
	mostKnown = 2000
)

// stockPasswords are what development setups use. Masking such a word everywhere
// would ruin the text, and give it away as well.
var stockPasswords = setOf("password postgres postgresql changeme rabbitmq database localhost development production username")

// New returns a Masker that knows the secrets in an environment, which is given as
// [os.Environ] gives it: the values of variables with names such as GITHUB_TOKEN, and
// the secrets inside any other, such as the password in DATABASE_URL.
func New(environ []string) *Masker {
	var values []string
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if value = strings.TrimSpace(value); classify(name).holds(value) {
			values = append(values, value)
		}
		values = append(values, valuesAt(value, find(value, output))...)
	}
	return new(Masker).With(values...)
}

// Learn returns a Masker that also knows the secrets in a file of settings, such as .env.
func (m *Masker) Learn(text string) *Masker {
	return m.With(valuesAt(text, find(text, settings))...)
}

// With returns a Masker that also knows these secrets.
func (m *Masker) With(values ...string) *Masker {
	next := &Masker{}
	if m != nil {
		next.known = slices.Clone(m.known)
	}
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); isDistinct(line) && len(next.known) < mostKnown {
				next.known = append(next.known, spellings(line)...)
			}
		}
	}
	return next
}

// isDistinct reports whether a value is unlikely to occur in a text by chance.
func isDistinct(value string) bool {
	if isWord(value) {
		return len(value) >= shortestWord && !stockPasswords[strings.ToLower(value)]
	}
	return len(value) >= shortestValue && strings.ContainsFunc(value, isAlphanumeric) &&
		!strings.HasPrefix(value, "-----") && !strings.Contains(value, Withheld)
}

// spellings returns a value as it is, and as it is in a URL, in JSON and in base64.
func spellings(value string) []string {
	quoted, _ := json.Marshal(value) // a string cannot fail
	all := []string{
		value, url.QueryEscape(value), url.PathEscape(value), string(quoted[1 : len(quoted)-1]),
		strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value), strings.ReplaceAll(value, "/", `\/`),
	}
	if decoded, err := url.PathUnescape(value); err == nil && isDistinct(decoded) && !strings.Contains(decoded, "\n") {
		all = append(all, decoded)
	}
	// Base64 works on three bytes at a time, so the spelling depends on what comes before.
	for offset := range min(3, len(value)) {
		part := value[offset:]
		if encoded := base64.StdEncoding.EncodeToString([]byte(part[:len(part)/3*3])); len(encoded) >= unmistakable {
			all = append(all, encoded)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (m *Masker) findKnown(text string) []span {
	if m == nil {
		return nil
	}
	var found []span
	for _, value := range m.known {
		for at := range occurrences(text, value) {
			end := at + len(value)
			// The letter of an escape, as in "\n", is no part of a word.
			joinsLeft := at > 0 && isAlphanumeric(rune(text[at-1])) && (at < 2 || text[at-2] != '\\')
			joinsRight := end < len(text) && isAlphanumeric(rune(text[end]))
			if len(value) >= unmistakable || !isWord(value) && !isNumber(value) || !joinsLeft && !joinsRight {
				found = append(found, span{at, end})
			}
		}
	}
	return found
}
