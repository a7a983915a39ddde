package summary

import (
	"bytes"
	"regexp"
)

// sumGroup is how many terms of a long sum go into one pair of parentheses.
const sumGroup = 128

// stringTerm matches a plain string that is added to something.
var stringTerm = regexp.MustCompile(`^(\s*)('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")\s*\+`)

// groupSums puts parentheses into long sums of strings, and keeps every line in its place. One
// parser refuses such a sum as too deep, and the other copies the whole of it for each term.
func groupSums(code []byte) []byte {
	if bytes.Count(code, []byte("+")) < 2*sumGroup {
		return code
	}
	var grouped []byte
	copied := 0
	for at := 0; ; {
		next := bytes.IndexByte(code[at:], '+')
		if next < 0 {
			break
		}
		at += next + 1
		// Each term has a plus on either side, so no other operator binds it.
		for first, count := 0, 0; startsString(code[at:]); count++ {
			term := stringTerm.FindSubmatchIndex(code[at:])
			if term == nil {
				break
			}
			if count%sumGroup == 0 {
				first = at + term[4]
			} else if end := at + term[5]; count%sumGroup == sumGroup-1 {
				grouped = append(append(grouped, code[copied:first]...), '(')
				grouped, copied = append(append(grouped, code[first:end]...), ')'), end
			}
			at += term[1]
		}
	}
	if grouped == nil {
		return code
	}
	return append(grouped, code[copied:]...)
}

func startsString(code []byte) bool {
	code = bytes.TrimLeft(code, " \t\r\n")
	return len(code) > 0 && (code[0] == '"' || code[0] == '\'')
}
