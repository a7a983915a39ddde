// Package jsoncache keeps values as JSON files. Processes can share a folder. A
// file that cannot be read or written only costs the work again.
package jsoncache

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// A Dir is a cache's folder. The empty Dir keeps nothing.
type Dir string

// Get returns the value that was put under key.
func Get[T any](dir Dir, key string) (value T, ok bool) {
	if dir == "" {
		return value, false
	}
	var read T
	data, err := os.ReadFile(dir.path(key))
	if err != nil || json.Unmarshal(data, &read) != nil {
		return value, false
	}
	return read, true
}

// Put replaces the value under key, all at once or not at all.
func Put(dir Dir, key string, value any) {
	data, err := json.Marshal(value)
	if dir == "" || err != nil || os.MkdirAll(string(dir), 0o700) != nil {
		return
	}
	draft, err := os.CreateTemp(string(dir), "partial-")
	if err != nil {
		return
	}
	defer os.Remove(draft.Name())
	if _, err := draft.Write(data); errors.Join(err, draft.Close()) == nil {
		_ = os.Rename(draft.Name(), dir.path(key))
	}
}

func (d Dir) path(key string) string {
	return filepath.Join(string(d), fmt.Sprintf("%x.json", sha256.Sum256([]byte(key))))
}
