package investigate

import (
	"regexp"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/notes"
	"salve/internal/reach/fixdiff"
	"salve/internal/triage/codebase"
	"salve/internal/vuln"
)

// terms are the names by which a line or a search can be seen to bear on a flaw.
type terms struct {
	// symbols are the bare names of the vulnerable code.
	symbols []string
	// features are the other names in the advisory and the note, such as options and settings.
	features []string
	// packages are the ways in which code spells the package.
	packages []string
	// text is all that is written of the flaw.
	text string
}

// codeInProse matches a word that prose presents as code. Each alternative has the word as its group.
var codeInProse = regexp.MustCompile("`[^`\\s]*?([A-Za-z_]\\w+)(?:[(=][^`]*)?`" + `|\b(\w*[a-zA-Z0-9]_\w+|_\w+|[A-Za-z]*[a-z][A-Z]\w*)|\b([A-Za-z]\w+)(?:\(|=\w)` +
	`|\b(\w+) (?:filter|option|parameter|argument|setting|function|method)\b`)

func termsOf(f vuln.Finding, known *notes.Set) terms {
	t := terms{text: f.Summary + "\n" + fixdiff.Prose(f.Details)}
	symbols := slices.Clone(f.Symbols)
	if known != nil {
		note, _ := known.For(f.Package, f.Advisory)
		symbols = append(symbols, note.AllSymbols()...)
		t.text += "\n" + strings.Join([]string{note.Summary, note.Guidance, note.Requires, note.Platform}, "\n")
		t.features = slices.Clone(note.Triggers)
		for c := range notes.Walk(slices.Concat(note.Condition, note.Via, note.Needs)...) {
			t.features = slices.Concat(t.features, lists.Map(slices.Concat(c.Call, c.Uses), bareName), c.Filter, c.Names, []string{c.Argument, c.Attribute, c.Setting})
		}
	}
	if path := f.Verdict.Evidence; f.Verdict.HasPath() && len(path) > 0 && !path[len(path)-1].EntryPoint {
		symbols = append(symbols, path[len(path)-1].Symbol)
	}
	t.packages = []string{f.Package.Name, importName(f)}
	for _, symbol := range symbols {
		if module, _, qualified := strings.Cut(symbol[strings.LastIndexByte(symbol, '/')+1:], "."); qualified {
			t.packages = append(t.packages, module)
		}
	}
	for _, match := range codeInProse.FindAllStringSubmatch(t.text, -1) {
		t.features = append(t.features, match[1:]...)
	}
	t.packages = lists.Without(lists.Set(t.packages), []string{""})
	t.symbols = lists.Without(telling(lists.Map(symbols, bareName)), t.packages)
	t.features = lists.Without(telling(t.features), slices.Concat(t.symbols, t.packages))
	return t
}

func (t terms) all() []string { return slices.Concat(t.symbols, t.features) }

// mentions reports whether a word is a term, or occurs in what is written of the flaw.
func (t terms) mentions(word string) bool {
	return slices.Contains(t.features, word) || anyWord(word).MatchString(t.text)
}

// isSafeguard reports whether a feature is written of as what prevents an attack.
func (t terms) isSafeguard(name string) bool {
	word := `\b` + regexp.QuoteMeta(name) + `\b`
	protects := regexp.MustCompile(`(?i)\b(?:unless|without|instead use|workarounds?|mitigat\w+)\b[^.]*` + word + `|` + word + `[^.,;]*\b(?:instead|(?:is|are) (?:safe|not affected|unaffected))\b`)
	return !slices.Contains(t.symbols, name) && (strings.HasPrefix(strings.ToLower(name), "safe") || protects.MatchString(t.text))
}

// bareName returns the name that a caller writes for a dotted symbol.
func bareName(symbol string) string {
	for _, part := range slices.Backward(codebase.Identifiers(symbol)) {
		if !strings.HasPrefix(part, "__") {
			return part
		}
	}
	return ""
}

// commonWords relate nothing: they are the keywords of some language, or English that
// stands before "function" or "option".
var commonWords = strings.Fields(`a an and any as assert async await bool break case catch class cls const continue def defer do each elif else end err
	except f false False final finally fn for from func function go if import in int is its lambda let mut new nil None not null of or pass private pub
	public raise range return same self static str string String that the The this This throw true True try undefined use var void vulnerable affected
	while with yield`)

// telling returns the distinct identifiers among words that are not common.
func telling(words []string) []string {
	return slices.DeleteFunc(lists.Set(words), func(word string) bool { return !notes.IsWord(word, "_") || slices.Contains(commonWords, word) })
}

// anyWord matches any of some words as a whole, and nothing if there are none.
func anyWord(words ...string) *regexp.Regexp {
	if len(words) == 0 {
		return regexp.MustCompile(`[^\s\S]`)
	}
	return regexp.MustCompile(`(?:^|\W)(?:` + strings.Join(lists.Map(words, regexp.QuoteMeta), "|") + `)(?:\W|$)`)
}

// importName guesses how code spells a package whose name it cannot use as it is.
func importName(f vuln.Finding) string {
	switch pkg := f.Package; {
	case len(pkg.ImportAs) > 0:
		return pkg.ImportAs[0]
	case pkg.Ecosystem.Rules().ImportName != nil:
		return pkg.Ecosystem.Rules().ImportName(pkg.Name)
	default:
		return ""
	}
}
