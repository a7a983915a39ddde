package depfiles

import (
	"cmp"
	"errors"
	"iter"
	"path"
	"regexp"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pep508"
	"salve/internal/vuln"
)

var (
	generatedHeader = regexp.MustCompile(`(?i)generated (by|via|with) (pip-compile|uv|pdm|rye)`)
	eggFragment     = regexp.MustCompile(`[#&]egg=([A-Za-z0-9][A-Za-z0-9._-]*)`)
	leadingName     = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9._-]*)\s*([=<>!~\[;]|$)`)
	option          = regexp.MustCompile(`^(--[a-z-]+|-[a-z])[\s=]*(.*)$`)
	hashOption      = regexp.MustCompile(`--hash[\s=]+(\w+:\w+)`)
)

// parseRequirements reads one file in pip's format, without its includes.
func parseRequirements(f lockfile.File) *list {
	l := &list{}
	var notes annotations
	generated := false
	for line := range logicalLines(string(f.Text)) {
		before := len(l.declarations)
		switch {
		case line.code == "":
			generated = generated || before == 0 && generatedHeader.MatchString(line.comment)
		case line.code[0] == '-':
			l.readOption(f, line)
		default:
			l.readRequirement(f, line.number, line.code)
		}
		if line.code != "" {
			notes = annotations{attached: len(l.declarations) > before}
		}
		if notes.attached {
			notes.read(&l.declarations[len(l.declarations)-1], line.comment)
		}
	}
	generated = generated || isAnnotated(l.declarations)
	for i := range l.declarations {
		d := &l.declarations[i]
		_, pinned := d.pin()
		// In hash mode pip installs nothing that the file leaves out.
		d.closed = pinned && (generated || len(d.hashes) > 0)
		d.direct = d.direct || !pinned || strings.EqualFold(path.Ext(f.Path), ".in")
	}
	return l
}

type logicalLine struct {
	number        int
	code, comment string
}

// logicalLines joins continued lines and splits off comments.
func logicalLines(text string) iter.Seq[logicalLine] {
	return func(yield func(logicalLine) bool) {
		var joined strings.Builder
		number, start := 0, 0
		for line := range strings.Lines(text + "\n\n") {
			number++
			code, comment := cutComment(strings.TrimRight(invisible.Replace(line), " \t\n"))
			code, continued := strings.CutSuffix(strings.TrimRight(code, " \t"), `\`)
			if start == 0 {
				start = number
			}
			joined.WriteString(code)
			if continued {
				continue
			}
			if !yield(logicalLine{start, strings.TrimSpace(joined.String()), comment}) {
				return
			}
			joined.Reset()
			start = 0
		}
	}
}

// invisible clears what pasting and concatenating files leave behind.
var invisible = strings.NewReplacer("\uFEFF", "", "\u200B", "", "\u00A0", " ", "\x1A", "", "\x00", "")

// cutComment cuts at a "#" that starts a word. Others are URL fragments.
func cutComment(line string) (code, comment string) {
	for i := range len(line) {
		if line[i] == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') {
			return line[:i], line[i+1:]
		}
	}
	return line, ""
}

func (l *list) readOption(f lockfile.File, line logicalLine) {
	var name, value string
	if parts := option.FindStringSubmatch(line.code); parts != nil {
		name, value = parts[1], strings.Trim(parts[2], `"'`)
	}
	at := vuln.Location{File: f.Path, Line: line.number}
	switch name {
	case "-r", "--requirement":
		l.includes = append(l.includes, include{Location: at, target: value})
	case "-c", "--constraint":
		l.includes = append(l.includes, include{Location: at, target: value, constraint: true})
	case "-e", "--editable":
		l.readRequirement(f, line.number, value)
	case "-i", "--index-url", "--extra-index-url", "-f", "--find-links", "--trusted-host", "--no-index", "--pre":
		l.readIndexes(line.code)
	case "--no-binary", "--only-binary", "--prefer-binary", "--require-hashes", "--use-feature",
		"--allow-external", "--allow-unverified", "--allow-all-external", "--no-use-wheel":
	default:
		l.faults = append(l.faults, f.Fault(line.number, "",
			"not an option that a requirements file can have on a line of its own; correct or remove the line"))
	}
}

var indexOption = regexp.MustCompile(`(?:^|\s)(?:-i|-f|--index-url|--extra-index-url|--find-links)[\s=]*["']?([^\s"']+)`)

func (l *list) readIndexes(code string) {
	for _, match := range indexOption.FindAllStringSubmatch(code, -1) {
		l.indexes = append(l.indexes, privateIndexes(match[1])...)
	}
}

func (l *list) readRequirement(f lockfile.File, line int, code string) {
	text, options := code, ""
	if at := strings.Index(strings.ReplaceAll(code, "\t", " "), " --"); at >= 0 {
		text, options = code[:at], code[at:]
	}
	d, err := parseRequirement(f, line, text)
	if err != nil {
		l.faults = append(l.faults, invalid(f, line, text, err))
		return
	}
	for _, match := range hashOption.FindAllStringSubmatch(options, -1) {
		d.hashes = append(d.hashes, strings.ToLower(match[1]))
	}
	l.declarations = append(l.declarations, d)
}

// parseRequirement reads PEP 508, and also pip's bare URLs and paths.
func parseRequirement(f lockfile.File, line int, text string) (declaration, error) {
	d := declaration{Location: vuln.Location{File: f.Path, Line: line}}
	text = strings.TrimSpace(strings.TrimPrefix(text, "-e "))
	base := path.Dir(f.Path)
	if isRequirementsFolder(path.Base(base)) {
		// pip takes paths from where it runs, which is above such a folder.
		base = path.Dir(base)
	}
	if target := bareTarget(text); target != "" {
		if egg := eggFragment.FindStringSubmatch(text); egg != nil {
			d.Name = ecosystem.PyPI.Normalize(egg[1])
		} else if name := path.Base(target); strings.HasSuffix(name, ".whl") {
			name, _, _ = strings.Cut(name, "-")
			d.Name = ecosystem.PyPI.Normalize(name)
		}
		d.origin = originOf(base, target)
		return d, nil
	}
	var err error
	if d.Requirement, err = pep508.Parse(text); err != nil {
		return d, err
	}
	if d.URL != "" {
		d.origin = originOf(base, d.URL)
	} else if strings.Contains(d.Specifier, "${") {
		return d, errors.New("its version is a variable")
	}
	return d, nil
}

// bareTarget returns the URL or path that text is, or "" if it starts with a name.
func bareTarget(text string) string {
	if vcsURL.MatchString(text) {
		return text
	}
	head := text
	if end := strings.IndexAny(text, " \t[;@=<>!~("); end >= 0 {
		head = text[:end]
	}
	switch {
	case strings.Contains(head, "://"):
		return strings.Fields(text)[0]
	case strings.HasPrefix(head, "."), strings.ContainsAny(head, `/\`), archiveName.MatchString(head) && strings.Contains(head, "-"):
		return head
	}
	return ""
}

func invalid(f lockfile.File, line int, text string, err error) vuln.Unchecked {
	name := ""
	if match := leadingName.FindStringSubmatch(text[:min(len(text), 200)]); match != nil {
		name = ecosystem.PyPI.Normalize(match[1])
	}
	if strings.Contains(text, "${") {
		return f.Unchecked(line, name, "it depends on an environment variable, which salve does not expand; write the value out")
	}
	why := ""
	if strings.HasPrefix(text, "<<<<<<<") || strings.HasPrefix(text, "=======") || strings.HasPrefix(text, ">>>>>>>") {
		why = "merge-conflict marker; finish the merge, then run salve again"
	}
	return f.Fault(line, name, cmp.Or(why, "not a valid requirement: "+err.Error()+"; correct the line"))
}
