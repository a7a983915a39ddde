package advisory

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"salve/internal/lists"
)

// recordSchema keeps a package's entries together and small, so that matching
// reads few pages. Descriptions are read only for findings. Records that are
// withdrawn, or of another ecosystem, have a row in record alone: updates need
// their times. Lists are stored one item a line.
const recordSchema = `
CREATE TABLE record (
	n INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, modified INTEGER, withdrawn INTEGER, ids TEXT, packages TEXT,
	basis INTEGER, score REAL, malware INTEGER, summary TEXT, commits TEXT, details TEXT);
CREATE TABLE entry (
	package TEXT, record INTEGER, release TEXT, ids TEXT, errata TEXT, spans TEXT, fixes TEXT, symbols TEXT, platforms TEXT, versions TEXT,
	PRIMARY KEY (package, record, release)) WITHOUT ROWID;
CREATE TABLE alias (id TEXT COLLATE NOCASE, record INTEGER, PRIMARY KEY (id, record)) WITHOUT ROWID;`

func joinList(items []string) string {
	var text strings.Builder
	for _, item := range items {
		text.WriteString(strings.ReplaceAll(item, "\n", " "))
		text.WriteByte('\n')
	}
	return text.String()
}

func splitList(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// joinSpans stores each span as two items: its start, and its end after ")" or "]".
func joinSpans(spans []span) string {
	var items []string
	for _, s := range spans {
		bracket := ")"
		if s.inclusive {
			bracket = "]"
		}
		items = append(items, s.from, bracket+s.to)
	}
	return joinList(items)
}

func splitSpans(text string) ([]span, error) {
	items := splitList(text)
	spans := make([]span, 0, len(items)/2)
	for ; len(items) > 0; items = items[2:] {
		if len(items) < 2 || items[1] == "" {
			return nil, errors.New("a malformed range")
		}
		spans = append(spans, span{from: items[0], to: items[1][1:], inclusive: items[1][0] == ']'})
	}
	return spans, nil
}

// A recordWriter adds records to a draft. Each replaces the draft's record of
// that id. Of two with one id in the same batch, the later modified wins, and
// then the later input.
type recordWriter struct {
	draft                *draft
	record, entry, alias *sql.Stmt
	written              map[string]precedence
}

type precedence struct {
	modified time.Time
	position int
}

// prepare readies the writer for the draft's current transaction.
func (w *recordWriter) prepare(ctx context.Context) error {
	d := w.draft
	var errs [3]error
	w.record, errs[0] = d.tx.PrepareContext(ctx, `INSERT OR REPLACE INTO record VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`)
	w.entry, errs[1] = d.tx.PrepareContext(ctx, `INSERT INTO entry VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`)
	w.alias, errs[2] = d.tx.PrepareContext(ctx, `INSERT OR IGNORE INTO alias VALUES (?, ?)`)
	return errors.Join(errs[:]...)
}

func (w *recordWriter) add(ctx context.Context, from digest) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, rec := range from.records {
		if rival, ok := w.written[rec.ids[0]]; ok {
			if order := rival.modified.Compare(rec.modified); order > 0 || order == 0 && rival.position > from.position {
				continue
			}
		}
		w.written[rec.ids[0]] = precedence{rec.modified, from.position}
		if err := w.insert(context.WithoutCancel(ctx), rec); err != nil {
			return err
		}
	}
	return nil
}

func (w *recordWriter) insert(ctx context.Context, rec *record) error {
	names := lists.Map(rec.entries, func(e *entry) string { return e.name })
	ids, errata := joinList(rec.ids), joinList(rec.errata)
	result, err := w.record.ExecContext(ctx, rec.ids[0], rec.modified.Unix(), rec.withdrawn, ids, joinList(distinct(names)),
		int64(rec.rating.basis), rec.rating.score, rec.malware, rec.summary, joinList(rec.commits), rec.details)
	if err != nil || len(rec.entries) == 0 {
		return err
	}
	w.draft.meta.saw(rec.modified)
	n, err := result.LastInsertId()
	if err != nil || rec.withdrawn {
		return err
	}
	for _, e := range rec.entries {
		_, err := w.entry.ExecContext(ctx, e.name, n, e.release, ids, errata,
			joinSpans(e.spans), joinList(e.fixes), joinList(e.symbols), joinList(e.platforms), joinList(e.versions))
		if err != nil {
			return err
		}
	}
	for _, id := range append(rec.errata, rec.ids...) {
		if _, err := w.alias.ExecContext(ctx, id, n); err != nil {
			return err
		}
	}
	return nil
}

// finish drops what belonged to replaced records, and counts the rest.
func (w *recordWriter) finish(ctx context.Context) error {
	d := w.draft
	var replaced bool
	err := d.tx.QueryRowContext(ctx, `SELECT
		count(*) FILTER (WHERE packages != '' AND NOT withdrawn), count(*) FILTER (WHERE packages != '' AND withdrawn),
		count(*) < ifnull(max(n), 0) FROM record`).Scan(&d.meta.Records, &d.meta.Withdrawn, &replaced)
	if err != nil || !replaced {
		return err
	}
	_, err = d.tx.ExecContext(ctx, `
		DELETE FROM entry WHERE record NOT IN (SELECT n FROM record);
		DELETE FROM alias WHERE record NOT IN (SELECT n FROM record);`)
	return err
}

// entries returns what each record says about the package.
func (ix *index) entries(ctx context.Context, name string) ([]*entry, error) {
	var entries []*entry
	var n int64
	var release, ids, errata, spans, fixes, symbols, platforms, versions string
	const query = `SELECT record, release, ids, errata, spans, fixes, symbols, platforms, versions FROM entry WHERE package = ?`
	err := ix.each(ctx, query, []any{name}, []any{&n, &release, &ids, &errata, &spans, &fixes, &symbols, &platforms, &versions}, func() (err error) {
		e := &entry{
			identity: identity{ids: splitList(ids), errata: splitList(errata)},
			record:   n, name: name, release: release,
			fixes: splitList(fixes), symbols: splitList(symbols), platforms: splitList(platforms), versions: splitList(versions),
		}
		if len(e.ids) == 0 {
			return errors.New("an entry has no id")
		}
		entries = append(entries, e)
		e.spans, err = splitSpans(spans)
		return err
	})
	return entries, err
}

func (ix *index) description(ctx context.Context, n int64) (description, error) {
	var d description
	var commits string
	var rated int64
	found := false
	const query = `SELECT basis, score, malware, summary, commits, details FROM record WHERE n = ?`
	err := ix.each(ctx, query, []any{n}, []any{&rated, &d.rating.score, &d.malware, &d.summary, &commits, &d.details}, func() error {
		d.rating.basis, d.commits, found = basis(rated), splitList(commits), true
		return nil
	})
	if err == nil && !found {
		err = errDamaged
	}
	return d, err
}

// A mention is a record that names some id.
type mention struct {
	ids, packages []string
}

// mentions returns the records that name the id, in any letter case.
func (ix *index) mentions(ctx context.Context, id string) ([]mention, error) {
	var found []mention
	var ids, packages string
	const query = `SELECT ids, packages FROM alias JOIN record ON n = record WHERE alias.id = ? ORDER BY record.id`
	err := ix.each(ctx, query, []any{id}, []any{&ids, &packages}, func() error {
		found = append(found, mention{splitList(ids), splitList(packages)})
		return nil
	})
	return found, err
}

// modifiedTimes returns each record's time, in Unix seconds.
func (ix *index) modifiedTimes(ctx context.Context) (map[string]int64, error) {
	times := map[string]int64{}
	var id string
	var modified int64
	err := ix.each(ctx, `SELECT id, modified FROM record`, nil, []any{&id, &modified}, func() error {
		times[id] = modified
		return nil
	})
	return times, err
}
