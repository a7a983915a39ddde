package packages

import (
	"strings"

	"github.com/package-url/packageurl-go"
)

// URL returns the purl of a host's package. The distribution is the ID of its os-release.
//
// It has no qualifiers, since a statement applies only where the scanner has all
// of them. An RPM's epoch is one of those.
func (f Format) URL(distribution, name, version string) string {
	if _, rest, found := strings.Cut(version, ":"); found && f == RPM {
		version = rest
	}
	return packageurl.NewPackageURL(string(f), strings.ToLower(distribution), name, version, nil, "").ToString()
}
