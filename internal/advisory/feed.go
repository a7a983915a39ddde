package advisory

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"salve/internal/download"
	"salve/internal/status"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

const maxFeedSize = 128 << 20

// feedSchema keeps up to a hundred CVEs a row: the row has the start of their
// ids, and a line for each has the last two digits and the value. A row for
// each CVE would make indexing EPSS several times slower.
const feedSchema = `CREATE TABLE block (prefix TEXT PRIMARY KEY, lines TEXT);`

// A feedFormat is a kind of file that gives CVEs a value.
type feedFormat struct {
	name, public string
	// mirror, if set, is tried when the public source fails.
	mirror string
	// fault is set for a feed that the gate needs: a triage without it is incomplete.
	fault vuln.FaultKind
	// consulted, if set, is called for every advisory that was looked up.
	consulted func(advisory *vuln.Advisory)
	// parse calls add for each CVE, and returns the data's date if it has one.
	parse func(text []byte, add func(cve, value string)) (time.Time, error)
	apply func(advisory *vuln.Advisory, value string)
}

// A feed is the source of KEV or of EPSS.
type feed struct {
	format feedFormat
	from   location
	client *download.Client
}

func (f feed) name() string     { return f.format.name }
func (f feed) origin() location { return f.from }

func (f feed) current(m meta, now time.Time) bool {
	if f.from.remote() {
		return within(m.Fetched, now, refreshAfter)
	}
	return f.fileStamp() == m.Stamp
}

func (f feed) fileStamp() string {
	info, _ := os.Stat(f.from.path) // reading the file reports the error
	return stamp([]localFile{{f.from.path, info}})
}

func (f feed) build(ctx context.Context, d *draft, old *index) error {
	if !f.from.remote() {
		stamp := f.fileStamp()
		data, err := textfile.ReadBytes(f.from.path, maxFeedSize)
		if err != nil {
			return fmt.Errorf("%s: %w", f.from, status.Cause(err))
		}
		return f.fill(ctx, d, data, stamp)
	}
	err := f.fetch(ctx, f.from.url, d, old)
	if err == nil || f.from.url != f.format.public || f.format.mirror == "" || errors.Is(err, download.ErrOffline) || ctx.Err() != nil {
		return err
	}
	if second := f.fetch(ctx, f.format.mirror, d, old); second != nil {
		return fmt.Errorf("%w; and %w", err, second)
	}
	return nil
}

func (f feed) fetch(ctx context.Context, address string, d *draft, old *index) error {
	resp, err := f.client.Get(ctx, download.Request{URL: address, Header: ifChanged(old), Limit: maxFeedSize, Label: "Downloading " + f.name()})
	if err != nil {
		return err
	}
	if resp.NotModified && old != nil {
		return d.copyOf(ctx, old)
	}
	return f.fill(ctx, d, resp.Body, resp.Header.Get("ETag"))
}

func (f feed) fill(ctx context.Context, d *draft, data []byte, stamp string) error {
	data, err := gunzip(data)
	if err != nil {
		return fmt.Errorf("%s: %w", f.from, err)
	}
	blocks, records := map[string]*strings.Builder{}, 0
	date, err := f.format.parse(textfile.Decode(data), func(cve, value string) {
		prefix, key := placeOf(cve)
		if blocks[prefix] == nil {
			blocks[prefix] = &strings.Builder{}
		}
		blocks[prefix].WriteString(key + value)
		records++
	})
	if err != nil {
		return fmt.Errorf("%s: %w", f.from, err)
	}
	if err := d.create(ctx, feedSchema); err != nil {
		return err
	}
	d.meta.Stamp, d.meta.Snapshot, d.meta.Records = stamp, !f.from.remote(), records
	d.meta.saw(date)
	insert, err := d.tx.PrepareContext(ctx, `INSERT INTO block VALUES (?, ?)`)
	if err != nil {
		return err
	}
	defer func() { _ = insert.Close() }()
	for _, prefix := range slices.Sorted(maps.Keys(blocks)) {
		if _, err := insert.ExecContext(context.WithoutCancel(ctx), prefix, blocks[prefix].String()); err != nil {
			return err
		}
	}
	return nil
}

// placeOf returns a CVE's block, and the text before its value there.
func placeOf(cve string) (prefix, key string) {
	return cve[:len(cve)-2], "\n" + cve[len(cve)-2:] + " "
}

// gunzip returns data that is not compressed as it is.
func gunzip(data []byte) ([]byte, error) {
	if !bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		return data, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(reader, maxFeedSize+1))
	}
	if err != nil {
		return nil, fmt.Errorf("the file is corrupt (%w)", err)
	}
	if len(data) > maxFeedSize {
		return nil, fmt.Errorf("it expands past the limit of %d MiB", maxFeedSize>>20)
	}
	return data, nil
}

// Enrich adds KEV and EPSS to the advisories. Only cancellation makes it fail:
// without KEV, it leaves each status unknown and reports a fault.
func (db *DB) Enrich(ctx context.Context, advisories []*vuln.Advisory) error {
	if len(advisories) == 0 {
		return nil
	}
	unset, offline := db.unset, []string(nil)
	for _, f := range db.feeds {
		err := db.use(ctx, f, func(ix *index) error { return f.applyTo(ctx, ix, advisories) })
		if err != nil && f.format.fault != "" {
			status.ReportFault(ctx, f.format.fault, fmt.Sprintf("findings have no %s data: %v; name a copy with --%s", f.name(), err, strings.ToLower(f.name())))
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, download.ErrOffline):
			offline = append(offline, f.name())
		case err != nil:
			db.warn("findings have no %s data: %v", f.name(), err)
		}
	}
	if len(offline) > 0 {
		db.warn("findings have no %s data; run `salve db update` online", strings.Join(offline, " or "))
	}
	if len(unset) > 0 {
		db.warn("findings have no %s data; set --%s to a file, a URL, %q or %q",
			strings.Join(unset, " or "), strings.ToLower(strings.Join(unset, " and --")), Default, None)
	}
	return nil
}

func (f feed) applyTo(ctx context.Context, ix *index, advisories []*vuln.Advisory) error {
	blocks := map[string]string{}
	for _, advisory := range advisories {
		for _, id := range advisory.IDs() {
			if !isCVE(id) {
				continue
			}
			prefix, key := placeOf(id)
			lines, read := blocks[prefix]
			if !read {
				err := ix.each(ctx, `SELECT lines FROM block WHERE prefix = ?`, []any{prefix}, []any{&lines}, func() error { return nil })
				if err != nil {
					return err
				}
				blocks[prefix] = lines
			}
			if _, rest, found := strings.Cut(lines, key); found {
				value, _, _ := strings.Cut(rest, "\n")
				f.format.apply(advisory, value)
			}
		}
		if f.format.consulted != nil {
			f.format.consulted(advisory)
		}
	}
	return nil
}
