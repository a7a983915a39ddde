package depfiles

import (
	"bytes"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/python/pep508"
	"salve/internal/lists"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

// maxUnnamedSize is the size in bytes of the largest file that is tried as a
// requirements file without a name or a command that says it is one.
const maxUnnamedSize = 2 << 20

var (
	listEndings = []string{"", ".txt", ".in", ".pip", ".lock", ".list", ".lst", ".req", ".reqs", ".deps", ".freeze", ".frozen", ".pins"}
	// versionedLine matches a line that starts as a requirement with a version does.
	versionedLine = regexp.MustCompile(`(?m)^[A-Za-z][\w.-]*(\[[\w,. -]*\])? ?(==|>=|~=) ?\d`)
	// helmLock matches the requirements.lock of a Helm chart.
	helmLock = regexp.MustCompile(`(?m)^(dependencies|digest):`)
	// otherManagers name the lists of packages that are not Python's.
	otherManagers = strings.Fields("apt deb debian ubuntu rpm yum dnf apk alpine brew system os r npm node gem ansible galaxy")
)

// mayBeList reports whether a file's name leaves open that it lists requirements,
// as deps.txt and requirements.prod do.
func mayBeList(file string) bool {
	name := strings.ToLower(path.Base(file))
	return slices.Contains(listEndings, path.Ext(name)) || strings.Contains(stem(name), "requirements") && !isYAML(name) &&
		!slices.Contains([]string{".py", ".md", ".rst", ".html", ".sh", ".bak", ".orig", ".rej", ".old"}, path.Ext(name))
}

// isList reports whether a text is a requirements file by its content: some line
// has a version, and hardly any is anything else than a requirement.
func isList(f lockfile.File) bool {
	if !bytes.Contains(f.Text, []byte("=")) || bytes.HasPrefix(f.Text, []byte("#!")) {
		return false
	}
	start := f.Text[:min(len(f.Text), 16<<10)]
	if !versionedLine.Match(start) && !bytes.Contains(start, []byte("conda create --name")) {
		return false
	}
	l := parseRequirements(f)
	return isCondaExport(start) || len(l.faults)*5 <= len(l.declarations) && slices.ContainsFunc(l.declarations, func(d declaration) bool {
		_, err := pep508.ParseVersion(strings.TrimLeft(strings.Split(d.Specifier, ",")[0], "=<>~! "))
		return err == nil
	})
}

// isOtherList reports whether a file that is named like a requirements file is
// something else: a Helm chart's lock, another package manager's list, or prose.
// It lists the latter two as unchecked.
func (s *scanner) isOtherList(file string) bool {
	f, err := s.open(file)
	if err != nil || len(s.installedBy[file]) > 0 {
		return false
	}
	if helmLock.Match(f.Text) {
		return true
	}
	nameWords := words(stem(file))
	forOthers := lists.Overlap(nameWords, otherManagers)
	if plain := strings.EqualFold(path.Base(file), "requirements.txt"); plain && !lockfile.IsForDevelopers(file) || versionedLine.Match(f.Text) {
		return false
	}
	l := parseRequirements(f)
	isProse := len(l.faults) > 2 && len(l.faults) > len(l.declarations)+len(l.includes)
	if forOthers || isProse {
		s.result.Unchecked = append(s.result.Unchecked, f.Unchecked(0, "", "it does not look like a list of Python packages; if it is one, pass it with --requirements"))
	}
	return forOthers || isProse
}

// readUnnamed reads the files that only their content shows to be requirements
// files. Nothing is known to install them, so they change no subproject's versions.
func (s *scanner) readUnnamed() {
	for _, file := range s.files {
		if s.parsed[file] != nil || !mayBeList(file) || Matches(file) {
			continue
		}
		text, err := s.Tree.Text(file, maxUnnamedSize)
		if errors.Is(err, textfile.ErrEncoding) && path.Ext(file) != "" && path.Ext(file) != ".lock" {
			s.result.Unchecked = append(s.result.Unchecked, vuln.Unchecked{File: file, Why: "it may list requirements, but " + err.Error()})
		}
		if err != nil || !isList(lockfile.File{Path: file, Text: text}) {
			continue
		}
		dev := s.isDevFile(file) || lockfile.IsForDevelopers(file)
		if strings.Contains(strings.ToLower(file), "constraint") {
			s.addPossibleConstraints(s.ownerOf(file), file, dev)
			continue
		}
		l, err := s.requirementsFile(file)
		if err != nil {
			continue
		}
		expanded, _ := s.expand(l, visit{path: file, dev: dev})
		for i := range expanded.faults {
			expanded.faults[i].Fault = false
		}
		// A list of vendored copies is complete, and one among tests is likely their input.
		if lockfile.VendorFolder(file) != "" || lockfile.IsTestInput(file) {
			expanded.declarations = slices.DeleteFunc(expanded.declarations, func(d declaration) bool { _, pinned := d.pin(); return !pinned })
			for i := range expanded.declarations {
				expanded.declarations[i].closed = true
			}
		}
		p := s.looseSubproject(path.Dir(file), "it is listed in a file that no known command installs")
		p.requirements = append(p.requirements, expanded)
	}
}
