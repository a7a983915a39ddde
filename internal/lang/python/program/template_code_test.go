package program

import (
	"math/rand/v2"
	"reflect"
	"regexp"
	"testing"
)

// The scanner is a faster form of this expression.
var templateGrammar = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}|\$\{.*?\}|<%.*?%>|tal:\w+="[^"]*"|(?m:^[ \t]*% [^\n]*)`)

func TestTemplateCodeFollowsItsGrammar(t *testing.T) {
	pieces := []string{"{", "{{", "}", "}}", "%", "% ", "$", "<", ">", "tal:", `a="`, `"`, "\n", " "}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var text []byte
		for range random.IntN(16) {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		var got [][]int
		for start, end := range templateCode(text) {
			got = append(got, []int{start, end})
		}
		if want := templateGrammar.FindAllIndex(text, -1); !reflect.DeepEqual(got, want) {
			t.Fatalf("%q: got %v, want %v", text, got, want)
		}
	}
}
