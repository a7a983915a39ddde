package pypi

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"

	"salve/internal/lists"
)

// Old indexes and lockfiles still state MD5 and SHA-1.
var algorithms = map[string]func() hash.Hash{
	"sha256": sha256.New, "sha224": sha256.New224, "sha384": sha512.New384, "sha512": sha512.New, "sha1": sha1.New, "md5": md5.New,
}

// checkableDigests returns those of a known algorithm, in one spelling and order.
func checkableDigests(digests []string) []string {
	var known []string
	for _, digest := range digests {
		digest = strings.ToLower(strings.TrimSpace(digest))
		if algorithm, _, _ := strings.Cut(digest, ":"); algorithms[algorithm] != nil {
			known = append(known, digest)
		}
	}
	return lists.Set(known)
}

// A verifier is written an artifact's bytes, and then judges them.
type verifier struct {
	artifact
	hashes map[string]hash.Hash
}

func newVerifier(a artifact) verifier {
	v := verifier{a, map[string]hash.Hash{}}
	for _, digest := range checkableDigests(append([]string{a.Digest}, a.OneOf...)) {
		algorithm, _, _ := strings.Cut(digest, ":")
		v.hashes[algorithm] = algorithms[algorithm]()
	}
	return v
}

func (v verifier) Write(p []byte) (int, error) {
	for _, h := range v.hashes {
		h.Write(p)
	}
	return len(p), nil
}

func (v verifier) matches(digest string) bool {
	algorithm, sum, _ := strings.Cut(digest, ":")
	h := v.hashes[algorithm]
	return h != nil && hex.EncodeToString(h.Sum(nil)) == sum
}

func (v verifier) verify() error {
	switch {
	case v.Digest != "" && !v.matches(v.Digest):
		return fmt.Errorf("%w: %s is not the file that its index describes; it was damaged or replaced", ErrHashMismatch, v.Filename)
	case len(v.OneOf) > 0 && !slices.ContainsFunc(v.OneOf, v.matches):
		return fmt.Errorf("%w: %s has none of the lockfile's hashes", ErrHashMismatch, v.Filename)
	}
	return nil
}
