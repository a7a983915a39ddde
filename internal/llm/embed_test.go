package llm_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"salve/internal/llm"
	"salve/internal/llm/llmtest"
)

func TestEmbedMeetsEachServersDemands(t *testing.T) {
	texts := []string{"", strings.Repeat("é long ", 5000)}
	for i := range 150 {
		texts = append(texts, fmt.Sprint("note ", i))
	}
	tooLong := func(text string) bool { return len(text) > 1000 }
	for name, refuse := range map[string]func(llmtest.Request) string{
		"needs input_type and truncate": func(req llmtest.Request) string {
			return when(req.InputType != "passage" || !req.Has("truncate"), "'input_type' is required for asymmetric models")
		},
		"refuses both": func(req llmtest.Request) string {
			return when(req.Has("input_type"), `Unknown name "input_type". `) + when(req.Has("truncate"), `Unknown name "truncate".`)
		},
		"caps a batch": func(req llmtest.Request) string {
			return when(len(req.Input) > 10, "at most 10 requests can be in one batch")
		},
		"limits length": func(req llmtest.Request) string {
			return when(slices.ContainsFunc(req.Input, tooLong), "Input length 900 exceeds maximum allowed token size 512")
		},
		"refuses an empty text": func(req llmtest.Request) string { return when(slices.Contains(req.Input, ""), "empty input") },
	} {
		t.Run(name, func(t *testing.T) {
			server := llmtest.Serve(t, func(req llmtest.Request) llmtest.Reply {
				if message := refuse(req); message != "" {
					return llmtest.Fail(400, message)
				}
				return llmtest.Reply{}
			})
			vectors, err := server.Client(t).Embed(t.Context(), texts, llm.Passage)
			if err != nil || len(vectors) != len(texts) {
				t.Fatalf("got %d vectors, %v", len(vectors), err)
			}
			for i := 2; i < len(texts); i++ {
				if !slices.Equal(vectors[i], llmtest.WordVector(texts[i])) {
					t.Fatalf("vector %d is another text's", i)
				}
			}
			if n := len(server.Requests()); n > 25 {
				t.Errorf("took %d requests", n)
			}
		})
	}
}

func when(condition bool, message string) string {
	if condition {
		return message
	}
	return ""
}

func TestEmbedChecksTheReply(t *testing.T) {
	for data, wantErr := range map[string]string{
		`[{"index":1,"embedding":[2]},{"embedding":[1]}]`:           "",
		`[{"embedding":[1]},{"embedding":[2]}]`:                     "",
		`[{"embedding":[1]}]`:                                       "1 embeddings for 2 texts",
		`[{"index":1,"embedding":[1]},{"index":1,"embedding":[2]}]`: "no embedding for text 1",
		`[{"embedding":[1]},{"index":1,"embedding":[2,3]}]`:         "differ in length",
		`"none"`: "not a list of embeddings",
	} {
		server := llmtest.Serve(t, func(llmtest.Request) llmtest.Reply { return llmtest.Reply{Body: `{"data":` + data + `}`} })
		vectors, err := server.Client(t).Embed(t.Context(), []string{"a", "b"}, llm.Query)
		if wantErr == "" && !reflect.DeepEqual(vectors, [][]float32{{1}, {2}}) || !strings.Contains(fmt.Sprint(err), wantErr) {
			t.Errorf("%s: got %v, %v", data, vectors, err)
		}
		if got := server.Requests()[0].InputType; got != "query" {
			t.Errorf("input_type is %q", got)
		}
	}
}
