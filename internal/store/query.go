package store

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"
)

// plainArgs rids texts of what PostgreSQL refuses: NUL, and bytes that are not UTF-8.
func plainArgs(args []any) []any {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
		}
	}
	return args
}

// A where is a condition under construction, with its arguments.
type where struct {
	terms []string
	args  []any
}

// arg returns the placeholder for a value.
func (w *where) arg(value any) string {
	w.args = append(w.args, value)
	return "$" + strconv.Itoa(len(w.args))
}

func (w *where) and(term string) { w.terms = append(w.terms, term) }

// equal passes over an empty value.
func (w *where) equal(column, value string) {
	if value != "" {
		w.and(column + " = " + w.arg(value))
	}
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// contains asks for each of the words somewhere in an expression, in any letter case.
func (w *where) contains(expression, words string) {
	for word := range strings.FieldsSeq(words) {
		w.and("LOWER(" + expression + ") LIKE LOWER(" + w.arg("%"+likeEscaper.Replace(word)+"%") + `) ESCAPE '\'`)
	}
}

func (w *where) String() string {
	if len(w.terms) == 0 {
		return " "
	}
	return " WHERE " + strings.Join(w.terms, " AND ") + " "
}

// A Window is a part of a list.
type Window struct{ Offset, Limit int }

func (w Window) clause() string {
	return " LIMIT " + strconv.Itoa(w.Limit) + " OFFSET " + strconv.Itoa(w.Offset)
}

// rowsPerInsert saves round trips to a server. SQLite's driver binds numbered
// placeholders in quadratic time, so more would be slower there.
const rowsPerInsert = 8

// insertAll adds rows to a table, given as "name (columns)".
func insertAll(ctx context.Context, tx *sql.Tx, table string, rows [][]any) error {
	var statement *sql.Stmt // closed with the transaction
	for batch := range slices.Chunk(rows, rowsPerInsert) {
		if statement == nil || len(batch) < rowsPerInsert {
			var err error
			if statement, err = tx.PrepareContext(ctx, "INSERT INTO "+table+" VALUES "+placeholders(batch)); err != nil {
				return err
			}
		}
		if _, err := statement.ExecContext(ctx, plainArgs(slices.Concat(batch...))...); err != nil {
			return err
		}
	}
	return nil
}

func placeholders(rows [][]any) string {
	var all where
	var tuples []string
	for _, row := range rows {
		var marks []string
		for _, value := range row {
			marks = append(marks, all.arg(value))
		}
		tuples = append(tuples, "("+strings.Join(marks, ", ")+")")
	}
	return strings.Join(tuples, ", ")
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

// count returns the one number that a query gives.
func (s *Store) count(ctx context.Context, query string, args ...any) (int, error) {
	counts, err := collect(ctx, s, func(n *int) []any { return []any{n} },
		query, args...)
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}
