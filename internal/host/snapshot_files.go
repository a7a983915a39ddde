package host

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// Restoring a snapshot undoes every writer's work. So the files of /etc that are newer
// than the checkpoint wait on salve's machine meanwhile, and go back to the host as copies.

const (
	carryOffScript = `find /etc -xdev -name '*
*' -prune -o ! -type d -cnewer "$1" -print0 | tar -c --null --no-recursion -T - 2>/dev/null`
	carryBackScript = `set -e
rm -rf "$dir/carried"; mkdir -p "$dir/carried"; tar -xpC "$dir/carried"
find "$dir/carried" ! -type d -printf '/%P\n' | while IFS= read -r path; do
	case $path in /etc/ld.so.cache | */salve-lockout.service) continue ;; esac
	same_file "$path" "$dir/carried$path" || displace "$path" "$dir/carried$path"
done
rm -rf "$dir/carried"`
	carriedPattern = "etc-*.tar"
)

// SaveNewerFiles saves the files of /etc that are newer than a file on the host, in a folder
// on this machine. A host that does not answer is restored all the same.
func (h *Host) SaveNewerFiles(ctx context.Context, newerThan, folder string) error {
	command := Script(carryOffScript, newerThan)
	command.Timeout = time.Minute
	result, _ := h.Run(ctx, command)
	if result.Stdout == "" || result.TimedOut {
		return ctx.Err()
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	archive := []byte(result.Stdout)
	return os.WriteFile(filepath.Join(folder, fmt.Sprintf("etc-%.8x.tar", sha256.Sum256(archive))), archive, 0o600)
}

// ReturnNewerFiles puts what [Host.SaveNewerFiles] saved among the files that a revert has displaced.
func (h *Host) ReturnNewerFiles(ctx context.Context, r Revert, folder string) error {
	entries, _ := os.ReadDir(folder) // It is absent unless something was saved.
	for _, entry := range entries {
		if !matchesAny([]string{carriedPattern}, entry.Name()) {
			continue
		}
		archive, command := filepath.Join(folder, entry.Name()), r.script(carryBackScript)
		var err error
		if command.Stdin, err = os.ReadFile(archive); err == nil {
			_, err = h.Output(ctx, command)
		}
		if err != nil {
			return fmt.Errorf("the files of /etc that were newer than the snapshot are in %s, and cannot be copied back: %w", archive, err)
		}
		if err := os.Remove(archive); err != nil {
			return err
		}
	}
	return nil
}
