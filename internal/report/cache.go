package report

import (
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"salve/internal/cachedir"
	"salve/internal/triage"
)

// CacheText writes the size of the cache, and of each folder in it.
func CacheText(w io.Writer, usage cachedir.Usage, now time.Time, screen Screen) error {
	size := func(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
	p := newPage(screen)
	if len(usage.Parts) > 0 {
		rows := [][]span{{{Bold, "FOLDER"}, {Bold, "SIZE"}, {Bold, "ENTRIES"}, {Bold, "LAST USED"}}}
		for _, part := range usage.Parts {
			rows = append(rows, []span{{Plain, part.Name}, {Plain, size(part.Bytes)}, {Plain, strconv.Itoa(part.Entries)}, {Plain, age(part.LastUsed, now)}})
		}
		p.table(0, rows)
		p.gap()
	}
	total := fmt.Sprintf("%s holds %s, with no limit.", usage.Dir, size(usage.Bytes))
	if usage.Limit > 0 {
		total = fmt.Sprintf("%s holds %s, of at most %s.", usage.Dir, size(usage.Bytes), size(usage.Limit))
	}
	if usage.Freed > 0 {
		total = fmt.Sprintf("Freed %s. %s", size(usage.Freed), total)
	}
	p.paragraph(0, Plain, total, unlimited)
	return p.flush(w)
}

// CacheJSON is [CacheText] for programs.
func CacheJSON(w io.Writer, usage cachedir.Usage) error {
	return writeJSON(w, struct {
		SchemaVersion int `json:"schema_version"`
		cachedir.Usage
	}{triage.SchemaVersion, usage})
}
