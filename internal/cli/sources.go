package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"salve/internal/advisory"
	"salve/internal/download"
	"salve/internal/lang/python/pypi"
	"salve/internal/lang/python/symbols"
	"salve/internal/status"
)

// sources holds the flags that say where salve's knowledge comes from.
type sources struct {
	advisories, kev, epss string
	offline               bool
	allowIndexes          []string
}

func (s *sources) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&s.advisories, "advisories", "", "advisories from `URL|DIR` (default: OSV's bucket)")
	flags.StringVar(&s.kev, "kev", "", "CISA KEV from `URL|FILE`, or default, or none")
	flags.StringVar(&s.epss, "epss", "", "EPSS scores from `URL|FILE`, or default, or none")
	flags.BoolVar(&s.offline, "offline", false, "download nothing; use what is cached")
	// This fails only for a flag that is missing.
	_ = cmd.MarkFlagDirname("advisories")
}

func (s *sources) openAdvisories(cache string, sink status.Sink) (*advisory.DB, error) {
	return advisory.Open(advisory.Config{
		Dir:    filepath.Join(cache, "advisories"),
		Source: s.advisories, KEV: s.kev, EPSS: s.epss,
		Offline: s.offline, Status: sink,
	})
}

func (s *sources) openIndex(cache string, sink status.Sink) (*pypi.Client, error) {
	return pypi.New(pypi.Config{
		CacheDir: filepath.Join(cache, "pypi"),
		Offline:  s.offline, AllowIndexes: s.allowIndexes, Status: sink,
	})
}

func (s *sources) newDeriver(cache string, index *pypi.Client, sink status.Sink) *symbols.Deriver {
	return &symbols.Deriver{
		Index:    index,
		Download: &download.Client{Offline: s.offline, Status: sink},
		CacheDir: filepath.Join(cache, "fixes"),
	}
}
