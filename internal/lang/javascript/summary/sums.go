package summary

import (
	"bytes"
	"regexp"
)

// longSum is the number of strings from which a sum is grouped.
const longSum = 64

// stringTerm matches a plain string that is added to something.
var stringTerm = regexp.MustCompile(`^\s*('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")\s*\+`)

// A span is a part of a text.
type span struct{ start, end int }

// groupSums puts parentheses into long sums of strings, and keeps every line in its place. The
// parser joins a sum from the left, and would copy all that it has so far for each term.
func groupSums(code []byte) []byte {
	if bytes.Count(code, []byte("+")) < longSum {
		return code
	}
	var grouped []byte
	var terms []span
	copied := 0
	for at := 0; ; terms = terms[:0] {
		next := bytes.IndexByte(code[at:], '+')
		if next < 0 {
			break
		}
		// Each term has a plus on either side, so no other operator binds it.
		for at += next + 1; startsString(code[at:]); {
			term := stringTerm.FindSubmatchIndex(code[at:])
			if term == nil {
				break
			}
			terms, at = append(terms, span{at + term[2], at + term[3]}), at+term[1]
		}
		if len(terms) >= longSum {
			grouped = appendHalves(append(grouped, code[copied:terms[0].start]...), code, terms)
			copied = terms[len(terms)-1].end
		}
	}
	if grouped == nil {
		return code
	}
	return append(grouped, code[copied:]...)
}

// appendHalves writes terms as the sum of their two halves, and each half likewise.
func appendHalves(out, code []byte, terms []span) []byte {
	if len(terms) == 1 {
		return append(out, code[terms[0].start:terms[0].end]...)
	}
	half := len(terms) / 2
	out = appendHalves(append(out, '('), code, terms[:half])
	out = append(out, code[terms[half-1].end:terms[half].start]...)
	return append(appendHalves(out, code, terms[half:]), ')')
}

func startsString(code []byte) bool {
	code = bytes.TrimLeft(code, " \t\r\n")
	return len(code) > 0 && (code[0] == '"' || code[0] == '\'')
}
