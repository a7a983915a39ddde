package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
)

// Contents lists an unpacked archive, by sorted slash-separated paths.
type Contents struct {
	Files []string
	// Skipped are devices, and links to anything but one of the archive's files.
	Skipped []string
}

// Unpack writes an archive's files under dir, which it creates. None is
// executable, and a link to another of its files becomes a copy. After an
// error dir may hold some of them.
func Unpack(ctx context.Context, archive, dir string, limits Limits) (Contents, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return Contents{}, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Contents{}, err
	}
	defer func() { _ = root.Close() }()
	u := unpacker{root: root, sizes: map[string]int64{}, folders: map[string]bool{}, buffer: make([]byte, 64<<10)}
	var others []Entry
	left, err := walk(ctx, archive, limits, func(entry Entry) error {
		if entry.Body == nil {
			others = append(others, entry)
			return nil
		}
		return u.write(entry.Name, entry.Body)
	})
	if err != nil {
		return Contents{}, err
	}
	var skipped []string
	for _, entry := range others {
		size, isFile := u.sizes[entry.target]
		if !isFile || entry.target == entry.Name {
			skipped = append(skipped, entry.Name)
			continue
		}
		if left.bytes -= size; left.bytes < 0 {
			return Contents{}, left.tooLarge()
		}
		if err := cmp.Or(ctx.Err(), u.copy(entry)); err != nil {
			return Contents{}, err
		}
	}
	slices.Sort(skipped)
	return Contents{Files: slices.Sorted(maps.Keys(u.sizes)), Skipped: skipped}, nil
}

type unpacker struct {
	root    *os.Root
	sizes   map[string]int64
	folders map[string]bool
	buffer  []byte
}

func (u *unpacker) write(name string, body io.Reader) error {
	if dir := path.Dir(name); !u.folders[dir] {
		if err := u.root.MkdirAll(dir, 0o750); err != nil {
			return err
		}
		u.folders[dir] = true
	}
	file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o640)
	if err != nil {
		return err
	}
	// Hiding the file's ReadFrom keeps it from making a buffer for each member.
	u.sizes[name], err = io.CopyBuffer(struct{ io.Writer }{file}, body, u.buffer)
	if err = errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("unpacking %q: %w", name, err)
	}
	return nil
}

func (u *unpacker) copy(link Entry) error {
	file, err := u.root.Open(link.target)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return u.write(link.Name, io.LimitReader(file, u.sizes[link.target]))
}
