// Package textfile reads text as people save it: with any line end, in UTF-8 or, after
// a byte order mark, in UTF-16. It guesses no encoding.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// ErrTooLarge is wrapped by the error for a file past its size limit.
var ErrTooLarge = errors.New("file is too large")

// ErrEncoding is the error for a file in UTF-32, or in UTF-16 with no byte order mark.
var ErrEncoding = errors.New("it is neither UTF-8, nor UTF-16 with a byte order mark; save it as UTF-8")

// Read returns the [Text] of a regular file of at most limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	data, err := ReadBytes(path, limit)
	if err != nil {
		return nil, err
	}
	return Text(data)
}

// ReadBytes returns the bytes of a regular file of at most limit bytes. It
// refuses pipes and devices, which could block or never end.
func ReadBytes(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	if info.Size() > limit {
		return nil, fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, info.Size(), limit)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return nil, err
	}
	return data, nil
}

// Text is [Decode], but fails with [ErrEncoding] rather than give a text in which every
// other character is NUL. Readers would find no word in that, and take it for empty.
func Text(data []byte) ([]byte, error) {
	text := Decode(data)
	if bytes.Count(text[:min(len(text), 4)], []byte{0}) >= 2 {
		return nil, ErrEncoding
	}
	return text, nil
}

// Decode returns data as UTF-8 with "\n" line ends and no byte order mark. Line numbers
// are kept, and a byte that is not valid becomes U+FFFD. The result may share data's bytes.
func Decode(data []byte) []byte {
	// Plain UTF-8 would come out as it is, and most files are that.
	if !utf8.Valid(data) || bytes.HasPrefix(data, []byte("\uFEFF")) {
		data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // it replaces, and never fails
	}
	if bytes.IndexByte(data, '\r') < 0 {
		return data
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
}

// ReadStored is [Read] for note files and salve.toml alone. The first release took them in
// UTF-32 and Windows-1252 too, and what users stored with it must still open whole.
func ReadStored(path string, limit int64) ([]byte, error) {
	data, err := ReadBytes(path, limit)
	if err != nil {
		return nil, err
	}
	// These decoders replace what they cannot read, and never fail.
	switch start := string(data[:min(len(data), 4)]); {
	case start == "\xFF\xFE\x00\x00", start == "\x00\x00\xFE\xFF":
		data, _ = utf32.UTF32(utf32.BigEndian, utf32.UseBOM).NewDecoder().Bytes(data)
	case !utf8.Valid(data):
		data, _, _ = transform.Bytes(unicode.BOMOverride(charmap.Windows1252.NewDecoder()), data)
	}
	return Text(data)
}
