package pypi

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"salve/internal/download"
	"salve/internal/lang/python/pypi/layout"
)

const (
	// A wheel is downloaded whole, and so checked against its digest, unless reading it in
	// parts saves minSaving.
	minSaving = 4 << 20
	// maxGap is the most unwanted bytes that are fetched in order to save a request.
	maxGap = 256 << 10
	// maxWholeWheel bounds a native wheel from an index that serves no ranges.
	maxWholeWheel = 128 << 20
)

// errWhole means that a wheel is to be downloaded whole.
var errWhole = errors.New("reading it in parts saves nothing")

// mayHoldBulk reports whether a file could be worth reading in parts. Where only the
// whole file can show that it is the locked one, it is not.
func (a artifact) mayHoldBulk() bool {
	k := kindOf(a.File)
	return k != sdist && len(a.OneOf) == 0 && localPath(a.URL) == "" && (a.Size > minSaving || a.Size == 0 && k != pureWheel)
}

// withParts is [Client.withDownload] for a copy of a wheel without its native libraries, which
// it lists. Each member is checked against its CRC. It returns errWhole if it fetched none.
func (c *Client) withParts(ctx context.Context, a artifact, use func(file, scratch string, unread []*zip.FileHeader) error) error {
	remote := &spannedFile{directory: c.remoteFile(ctx, a, rangeSize)}
	wheel, err := remote.open()
	if err != nil {
		if a.Size > maxWholeWheel && kindOf(a.File) != pureWheel && (errors.Is(err, download.ErrTooLarge) || errors.Is(err, errBadRange)) {
			return fmt.Errorf("%s holds %d MiB of mostly native code, and its index serves no parts of it: %w", a.Filename, a.Size>>20, download.ErrTooLarge)
		}
		return errWhole // which has its own errors
	}
	spans, unread, saving := remote.plan(wheel)
	if saving < minSaving {
		return errWhole
	}
	scratch, remove, err := c.cache.scratch()
	if err != nil {
		return err
	}
	defer remove()
	file, errFile := os.Create(filepath.Join(scratch, "download"))
	held, errHeld := os.Create(filepath.Join(scratch, "span"))
	copied := zip.NewWriter(file)
	for err = cmp.Or(errFile, errHeld); err == nil && len(spans) > 0; spans = spans[1:] {
		s := spans[0]
		err = c.fetchRange(ctx, a, s.start, s.end, remote.directory.size, io.NewOffsetWriter(held, 0))
		remote.span, remote.start = io.NewSectionReader(held, 0, s.end-s.start), s.start
		for _, member := range s.members {
			if err == nil {
				err = copied.Copy(member)
			}
		}
	}
	if err := cmp.Or(err, copied.Close(), file.Close(), held.Close()); err != nil {
		return fmt.Errorf("reading parts of %s: %w", a.Filename, err)
	}
	return use(file.Name(), scratch, unread)
}

// fetchRange writes the bytes from start up to end of a file of that size.
func (c *Client) fetchRange(ctx context.Context, a artifact, start, end, size int64, w io.Writer) error {
	bytes := fmt.Sprintf("%d-%d", start, end-1)
	req := download.Request{URL: a.URL, Header: http.Header{"Range": {"bytes=" + bytes}}, Limit: end - start}
	if req.Limit > progressBarSize {
		req.Label = a.Filename
	}
	resp, err := c.net.save(ctx, req, w)
	if err == nil && resp.Header.Get("Content-Range") != fmt.Sprintf("bytes %s/%d", bytes, size) {
		return errBadRange
	}
	return err
}

// A span is a range of a wheel, and the wanted members in it.
type span struct {
	start, end int64
	members    []*zip.File
}

// A spannedFile is a remote wheel. It is first read for its directory, and then one span at a time.
type spannedFile struct {
	directory *remoteFile
	// span is set once the directory has been read, and holds the bytes from start on.
	span  *io.SectionReader
	start int64
	// asked is the offset of the last read.
	asked int64
}

func (f *spannedFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.asked = offset; f.span == nil {
		return f.directory.ReadAt(p, offset)
	}
	return f.span.ReadAt(p, offset-f.start)
}

func (f *spannedFile) open() (*zip.Reader, error) {
	if err := f.directory.readEnd(); err != nil {
		return nil, err
	}
	if f.directory.size > maxFileSize {
		return nil, download.ErrTooLarge
	}
	return zip.NewReader(f, f.directory.size)
}

// plan returns the spans to fetch, the members to leave out, and the bytes that this saves.
func (f *spannedFile) plan(wheel *zip.Reader) (spans []span, unread []*zip.FileHeader, saving int64) {
	// archive/zip keeps a member's offset to itself, and gives it away only by reading there.
	f.span = io.NewSectionReader(nil, 0, 0)
	offsets := map[*zip.File]int64{}
	for _, member := range wheel.File {
		_, _ = member.DataOffset()
		offsets[member] = f.asked
	}
	members := slices.SortedFunc(slices.Values(wheel.File), func(a, b *zip.File) int { return cmp.Compare(offsets[a], offsets[b]) })
	saving = f.directory.size
	for i, member := range members {
		// A local header is 30 bytes, a name and an extra field.
		start := offsets[member]
		end := min(f.directory.size, start+int64(min(member.CompressedSize64, maxFileSize))+30+2*math.MaxUint16)
		if i+1 < len(members) {
			end = offsets[members[i+1]]
		}
		switch last := len(spans) - 1; {
		case start < 0 || end <= start || end > f.directory.size:
			return nil, nil, 0
		case layout.IsBulk(&member.FileHeader):
			unread = append(unread, &member.FileHeader)
		case last >= 0 && start-spans[last].end <= maxGap:
			saving -= end - spans[last].end
			spans[last].end, spans[last].members = end, append(spans[last].members, member)
		default:
			saving -= end - start
			spans = append(spans, span{start, end, []*zip.File{member}})
		}
	}
	return spans, unread, saving
}
