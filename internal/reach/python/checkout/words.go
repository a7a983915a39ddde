package checkout

import (
	"path"
	"regexp"
	"strings"

	"salve/internal/reach/python/program"
	"salve/internal/reach/python/summary"
)

var (
	// installs matches a command that names packages without running them, up to
	// the end of that command.
	installs = regexp.MustCompile(`\b(?:pip[\d.]*|pipx|pipenv|poetry|uv|pdm|conda|mamba|apt|apt-get|apk|yum|dnf|brew)\s+` +
		`(?:-\S+\s+|pip\s+)*(?:install|uninstall|add|download|wheel)\b(?:[^;&|\n\\]|\\\n|\\)*`)
	comment       = regexp.MustCompile(`(?m)^[ \t]*#.*`)
	entryPoint    = regexp.MustCompile(`^[\w.]+:[\w.]+$`)
	packagingTool = regexp.MustCompile(`^\[tool\.(?:poetry|uv|pdm|hatch|flit|setuptools|mypy|isort|ruff|pytest|coverage|black|pylint|tox)\b`)
	// runsFile matches "python [options] file", as a line or as a list.
	runsFile = regexp.MustCompile(`python[\d.]*(?:[\s",]+-[^mc\s",]+)*[\s",]+([\w.$/{][\w.$/{}-]*)`)
	// commandKey matches a setting that holds a command line.
	commandKey = regexp.MustCompile(`(?i)(?:^|[{,])[\s"'-]*(?:[\w.-]*(?:command|cmd|exec|entrypoint|script|start|run|args|daemon|web|worker)[\w.-]*)["']?\s*[:=]`)
)

// words returns the names in a file of this kind.
func (kind fileKind) words(text []byte) []Word {
	found := wordSet{seen: map[Word]bool{}, short: len(text) <= maxListSize}
	if kind != dataFile && kind != packagingFile {
		program.TemplateNames(text, func(name program.TemplateName) {
			if found.add(Word{name.Text, name.Line, Template}); name.Imported {
				found.add(Word{name.Text, name.Line, EntryPoint})
			}
		})
	}
	if kind == templateFile {
		// A word alone on its line may be an item of a list.
		for i, line := range strings.Split(string(text), "\n") {
			if line = strings.TrimSpace(line); found.short && summary.IsName(line) {
				found.add(Word{line, i + 1, Data})
			}
		}
		return found.words
	}
	keepLines := func(match string) string { return strings.Repeat("\n", strings.Count(match, "\n")) }
	cleaned := string(text)
	if kind != dataFile {
		cleaned = installs.ReplaceAllStringFunc(comment.ReplaceAllString(cleaned, ""), keepLines)
	}
	// commandIndent is the indent of the setting whose value is being read as a
	// command, or -1.
	commandIndent := -1
	var at position
	for i, line := range strings.Split(cleaned, "\n") {
		trimmed := strings.TrimLeft(line, " \t")
		if indent := len(line) - len(trimmed); commandKey.MatchString(line) {
			commandIndent = indent
		} else if trimmed != "" && (indent < commandIndent || indent == commandIndent && trimmed[0] != '-') {
			commandIndent = -1
		}
		if strings.HasPrefix(trimmed, "[") {
			at.section = trimmed
		}
		at.command, at.code = commandIndent >= 0, false
		if (at.command || kind == deployFile || kind == scriptFile) && strings.Contains(line, "python") {
			for _, run := range runsFile.FindAllStringSubmatch(line, -1) {
				found.add(Word{path.Base(run[1]), i + 1, RunFile})
			}
		}
		for word := range strings.FieldsFuncSeq(strings.ReplaceAll(line, ":-", " "), isSeparator) {
			word = strings.TrimRight(word, ":.")
			if summary.IsName(word) {
				found.addFrom(kind, Word{Text: word, Line: i + 1}, at)
			}
			at.pass(word)
		}
	}
	return found.words
}

// A position is what comes before a word.
type position struct {
	// section is the last line that opened a table.
	section string
	// command is set within a setting that holds a command line, python among that
	// program's options, module after its -m, and code after its -c.
	command, python, module, code bool
}

func (at *position) pass(word string) {
	option := at.python && strings.HasPrefix(word, "-")
	at.module = word == "-m" || option && strings.HasSuffix(word, "m")
	at.code = at.code || option && strings.HasSuffix(word, "c")
	at.python = option || strings.HasPrefix(word, "python")
}

func isSeparator(r rune) bool {
	return r != '_' && r != '.' && r != ':' && r != '-' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
}

// maxListSize is the size of the largest data file whose plain words may be names.
const maxListSize = 8 << 10

type wordSet struct {
	short bool
	words []Word
	seen  map[Word]bool
}

func (s *wordSet) add(word Word) {
	if key := (Word{Text: word.Text, Kind: word.Kind}); !s.seen[key] {
		s.seen[key] = true
		s.words = append(s.words, word)
	}
}

// addFrom adds a word under each kind that it can have in a file.
func (s *wordSet) addFrom(kind fileKind, word Word, at position) {
	as := func(kind WordKind) { s.add(Word{word.Text, word.Line, kind}) }
	runs := kind == deployFile || kind == scriptFile || at.command
	if kind == packagingFile {
		if entryPoint.MatchString(word.Text) {
			as(EntryPoint)
		}
		// Its other tables name dependencies, which is no use of them.
		runs = strings.Contains(at.section, "scripts") || strings.Contains(at.section, "tasks")
		if !runs && (!strings.HasPrefix(at.section, "[tool.") || strings.Contains(at.section, "dependencies") || packagingTool.MatchString(at.section)) {
			return
		}
	}
	if runs || kind == settingsFile || strings.ContainsAny(word.Text, ".:") {
		as(Setting)
	} else if kind == dataFile && s.short {
		as(Data)
	}
	switch {
	case at.code:
		as(EntryPoint)
		as(Template)
	case at.module:
		as(RunModule)
	case runs:
		// A Procfile's "web:serve" has no space.
		s.add(Word{word.Text[strings.LastIndexByte(word.Text, ':')+1:], word.Line, Command})
	}
}
