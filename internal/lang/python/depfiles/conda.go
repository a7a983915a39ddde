package depfiles

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

// condaLimit returns the entry for conda's own packages. Their names and builds are
// not those of the Python index, and no advisories describe them.
func condaLimit(f lockfile.File, line, count int) vuln.Unchecked {
	return f.Unchecked(line, "", fmt.Sprintf("salve does not check conda's own packages (%d); create the environment, and pass it with --python-env", count))
}

// isCondaName reports whether a file's name alone makes it a conda environment.
func isCondaName(file string) bool {
	return isYAML(file) && strings.EqualFold(stem(file), "environment")
}

var (
	isYAML = lockfile.Ending(".yml", ".yaml")
	// condaDependencies and condaMark both match an environment file of any name.
	condaDependencies = regexp.MustCompile(`(?m)^dependencies:`)
	condaMark         = regexp.MustCompile(`(?m)^channels:|^\s*- *["']?(pip["']?:|python\b["']?\s*([=<>]|$))`)
	condaName         = regexp.MustCompile(`^(?:.*::)?([\w.-]+)`)
)

// readConda reads the pip sections of conda's environment files.
func (s *scanner) readConda() {
	for _, file := range s.files {
		if !isYAML(file) || lockReader(file) != nil {
			continue
		}
		f, err := s.open(file)
		if err == nil && (!bytes.Contains(f.Text, []byte("dependencies:")) || !condaDependencies.Match(f.Text) || !isCondaName(file) && !condaMark.Match(f.Text)) {
			continue
		}
		var l *list
		if err == nil {
			l, err = parseConda(f)
		}
		switch {
		case err == nil:
			s.result.Files = append(s.result.Files, file)
			expanded, _ := s.expand(l, visit{path: file, dev: s.isDevFile(file)})
			p := s.subproject(s.ownerOf(file))
			p.requirements = append(p.requirements, expanded)
		case isCondaName(file):
			s.fail(s.ownerOf(file), file, err)
		case f.Text != nil:
			s.result.Unchecked = append(s.result.Unchecked, f.Unchecked(0, "", "it looks like a conda environment, but is not plain YAML; render it first"))
		}
	}
}

func parseConda(f lockfile.File) (*list, error) {
	if err := lockfile.CheckConflicts(f.Text); err != nil {
		return nil, err
	}
	documents, err := lockfile.ParseYAML(f.Text)
	if err != nil || len(documents) == 0 {
		return &list{}, err
	}
	// pip's lines are put at their own numbers, as if the rest of the file were blank.
	lines := make([]string, strings.Count(string(f.Text), "\n")+2)
	count := 0
	var sharing []entry
	for _, item := range documents[0].Get("dependencies").Items() {
		if match := condaName.FindStringSubmatch(item.Text()); match != nil && match[1] != "python" && match[1] != "pip" {
			count++
		}
		for _, requirement := range item.Get("pip").Items() {
			text := strings.Join(strings.Fields(strings.Replace(requirement.Text(), "-r file:", "-r ", 1)), " ")
			if at := min(requirement.Line(), len(lines)) - 1; lines[at] == "" {
				lines[at] = text
			} else {
				sharing = append(sharing, entry{at + 1, text})
			}
		}
	}
	l := parseRequirements(lockfile.File{Path: f.Path, Text: []byte(strings.Join(lines, "\n"))})
	for _, e := range sharing {
		l.add(f, e.line, e.text, group{})
	}
	if count > 0 {
		l.faults = append(l.faults, condaLimit(f, documents[0].Get("dependencies").Line(), count))
	}
	return l, nil
}

// isCondaLock matches the locks of pixi and conda-lock.
func isCondaLock(file string) bool {
	name := strings.ToLower(path.Base(file))
	return name == "pixi.lock" || isYAML(name) && strings.Contains(name, "conda-lock")
}

// readCondaLock reads the packages that such a lock takes from the Python index.
func readCondaLock(f lockfile.File) (*lock, error) {
	if err := lockfile.CheckConflicts(f.Text); err != nil {
		return nil, err
	}
	documents, err := lockfile.ParseYAML(f.Text)
	if err != nil {
		return nil, err
	}
	if len(documents) == 0 {
		return nil, lockfile.Truncated(f.Text, "it is empty")
	}
	l, count := &lock{devStated: true}, 0
	for _, item := range append(documents[0].Get("package").Items(), documents[0].Get("packages").Items()...) {
		if !item.Get("pypi").Exists() && item.Get("kind").Text() != "pypi" && item.Get("manager").Text() != "pip" {
			count++
			continue
		}
		e := newLocked(f, item.Line(), item.Get("name").Text(), item.Get("version").Text())
		e.Dev = isDevName(item.Get("category").Text())
		if address := cmp.Or(item.Get("pypi").Text(), item.Get("url").Text(), item.Get("path").Text()); address != "" && !archiveName.MatchString(address) {
			e.origin = originOf(path.Dir(f.Path), address)
		}
		l.entries = append(l.entries, e)
	}
	if count > 0 {
		l.faults = append(l.faults, condaLimit(f, 0, count))
	}
	return l, nil
}

// condaSpec matches a line of "conda list --export".
var condaSpec = regexp.MustCompile(`(?m)^([\w.-]+)=([^=\s]+)=(\S+)[ \t]*$`)

// isCondaExport reports whether a text is conda's list of packages, which is often
// saved as requirements.txt.
func isCondaExport(text []byte) bool {
	return condaSpec.Match(text) || bytes.Contains(text, []byte("conda create --name")) || bytes.Contains(text, []byte("@EXPLICIT"))
}

// parseCondaExport reads the packages in such a list that pip installed.
func parseCondaExport(f lockfile.File) *list {
	l, count := &list{}, 0
	for line := range logicalLines(string(f.Text)) {
		if match := condaSpec.FindStringSubmatch(line.code); match != nil && match[3] == "pypi_0" {
			l.add(f, line.number, match[1]+"=="+match[2], group{})
		} else if strings.Contains(line.code, "==") {
			l.add(f, line.number, line.code, group{})
		} else if line.code != "" && line.code[0] != '@' {
			count++
		}
	}
	for i := range l.declarations {
		l.declarations[i].closed = true
	}
	if count > 0 {
		l.faults = append(l.faults, condaLimit(f, 0, count))
	}
	return l
}
