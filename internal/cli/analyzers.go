package cli

import (
	"path/filepath"

	"salve/internal/advisory"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/reach/python"
	"salve/internal/registry/pypi"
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
	return map[vuln.Ecosystem]reach.Analyzer{
		vuln.PyPI: f.pythonAnalyzer(parts),
		vuln.Go:   f.goAnalyzer(parts),
		vuln.NPM:  f.javascriptAnalyzer(parts),
	}
}

func (f *triageFlags) pythonAnalyzer(parts analyzerParts) reach.Analyzer {
	return python.New(python.Config{
		Index: parts.index, Fixes: f.newDeriver(parts.cache, parts.index, parts.sink), Notes: parts.notes,
		CacheDir: filepath.Join(parts.cache, "python"), Explorable: f.explored, Status: parts.sink,
	})
}
