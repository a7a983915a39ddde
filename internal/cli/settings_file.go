package cli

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
	"salve/internal/textfile"
)

const (
	settingsName     = "salve.toml"
	maxSettingsBytes = 256 << 10
)

// An entry is one key of a salve.toml.
type entry struct {
	// key is as it was written, and name is as the flag spells it.
	key, name string
	// place is "file:line", and dir is the file's folder.
	place, dir string
	values     []string
	// nested is set when the value is or holds a table, or a list of lists.
	nested bool
	tables []settingsTable
}

// A settingsTable is one [[table]] of a salve.toml, at "file:line".
type settingsTable struct {
	place  string
	fields map[string]any
}

// readSettings returns a file's entries in order. A missing file has none.
func readSettings(path string) ([]entry, error) {
	text, err := textfile.Read(path, maxSettingsBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, cause(err))
	}
	var table map[string]any
	positions, err := lockfile.DecodeTOML(text, &table)
	if located, ok := errors.AsType[*lockfile.Error](err); ok {
		return nil, fmt.Errorf("%s: %w", report.Place(path, located.Line), located.Err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}

	var entries []entry
	inOrder := func(a, b string) int {
		return cmp.Or(cmp.Compare(positions.Line(a), positions.Line(b)), strings.Compare(a, b))
	}
	for _, key := range slices.SortedFunc(maps.Keys(table), inOrder) {
		e := entry{
			key:   key,
			name:  strings.ToLower(strings.ReplaceAll(key, "_", "-")),
			place: report.Place(path, positions.Line(key)),
			dir:   filepath.Dir(path),
		}
		items, ok := table[key].([]any)
		if !ok {
			items = []any{table[key]}
		}
		for i, item := range items {
			switch item := item.(type) {
			case map[string]any:
				e.nested, e.tables = true, append(e.tables, settingsTable{report.Place(path, positions.Line(key, i)), item})
			case []any:
				e.nested = true
			default:
				e.values = append(e.values, strings.TrimSpace(fmt.Sprint(item)))
			}
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// apply sets the entry's flag, unless it is set or the command has no such flag.
func (e entry) apply(flags *pflag.FlagSet) (applied bool, err error) {
	if e.nested {
		return false, fmt.Errorf("%s: %s: give a value or a list of values", e.place, e.key)
	}
	flag := flags.Lookup(e.name)
	if flag == nil || flag.Changed {
		return false, nil
	}
	values := slices.Clone(e.values)
	if slices.Contains(pathSettings, e.name) {
		for i, value := range values {
			if values[i], err = e.resolve(value); err != nil {
				return false, fmt.Errorf("%s: %s: %w", e.place, e.key, err)
			}
		}
	}
	if err := setFlag(flag, values); err != nil {
		return false, fmt.Errorf("%s: %s: %w", e.place, e.key, err)
	}
	return true, nil
}

// resolve makes a path absolute, and leaves a URL or a keyword as it is.
func (e entry) resolve(path string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	if slices.Contains([]string{"", "-", advisory.Default, advisory.None}, path) || filepath.IsAbs(path) || strings.Contains(path, "://") {
		return path, nil
	}
	return filepath.Abs(filepath.Join(e.dir, path))
}
