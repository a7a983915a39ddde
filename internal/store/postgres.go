package store

import (
	"cmp"
	"database/sql"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// postgresConnections lets some twenty workers share a server's default 100.
	postgresConnections = 4
	postgresPatience    = 15 * time.Second
	// postgresMigrationLock makes processes that start together migrate in turn,
	// as SQLite's write lock does. The number spells "salve".
	postgresMigrationLock = `SELECT pg_advisory_xact_lock(495538042469)`
)

// IsPostgres reports whether a location names a PostgreSQL database.
func IsPostgres(location string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(location), "://")
	return found && (scheme == "postgres" || scheme == "postgresql")
}

func openPostgres(location string) (*sql.DB, error) {
	scheme, rest, _ := strings.Cut(location, "://")
	config, err := pgx.ParseConfig(strings.ToLower(scheme) + "://" + rest)
	if err != nil {
		// The driver's error quotes the URL, and may miss a password in a broken one.
		return nil, errors.New("the URL is not valid; write it as postgres://USER@HOST:PORT/DATABASE, with special characters percent-encoded")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, postgresPatience)
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(postgresConnections)
	db.SetMaxIdleConns(postgresConnections)
	db.SetConnMaxIdleTime(time.Minute)
	return db, nil
}

// Label returns a location without what may be secret in it.
func Label(location string) string {
	if !strings.Contains(location, "://") {
		return location
	}
	address, err := url.Parse(location)
	if err != nil || strings.Contains(address.Path+address.Fragment, "@") {
		return "at the given URL"
	}
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}
