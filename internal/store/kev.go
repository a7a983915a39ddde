package store

import (
	"database/sql"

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
