package npm

import (
	"crypto/sha1" //nolint:gosec // old lockfiles hold no other digest
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"slices"
	"strings"
)

// NoRegistry stands among a release's registries when the project installs it
// from git or an archive, so that the published namesake is not its code.
const NoRegistry = "none"

type algorithm struct {
	name string
	new  func() hash.Hash
}

// algorithms is ordered from the strongest.
var algorithms = []algorithm{{"sha512", sha512.New}, {"sha384", sha512.New384}, {"sha256", sha256.New}, {"sha1", sha1.New}}

// Digests respells an "integrity" field, or a bare SHA-1, as "algorithm:hex".
func Digests(integrity string) []string {
	var digests []string
	for field := range strings.FieldsSeq(integrity) {
		name, encoded, _ := strings.Cut(field, "-")
		encoded, _, _ = strings.Cut(encoded, "?")
		if sum, err := hex.DecodeString(field); err == nil && len(sum) == sha1.Size {
			digests = append(digests, "sha1:"+hex.EncodeToString(sum))
		} else if sum, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(sum) > 0 &&
			slices.ContainsFunc(algorithms, func(a algorithm) bool { return a.name == name }) {
			digests = append(digests, name+":"+hex.EncodeToString(sum))
		}
	}
	return digests
}

// strongest returns the digests of the best algorithm among them.
func strongest(digests []string) (algorithm, []string) {
	for _, a := range algorithms {
		if own := slices.DeleteFunc(slices.Clone(digests), func(d string) bool { return !strings.HasPrefix(d, a.name+":") }); len(own) > 0 {
			slices.Sort(own)
			return a, own
		}
	}
	return algorithm{}, nil
}

// RegistryOf returns the registry that a package's tarball address lies in, or ""
// if the address is no URL.
func RegistryOf(address, name string) string {
	if !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://") {
		return ""
	}
	registry, _, _ := strings.Cut(address, "/"+name+"/")
	return registry
}
