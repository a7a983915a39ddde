package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"salve/internal/advisory"
	"salve/internal/inventory/lockfile"
	"salve/internal/report"
	"salve/internal/status"
	"salve/internal/textfile"
)

// FileName is that of the user's settings, and of a project's.
const FileName = "salve.toml"

const maxSettingsBytes = 256 << 10

// An Entry is one key of a salve.toml.
type Entry struct {
	// Key is as it was written, and Place is "file:line".
	Key, Place string
	Values     []string
	Tables     []Table

	// name is as the flag spells it, and dir is what its paths are relative to.
	name, dir string
	// nested is set when the value is or holds a table, or a list of lists.
	nested bool
}

// A Table is one [table] or [[table]] of a salve.toml.
type Table struct {
	// Place is the table's "file:line", and FieldPlaces has that of each field.
	Place       string
	Fields      map[string]any
	FieldPlaces map[string]string
}

// Read returns a file's entries in order. A missing file has none.
func Read(path string) ([]Entry, error) {
	text, err := textfile.ReadStored(path, maxSettingsBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, status.Cause(err))
	}
	var table map[string]any
	positions, err := lockfile.DecodeTOML(text, &table)
	if located, ok := errors.AsType[*lockfile.Error](err); ok {
		return nil, fmt.Errorf("%s: %w", report.Place(path, located.Line), located.Err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}

	var entries []Entry
	inOrder := func(a, b string) int {
		return cmp.Or(cmp.Compare(positions.Line(a), positions.Line(b)), strings.Compare(a, b))
	}
	for _, key := range slices.SortedFunc(maps.Keys(table), inOrder) {
		e := Entry{
			Key:   key,
			name:  strings.ToLower(strings.ReplaceAll(key, "_", "-")),
			Place: report.Place(path, positions.Line(key)),
			dir:   filepath.Dir(path),
		}
		items, inList := table[key].([]any)
		if !inList {
			items = []any{table[key]}
		}
		for i, item := range items {
			switch item := item.(type) {
			case map[string]any:
				t := Table{report.Place(path, positions.Line(key, i)), item, map[string]string{}}
				for field := range item {
					line := positions.Line(key, field)
					if inList {
						line = positions.Line(key, i, field)
					}
					t.FieldPlaces[field] = report.Place(path, line)
				}
				e.nested, e.Tables = true, append(e.Tables, t)
			case []any:
				e.nested = true
			default:
				e.Values = append(e.Values, strings.TrimSpace(fmt.Sprint(item)))
			}
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// apply sets the entry's flag, unless it is set or the command has no such flag.
func (e Entry) apply(flags *pflag.FlagSet) (applied bool, err error) {
	if e.nested {
		return false, fmt.Errorf("%s: %s: give a value or a list of values", e.Place, e.Key)
	}
	flag := flags.Lookup(e.name)
	if flag == nil || flag.Changed {
		return false, nil
	}
	values := slices.Clone(e.Values)
	if slices.Contains(pathSettings, e.name) || flag.Annotations[pathMark] != nil {
		for i, value := range values {
			if values[i], err = e.resolve(value); err != nil {
				return false, fmt.Errorf("%s: %s: %w", e.Place, e.Key, err)
			}
		}
	}
	if err := setFlag(flag, values); err != nil {
		return false, fmt.Errorf("%s: %s: %w", e.Place, e.Key, err)
	}
	return true, nil
}

// resolve makes a path absolute, and leaves a URL or a keyword as it is.
func (e Entry) resolve(path string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	if slices.Contains([]string{"", "-", advisory.Default, advisory.None}, path) || filepath.IsAbs(path) || strings.Contains(path, "://") {
		return path, nil
	}
	return filepath.Abs(filepath.Join(e.dir, path))
}

// IsDecision reports whether the entry holds people's decisions, and no setting.
func (e Entry) IsDecision() bool { return e.name == "decision" || e.name == "decisions" }

// isFacts reports whether the entry holds answers to the notes' questions, and no setting.
func (e Entry) isFacts() bool { return e.name == "facts" }
