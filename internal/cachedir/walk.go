package cachedir

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/djherbis/times"
)

// A Usage is what a cache holds. Its JSON is public.
type Usage struct {
	Dir string `json:"dir"`
	// Limit is 0 if there is none.
	Limit int64 `json:"limit_bytes"`
	Bytes int64 `json:"bytes"`
	// Freed is what was just evicted, and is not among Bytes.
	Freed int64 `json:"freed_bytes"`
	// Parts has one element for each folder at the top, by name.
	Parts []Part `json:"parts"`
}

// A Part is one folder at the top of a cache.
type Part struct {
	Name     string    `json:"name"`
	Bytes    int64     `json:"bytes"`
	Entries  int       `json:"entries"`
	LastUsed time.Time `json:"last_used"`
}

type entry struct {
	path, part string
	bytes      int64
	// changed is when it was last written or given to [Use]. used also counts the reads
	// that the file system recorded.
	changed, used time.Time
}

// blockSize is the unit in which most file systems store a file. Small files dominate.
const blockSize = 4096

func (e *entry) add(info fs.FileInfo) {
	e.bytes += (info.Size() + blockSize - 1) / blockSize * blockSize
	moments := []time.Time{e.used, info.ModTime()}
	if info.Mode().IsRegular() { // measuring a folder reads it
		moments = append(moments, times.Get(info).AccessTime())
	}
	e.used = slices.MaxFunc(moments, time.Time.Compare)
}

func endsInDigest(name string) bool {
	const digits = 32
	return len(name)-len(strings.TrimRight(name, "0123456789abcdef")) >= digits
}

// list returns the entries, and the other folders from the outermost. It follows no link
// but the cache itself. What vanishes or cannot be read is passed over.
func (d Dir) list(ctx context.Context) (entries []entry, folders []string, _ error) {
	root := filepath.Clean(string(d)) + string(filepath.Separator)
	inside := "\x00" // the folder of the last entry, while that is being measured
	err := filepath.WalkDir(root, func(path string, file fs.DirEntry, err error) error {
		if path == root || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		} else if err != nil {
			return nil
		}
		part, _, _ := strings.Cut(path[len(root):], string(filepath.Separator))
		info, err := file.Info()
		switch {
		case err != nil:
		case strings.HasPrefix(path, inside):
			entries[len(entries)-1].add(info)
		case part == upkeepDir:
			return fs.SkipDir
		case file.IsDir() && !endsInDigest(file.Name()):
			folders = append(folders, path)
		case !strings.HasSuffix(path, lockFile): // a lock that is replaced excludes nobody
			entries, inside = append(entries, entry{path: path, part: part, changed: info.ModTime()}), path+string(filepath.Separator)
			entries[len(entries)-1].add(info)
		}
		return nil
	})
	if errors.Is(err, os.ErrNotExist) {
		err = nil
	}
	return entries, folders, err
}

// Measure returns what the cache holds, and changes nothing.
func (d Dir) Measure(ctx context.Context) (Usage, error) {
	entries, _, err := d.list(ctx)
	return d.usageOf(entries), err
}

func (d Dir) usageOf(entries []entry) Usage {
	usage := Usage{Dir: string(d), Parts: []Part{}}
	for _, e := range entries {
		at, known := slices.BinarySearchFunc(usage.Parts, e.part, func(p Part, name string) int { return strings.Compare(p.Name, name) })
		if !known {
			usage.Parts = slices.Insert(usage.Parts, at, Part{Name: e.part})
		}
		part := &usage.Parts[at]
		usage.Bytes, part.Bytes, part.Entries = usage.Bytes+e.bytes, part.Bytes+e.bytes, part.Entries+1
		if used := e.used.UTC().Truncate(time.Second); used.After(part.LastUsed) {
			part.LastUsed = used
		}
	}
	return usage
}
