package cli

import (
	"path/filepath"

	"salve/internal/download"
	"salve/internal/reach"
	"salve/internal/reach/javascript"
	"salve/internal/reach/javascript/symbols"
	"salve/internal/registry/npm"
	"salve/internal/status"
)

func (f *triageFlags) javascriptAnalyzer(parts analyzerParts) reach.Analyzer {
	registry := f.openRegistry(parts.cache, parts.sink)
	return javascript.New(javascript.Config{
		Registry: registry, Fixes: f.newNPMDeriver(parts.cache, registry, parts.sink), Notes: parts.notes,
		CacheDir: filepath.Join(parts.cache, "javascript"), Explorable: f.explored, Status: parts.sink,
	})
}

func (s *sources) openRegistry(cache string, sink status.Sink) *npm.Client {
	return npm.New(npm.Config{CacheDir: filepath.Join(cache, "npm"), Offline: s.offline, AllowRegistries: s.allowIndexes, Status: sink})
}

func (s *sources) newNPMDeriver(cache string, registry *npm.Client, sink status.Sink) *symbols.Deriver {
	return symbols.NewDeriver(registry, &download.Client{Offline: s.offline, Status: sink}, filepath.Join(cache, "javascript", "fixes"))
}
