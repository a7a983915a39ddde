// Package archive reads zip and tar files from strangers. It writes only
// regular files, only inside the given folder, and only within limits.
package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// An Entry is a member of an archive, other than a folder.
type Entry struct {
	// Name is clean, relative and slash-separated.
	Name string
	// Body is a regular file's content, and nil for a link or a device. It is
	// valid until the visit returns.
	Body io.Reader
	// target is the member that a link names, if it stays inside the archive.
	target string
}

// Walk visits the members of a zip, tar, tar.gz or tar.bz2 file, told apart by
// content. A member whose path leaves the archive is an error.
func Walk(ctx context.Context, path string, limits Limits, visit func(Entry) error) error {
	_, err := walk(ctx, path, limits, visit)
	return err
}

// walk also returns what is left of the limits.
func walk(ctx context.Context, path string, limits Limits, visit func(Entry) error) (*budget, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	b := newBudget(limits, info.Size())
	buffered := bufio.NewReaderSize(file, 64<<10)
	magic, _ := buffered.Peek(4) // A short file fails below, as a tar file.
	var stream io.Reader = buffered
	switch {
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")), bytes.HasPrefix(magic, []byte("PK\x05\x06")):
		return b, walkZip(ctx, file, info.Size(), b, visit)
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		if stream, err = gzip.NewReader(buffered); err != nil {
			return nil, damaged(err)
		}
	case bytes.HasPrefix(magic, []byte("BZh")):
		stream = bzip2.NewReader(buffered)
	}
	return b, walkTar(ctx, stream, b, visit)
}

func damaged(err error) error {
	return fmt.Errorf("not a whole zip or tar archive: %w", err)
}

func walkZip(ctx context.Context, file io.ReaderAt, size int64, b *budget, visit func(Entry) error) error {
	r, err := zip.NewReader(file, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return damaged(err)
	}
	// The reader holds each member to its stated size, so the whole archive can
	// be judged before a byte is unpacked.
	names := make([]string, len(r.File))
	for i, member := range r.File {
		if names[i], err = b.admit(member.Name, member.UncompressedSize64); err != nil {
			return err
		}
	}
	for i, member := range r.File {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := visitZip(member, names[i], visit); err != nil {
			return err
		}
	}
	return nil
}

func visitZip(member *zip.File, name string, visit func(Entry) error) error {
	if member.Mode().IsDir() || name == "." || member.Name[len(member.Name)-1] == '\\' {
		return nil
	}
	body, err := member.Open()
	if err != nil {
		return damaged(err)
	}
	defer func() { _ = body.Close() }()
	switch member.Mode().Type() {
	case 0:
		return visit(Entry{Name: name, Body: body})
	case fs.ModeSymlink:
		link, err := io.ReadAll(io.LimitReader(body, maxPathLength))
		if err != nil {
			return damaged(err)
		}
		return visit(Entry{Name: name, target: linkTarget(name, string(link))})
	default:
		return visit(Entry{Name: name})
	}
}

func walkTar(ctx context.Context, stream io.Reader, b *budget, visit func(Entry) error) error {
	// Headers can be inflated too, and Next reads any number of extended ones.
	bounded := &io.LimitedReader{R: stream, N: b.bytes + int64(b.Files)*tarOverhead}
	r := tar.NewReader(bounded)
	for ctx.Err() == nil {
		header, err := r.Next()
		switch {
		case bounded.N == 0:
			return b.tooLarge()
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return damaged(err)
		case header.Typeflag == tar.TypeXGlobalHeader:
			continue
		}
		name, err := b.admit(header.Name, uint64(max(header.Size, 0)))
		if err != nil {
			return err
		}
		entry := Entry{Name: name}
		switch header.Typeflag {
		case tar.TypeDir:
			continue
		case tar.TypeReg, tar.TypeGNUSparse:
			entry.Body = r
		case tar.TypeSymlink:
			entry.target = linkTarget(name, header.Linkname)
		case tar.TypeLink:
			entry.target = linkTarget(".", header.Linkname)
		}
		if err := visit(entry); err != nil {
			return err
		}
	}
	return ctx.Err()
}
