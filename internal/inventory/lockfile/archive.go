package lockfile

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"

	"salve/internal/textfile"
)

const (
	// maxMember is how much of an archive's member is read.
	maxMember = 4 << 20
	// maxUnpacked is how far into a compressed tar archive a member is looked for.
	maxUnpacked = 256 << 20
)

// ReadAt calls read with the file's bytes, which are not loaded.
func (f File) ReadAt(read func(content io.ReaderAt, size int64) error) error {
	file, err := f.FS.Open(f.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	content, ok := file.(io.ReaderAt)
	if !ok {
		return errors.ErrUnsupported
	}
	return read(content, info.Size())
}

// ReadZip calls read with the file as a zip archive.
func (f File) ReadZip(read func(*zip.Reader)) error {
	return f.ReadAt(func(content io.ReaderAt, size int64) error {
		archive, err := zip.NewReader(content, size)
		if err == nil {
			read(archive)
		}
		return err
	})
}

// TarMember returns the text of the first member that fits, in a file that is a
// gzipped tar archive. It returns nil if there is none.
func (f File) TarMember(fits func(name string) bool) (text []byte, err error) {
	err = f.ReadAt(func(content io.ReaderAt, size int64) error {
		unpacked, err := gzip.NewReader(io.NewSectionReader(content, 0, size))
		if err != nil {
			return err
		}
		for archive := tar.NewReader(io.LimitReader(unpacked, maxUnpacked)); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if fits(header.Name) {
				data, err := io.ReadAll(io.LimitReader(archive, maxMember))
				text = textfile.Decode(data)
				return err
			}
		}
	})
	return text, err
}
