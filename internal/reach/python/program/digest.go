package program

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"

	"salve/internal/textfile"
)

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Digests returns the digest of each file read so far, by path. That of a file
// which could not be read is empty.
func (r *Reader) Digests() map[string]string {
	digests := map[string]string{}
	for path, read := range r.files.Range {
		digests[path.(string)] = read.(func() *Code)().digest
	}
	return digests
}

// Unchanged reports whether each file still has its digest.
func Unchanged(digests map[string]string) bool {
	var checks errgroup.Group
	checks.SetLimit(runtime.GOMAXPROCS(0))
	for path, want := range digests {
		checks.Go(func() error {
			limit, got := int64(MaxSourceSize), ""
			if IsNative(path) {
				limit = MaxNativeSize
			}
			if data, err := textfile.ReadBytes(path, limit); err == nil {
				got = digest(data)
			}
			if got != want {
				return errors.New("changed")
			}
			return nil
		})
	}
	return checks.Wait() == nil
}
