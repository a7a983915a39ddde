package manager

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/skill/deps/command"
	"salve/internal/source"
)

// A Witness finds out which copies of packages a run of the tests has used. An
// environment that is first on PATH proves nothing: a Makefile may name another
// interpreter, and a tool may keep an environment of its own.
type Witness interface {
	// Watch is called before each run. It removes what an earlier run built from
	// other versions, and returns a runner whose commands leave a record.
	Watch(command.Runner) (command.Runner, error)
	// Uses returns the copies of a package that the last run used. If it saw none,
	// unseen says so, in words that complete "not tested: ".
	Uses(name string) (uses []Use, unseen string)
}

// A Use is one copy of a package that the tests used.
type Use struct {
	// Version is empty if it is not known.
	Version string
	// Place is the environment, folder or file that decided the version.
	Place string
}

// InProject reports whether a path lies in the copy, or in the user's own tree.
func (p Project) InProject(name string) bool {
	return source.Within(p.Root, name) || source.Within(p.Origin, name)
}

// A Record is a folder in which the processes of one test run say what they did.
type Record string

// Record returns the Manager's own.
func (p Project) Record() Record { return Record(filepath.Join(p.Spare, "record")) }

// Path returns the place of a file in the record's folder.
func (r Record) Path(name string) string { return filepath.Join(string(r), name) }

// Reset empties the folder, and puts the scripts in it, by name.
func (r Record) Reset(scripts map[string]string) error {
	if err := os.RemoveAll(string(r)); err != nil {
		return err
	}
	for name, text := range scripts {
		if err := os.MkdirAll(filepath.Dir(r.Path(name)), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(r.Path(name), []byte(text), 0o700); err != nil {
			return err
		}
	}
	return nil
}

// Logs returns the lines of each file named *.log, which is one process's.
func (r Record) Logs() [][]string {
	entries, _ := os.ReadDir(string(r)) // no record is no evidence
	var logs [][]string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".log" {
			continue
		}
		data, _ := os.ReadFile(r.Path(entry.Name()))
		lines := strings.FieldsFunc(string(data), func(c rune) bool { return c == '\n' || c == '\r' })
		if len(lines) > 0 && !slices.ContainsFunc(logs, func(log []string) bool { return slices.Equal(log, lines) }) {
			logs = append(logs, lines)
		}
	}
	return logs
}
