package triage

import (
	"path/filepath"

	"salve/internal/download"
	"salve/internal/lists"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/skill/deps"
	"salve/internal/triage/codebase"
	"salve/internal/triage/toolbox"
	"salve/internal/vuln"
)

// ToolOptions set up the tools that a model or an MCP client works with.
type ToolOptions struct {
	// NVD is the address of its API, "default" or "none".
	NVD, NVDKey string
	// NoNotes leaves out the search of the notes. With Embedding set, that also goes by meaning.
	NoNotes   bool
	Embedding notes.VectorConfig
	// Private lists the files that the run writes, which the tools do not show.
	Private []string
}

// OpenTools gives the tools what the analysis read. The caller closes their Code.
func (a *Analysis) OpenTools(opts ToolOptions) (tools toolbox.Config, err error) {
	c := a.config
	tools = toolbox.Config{
		Findings: a.Result.Findings, Index: a.Advisories, Explorers: map[vuln.Ecosystem]reach.Explorer{},
		Download: &download.Client{Offline: c.Offline, Status: c.Status}, Status: c.Status,
		Patches: deps.Proposer{Dir: c.Dir, Inventory: a.Inventory, Advisories: a.Advisories, Tools: a.languages.Tools(), Secrets: c.Secrets},
	}
	if tools.NVD, err = a.Advisories.OpenNVD(opts.NVD, opts.NVDKey); err != nil {
		return tools, err
	}
	if !opts.NoNotes {
		opts.Embedding.CacheDir = filepath.Join(c.CacheDir, "embeddings")
		tools.Notes = notes.NewSearcher(a.Notes.All(), opts.Embedding, c.Status)
	}
	code := a.codeConfig()
	code.Packages, code.Private = a.Inventory.Packages(), append(opts.Private, c.CacheDir, c.StateDir)
	for _, pkg := range code.Packages {
		tools.Ecosystems = lists.AppendNew(tools.Ecosystems, pkg.Ecosystem)
		if explorer, ok := a.Explorers[pkg.Ecosystem]; ok {
			tools.Explorers[pkg.Ecosystem] = explorer
		}
	}
	tools.Code, err = codebase.Open(code)
	return tools, err
}

// OpenCode gives reports the code that a model could see: nothing outside the project and
// its dependencies, and no secrets. The caller closes it.
func (a *Analysis) OpenCode() (*codebase.Codebase, error) { return codebase.Open(a.codeConfig()) }

func (a *Analysis) codeConfig() codebase.Config {
	config := codebase.Config{Dir: a.config.Dir, Exclude: a.config.Exclude, Languages: a.config.Languages, Secrets: a.config.Secrets}
	for _, l := range a.languages {
		if explorer, ok := a.Explorers[l.Ecosystem]; ok {
			config.Sources = append(config.Sources, explorer.Sources()...)
		}
	}
	return config
}
