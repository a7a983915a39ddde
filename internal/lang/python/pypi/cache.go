package pypi

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// cacheFormat changes when what is cached, or how it is derived, changes.
const cacheFormat = "pypi-2"

// abandonedAfter is the age at which scratch space belongs to no live process.
const abandonedAfter = 24 * time.Hour

// A cache is a folder in which every entry appears whole, by a rename. That is
// all that processes need to share it.
type cache struct {
	dir   string
	sweep sync.Once
}

// path returns the place of an entry. The name has been validated.
func (c *cache) path(kind, name string, key ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(key, "\x00")))
	return filepath.Join(c.dir, kind, name[:min(len(name), 100)]+"-"+hex.EncodeToString(sum[:16]))
}

// scratch makes a private folder, and returns it with what removes it.
func (c *cache) scratch() (dir string, remove func(), err error) {
	parent := filepath.Join(c.dir, "tmp")
	c.sweep.Do(func() {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
				_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
			}
		}
	})
	if err = os.MkdirAll(parent, 0o700); err == nil {
		dir, err = os.MkdirTemp(parent, "")
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot write to the package cache: %w", err)
	}
	return dir, func() { _ = os.RemoveAll(dir) }, nil
}

func publish(from, to string) error {
	return cmp.Or(os.MkdirAll(filepath.Dir(to), 0o700), os.Rename(from, to))
}

func (c *cache) write(path string, data []byte) error {
	dir, remove, err := c.scratch()
	if err != nil {
		return err
	}
	defer remove()
	draft := filepath.Join(dir, "entry")
	if err := os.WriteFile(draft, data, 0o600); err != nil {
		return err
	}
	return publish(draft, path)
}

func (c *cache) store(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.write(path, data)
}

// load takes a damaged entry as absent.
func load[T any](path string) (value T, ok bool) {
	data, err := os.ReadFile(path)
	ok = err == nil && json.Unmarshal(data, &value) == nil
	return value, ok
}

// remember returns the entry at path, and computes it if there is none.
func remember[T any](c *Client, path string, compute func() (T, error)) (T, error) {
	defer c.busy.lock(path)()
	if value, ok := load[T](path); ok {
		return value, nil
	}
	value, err := compute()
	if err == nil {
		err = c.cache.store(path, value)
	}
	return value, err
}

// A keyedMutex keeps two goroutines from making the same entry at once.
type keyedMutex struct{ locks sync.Map }

func (k *keyedMutex) lock(key string) (unlock func()) {
	stored, _ := k.locks.LoadOrStore(key, new(sync.Mutex))
	mutex := stored.(*sync.Mutex)
	mutex.Lock()
	return mutex.Unlock
}
