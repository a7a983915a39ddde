package reach

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"salve/internal/reach/codec"

	"golang.org/x/sync/errgroup"
)

// A Key says which graph is wanted.
type Key struct {
	// Slot names the unit. One graph is kept for each.
	Slot string
	hash hash.Hash
}

// NewKey returns the key of the unit that values name.
func NewKey(slot ...any) *Key { return &Key{Slot: Digest(slot...), hash: sha256.New()} }

// Add adds values that the graph rests on, by their Go syntax. They must hold no pointers.
func (k *Key) Add(values ...any) {
	for _, value := range values {
		fmt.Fprintf(k.hash, "%#v\n", value)
	}
}

// AddFile adds a file by its content.
func (k *Key) AddFile(path string) { k.Add(path, Stamp(path)) }

// Digest identifies values, which must hold no pointers.
func Digest(values ...any) string {
	k := Key{hash: sha256.New()}
	k.Add(values...)
	return fmt.Sprintf("%x", k.hash.Sum(nil))
}

// Stamp returns the SHA-256 of a file's content, or of the names in a folder. It is
// empty for anything else. A time would not do: archives and reproducible builds give
// every release the same one.
func Stamp(path string) string {
	if info, err := os.Stat(path); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		names, _ := file.Readdirnames(0) // what is no folder has none
		return Digest(slices.Sorted(slices.Values(names)))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// A cache is the folder that keeps graphs. The empty cache keeps nothing. Processes
// can share one, and an entry that is damaged or cannot be written only costs time.
type cache string

// A header comes before a stored graph, and says if that still stands.
type header struct {
	Digest string
	Inputs map[string]string
	// Shapes holds that of each input which has one.
	Shapes map[string]fileShape
}

type fileShape struct {
	File string
	codec.Shape
}

// graphOf returns a unit's graph: the one that is kept, if its code is unchanged.
func (c cache) graphOf(ctx context.Context, unit Unit) (*Graph, error) {
	key := unit.Key(ctx)
	// Only this build of salve reads what it wrote.
	self, err := os.Executable()
	var info os.FileInfo
	if err == nil {
		info, err = os.Stat(self)
	}
	if c == "" || err != nil {
		return unit.Build(ctx)
	}
	key.Add(self, info.Size(), info.ModTime().UnixNano())
	file, wanted := filepath.Join(string(c), key.Slot), header{Digest: fmt.Sprintf("%x", key.hash.Sum(nil))}
	if graph := load(file, wanted, unit); graph != nil && unit.Covers(ctx) {
		return graph, ctx.Err()
	}
	graph, err := unit.Build(ctx)
	if err == nil && !graph.Incomplete && ctx.Err() == nil {
		wanted.Inputs, wanted.Shapes = graph.Inputs, shapesOf(unit, graph.Editable)
		graph.Inputs, graph.Editable = nil, nil
		_ = store(file, wanted, graph, unit.Table())
	}
	return graph, err
}

func shapesOf(unit Unit, files map[string]string) map[string]fileShape {
	shapes := map[string]fileShape{}
	for path, file := range files {
		if shape, ok := unit.(Movable).Shape(file); ok {
			shapes[path] = fileShape{file, shape}
		}
	}
	return shapes
}

// load returns a kept graph and restores the unit's table, or returns nil.
func load(path string, wanted header, unit Unit) *Graph {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	var kept header
	graph, decoder := &Graph{}, gob.NewDecoder(bufio.NewReader(file))
	if decoder.Decode(&kept) != nil || kept.Digest != wanted.Digest {
		return nil
	}
	moves := Moves{}
	for _, path := range changed(kept.Inputs) {
		old, hasShape := kept.Shapes[path]
		if !hasShape {
			return nil
		}
		if now, ok := unit.(Movable).Shape(old.File); !ok || !moves.add(old.File, old.Shape, now) {
			return nil
		}
	}
	if decoder.Decode(graph) != nil || decoder.Decode(unit.Table()) != nil {
		return nil
	}
	if len(moves) > 0 {
		moves.graph(graph)
		unit.(Movable).Move(graph, moves)
	}
	return graph
}

// changed returns the paths whose stamps are no longer those given.
func changed(stamps map[string]string) (paths []string) {
	var checks errgroup.Group
	var mu sync.Mutex
	checks.SetLimit(runtime.GOMAXPROCS(0))
	for path, stamp := range stamps {
		checks.Go(func() error {
			if Stamp(path) != stamp {
				mu.Lock()
				defer mu.Unlock()
				paths = append(paths, path)
			}
			return nil
		})
	}
	_ = checks.Wait() // none fails
	return paths
}

func store(path string, values ...any) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	encoder := gob.NewEncoder(file)
	for _, value := range values {
		err = errors.Join(err, encoder.Encode(value))
	}
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
