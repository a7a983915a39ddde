package host

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A SpaceError says that a filesystem is too full.
type SpaceError struct {
	Host, Mount string
	// Free and Need are in bytes.
	Free, Need int64
}

func (e *SpaceError) Error() string {
	const mib = 1 << 20
	return fmt.Sprintf("%s on %s has %d MiB free, and %d MiB are needed", e.Mount, e.Host, e.Free/mib, (e.Need+mib-1)/mib)
}

// Hint returns the next step.
func (e *SpaceError) Hint() string { return "free some space on " + e.Mount + " and try again" }

// spaceScript asks about the nearest folder that exists. Root's reserve is not
// counted: using it up would starve every other user's service.
const spaceScript = `set -e
for path; do
	while [ ! -e "$path" ]; do path=$(dirname -- "$path"); done
	stat -f -c '%a %S %c %d' -- "$path"
	stat -L -c %m -- "$path/."
done`

// CheckSpace returns a [*SpaceError] unless each filesystem has room for the
// bytes that are needed in the folders on it.
func (h *Host) CheckSpace(ctx context.Context, need map[string]int64) error {
	paths := slices.Sorted(maps.Keys(need))
	output, err := h.Output(ctx, Script(spaceScript, paths...))
	if err != nil {
		return fmt.Errorf("cannot measure the free space on %s: %w", h.name, err)
	}
	lines := strings.Split(output, "\n")
	if len(lines) < 2*len(paths) {
		return fmt.Errorf("cannot measure the free space on %s: the answer is cut short", h.name)
	}
	needed := map[string]int64{}
	for i, path := range paths {
		var blocks, size, inodes, freeInodes uint64
		if _, err := fmt.Sscan(lines[2*i], &blocks, &size, &inodes, &freeInodes); err != nil {
			return fmt.Errorf("cannot measure the free space in %s on %s: %w", path, h.name, err)
		}
		mount, free := lines[2*i+1], int64(blocks*size)
		if inodes > 0 && freeInodes == 0 {
			free = 0
		}
		if needed[mount] += need[path]; needed[mount] > free {
			return &SpaceError{Host: h.name, Mount: mount, Free: free, Need: needed[mount]}
		}
	}
	return nil
}
