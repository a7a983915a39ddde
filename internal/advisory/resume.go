package advisory

import (
	"context"
	"database/sql"
	"encoding/json"
	"os"
	"strings"
	"time"
)

// checkpointEvery is how many inputs are indexed between two commits of a draft.
const checkpointEvery = 10_000

// indexingLabel starts the label of the task that builds an index.
const indexingLabel = "Indexing "

// IsIndexing reports whether a task of that label fetches or indexes advisories.
func IsIndexing(label string) bool {
	return strings.HasSuffix(label, " advisories") || strings.HasPrefix(label, waitingLabel)
}

// waitingLabel starts the label of the wait for another process's index.
const waitingLabel = "Waiting for another salve to index "

// A progress says how far a draft has come. A finished index has none.
type progress struct {
	// Inputs identifies what is being indexed, and Done counts those that are in the draft.
	Inputs string
	Done   int
}

// checkpoint commits the draft, so that a later process can resume it.
func (d *draft) checkpoint(ctx context.Context) (err error) {
	if err := d.commit(ctx); err != nil {
		return err
	}
	d.tx, err = d.sql.BeginTx(context.WithoutCancel(ctx), nil)
	return err
}

func (d *draft) commit(ctx context.Context) error {
	text, err := json.Marshal(d.meta)
	if err != nil {
		return err
	}
	if _, err := d.tx.ExecContext(context.WithoutCancel(ctx), `UPDATE meta SET json = ?`, text); err != nil {
		return err
	}
	return d.tx.Commit()
}

// resume starts the draft from the last checkpoint of one with the same inputs, if that is
// sound and not yet due for a refresh. It reports whether it did.
func (d *draft) resume(ctx context.Context, inputs string) bool {
	if _, err := os.Stat(d.scratch("new")); err != nil || d.tx != nil || d.begin(ctx) != nil {
		return false
	}
	var text []byte
	var kept meta
	var check string
	ctx = context.WithoutCancel(ctx) // an interrupt must not pass for damage
	ok := d.tx.QueryRowContext(ctx, `SELECT json FROM meta`).Scan(&text) == nil && json.Unmarshal(text, &kept) == nil &&
		kept.Format == formatVersion && kept.Progress != nil && kept.Progress.Inputs == inputs && within(kept.Fetched, d.meta.Fetched, refreshAfter) &&
		d.tx.QueryRowContext(ctx, `PRAGMA quick_check(1)`).Scan(&check) == nil && check == "ok"
	if !ok {
		d.discard()
		return false
	}
	d.meta = kept
	return true
}

// abandon ends a draft that was not published. After an interrupt it stays on disk, as it
// does when the process is killed.
func (d *draft) abandon(ctx context.Context) {
	if ctx.Err() != nil {
		d.close()
		return
	}
	d.discard()
	_ = os.Remove(d.scratch("zip"))
}

// recall makes a writer know the records that a resumed draft holds.
func (w *recordWriter) recall(ctx context.Context, tx *sql.Tx) error {
	rows, err := tx.QueryContext(context.WithoutCancel(ctx), `SELECT id, modified FROM record`)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var id string
		var modified int64
		if err := rows.Scan(&id, &modified); err != nil {
			return err
		}
		w.written[id] = precedence{modified: time.Unix(modified, 0)}
	}
	return rows.Err()
}
