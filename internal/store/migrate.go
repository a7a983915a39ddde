package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
)

// firstFormat is the version that the first file makes.
const firstFormat = 4

// Each later file takes the format one version on, in the order of their names. A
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
	switch latest := firstFormat + len(files) - 1; {
	case version > latest:
		return fmt.Errorf("%w (format %d, and this one knows %d); upgrade salve", ErrNewer, version, latest)
	case version > 0 && version < firstFormat:
		return fmt.Errorf("no release of salve wrote its format, %d; move it away to start a new history", version)
	}
	for i, file := range files {
		if firstFormat+i <= version {
			continue
		}
		script, err := migrations.ReadFile(file)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, string(script)); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO migrations (version) VALUES ($1)`, firstFormat+i); err != nil {
			return err
		}
	}
	return tx.Commit()
}
