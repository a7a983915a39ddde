package deploy

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// A scope is all that is known at the place where a command stands. It is copied
// freely: its maps and slices are replaced, and never changed.
type scope struct {
	file, origin string
	line         int
	stage        Stage
	dir          string
	container    container
	// env holds each variable's last value, and earlier those that it may still
	// have since the last was set in a branch.
	env     map[string]string
	earlier map[string][]string
	// args are the script's arguments, or nil if they are not known.
	args  []string
	depth int
}

const (
	maxVariables    = 500
	maxValue        = 8 << 10
	maxAlternatives = 8
)

func newScope(file string, stage Stage) scope {
	return scope{file: file, origin: file, line: 1, stage: stage, dir: path.Dir(file)}
}

// at returns the scope for a line of the same file.
func (s scope) at(line int) scope {
	s.line = line
	return s
}

// inside returns the scope for the start of a file that a command here starts.
func (s scope) inside(file string) scope {
	s.file, s.line, s.depth = file, 1, s.depth+1
	return s
}

// set gives a variable a value. If the assignment may not happen, the former
// value is kept as an alternative.
func (s *scope) set(name, value string, certain bool) {
	former, known := s.env[name]
	if len(value) > maxValue || !known && len(s.env) >= maxVariables {
		return
	}
	s.env = withEntry(s.env, name, value)
	switch others := s.earlier[name]; {
	case certain && len(others) > 0:
		s.earlier = withEntry(s.earlier, name, nil)
	case !certain && known && former != value && len(others) < maxAlternatives && !slices.Contains(others, former):
		s.earlier = withEntry(s.earlier, name, append(slices.Clip(others), former))
	}
}

func withEntry[V any](old map[string]V, key string, value V) map[string]V {
	changed := make(map[string]V, len(old)+1)
	maps.Copy(changed, old)
	changed[key] = value
	return changed
}

// chdir handles "cd" and its like.
func (r *reader) chdir(s *scope, to string) {
	if strings.Contains(to, "${") {
		return
	}
	if s.container.workdir != "" {
		s.container.workdir = s.container.absolute(to)
		to = s.container.workdir
	}
	if found := r.resolve(s.place(), to, r.tree.HasFolder); len(found) == 1 {
		s.dir = found[0]
	}
}

func (s scope) place() Command {
	return Command{Env: s.env, Stage: s.stage, File: s.file, Line: s.line, Origin: s.origin, Dir: s.dir, container: s.container}
}
