package reach

import (
	"bufio"
	"encoding/gob"
	"os"
	"path/filepath"

	"salve/internal/cachedir"
)

// A Shelf is a folder in which a front end keeps a part of its work, one value for each
// key's slot. The empty Shelf keeps nothing. Only this build of salve reads what it wrote,
// and an entry that is damaged or cannot be written only costs time.
type Shelf string

// Load fills value, and reports whether one was stored under the key.
func (s Shelf) Load(key *Key, value any) bool {
	wanted, ok := s.digestOf(key)
	if !ok {
		return false
	}
	path := filepath.Join(string(s), key.Slot)
	cachedir.Use(path)
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var kept string
	decoder := gob.NewDecoder(bufio.NewReader(file))
	return decoder.Decode(&kept) == nil && kept == wanted && decoder.Decode(value) == nil
}

// Store replaces the value in a key's slot.
func (s Shelf) Store(key *Key, value any) {
	if digest, ok := s.digestOf(key); ok {
		_ = store(filepath.Join(string(s), key.Slot), digest, value)
	}
}

func (s Shelf) digestOf(key *Key) (string, bool) {
	self, err := os.Executable()
	if s == "" || err != nil {
		return "", false
	}
	info, err := os.Stat(self)
	if err != nil {
		return "", false
	}
	return Digest(key.hash.Sum(nil), self, info.Size(), info.ModTime().UnixNano()), true
}
