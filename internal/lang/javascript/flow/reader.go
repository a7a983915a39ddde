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

// A detail says which of a package's files are outlined. A large one that is minified or bundled always is.
type detail uint8

const (
	everyFunction detail = iota // for the project
	allButHuge                  // for a package with a finding
	allButLarge
	noFunction
)

// hugeBytes is the size past which a dependency's file is always outlined.
const hugeBytes = 1 << 20

func (d detail) outlines(text []byte) bool {
	return d == noFunction || len(text) > summary.LargeBytes && (d == allButLarge || d == allButHuge && len(text) > hugeBytes || summary.IsOpaque(text))
}

// A reader summarises files, ahead of need on every core.
type reader struct {
	cache   summary.Cache
	files   map[program.File]func() (*summary.Module, error)
	turns   chan struct{}
	running sync.WaitGroup
	closed  atomic.Bool
}

// summary returns the function that gives a file's summary, in the form that was first asked for.
func (r *reader) summary(file program.File, asked detail) func() (*summary.Module, error) {
	if r.files == nil {
		r.files, r.turns = map[program.File]func() (*summary.Module, error){}, make(chan struct{}, runtime.GOMAXPROCS(0))
	}
	if r.files[file] == nil {
		r.files[file] = sync.OnceValues(func() (*summary.Module, error) { return r.summarise(file, asked) })
	}
	return r.files[file]
}

func (r *reader) readAhead(file program.File, asked detail) {
	if r.files[file] != nil {
		return
	}
	read := r.summary(file, asked)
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

func (r *reader) summarise(file program.File, asked detail) (*summary.Module, error) {
	if !summary.IsScript(file.Path) && path.Ext(file.Path) != ".json" {
		return summary.OfData(nil), nil
	}
	text, err := file.Read()
	switch {
	case err != nil && path.Ext(file.Path) != ".json":
		return summary.OfData(nil), fmt.Errorf("%s cannot be read", path.Join(file.Package.Label(), file.Path))
	case summary.IsScript(file.Path) && asked.outlines(text):
		return r.cache.Outline(file.Path, text), nil
	case summary.IsScript(file.Path):
		return r.cache.Of(file.Path, text), nil
	case len(text) > maxDataBytes || path.Base(file.Path) == "package.json":
		text = nil
	}
	return summary.OfData(text), nil
}
