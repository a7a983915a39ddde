package cli

import (
	"path/filepath"

	"salve/internal/download"
	"salve/internal/reach"
	"salve/internal/reach/golang"
	"salve/internal/reach/golang/symbols"
	"salve/internal/registry/gotool"
	"salve/internal/status"
)

func (f *triageFlags) goAnalyzer(parts analyzerParts) reach.Analyzer {
	tool := gotool.New(f.offline)
	return golang.New(golang.Config{
		Tool: tool, Fixes: f.newGoDeriver(parts.cache, tool, parts.sink), Notes: parts.notes,
		CacheDir: filepath.Join(parts.cache, "go"), Explorable: f.explored, Status: parts.sink,
	})
}

func (s *sources) newGoDeriver(cache string, tool *gotool.Client, sink status.Sink) *symbols.Deriver {
	return symbols.NewDeriver(tool, &download.Client{Offline: s.offline, Status: sink}, filepath.Join(cache, "go", "fixes"))
}
