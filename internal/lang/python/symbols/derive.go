package symbols

import (
	"context"
	"path/filepath"
	"sync"

	"salve/internal/download"
	"salve/internal/lang/python/pypi"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

// cacheFormat is raised whenever a change here would alter a result.
const cacheFormat = 2

// A Deriver finds what fixes changed. It is safe for concurrent use, and must
// not be copied after its first use.
type Deriver struct {
	Index *pypi.Client
	// Download and CacheDir are as in [fixdiff.Deriver].
	Download *download.Client
	CacheDir string

	setUp  sync.Once
	shared fixdiff.Deriver
	foci   fixdiff.Cache[Focus]
}

func (d *Deriver) open() {
	d.shared = fixdiff.Deriver{Download: d.Download, CacheDir: d.CacheDir, Format: cacheFormat}
	if d.foci.Format = cacheFormat; d.CacheDir != "" {
		d.foci.Dir = filepath.Join(d.CacheDir, "foci")
	}
}

// Derive returns the fix of an advisory in the package with this normalised name.
func (d *Deriver) Derive(ctx context.Context, name string, indexes []string, adv vuln.Advisory) (*Fix, error) {
	d.setUp.Do(d.open)
	return d.shared.Derive(ctx, project{d.Index, name, indexes}, adv)
}
