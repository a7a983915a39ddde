package summary

import (
	"crypto/sha256"
	"embed"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"

	"salve/internal/lang/python/syntax"
)

// A Cache keeps summaries in a folder, by the hash of their source. Processes
// can share one. The zero Cache keeps nothing.
type Cache struct {
	Dir string
}

// The cache is keyed by the code of this package and of the parser too, so that no
// change to what a summary holds can meet an entry written before it.
//
//go:embed *.go
var ownCode embed.FS

var format = sync.OnceValue(func() string {
	hash := sha256.New()
	for _, files := range []embed.FS{ownCode, syntax.Code} {
		entries, _ := files.ReadDir(".") // reading embedded files cannot fail
		for _, entry := range entries {
			code, _ := files.ReadFile(entry.Name())
			hash.Write(code)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
})

// Summarize is [Summarize], answered from the cache where it can be. An entry
// that is damaged or cannot be written only costs time.
func (c Cache) Summarize(source []byte) (*Module, error) {
	if c.Dir == "" {
		return Summarize(source)
	}
	hash := sha256.Sum256(source)
	path := filepath.Join(c.Dir, format(), hex.EncodeToString(hash[:20]))
	if m := read(path); m != nil {
		return m, nil
	}
	m, err := Summarize(source)
	if err != nil {
		return nil, err
	}
	// The checksum catches an entry that another process is still writing.
	data := encode(m)
	if os.MkdirAll(filepath.Dir(path), 0o750) == nil {
		_ = os.WriteFile(path, binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0o600)
	}
	// Read back, it has no spare capacity and does not hold on to the source.
	return decode(data)
}

func read(path string) *Module {
	data, err := os.ReadFile(path)
	end := len(data) - crc32.Size
	if err != nil || end < 0 || binary.BigEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil
	}
	m, _ := decode(data[:end])
	return m
}
