// Package ini reads the dialect of Python's configparser, as in pip.conf and
// setup.cfg.
package ini

import (
	"fmt"
	"strings"
)

// A File maps a section and a key to a value. Keys keep their letter case, and
// a value's continuation lines are joined with "\n".
type File map[string]map[string]string

// Parse reads text. On a bad line it returns the rest of the file as well as
// an error, which does not quote the line, since that may hold a password.
func Parse(text string) (File, error) {
	values := map[[2]string][]string{}
	var err error
	var section, key string
	keyIndent, number := 0, 0
	for raw := range strings.Lines(text) {
		number++
		line := strings.TrimSpace(raw)
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		at := strings.IndexAny(line, "=:")
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case key != "" && indent > keyIndent:
			values[[2]string{section, key}] = append(values[[2]string{section, key}], line)
		case line[0] == '[' && strings.Contains(line, "]"):
			section, key = strings.TrimSpace(line[1:strings.LastIndex(line, "]")]), ""
		case at > 0 && section != "":
			key, keyIndent = strings.TrimSpace(line[:at]), indent
			values[[2]string{section, key}] = []string{line[at+1:]}
		case err == nil:
			err = fmt.Errorf(`line %d: expected "[section]", or "key = value" under one`, number)
		}
	}
	file := File{}
	for at, lines := range values {
		if file[at[0]] == nil {
			file[at[0]] = map[string]string{}
		}
		file[at[0]][at[1]] = strings.TrimSpace(strings.Join(lines, "\n"))
	}
	return file, err
}
