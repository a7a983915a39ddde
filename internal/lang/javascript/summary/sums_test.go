package summary

import (
	"bytes"
	"runtime"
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

func TestALongSumOfStringsTakesLittleMemory(t *testing.T) {
	code := []byte("x = " + strings.Repeat("'"+strings.Repeat("a", 52)+"' +\n", 8000) + "f()")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	m := Of("a.js", code)
	runtime.ReadMemStats(&after)
	if used := (after.TotalAlloc - before.TotalAlloc) >> 20; m.Unparsed || used > 64 {
		t.Errorf("%d MB %s", used, m.Opaque)
	}
}
