package advisory

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"salve/internal/download"
	"salve/internal/status"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

const (
	maxArchiveSize = 4 << 30
	// maxChanges is the most records to fetch one by one. Past it the archive is quicker.
	maxChanges = 1000
	// rebuildAfter bounds how long a record that the source deleted lingers.
	rebuildAfter = 30 * day
	fetchers     = 16
)

// errUncovered means that the source has no records of an ecosystem.
var errUncovered = errors.New("the source has no advisories for this ecosystem")

// A bucket is a remote source of one ecosystem's records, laid out as OSV's is.
type bucket struct {
	from   location
	eco    vuln.Ecosystem
	client *download.Client
	status status.Sink
}

func (b bucket) name() string     { return string(b.eco) }
func (b bucket) origin() location { return b.from }

func (b bucket) current(m meta, now time.Time) bool { return within(m.Fetched, now, refreshAfter) }

func (b bucket) build(ctx context.Context, d *draft, old *index) error {
	if old != nil && within(old.meta.Built, d.meta.Fetched, rebuildAfter) {
		// Whatever stops the short way, the archive is the answer to it.
		if err := b.patch(ctx, d, old); err == nil {
			return nil
		}
	}
	err := b.replace(ctx, d, old)
	if errors.Is(err, download.ErrNotFound) && old == nil && b.from.url != publicOSV {
		return fmt.Errorf("%w: %w", errUncovered, err)
	}
	return err
}

func (b bucket) address(file string) string {
	address, _ := url.JoinPath(b.from.url, url.PathEscape(string(b.eco)), url.PathEscape(file)) // locate parsed the URL
	return address
}

// replace builds the index from the ecosystem's archive, or goes on with one that was interrupted.
func (b bucket) replace(ctx context.Context, d *draft, old *index) error {
	identity := func() string {
		info, _ := os.Stat(d.scratch("zip")) // an absent one is no draft's
		return stamp([]localFile{{archiveName, info}})
	}
	if !d.resume(ctx, identity()) {
		resp, err := b.download(ctx, d.scratch("zip"), old, d.meta.Fetched)
		if err != nil {
			_ = os.Remove(d.scratch("zip"))
			return err
		}
		if resp.NotModified && old != nil {
			return d.copyOf(ctx, old)
		}
		if err := d.create(ctx, recordSchema); err != nil {
			return err
		}
		d.meta.Stamp, d.meta.Progress = resp.Header.Get("ETag"), &progress{Inputs: identity()}
	}
	shown := download.Redact(b.address(archiveName))
	archive, inputs, err := openArchive(d.scratch("zip"), shown)
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	if err := ingest(ctx, d, b.eco, inputs, b.status); err != nil {
		return err
	}
	if d.meta.empty() && (old != nil && !old.meta.empty() || d.meta.Faults > 0) {
		return fmt.Errorf("%s holds no readable %s record; check the source", shown, b.eco)
	}
	return nil
}

func (b bucket) download(ctx context.Context, path string, old *index, now time.Time) (*download.Response, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	request := download.Request{URL: b.address(archiveName), Limit: maxArchiveSize, Label: "Downloading " + b.name() + " advisories"}
	if old != nil && within(old.meta.Built, now, rebuildAfter) {
		request.Header = ifChanged(old)
	}
	resp, err := b.client.Save(ctx, request, file)
	return resp, errors.Join(err, file.Close())
}

// ifChanged returns the header that asks for a file only if it is not the one indexed.
func ifChanged(old *index) http.Header {
	if old == nil || old.meta.Stamp == "" {
		return nil
	}
	return http.Header{"If-None-Match": {old.meta.Stamp}}
}

// patch builds the index from the old one and the records that have changed.
func (b bucket) patch(ctx context.Context, d *draft, old *index) error {
	listing, err := b.client.Get(ctx, download.Request{URL: b.address("modified_id.csv")})
	if err != nil {
		return err
	}
	known, err := old.modifiedTimes(ctx)
	if err != nil {
		return err
	}
	ids, err := changedIDs(string(textfile.Decode(listing.Body)), known)
	if err != nil {
		return err
	}
	if len(ids) > maxChanges {
		return errors.New("too much has changed")
	}
	inputs, err := b.fetchRecords(ctx, ids)
	if err != nil {
		return err
	}
	if err := d.copyOf(ctx, old); err != nil {
		return err
	}
	if err := ingest(ctx, d, b.eco, inputs, status.Discard); err != nil {
		return err
	}
	if d.meta.Faults > old.meta.Faults {
		return errors.New("a changed record is unreadable")
	}
	return nil
}

func (b bucket) fetchRecords(ctx context.Context, ids []string) ([]input, error) {
	task := b.status.Begin("Updating "+b.name()+" advisories", int64(len(ids)), status.Items)
	defer task.Done()
	inputs := make([]input, len(ids))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fetchers)
	for i, id := range ids {
		group.Go(func() error {
			defer task.Add(1)
			resp, err := b.client.Get(ctx, download.Request{URL: b.address(id + ".json"), Limit: maxRecordSize})
			if err != nil {
				return err
			}
			if records, _ := parseRecords(resp.Body); len(records) != 1 || records[0].ID != id {
				return fmt.Errorf("%s.json does not hold that record", id)
			}
			inputs[i] = input{name: id + ".json", read: func() ([]byte, error) { return resp.Body, nil }}
			return nil
		})
	}
	return inputs, group.Wait()
}

// changedIDs returns the ids in a modified_id.csv whose time, in Unix seconds,
// is not the known one. Each record is its own cursor: one cursor for all would
// be stuck at a record dated in the future, and miss one published late.
func changedIDs(listing string, known map[string]int64) ([]string, error) {
	if strings.TrimSpace(listing) == "" {
		return nil, errors.New("modified_id.csv is empty")
	}
	var ids []string
	for line := range strings.Lines(listing) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		date, id, _ := strings.Cut(line, ",")
		id = strings.TrimSpace(id)
		modified := parseTime(date)
		if id == "" || modified.IsZero() && !strings.HasPrefix(date, "0001-") {
			return nil, fmt.Errorf("modified_id.csv: %.60q is not a time and an id", line)
		}
		if indexed, ok := known[id]; !ok || indexed != modified.Unix() {
			ids = append(ids, id)
		}
	}
	return ids, nil
}
