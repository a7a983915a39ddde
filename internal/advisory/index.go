package advisory

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the database/sql driver
)

// formatVersion changes whenever the tables, or what is derived from a record
// into them, change. An index of another version is rebuilt.
const formatVersion = 3

// errDamaged is wrapped by every failure to read an index.
var errDamaged = errors.New("the index is damaged")

// An index is one finished SQLite file. It never changes: an update builds
// another beside it and renames that in, so readers need no lock.
type index struct {
	path string
	sql  *sql.DB
	meta meta
	// prepared holds the statements that have run, by their text.
	prepared map[string]*sql.Stmt
}

// meta describes an index.
type meta struct {
	Format int
	// Records counts the records in force, and Withdrawn the others.
	Records, Withdrawn int
	// Fetched is when the source was last read, and Built when it was last read whole.
	Fetched, Built time.Time
	// Newest is the latest date in the data that was not in the future.
	Newest time.Time
	// Stamp changes when the source does: an ETag, or a digest of file sizes and times.
	Stamp string
	// Snapshot is set for a local copy of a feed, which goes stale as its data ages.
	Snapshot bool
	// Faults counts the files that could not be read in full. FirstFaults describes some.
	Faults      int
	FirstFaults []string
	// Progress is set in a draft that can be resumed.
	Progress *progress `json:",omitempty"`
}

// saw notes a date of the data. One in the future is a publisher's mistake.
func (m *meta) saw(date time.Time) {
	if date.After(m.Newest) && !date.After(m.Fetched) {
		m.Newest = date
	}
}

func connect(path, options string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	// A second connection could open a newer file under the same name.
	db.SetMaxOpenConns(1)
	return db, nil
}

// openIndex returns an error that wraps os.ErrNotExist or errDamaged.
func openIndex(ctx context.Context, path string) (*index, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	db, err := connect(path, "mode=ro&immutable=1")
	if err != nil {
		return nil, err
	}
	ix := &index{path: path, sql: db, prepared: map[string]*sql.Stmt{}}
	var text []byte
	err = ix.each(ctx, `SELECT json FROM meta`, nil, []any{&text}, func() error { return json.Unmarshal(text, &ix.meta) })
	if err == nil && ix.meta.Format != formatVersion {
		err = fmt.Errorf("%w: its format is %d, not %d", errDamaged, ix.meta.Format, formatVersion)
	}
	if err != nil {
		_ = ix.close()
		return nil, err
	}
	return ix, nil
}

func (ix *index) close() error {
	if ix == nil {
		return nil
	}
	return ix.sql.Close()
}

// each runs a query, and calls row after scanning each row into columns.
func (ix *index) each(ctx context.Context, query string, args, columns []any, row func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// Queries are short, and watching for cancellation costs each a goroutine.
	if err := ix.scan(context.WithoutCancel(ctx), query, args, columns, row); err != nil {
		return fmt.Errorf("%w: %s: %w", errDamaged, ix.path, err)
	}
	return nil
}

func (ix *index) scan(ctx context.Context, query string, args, columns []any, row func() error) (err error) {
	if ix.prepared[query] == nil {
		if ix.prepared[query], err = ix.sql.PrepareContext(ctx, query); err != nil {
			return err
		}
	}
	rows, err := ix.prepared[query].QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		if err := row(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// verify reads every page.
func (ix *index) verify(ctx context.Context) error {
	var result string
	return ix.each(ctx, `PRAGMA quick_check(1)`, nil, []any{&result}, func() error {
		if result != "ok" {
			return errors.New(result)
		}
		return nil
	})
}

// A draft is an index being built, under its lock. Nothing reads it until publish.
type draft struct {
	final string
	meta  meta
	sql   *sql.DB
	tx    *sql.Tx
}

// scratch names a working file. The names are fixed, so that what a killed
// process left is replaced by the next one, not added to.
func (d *draft) scratch(kind string) string { return d.final + "." + kind }

// create starts the draft empty.
func (d *draft) create(ctx context.Context, schema string) error {
	d.discard()
	d.meta = meta{Format: formatVersion, Fetched: d.meta.Fetched, Built: d.meta.Fetched}
	if err := d.begin(ctx); err != nil {
		return err
	}
	_, err := d.tx.ExecContext(ctx, `CREATE TABLE meta (json BLOB); INSERT INTO meta VALUES (NULL);`+schema)
	return err
}

// copyOf starts the draft as a copy of old.
func (d *draft) copyOf(ctx context.Context, old *index) error {
	d.discard()
	fetched := d.meta.Fetched
	d.meta = old.meta
	d.meta.Fetched = fetched
	from, err := os.Open(old.path)
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	to, err := os.Create(d.scratch("new"))
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	if err := errors.Join(err, to.Close()); err != nil {
		return err
	}
	return d.begin(ctx)
}

func (d *draft) begin(ctx context.Context) (err error) {
	// The journal takes the draft of a killed process back to its last checkpoint.
	const options = "_pragma=journal_mode(delete)&_pragma=temp_store(memory)&_pragma=synchronous(off)&_pragma=cache_size(-16000)"
	if d.sql, err = connect(d.scratch("new"), options); err != nil {
		return err
	}
	d.tx, err = d.sql.BeginTx(context.WithoutCancel(ctx), nil)
	return err
}

// publish puts the draft in place of the old index, in one step.
func (d *draft) publish(ctx context.Context) error {
	d.meta.Progress = nil
	if err := errors.Join(d.commit(ctx), d.sql.Close()); err != nil {
		return err
	}
	file, err := os.OpenFile(d.scratch("new"), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(d.scratch("new"), d.final)
}

func (d *draft) discard() {
	d.close()
	_ = os.Remove(d.scratch("new"))
	_ = os.Remove(d.scratch("new-journal"))
}

func (d *draft) close() {
	if d.tx != nil {
		_ = d.tx.Rollback()
	}
	if d.sql != nil {
		_ = d.sql.Close()
	}
	d.tx, d.sql = nil, nil
}
