package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
)

// Each file takes the format one version on, in the order of their names. A
// released one never changes. They keep to the SQL that SQLite and PostgreSQL share.
//
//go:embed migrations/*.sql
var migrations embed.FS

// ErrNewer is wrapped by the error for a store that a later salve has migrated.
var ErrNewer = errors.New("a newer salve wrote it")

// migrate applies what is missing in one transaction, so that a crash or a
// second process finds either the old format or the new. lock, if given, is the
// statement that keeps other processes out meanwhile.
func migrate(ctx context.Context, db *sql.DB, lock string) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if lock != "" {
		if _, err := tx.ExecContext(ctx, lock); err != nil {
			return err
		}
	}
	if _, err := tx.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY)`); err != nil {
		return err
	}
	var version int
	if err := tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(version), 0) FROM migrations`).Scan(&version); err != nil {
		return err
	}
	if version > len(files) {
		return fmt.Errorf("%w (format %d, and this one knows %d); upgrade salve", ErrNewer, version, len(files))
	}
	for ; version < len(files); version++ {
		script, err := migrations.ReadFile(files[version])
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, string(script)); err != nil {
			return fmt.Errorf("%s: %w", files[version], err)
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO migrations (version) VALUES ($1)`, version+1); err != nil {
			return err
		}
	}
	return tx.Commit()
}
