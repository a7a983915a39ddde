package store

import (
	"database/sql"
	"time"

	"salve/internal/vuln"
)

// A kevColumn is stored as 1 for listed, 0 for not listed, and -1 for unknown.
type kevColumn vuln.KEVStatus

func (c kevColumn) stored() int {
	if vuln.KEVStatus(c) == vuln.KEVUnknown {
		return -1
	}
	return bit(vuln.KEVStatus(c).Listed())
}

// Scan implements [sql.Scanner].
func (c *kevColumn) Scan(value any) error {
	var n sql.NullInt64
	err := n.Scan(value)
	*c = kevColumn(map[int64]vuln.KEVStatus{0: vuln.KEVUnlisted, 1: vuln.KEVListed}[n.Int64])
	return err
}

// A timeColumn is stored as milliseconds since 1970.
type timeColumn time.Time

// Scan implements [sql.Scanner].
func (c *timeColumn) Scan(value any) error {
	var n sql.NullInt64
	err := n.Scan(value)
	*c = timeColumn(time.UnixMilli(n.Int64).UTC())
	return err
}

// An optionalTimeColumn is a [timeColumn] that leaves its time nil for NULL.
type optionalTimeColumn struct{ time **time.Time }

// Scan implements [sql.Scanner].
func (c optionalTimeColumn) Scan(value any) error {
	if value == nil {
		return nil
	}
	*c.time = new(time.Time)
	return (*timeColumn)(*c.time).Scan(value)
}
