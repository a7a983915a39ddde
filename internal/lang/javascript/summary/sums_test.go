package summary

import (
	"bytes"
	"strings"
	"testing"
)

func TestALongSumOfStringsIsGrouped(t *testing.T) {
	code := []byte("x = 2 * " + strings.Repeat("'a \\' b' +\n \"c\" + ", 4000) + "'z'.length")
	grouped := groupSums(code)
	if string(bytes.Map(func(r rune) rune {
		if r == '(' || r == ')' {
			return -1
		}
		return r
	}, grouped)) != string(code) || !bytes.HasPrefix(grouped, []byte("x = 2 * '")) || !bytes.HasSuffix(grouped, []byte(" + 'z'.length")) {
		t.Errorf("more changed than the grouping: %.80s", grouped)
	}
	if _, err := parse(".js", grouped, false); err != nil {
		t.Error(err)
	}
}
