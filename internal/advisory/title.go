package advisory

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxTitleBytes = 140
	// maxOpeningBytes and openingSentences bound how far into a description the flaw is looked for.
	maxOpeningBytes  = 2000
	openingSentences = 4
	// shortestTitle is the fewest words that can state a flaw.
	shortestTitle = 3
)

var (
	// placeholder is the summary that GitHub gave to records which it imported without one.
	placeholder = regexp.MustCompile(`(?i)^\w+ severity vulnerability that affects `)
	// statusTag is a label such as "** DISPUTED **".
	statusTag = regexp.MustCompile(`^\*\* ?[A-Z][A-Z ]+\*\* *`)
	// introduction says what the product is, and announcement only that it has some flaw.
	introduction = regexp.MustCompile(`(?i)^(\S+ ){1,10}?(is|are|provides) (an?|the|free|open|python) `)
	announcement = regexp.MustCompile(`(?i)^(an?|multiple) (security |critical )?(issues?|vulnerabilit(y|ies)|flaw|weakness|problem)` +
		`(,? (which was )?(classified|rated) as \w+,?)? (was|were|has been|have been) (\w+ )?(discovered|found|identified|detected|determined|reported)\b`)
	// aside speaks of the report or the fix, and not of the flaw.
	aside = regexp.MustCompile(`(?i)^(it has been (classified|rated|declared)|(this|the) (issue|vulnerability|problem) (is|was|has been) (fixed|patched)|` +
		`this (issue )?affects [^:]{1,60}(:|$)|users are (advised|recommended)|note:)`)
	harm = regexp.MustCompile(`(?i)vulnerab|attacker|malicious|crafted|overflow|injection|denial.of.service|bypass|traversal|\bxss\b|` +
		`leak|crash|arbitrary|\bflaw\b|backdoor|out.of.bounds|can (cause|lead)|leads? to`)
	// wrongdoing has the words for what code does wrong. Unlike those of harm, they also occur in introductions.
	wrongdoing = regexp.MustCompile(`(?i)\b(allow|not\b|fail|without|improper|incorrect|insecure|unsafe|insufficient|missing|lack|mishandle|expos|can\b|could\b|there (is|was) a)`)
	// VulDB spreads a flaw over sentences of a fixed form.
	vulDBEffect = regexp.MustCompile(`\bmanipulation\b[^.]{0,80}? (?:leads to|results in|causes|can lead to) ([^.]+)\.`)
	vulDBPlace  = regexp.MustCompile(`\b(?:the function|of the file|in the library|of the component) (\S*[^\s.,])`)
)

// realSummary returns a record's summary, unless it says nothing of the flaw.
func realSummary(summary string) string {
	if placeholder.MatchString(summary) {
		return ""
	}
	return summary
}

// summaryElsewhere returns the summary of a record that has one of the flaw's ids, and is filed
// under another package. A record with several CVEs may speak of another flaw, and is passed over.
func (ix *index) summaryElsewhere(ctx context.Context, f *flaw) (string, error) {
	const query = `SELECT ids, summary FROM alias JOIN record ON n = record WHERE alias.id = ? AND summary != '' ORDER BY record.id`
	var found, ids, summary string
	err := ix.each(ctx, query, []any{f.name()}, []any{&ids, &summary}, func() error {
		if cves := slices.DeleteFunc(splitList(ids), func(id string) bool { return !isCVE(id) }); found == "" && len(cves) <= 1 {
			found = realSummary(summary)
		}
		return nil
	})
	return found, err
}

// titleFrom returns the first sentence of a description that states the flaw, without the
// affected versions and cut to one line. If none does, it returns the first that is no introduction.
func titleFrom(details string) string {
	all := sentences(details[:min(len(details), maxOpeningBytes)])
	if len(all) == 0 {
		return ""
	}
	text := strings.Join(all, " ")
	if effect, place := vulDBEffect.FindStringSubmatch(text), vulDBPlace.FindStringSubmatch(text); effect != nil && place != nil {
		return oneLine(capitalized(effect[1]) + " in " + place[1])
	}
	if len(all) > 1 && introducesProduct(all[0], all[1]) {
		all = all[1:]
	}
	fallback := ""
	for _, sentence := range all[:min(len(all), openingSentences)] {
		switch title := withoutVersions(sentence); {
		case !hasSubstance(title):
		case harm.MatchString(title) || wrongdoing.MatchString(title) || startsWithVersions(sentence):
			return oneLine(title)
		default:
			fallback = cmp.Or(fallback, title)
		}
	}
	return oneLine(cmp.Or(fallback, withoutVersions(all[0])))
}

// introducesProduct reports whether a description's first sentence only says what the package is.
func introducesProduct(first, next string) bool {
	namesVersions := withoutVersions(first) != first
	if strings.HasPrefix(first, "There ") || strings.HasPrefix(first, "This ") && harm.MatchString(first) || namesVersions {
		return false
	}
	// A security tool's introduction speaks of attacks too, so the next sentence counts as well.
	return startsWithVersions(next) && (introduction.MatchString(first) || !harm.MatchString(first)) ||
		introduction.MatchString(first) && !harm.MatchString(first)
}

// hasSubstance reports whether a sentence says more than that there is a flaw, or a fix.
func hasSubstance(sentence string) bool {
	if lead := announcement.FindString(sentence); lead != "" {
		// What follows is the product's name, or else says more.
		const longestName = 8
		rest := sentence[len(lead):]
		return harm.MatchString(rest) || len(strings.Fields(rest)) > longestName
	}
	return len(strings.Fields(sentence)) >= shortestTitle && !aside.MatchString(sentence)
}

// sentences splits Markdown's prose, and leaves out its headings and code.
func sentences(markdown string) (all []string) {
	var words []string
	end := func() {
		if len(words) > 0 {
			all, words = append(all, strings.Join(words, " ")), nil
		}
	}
	inCode := false
	for line := range strings.Lines(strings.ToValidUTF8(markdown, "")) {
		line = statusTag.ReplaceAllString(strings.TrimSpace(line), "")
		isFence := strings.HasPrefix(line, "```")
		if inCode = inCode != isFence; inCode || isFence || strings.HasPrefix(line, "#") || strings.Trim(line, "-=*_") == "" {
			end()
			continue
		}
		for word := range strings.FieldsSeq(line) {
			if words = append(words, word); endsSentence(word) {
				end()
			}
		}
	}
	end()
	return all
}

func endsSentence(word string) bool {
	abbreviations := []string{"e.g.", "i.e.", "inc.", "ltd.", "co.", "vs.", "etc.", "a.k.a.", "aka.", "v.", "ver."}
	return strings.HasSuffix(word, ".") && !strings.HasSuffix(word, "..") && len(word) > 1 &&
		!slices.Contains(abbreviations, strings.ToLower(strings.TrimLeft(word, "(")))
}

// capitalized starts a plain word with a capital, and leaves a name from code as it is.
func capitalized(text string) string {
	word, _, _ := strings.Cut(text, " ")
	if word == "" || strings.ContainsFunc(strings.TrimRight(word, ","), func(r rune) bool { return !unicode.IsLower(r) && r != '-' }) {
		return text
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// oneLine cuts a long text between words.
func oneLine(text string) string {
	if len(text) <= maxTitleBytes {
		return text
	}
	text = strings.ToValidUTF8(text[:maxTitleBytes], "")
	if space := strings.LastIndexByte(text, ' '); space > 0 {
		text = text[:space]
	}
	return strings.TrimRight(text, ",;:") + "..."
}
