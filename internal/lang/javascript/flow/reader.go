package flow

import (
	"fmt"
	"path"
	"runtime"
	"sync"
	"sync/atomic"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
)

// maxDataBytes is the size of the largest JSON module whose words count as names.
const maxDataBytes = 64 << 10

// A reader summarises files, ahead of need on every core.
type reader struct {
	files   map[program.File]func() (*summary.Module, error)
	turns   chan struct{}
	running sync.WaitGroup
	closed  atomic.Bool
}

func (r *reader) summary(file program.File) func() (*summary.Module, error) {
	if r.files == nil {
		r.files, r.turns = map[program.File]func() (*summary.Module, error){}, make(chan struct{}, runtime.GOMAXPROCS(0))
	}
	if r.files[file] == nil {
		r.files[file] = sync.OnceValues(func() (*summary.Module, error) { return summarise(file) })
	}
	return r.files[file]
}

func (r *reader) readAhead(file program.File) {
	if r.files[file] != nil {
		return
	}
	read := r.summary(file)
	r.running.Go(func() {
		r.turns <- struct{}{}
		defer func() { <-r.turns }()
		if !r.closed.Load() {
			_, _ = read() // the outcome is kept for whoever needs it
		}
	})
}

func (r *reader) close() {
	r.closed.Store(true)
	r.running.Wait()
}

func summarise(file program.File) (*summary.Module, error) {
	if !summary.IsScript(file.Path) && path.Ext(file.Path) != ".json" {
		return summary.OfData(nil), nil
	}
	text, err := file.Read()
	switch {
	case err != nil && path.Ext(file.Path) != ".json":
		return summary.OfData(nil), fmt.Errorf("%s cannot be read", path.Join(file.Package.Label(), file.Path))
	case summary.IsScript(file.Path):
		return summary.Of(file.Path, text), nil
	case len(text) > maxDataBytes || path.Base(file.Path) == "package.json":
		text = nil
	}
	return summary.OfData(text), nil
}
