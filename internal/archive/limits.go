package archive

import (
	"errors"
	"fmt"
	"path"
	"strings"
)

var (
	// ErrLimit is wrapped by the error for an archive past one of its limits.
	ErrLimit = errors.New("the archive is past a limit")
	// ErrUnsafePath is wrapped by the error for an absolute or a ".." path.
	ErrUnsafePath = errors.New("the archive holds a path that leaves its folder")
)

// Limits bound what an archive may hold.
type Limits struct {
	// Files counts members of every kind.
	Files int
	// Bytes is the total size once unpacked.
	Bytes int64
	// Ratio is the most that an archive may expand, past its first 64 MiB.
	Ratio int64
	// Depth is the most parts in a member's path.
	Depth int
}

// DefaultLimits are well above what the largest Python releases need.
var DefaultLimits = Limits{Files: 250_000, Bytes: 8 << 30, Ratio: 200, Depth: 64}

const (
	// Small archives of repetitive text compress better than any fair ratio.
	freeExpansion = 64 << 20
	maxPathLength = 4096
	// tarOverhead is what a member's headers and padding take.
	tarOverhead = 2048
)

// A budget is what one archive has left.
type budget struct {
	Limits
	files           int
	bytes, maxBytes int64
}

func newBudget(limits Limits, size int64) *budget {
	most := min(limits.Bytes, freeExpansion+limits.Ratio*size)
	return &budget{Limits: limits, files: limits.Files, bytes: most, maxBytes: most}
}

func (b *budget) tooLarge() error {
	return fmt.Errorf("%w: it expands to more than %d bytes", ErrLimit, b.maxBytes)
}

// admit charges for one member, and returns its clean name.
func (b *budget) admit(name string, size uint64) (string, error) {
	clean := path.Clean(slashed(name))
	switch {
	case isAbsolute(clean), leaves(clean), strings.ContainsRune(clean, 0):
		return "", fmt.Errorf("%w: %.100q", ErrUnsafePath, name)
	case len(clean) > maxPathLength, strings.Count(clean, "/") >= b.Depth:
		return "", fmt.Errorf("%w: %.100q has more than %d parts or %d bytes", ErrLimit, name, b.Depth, maxPathLength)
	case b.files == 0:
		return "", fmt.Errorf("%w: it holds more than %d files", ErrLimit, b.Files)
	case size > uint64(b.bytes):
		return "", b.tooLarge()
	}
	b.files--
	b.bytes -= int64(size)
	return clean, nil
}

// slashed undoes the separators of archives made on Windows.
func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

func isAbsolute(name string) bool {
	return strings.HasPrefix(name, "/") || len(name) > 1 && name[1] == ':'
}

func leaves(clean string) bool { return clean == ".." || strings.HasPrefix(clean, "../") }

// linkTarget returns the member that a link at name points to, or "".
func linkTarget(name, link string) string {
	link = slashed(link)
	target := path.Join(path.Dir(name), link)
	if isAbsolute(link) || leaves(target) {
		return ""
	}
	return target
}
