// Package store keeps the history of runs, in SQLite or PostgreSQL. Unlike a
// cache, it cannot be built again, so its format is migrated and never discarded.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

// A Store is safe for concurrent use, by several processes too.
type Store struct {
	db *sql.DB
}

// Open returns the store at a location: the path of an SQLite file, or a
// postgres:// URL. It creates the tables, or brings them up to date.
func Open(ctx context.Context, location string) (*Store, error) {
	var db *sql.DB
	var err error
	var lock string
	switch {
	case IsPostgres(location):
		db, err = openPostgres(location)
		lock = postgresMigrationLock
	case strings.Contains(location, "://"), strings.Contains(location, "password="):
		return nil, errors.New("cannot open the run history: name a file, or give a postgres:// URL")
	default:
		db, err = openSQLite(location)
	}
	if err == nil {
		if err = migrate(ctx, db, lock); err != nil {
			err = errors.Join(err, db.Close())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the run history %s: %w", Label(location), err)
	}
	return &Store{db: db}, nil
}

// Close releases the file or the connections.
func (s *Store) Close() error { return s.db.Close() }

// collect runs a query, and returns an item for each row. Columns says where in it the values go.
func collect[T any](ctx context.Context, s *Store, columns func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := s.db.QueryContext(ctx, query, plainArgs(args)...)
	if err != nil {
		return nil, fmt.Errorf("reading the run history: %w", err)
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		var item T
		if err := rows.Scan(columns(&item)...); err != nil {
			return nil, fmt.Errorf("reading the run history: %w", err)
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

// transact commits what act does, unless it fails.
func (s *Store) transact(ctx context.Context, act func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := act(tx); err != nil {
		return err
	}
	return tx.Commit()
}
