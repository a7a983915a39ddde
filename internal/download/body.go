package download

import (
	"errors"
	"hash/crc32"
	"io"

	"salve/internal/status"
)

// A destination receives one body over any number of attempts.
type destination struct {
	w       io.Writer
	limit   int64
	task    status.Task
	written int64
	sum     uint32 // of the bytes written
}

// copy reads the body from its start. The part that earlier attempts wrote is
// compared with what they saw, and skipped.
func (d *destination) copy(body io.Reader) error {
	seen := crc32.NewIEEE()
	if _, err := io.CopyN(seen, body, d.written); err != nil {
		return err
	}
	if seen.Sum32() != d.sum {
		return errors.New("the file changed during the download; try again")
	}
	_, err := io.Copy(d, body)
	return err
}

func (d *destination) Write(p []byte) (int, error) {
	if d.written+int64(len(p)) > d.limit {
		return 0, tooLarge(d.limit)
	}
	n, err := d.w.Write(p)
	d.written += int64(n)
	d.sum = crc32.Update(d.sum, crc32.IEEETable, p[:n])
	if d.task != nil {
		d.task.Add(int64(n))
	}
	return n, err
}

func (d *destination) finish() {
	if d.task != nil {
		d.task.Done()
	}
}

// A watchedReader reports each sign of life, and marks failed reads as passing.
type watchedReader struct {
	r     io.Reader
	alive func()
}

func (w watchedReader) Read(p []byte) (int, error) {
	n, err := w.r.Read(p)
	w.alive()
	if err != nil && !errors.Is(err, io.EOF) {
		err = brokenOff{err}
	}
	return n, err
}
