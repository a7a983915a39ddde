package lockfile

import (
	"errors"
	"strings"
	"testing"
)

const (
	sampleJSON = "{\n\"a\\\"{\": [1,\n{\"b\": {}},\n[], \"x\"],\n\"\\u0063\":\nnull}"
	sampleTOML = "top = [\n  'x',\n  { n = 1 },\n]\n[[package]]\nname = 'a'\n[[package]]\nname = 'b'\n[package.needs]\n'c.d'.e = 1\n"
)

type decoder func([]byte, any) (*Positions, error)

func TestLines(t *testing.T) {
	for _, c := range []struct {
		decode decoder
		text   string
		path   []any
		want   int
	}{
		{DecodeJSON, sampleJSON, []any{`a"{`}, 2},
		{DecodeJSON, sampleJSON, []any{`a"{`, 1, "b"}, 3},
		{DecodeJSON, sampleJSON, []any{`a"{`, 3}, 4},
		{DecodeJSON, sampleJSON, []any{"c", "absent"}, 5},
		{DecodeTOML, sampleTOML, []any{"top", 0}, 2},
		{DecodeTOML, sampleTOML, []any{"top", 1, "n"}, 3},
		{DecodeTOML, sampleTOML, []any{"package", 1}, 7},
		{DecodeTOML, sampleTOML, []any{"package", 1, "needs", "c.d", "e"}, 10},
	} {
		var value any
		positions, err := c.decode([]byte(c.text), &value)
		if err != nil {
			t.Fatal(err)
		}
		if got := positions.Line(c.path...); got != c.want {
			t.Errorf("Line(%v) = %d, want %d", c.path, got, c.want)
		}
	}
}

func TestDecodeErrors(t *testing.T) {
	deep := strings.Repeat("[", MaxDepth+2) + strings.Repeat("]", MaxDepth+2)
	for _, c := range []struct {
		decode     decoder
		text, want string
	}{
		{DecodeJSON, "{\n\"a\": [\n", "line 2: the file looks cut short"},
		{DecodeJSON, "{\n\"a\" 1}", "line 2: not valid JSON"},
		{DecodeJSON, "{\n\"name\": 1}", `line 2: unexpected JSON number in "Name"`},
		{DecodeJSON, "{\n\"a\": " + deep + "}", "line 2: nested more than 200"},
		{DecodeTOML, "a = 1\nb = \"", "line 2: not valid TOML"},
		{DecodeTOML, "\na = " + deep, "line 2: nested more than 200"},
		{DecodeTOML, strings.Repeat("a.", MaxDepth) + "a = 1", "line 1: nested more than 200"},
	} {
		var value struct{ Name string }
		if _, err := c.decode([]byte(c.text), &value); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%.30q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func fuzzDecoder(f *testing.F, decode decoder, seed string) {
	f.Add([]byte(seed))
	f.Fuzz(func(t *testing.T, text []byte) {
		var value any
		positions, err := decode(text, &value)
		if _, ok := errors.AsType[*Error](err); err != nil && !ok {
			t.Fatalf("error of type %T", err)
		}
		object, _ := value.(map[string]any)
		for key := range object {
			if err == nil && !strings.ContainsRune(key, '\uFFFD') && positions.keys[key] == nil {
				t.Fatalf("no line for %q", key)
			}
		}
	})
}

func FuzzJSON(f *testing.F) { fuzzDecoder(f, DecodeJSON, sampleJSON) }
func FuzzTOML(f *testing.F) { fuzzDecoder(f, DecodeTOML, sampleTOML) }
