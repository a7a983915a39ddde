package advisory

import (
	"regexp"
	"slices"
	"strings"
)

// The words of a phrase that lists affected versions, such as "in versions 4.2 before 4.2.7 and earlier".
var (
	// rangeWords show that the numbers beside them are versions.
	rangeWords = strings.Fields("version versions release releases before prior through thru until up earlier older below lower since starting < <= > >= ≤")
	// linkWords only join the others.
	linkWords = strings.Fields("in to and or from with at all but not between including excluding inclusive later above after possibly -")
	// closingWords can end the phrase, as in "1.2 and prior".
	closingWords = strings.Fields("earlier older below lower prior before inclusive later above")

	versionWord = regexp.MustCompile(`^[<>=]*(v\.?)?\d+(\.[\dx*][\w*+-]*)*$`)
	// releaseWord is a version even with no range word beside it, unlike the 1.2 of "TLS 1.2" or an address.
	releaseWord = regexp.MustCompile(`^([<>=]*v?\d+\.\d+\.[\dx][\w+-]*|([<>=]+|v)\d+\.[\w.]+)$`)
)

// singulars mend a verb whose subject was "versions".
var singulars = map[string]string{
	"are": "is", "were": "was", "do": "does", "have": "has", "contain": "contains", "allow": "allows", "use": "uses", "fail": "fails", "suffer": "suffers",
}

// withoutVersions removes from a sentence the phrases that list affected versions.
func withoutVersions(sentence string) string {
	words := strings.Fields(sentence)
	var kept []string
	for i := 0; i < len(words); {
		length := versionPhrase(words[i:])
		if length == 0 {
			kept, i = append(kept, words[i]), i+1
			continue
		}
		phrase := words[i : i+length]
		if i += length; i < len(words) && singulars[words[i]] != "" && slices.ContainsFunc(phrase, func(word string) bool { return bare(word) == "versions" }) {
			words[i] = singulars[words[i]]
		}
		last := phrase[length-1]
		mark := last[len(strings.TrimRight(last, ".,;:")):]
		switch end := len(kept) - 1; {
		case end < 0 && mark == "" && strings.HasPrefix(bare(phrase[0]), "version"):
			kept = append(kept, "It") // the versions were the subject
		case end < 0 && i < len(words):
			words[i] = capitalized(words[i])
		case end >= 0 && (mark != "," || !strings.HasSuffix(kept[end], ",")):
			kept[end] = strings.TrimRight(kept[end], ",") + mark
		}
	}
	return strings.Join(kept, " ")
}

func startsWithVersions(sentence string) bool { return versionPhrase(strings.Fields(sentence)) > 0 }

// versionPhrase returns how many of the first words list versions, or 0.
func versionPhrase(words []string) (length int) {
	if len(words) == 0 || slices.Contains([]string{"to", "and", "or", "but", "not", "with", "at", "after"}, bare(words[0])) {
		return 0
	}
	ranged, certain := false, false
	for i, word := range words {
		word = bare(word)
		if isVersion(words, i) {
			length, certain = i+1, certain || ranged || releaseWord.MatchString(word)
			continue
		}
		isRange := slices.Contains(rangeWords, word)
		if !isRange && !slices.Contains(linkWords, word) {
			break
		}
		ranged = ranged || isRange
		// After a comma, "before" starts the next clause.
		if length > 0 && slices.Contains(closingWords, word) && !strings.HasSuffix(words[i-1], ",") {
			length, certain = i+1, true
		}
	}
	if phrase := strings.Join(words[:length], " "); !certain || strings.Count(phrase, "(") != strings.Count(phrase, ")") {
		return 0
	}
	return length
}

// isVersion reports whether a word can be a version. A whole number is one only by its neighbours.
func isVersion(words []string, i int) bool {
	isBound := func(word string) bool {
		return slices.Contains([]string{"before", "through", "version", "versions", "prior"}, bare(word))
	}
	word := bare(words[i])
	return versionWord.MatchString(word) && (strings.Contains(word, ".") || slices.ContainsFunc(words[max(i-2, 0):min(i+2, len(words))], isBound))
}

// bare returns a word in lower case, without the punctuation around it.
func bare(word string) string { return strings.ToLower(strings.Trim(word, ".,;:()`")) }
