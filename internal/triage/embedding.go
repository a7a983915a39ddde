package triage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"salve/internal/download"
	"salve/internal/llm"
	"salve/internal/notes"
)

// Embedding returns the [ToolOptions.Embedding] of a model, which is at the chat model's
// address unless it has its own. The chat model's key goes only to the chat model's host.
func Embedding(model, chat llm.Config) (notes.VectorConfig, error) {
	if model.URL = cmp.Or(strings.TrimSpace(model.URL), chat.URL); model.URL == "" {
		return notes.VectorConfig{}, errors.New("--embed-model needs --embed-url")
	}
	if model.Key == "" && sameOrigin(model.URL, chat.URL) {
		model.Key = chat.Key
	}
	client, err := llm.New(model)
	if err != nil {
		return notes.VectorConfig{}, fmt.Errorf("cannot use the embedding model: %w", err)
	}
	as := func(kind llm.InputType) notes.Embedder {
		return func(ctx context.Context, texts []string) ([][]float32, error) { return client.Embed(ctx, texts, kind) }
	}
	return notes.VectorConfig{Passages: as(llm.Passage), Queries: as(llm.Query), Model: model.Model + " at " + download.Redact(model.URL)}, nil
}

func sameOrigin(a, b string) bool {
	first, errA := url.Parse(a)
	second, errB := url.Parse(b)
	return a == b || errA == nil && errB == nil && first.Host != "" && first.Scheme == second.Scheme && strings.EqualFold(first.Host, second.Host)
}
