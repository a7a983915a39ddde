package deploy

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The scanner is a faster form of this expression.
var literalGrammar = regexp.MustCompile("(?s)" + `(?m:^[ \t]*(?:#|//)[^\n]*)|""".*?"""|'''.*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`]*`" +
	`|\b(?:sys\.executable|process\.execPath)\b`)

func TestLiteralsFollowTheirGrammar(t *testing.T) {
	pieces := []string{`"`, `"`, "'", `"""`, "'''", "`", `\`, "\n", " ", "#", "//", "a", "é", "sys.executable", "process.execPath"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var text strings.Builder
		for range random.IntN(16) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		var got []string
		for found := range literals(text.String()) {
			got = append(got, text.String()[found.start:found.end])
		}
		if want := literalGrammar.FindAllString(text.String(), -1); !slices.Equal(got, want) {
			t.Fatalf("%q: got %q, want %q", &text, got, want)
		}
	}
}
