package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// A Tip is a stored tip. Its body is package memory's to define.
type Tip struct {
	ID      string
	Body    json.RawMessage
	Created time.Time
	// MergedInto is the id of the tip that this one repeats.
	MergedInto string
	Retired    *time.Time
	Reason     string
}

// A TipUse is the outcome of one attempt that followed a tip.
type TipUse struct {
	Tip, Attempt, Category string
	Value, Confidence      float64
}

// A TipCredit sums value × confidence over a tip's uses in one category.
type TipCredit struct {
	Tip, Category string
	Uses          int
	Sum           float64
}

// AddTip reports whether the tip is new. One that exists is left as it is.
func (s *Store) AddTip(ctx context.Context, id string, body json.RawMessage) (bool, error) {
	return s.changeTips(ctx, `INSERT INTO tips (id, body, created) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, id, string(body), time.Now().UnixMilli())
}

// AddTipUse counts an attempt once, however often it is reported.
func (s *Store) AddTipUse(ctx context.Context, u TipUse) error {
	_, err := s.changeTips(ctx, `INSERT INTO tip_uses (tip, attempt, category, worth, confidence) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		u.Tip, u.Attempt, u.Category, u.Value, u.Confidence)
	return err
}

// MergeTip marks a tip as a duplicate of another.
func (s *Store) MergeTip(ctx context.Context, id, into string) error {
	_, err := s.changeTips(ctx, `UPDATE tips SET merged_into = $1 WHERE id = $2 AND merged_into = ''`, into, id)
	return err
}

// RetireTip reports whether the tip was in use until now.
func (s *Store) RetireTip(ctx context.Context, id, reason string) (bool, error) {
	return s.changeTips(ctx, `UPDATE tips SET retired = $1, reason = $2 WHERE id = $3 AND retired IS NULL`, time.Now().UnixMilli(), reason, id)
}

func (s *Store) changeTips(ctx context.Context, statement string, args ...any) (bool, error) {
	changed, err := s.changeRows(ctx, statement, args...)
	if err != nil {
		return false, fmt.Errorf("recording a tip: %w", err)
	}
	return changed, nil
}

// Tips returns every tip, the oldest first.
func (s *Store) Tips(ctx context.Context) ([]Tip, error) {
	return collect(ctx, s, func(t *Tip) []any {
		return []any{&t.ID, (*[]byte)(&t.Body), (*timeColumn)(&t.Created), &t.MergedInto, optionalTimeColumn{&t.Retired}, &t.Reason}
	}, `SELECT id, body, created, merged_into, retired, reason FROM tips ORDER BY created, id`)
}

// TipCredits returns what each tip has earned in each category.
func (s *Store) TipCredits(ctx context.Context) ([]TipCredit, error) {
	return collect(ctx, s, func(c *TipCredit) []any { return []any{&c.Tip, &c.Category, &c.Uses, &c.Sum} },
		`SELECT tip, category, COUNT(*), SUM(worth * confidence) FROM tip_uses GROUP BY tip, category ORDER BY tip, category`)
}
