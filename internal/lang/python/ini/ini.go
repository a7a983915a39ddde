// Package ini reads the dialect of Python's configparser, as in pip.conf and
// setup.cfg.
package ini

import (
	"cmp"
	"fmt"
	"strings"

	"salve/internal/lists"
)

// A File maps a section and a key to a value. Keys keep their letter case, and
// a value's continuation lines are joined with "\n".
type File map[string]map[string]string

// An Option is a key with the lines of its value that are not empty.
type Option struct {
	Section, Key string
	Values       []Line
}

// A Line is a part of a value, without the space around it.
type Line struct {
	Number int
	Text   string
}

// Options reads text in order. On a bad line it returns the rest of the file as well
// as an error, which does not quote the line, since that may hold a password.
func Options(text string) (options []Option, err error) {
	section, keyIndent, number := "", -1, 0
	for raw := range strings.Lines(text) {
		number++
		line := strings.TrimSpace(raw)
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		switch at := strings.IndexAny(line, "=:"); {
		case line == "" || line[0] == '#' || line[0] == ';':
			continue
		case keyIndent >= 0 && indent > keyIndent:
		case line[0] == '[' && strings.Contains(line, "]"):
			section, keyIndent = strings.TrimSpace(line[1:strings.LastIndex(line, "]")]), -1
			continue
		case at > 0 && section != "":
			options = append(options, Option{Section: section, Key: strings.TrimSpace(line[:at])})
			line, keyIndent = strings.TrimSpace(line[at+1:]), indent
		default:
			err = cmp.Or(err, fmt.Errorf(`line %d: expected "[section]", or "key = value" under one`, number))
			continue
		}
		if last := &options[len(options)-1]; line != "" {
			last.Values = append(last.Values, Line{number, line})
		}
	}
	return options, err
}

// Parse is [Options], by section and key. Of a repeated key the last counts.
func Parse(text string) (File, error) {
	options, err := Options(text)
	file := File{}
	for _, o := range options {
		if file[o.Section] == nil {
			file[o.Section] = map[string]string{}
		}
		lines := lists.Map(o.Values, func(line Line) string { return line.Text })
		file[o.Section][o.Key] = strings.Join(lines, "\n")
	}
	return file, err
}
