package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"salve/internal/llm"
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
	embedding llm.Config
	nvd       string
	noRAG     bool
}

func (t *toolFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&t.embedding.Model, "embed-model", "", "also search the notes by meaning, with model `NAME`")
	flags.StringVar(&t.embedding.URL, "embed-url", "", "its API's base `URL`, if not the chat model's")
	flags.BoolVar(&t.noRAG, "no-rag", false, "do not offer the search of triage notes")
	flags.StringVar(&t.nvd, "nvd", "", "NVD's API at `URL`, or default, or none")
}

func (t *toolFlags) options(modelURL string, sink status.Sink) (options triage.ToolOptions, err error) {
	options = triage.ToolOptions{NVD: t.nvd, NVDKey: readKey(nvdKeyVariable), NoNotes: t.noRAG}
	if t.embedding.Model != "" && !t.noRAG {
		t.embedding.Key, t.embedding.Status = readKey(embedKeyVariable), sink
		options.Embedding, err = triage.Embedding(t.embedding, llm.Config{URL: modelURL, Key: readKey(keyVariable)})
	}
	return options, err
}
