package notes_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"salve/internal/notes"
	"salve/internal/status"
)

var library = []notes.Note{
	{CVE: "CVE-1", Package: "http", Summary: "A redirect leaks the cookies."},
	{CVE: "CVE-2", Package: "http", Summary: "A long header exhausts memory."},
	{CVE: "CVE-3", Package: "image", Summary: "A small picture exhausts memory, and memory is short."},
}

func idsOf(found []notes.Note) string {
	var ids []string
	for _, note := range found {
		ids = append(ids, note.CVE)
	}
	return strings.Join(ids, " ")
}

func TestSearchByIDAndKeywords(t *testing.T) {
	s := notes.NewSearcher(library, notes.VectorConfig{}, status.Discard)
	for query, want := range map[string]string{
		"Cookie redirects": "CVE-1", "memory": "CVE-3 CVE-2", "picture (cve-1)": "CVE-1 CVE-3", "CVE-3": "CVE-3 CVE-2", "photo": "", "": "",
	} {
		if got := idsOf(s.Search(t.Context(), query, 2)); got != want {
			t.Errorf("%q found %q, want %q", query, got, want)
		}
	}
}

func TestNotesAreEmbeddedOnceForEachModel(t *testing.T) {
	passages := 0
	embed := func(_ context.Context, texts []string) (vectors [][]float32, _ error) {
		for _, text := range texts {
			vector := []float32{1, 0}
			if strings.Contains(text, "picture") || strings.Contains(text, "photo") {
				slices.Reverse(vector)
			}
			vectors = append(vectors, vector)
		}
		return vectors, nil
	}
	config := notes.VectorConfig{Queries: embed, CacheDir: t.TempDir(), Passages: func(ctx context.Context, texts []string) ([][]float32, error) {
		passages += len(texts)
		return embed(ctx, texts)
	}}
	more := append(slices.Clone(library), notes.Note{CVE: "CVE-4", Summary: "New."})
	for _, step := range []struct {
		model    string
		notes    []notes.Note
		embedded int
	}{{"a", library, 3}, {"a", library, 0}, {"a", more, 1}, {"b", library, 3}} {
		config.Model, passages = step.model, 0
		if got := idsOf(notes.NewSearcher(step.notes, config, status.Discard).Search(t.Context(), "photo", 1)); got != "CVE-3" || passages != step.embedded {
			t.Errorf("model %s: found %q and embedded %d notes, want %d", step.model, got, passages, step.embedded)
		}
	}
}

type warningList struct {
	status.Sink
	all []string
}

func (w *warningList) Warn(message string) { w.all = append(w.all, message) }

func TestKeywordsServeWhenEmbeddingFails(t *testing.T) {
	sink := &warningList{}
	s := notes.NewSearcher(library, notes.VectorConfig{Queries: func(context.Context, []string) ([][]float32, error) { return nil, errors.New("down") }}, sink)
	s.Search(t.Context(), "header", 1)
	if got := idsOf(s.Search(t.Context(), "header", 1)); got != "CVE-2" || len(sink.all) != 1 {
		t.Errorf("found %q, with warnings %q", got, sink.all)
	}
}
