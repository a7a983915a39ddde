package dnf

import (
	"bytes"
	"errors"

	"github.com/klauspost/compress/zstd"
)

// Fedora's metadata is in the zchunk format: a header, and then zstd frames, of which
// the first may be the dictionary of the others.

var errZchunk = errors.New("it is not a zchunk file that salve can read")

// The flags of a zchunk file, and its word for zstd.
const (
	zchunkOptional = 1 << 1
	zchunkZstd     = 2
)

// zchunkFrames returns a file's frames, and the options that decode them.
func zchunkFrames(file []byte) ([]byte, []zstd.DOption, error) {
	rest, found := bytes.CutPrefix(file, []byte("\x00ZCK1"))
	r := zchunkReader{rest: rest, failed: !found}
	checksum, headerSize := r.checksumSize(), r.number()
	r.take(checksum)
	header := zchunkReader{rest: r.take(headerSize)}
	header.take(checksum)
	flags, compression := header.number(), header.number()
	if flags&zchunkOptional != 0 {
		for n := header.number(); n > 0 && !header.failed; n-- {
			header.number()
			header.take(header.number())
		}
	}
	header.number() // the size of the index
	checksum = header.checksumSize()
	header.number() // the number of chunks
	header.take(checksum)
	dictionary := r.take(header.number())
	if r.failed || header.failed || flags&^zchunkOptional != 0 || compression != zchunkZstd {
		return nil, nil, errZchunk
	}
	if len(dictionary) == 0 {
		return r.rest, nil, nil
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxErrataBytes))
	if err != nil {
		return nil, nil, err
	}
	defer decoder.Close()
	dictionary, err = decoder.DecodeAll(dictionary, nil)
	return r.rest, []zstd.DOption{zstd.WithDecoderDicts(dictionary)}, err
}

// A zchunkReader yields zeros once it has failed.
type zchunkReader struct {
	rest   []byte
	failed bool
}

func (r *zchunkReader) take(n int) (taken []byte) {
	if r.failed = r.failed || n > len(r.rest); !r.failed {
		taken, r.rest = r.rest[:n], r.rest[n:]
	}
	return taken
}

// number reads seven bits a byte, the lowest first, up to the byte whose top bit is set.
func (r *zchunkReader) number() (n int) {
	for shift := 0; shift < 28; shift += 7 {
		next := r.take(1)
		if r.failed {
			return 0
		}
		if n |= int(next[0]&0x7f) << shift; next[0]&0x80 != 0 {
			return n
		}
	}
	r.failed = true
	return 0
}

// checksumSize reads a kind of checksum: SHA-1, SHA-256, SHA-512 or a quarter of that.
func (r *zchunkReader) checksumSize() int {
	sizes, kind := []int{20, 32, 64, 16}, r.number()
	if r.failed = r.failed || kind >= len(sizes); r.failed {
		return 0
	}
	return sizes[kind]
}
