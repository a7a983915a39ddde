package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"salve/internal/download"
	"salve/internal/llm"
	"salve/internal/notes"
	"salve/internal/status"
	"salve/internal/triage"
)

// Keys are no flags, which would show in the list of processes, and so no settings.
const (
	keyVariable      = "SALVE_API_KEY"
	embedKeyVariable = "SALVE_EMBED_API_KEY"
	nvdKeyVariable   = "SALVE_NVD_API_KEY"
)

func readKey(variable string) string { return strings.TrimSpace(os.Getenv(variable)) }

// toolFlags set up the tools that a model or an MCP client works with.
type toolFlags struct {
	embedModel, embedURL, nvd string
	noRAG                     bool
}

func (t *toolFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&t.embedModel, "embed-model", "", "also search the notes by meaning, with model `NAME`")
	flags.StringVar(&t.embedURL, "embed-url", "", "its API's base `URL`, if not the chat model's")
	flags.BoolVar(&t.noRAG, "no-rag", false, "do not offer the search of triage notes")
	flags.StringVar(&t.nvd, "nvd", "", "NVD's API at `URL`, or default, or none")
}

func (t *toolFlags) options(modelURL string, sink status.Sink) (triage.ToolOptions, error) {
	embedding, err := t.embedding(modelURL, sink)
	return triage.ToolOptions{NVD: t.nvd, NVDKey: readKey(nvdKeyVariable), NoNotes: t.noRAG, Embedding: embedding}, err
}

// embedding is empty when no embedding model is in use. The chat model's key
// goes only to the chat model's host.
func (t *toolFlags) embedding(modelURL string, sink status.Sink) (notes.VectorConfig, error) {
	if t.embedModel == "" || t.noRAG {
		return notes.VectorConfig{}, nil
	}
	address, key := cmp.Or(strings.TrimSpace(t.embedURL), modelURL), readKey(embedKeyVariable)
	if address == "" {
		return notes.VectorConfig{}, errors.New("--embed-model needs --embed-url")
	}
	if key == "" && sameOrigin(address, modelURL) {
		key = readKey(keyVariable)
	}
	client, err := llm.New(llm.Config{URL: address, Model: t.embedModel, Key: key, Status: sink})
	if err != nil {
		return notes.VectorConfig{}, fmt.Errorf("cannot use the embedding model: %w", err)
	}
	as := func(kind llm.InputType) notes.Embedder {
		return func(ctx context.Context, texts []string) ([][]float32, error) { return client.Embed(ctx, texts, kind) }
	}
	return notes.VectorConfig{Passages: as(llm.Passage), Queries: as(llm.Query), Model: t.embedModel + " at " + download.Redact(address)}, nil
}

func sameOrigin(a, b string) bool {
	first, errA := url.Parse(a)
	second, errB := url.Parse(b)
	return a == b || errA == nil && errB == nil && first.Host != "" && first.Scheme == second.Scheme && strings.EqualFold(first.Host, second.Host)
}
