package depfiles

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"salve/internal/inventory"
	"salve/internal/lists"
	"salve/internal/vuln"
)

// maxFaults is how many of one file's bad lines are listed one by one.
const maxFaults = 50

// requirementsFile parses a file once, however many others include it.
func (s *scanner) requirementsFile(file string) (*list, error) {
	if l, ok := s.parsed[file]; ok {
		return l, nil
	}
	f, err := s.open(file)
	if err != nil {
		return nil, err
	}
	l := parseRequirements(f)
	if len(l.faults) > 0 && isCondaExport(f.Text) {
		l = parseCondaExport(f)
	}
	if len(l.faults) > maxFaults {
		why := fmt.Sprintf("this line and %d later ones are not valid either; if this is no requirements file, pass over it with --exclude", len(l.faults)-maxFaults-1)
		l.faults = append(l.faults[:maxFaults], f.Fault(l.faults[maxFaults].Line, "", why))
	}
	s.parsed[file] = l
	if slices.ContainsFunc(l.faults, func(u vuln.Unchecked) bool { return u.Fault }) && len(l.declarations)+len(l.includes) == 0 {
		s.result.Unreadable = append(s.result.Unreadable, file)
	} else {
		s.result.Files = append(s.result.Files, file)
	}
	l.includes = append(l.includes, s.constraintsOn(file)...)
	return l, nil
}

// An expansion gathers a list and all that it pulls in.
type expansion struct {
	*scanner
	into    list
	visited map[visit]bool
}

// A visit is a file or a folder in one role.
type visit struct {
	path            string
	constraint, dev bool
}

// expand returns l with its includes, and the requirements of the project's
// own folders that it installs. It also returns what it visited.
func (s *scanner) expand(l *list, as visit) (*list, map[visit]bool) {
	e := expansion{scanner: s, visited: map[visit]bool{as: true}}
	e.absorb(l, as)
	indexes := lists.Set(e.into.indexes)
	e.into.indexes = indexes
	for i, d := range e.into.declarations {
		if d.indexes == nil {
			e.into.declarations[i].indexes = indexes
		}
	}
	return &e.into, e.visited
}

func (e *expansion) absorb(l *list, as visit) {
	for _, fault := range l.faults {
		fault.Dev = fault.Dev || as.dev
		e.into.faults = append(e.into.faults, fault)
	}
	e.into.computed = append(e.into.computed, l.computed...)
	e.into.readsFiles = e.into.readsFiles || l.readsFiles
	e.into.indexes = append(e.into.indexes, l.indexes...)
	e.into.constraints = append(e.into.constraints, l.constraints...)
	for _, d := range l.declarations {
		if as.constraint {
			e.into.constraints = append(e.into.constraints, d)
			continue
		}
		d.dev = d.dev || as.dev
		e.into.declarations = append(e.into.declarations, d)
		if d.origin.folder != "" {
			e.installFolder(visit{path: d.origin.folder, dev: d.dev})
		}
	}
	for _, inc := range l.includes {
		if err := e.follow(inc, as); err != nil {
			e.into.faults = append(e.into.faults, vuln.Unchecked{
				File: inc.File, Line: inc.Line, Why: err.Error(), Fault: errors.Unwrap(err) != nil && inventory.Explain(inc.File, err).Fault, Dev: as.dev || inc.dev,
			})
		}
	}
}

// follow absorbs an included file. Its error wraps a cause only where it tried to
// read one.
func (e *expansion) follow(inc include, from visit) error {
	target := strings.ReplaceAll(inc.target, `\`, "/")
	switch {
	case inc.file != "":
	case strings.Contains(target, "://"):
		return errors.New("it includes a URL, which salve does not fetch; save that file in the project")
	case strings.Contains(target, "${"):
		return errors.New("the included file's name depends on an environment variable; write it out")
	case isAbsolute(target):
		return fmt.Errorf("it includes %.200q, which is outside the project; name that file with --requirements", target)
	}
	file := cmp.Or(inc.file, path.Join(path.Dir(inc.File), target))
	// A file that production may install by itself is not dev, whoever includes it.
	as := visit{path: file, constraint: inc.constraint || from.constraint, dev: inc.dev || from.dev && e.isDevFile(file)}
	if e.visited[as] {
		return nil
	}
	e.visited[as] = true
	l, err := e.requirementsFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("it includes %.200q, but that %w; correct the path", target, fs.ErrNotExist)
	} else if err != nil {
		return fmt.Errorf("it includes %.200q, which cannot be read: %w", target, err)
	}
	e.absorb(l, as)
	return nil
}

func (e *expansion) installFolder(as visit) {
	if e.visited[as] {
		return
	}
	e.visited[as] = true
	for _, manifest := range e.manifests[as.path] {
		installed := *manifest
		installed.declarations = slices.DeleteFunc(slices.Clone(manifest.declarations), func(d declaration) bool { return d.dev })
		installed.includes = slices.DeleteFunc(slices.Clone(manifest.includes), func(inc include) bool { return inc.dev })
		// The folder's own subproject says whether anything covers these.
		installed.computed = nil
		e.absorb(&installed, as)
	}
}
