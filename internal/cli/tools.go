package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"salve/internal/download"
	"salve/internal/llm"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/secret"
	"salve/internal/settings"
	"salve/internal/skill/deps"
	"salve/internal/status"
	"salve/internal/triage/codebase"
	"salve/internal/triage/toolbox"
	"salve/internal/vuln"
)

// Keys are no flags, which would show in the list of processes, and so no settings.
const (
	keyVariable      = "SALVE_API_KEY"
	embedKeyVariable = "SALVE_EMBED_API_KEY"
	nvdKeyVariable   = "SALVE_NVD_API_KEY"
)

func readKey(variable string) string { return strings.TrimSpace(os.Getenv(variable)) }

// secrets knows those in the environment, salve's own keys among them.
func secrets() *secret.Masker { return secret.New(os.Environ()) }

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

// openTools gives the tools what an analysis read. The caller closes Code.
func (f *triageFlags) openTools(done *analysis, embedding notes.VectorConfig, sink status.Sink) (toolbox.Config, error) {
	tools := toolbox.Config{
		Findings: done.result.Findings, Index: done.db, Explorers: map[vuln.Ecosystem]reach.Explorer{},
		Download: &download.Client{Offline: f.offline, Status: sink}, Status: sink,
	}
	var err error
	if tools.NVD, err = done.db.OpenNVD(f.tools.nvd, readKey(nvdKeyVariable)); err != nil {
		return tools, err
	}
	index, err := f.openIndex(done.cache, sink)
	if err != nil {
		return tools, err
	}
	tools.Patches = deps.Proposer{Dir: f.dir, Inventory: done.inventory, Advisories: done.db, Index: index, Secrets: secrets()}
	if !f.tools.noRAG {
		embedding.CacheDir = filepath.Join(done.cache, "embeddings")
		tools.Notes = notes.NewSearcher(done.notes.All(), embedding, sink)
	}
	state, _ := settings.StateDir() // a folder that does not exist needs no hiding
	code := codebase.Config{
		Dir: f.dir, Exclude: f.exclude, Packages: done.inventory.Packages(), Secrets: secrets(),
		Private: append(f.outputPaths(), done.cache, state),
	}
	for _, pkg := range code.Packages {
		if slices.Contains(tools.Ecosystems, pkg.Ecosystem) {
			continue
		}
		tools.Ecosystems = append(tools.Ecosystems, pkg.Ecosystem)
		if explorer, ok := done.analyzers[pkg.Ecosystem].(reach.Explorer); ok {
			tools.Explorers[pkg.Ecosystem] = explorer
			code.Sources = append(code.Sources, explorer.Sources()...)
		}
	}
	tools.Code, err = codebase.Open(code)
	return tools, err
}
