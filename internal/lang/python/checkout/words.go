package checkout

import (
	"regexp"
	"strings"

	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
)

var (
	// installs matches a command that names packages without running them, up to
	// the end of that command.
	installs = regexp.MustCompile(`\b(?:pip[\d.]*|pipx|pipenv|poetry|uv|pdm|conda|mamba|apt|apt-get|apk|yum|dnf|brew)\s+` +
		`(?:-\S+\s+|pip\s+)*(?:install|uninstall|add|download|wheel)\b(?:[^;&|\n\\]|\\\n|\\)*`)
	comment       = regexp.MustCompile(`(?m)^[ \t]*#.*`)
	entryPoint    = regexp.MustCompile(`^[\w.]+:[\w.]+$`)
	packagingTool = regexp.MustCompile(`^\[tool\.(?:poetry|uv|pdm|hatch|flit|setuptools|mypy|isort|ruff|pytest|coverage|black|pylint|tox)\b`)
)

// words returns the names in a file of this kind.
func (kind fileKind) words(text []byte) []Word {
	found := wordSet{seen: map[Word]bool{}, short: len(text) <= maxListSize}
	if kind != packagingFile {
		program.TemplateNames(text, func(name program.TemplateName) {
			if found.add(Word{name.Text, name.Line, Template}); name.Imported {
				found.add(Word{name.Text, name.Line, EntryPoint})
			}
		})
	}
	if kind == otherFile {
		return found.words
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
	section := ""
	for i, line := range strings.Split(cleaned, "\n") {
		if trimmed := strings.TrimLeft(line, " \t"); strings.HasPrefix(trimmed, "[") {
			section = trimmed
		}
		for word := range strings.FieldsFuncSeq(strings.ReplaceAll(line, ":-", " "), isSeparator) {
			if word = strings.TrimRight(word, ":."); summary.IsName(word) {
				found.addFrom(kind, Word{Text: word, Line: i + 1}, section)
			}
		}
	}
	return found.words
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

// addFrom adds a word under each kind that it can have in a file. section is the
// last line that opened a table.
func (s *wordSet) addFrom(kind fileKind, word Word, section string) {
	as := func(kind WordKind) { s.add(Word{word.Text, word.Line, kind}) }
	isSetting := kind != dataFile
	if kind == packagingFile {
		if entryPoint.MatchString(word.Text) {
			as(EntryPoint)
		}
		// Its other tables name dependencies, which is no use of them.
		isSetting = strings.Contains(section, "scripts") || strings.Contains(section, "tasks")
		if !isSetting && (!strings.HasPrefix(section, "[tool.") || strings.Contains(section, "dependencies") || packagingTool.MatchString(section)) {
			return
		}
	}
	if isSetting || strings.ContainsAny(word.Text, ".:") {
		as(Setting)
	} else if kind == dataFile && s.short {
		as(Data)
	}
}
