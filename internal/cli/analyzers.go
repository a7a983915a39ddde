package cli

import (
	"path/filepath"

	"salve/internal/advisory"
	"salve/internal/download"
	"salve/internal/lang/golang"
	"salve/internal/lang/golang/gotool"
	gosymbols "salve/internal/lang/golang/symbols"
	"salve/internal/lang/javascript"
	"salve/internal/lang/javascript/npm"
	jssymbols "salve/internal/lang/javascript/symbols"
	"salve/internal/lang/python"
	"salve/internal/lang/python/pypi"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/vuln"
)

// analyzerParts is what the analyzers are built from.
type analyzerParts struct {
	cache string
	index *pypi.Client
	notes *notes.Set
	db    *advisory.DB
	sink  status.Sink
}

func (f *triageFlags) newAnalyzers(parts analyzerParts) map[vuln.Ecosystem]reach.Analyzer {
	registry, tool := f.openRegistry(parts.cache, parts.sink), gotool.New(f.offline)
	analyzers := map[vuln.Ecosystem]reach.Analyzer{}
	for ecosystem, frontEnd := range map[vuln.Ecosystem]reach.FrontEnd{
		vuln.PyPI: &python.FrontEnd{
			Index: parts.index, Fixes: f.newDeriver(parts.cache, parts.index, parts.sink), Notes: parts.notes, CacheDir: filepath.Join(parts.cache, "python"), Status: parts.sink,
		},
		vuln.Go:  &golang.FrontEnd{Tool: tool, Fixes: f.newGoDeriver(parts.cache, tool, parts.sink), Notes: parts.notes, Status: parts.sink},
		vuln.NPM: &javascript.FrontEnd{Registry: registry, Fixes: f.newNPMDeriver(parts.cache, registry, parts.sink), Status: parts.sink},
	} {
		analyzers[ecosystem] = &reach.Driver{FrontEnd: frontEnd, Notes: parts.notes, CacheDir: filepath.Join(parts.cache, "graphs"), Status: parts.sink}
	}
	return analyzers
}

func (s *sources) newGoDeriver(cache string, tool *gotool.Client, sink status.Sink) *gosymbols.Deriver {
	return gosymbols.NewDeriver(tool, &download.Client{Offline: s.offline, Status: sink}, filepath.Join(cache, "go", "fixes"))
}

func (s *sources) openRegistry(cache string, sink status.Sink) *npm.Client {
	return npm.New(npm.Config{CacheDir: filepath.Join(cache, "npm"), Offline: s.offline, AllowRegistries: s.allowIndexes, Status: sink})
}

func (s *sources) newNPMDeriver(cache string, registry *npm.Client, sink status.Sink) *jssymbols.Deriver {
	return jssymbols.NewDeriver(registry, &download.Client{Offline: s.offline, Status: sink}, filepath.Join(cache, "javascript", "fixes"))
}
