package codec

import (
	"crypto/sha256"
	"embed"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"
)

// A Format is one kind of summary.
type Format[T any] struct {
	fields  func(*Codec, *T)
	version func() string
}

// NewFormat returns the format of the summaries that some code makes. Entries are kept by the
// hash of that code too, so no change to what a summary holds can meet an entry from before it.
func NewFormat[T any](fields func(*Codec, *T), code ...embed.FS) Format[T] {
	return Format[T]{fields, sync.OnceValue(func() string {
		hash := sha256.New()
		for _, files := range code {
			entries, _ := files.ReadDir(".") // reading embedded files cannot fail
			for _, entry := range entries {
				text, _ := files.ReadFile(entry.Name())
				hash.Write(text)
			}
		}
		return hex.EncodeToString(hash.Sum(nil)[:6])
	})}
}

// Cached returns the summary of a file from a folder, which processes can share, or else makes
// and keeps it. The digest stands for all that it is made of. An entry that is damaged or
// cannot be written only costs time. With no folder, nothing is kept.
func (f Format[T]) Cached(dir string, digest [sha256.Size]byte, summarize func() (*T, error)) (*T, error) {
	if dir == "" {
		return summarize()
	}
	path := filepath.Join(dir, f.version(), hex.EncodeToString(digest[:20]))
	if kept := f.read(path); kept != nil {
		return kept, nil
	}
	made, err := summarize()
	if err != nil {
		return nil, err
	}
	// The checksum catches an entry that another process is still writing.
	data := Encode(made, f.fields)
	if os.MkdirAll(filepath.Dir(path), 0o750) == nil {
		_ = os.WriteFile(path, binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0o600)
	}
	// Read back, it has no spare capacity and does not hold on to the source.
	return Decode(data, f.fields)
}

func (f Format[T]) read(path string) *T {
	data, err := os.ReadFile(path)
	end := len(data) - crc32.Size
	if err != nil || end < 0 || binary.BigEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil
	}
	kept, _ := Decode(data[:end], f.fields)
	return kept
}
