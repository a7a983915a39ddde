// Package textfile reads text as people save it: with any line end, and in
// UTF-8, UTF-16, UTF-32 or Windows-1252.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// ErrTooLarge is wrapped by the error for a file past its size limit.
var ErrTooLarge = errors.New("file is too large")

// Read returns the text of a regular file of at most limit bytes, as [Decode]
// gives it.
func Read(path string, limit int64) ([]byte, error) {
	data, err := ReadBytes(path, limit)
	if err != nil {
		return nil, err
	}
	return Decode(data), nil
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

// Decode returns data as UTF-8 with "\n" line ends and no byte order mark.
// Line numbers are kept.
func Decode(data []byte) []byte {
	if from := sniff(data); from != nil {
		// These decoders replace what they cannot read, and never fail.
		data, _ = from.NewDecoder().Bytes(data)
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if bytes.IndexByte(data, '\r') < 0 {
		return data
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
}

// sniff returns data's encoding, or nil for UTF-8.
func sniff(data []byte) encoding.Encoding {
	starts := func(prefix string) bool { return bytes.HasPrefix(data, []byte(prefix)) }
	unmarked := func(zero int) bool {
		return len(data) >= 4 && data[zero] == 0 && data[zero+2] == 0 && data[1-zero] != 0 && data[3-zero] != 0
	}
	switch {
	case starts("\xFF\xFE\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\x00\x00\xFE\xFF"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xFF\xFE"), unmarked(1):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case starts("\xFE\xFF"), unmarked(0):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case starts("\xEF\xBB\xBF"), utf8.Valid(data):
		return nil
	}
	return charmap.Windows1252
}
