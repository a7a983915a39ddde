package checkout

import (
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
	comment    = regexp.MustCompile(`(?m)^[ \t]*#.*`)
	entryPoint = regexp.MustCompile(`^[\w.]+:[\w.]+$`)
	// commandKey matches a setting that holds a command line.
	commandKey = regexp.MustCompile(`(?i)^[\s"'-]*(?:[\w.-]*(?:command|cmd|exec|entrypoint|script|start|run|args|daemon|web|worker)[\w.-]*)["']?\s*[:=]`)
)

// words returns the names in a file of this kind.
func (kind fileKind) words(text []byte) []Word {
	found := wordSet{seen: map[Word]bool{}}
	if kind == templateFile || kind == settingsFile {
		program.TemplateNames(text, func(name program.TemplateName) {
			if found.add(Word{name.Text, name.Line, Template}); name.Imported {
				found.add(Word{name.Text, name.Line, EntryPoint})
			}
		})
	}
	if kind == templateFile {
		return found.words
	}
	keepLines := func(match string) string { return strings.Repeat("\n", strings.Count(match, "\n")) }
	cleaned := string(text)
	if kind != dataFile {
		cleaned = installs.ReplaceAllStringFunc(comment.ReplaceAllString(cleaned, ""), keepLines)
	}
	// commandIndent is the indent of the setting whose value is being read as a
	// command, or -1.
	commandIndent, previous := -1, ""
	for i, line := range strings.Split(cleaned, "\n") {
		trimmed := strings.TrimLeft(line, " \t")
		if indent := len(line) - len(trimmed); kind == settingsFile && commandKey.MatchString(line) {
			commandIndent = indent
		} else if trimmed != "" && (indent < commandIndent || indent == commandIndent && trimmed[0] != '-') {
			commandIndent = -1
		}
		for word := range strings.FieldsFuncSeq(line, isSeparator) {
			word = strings.TrimRight(word, ":.")
			if summary.IsName(word) {
				found.addFrom(kind, Word{Text: word, Line: i + 1}, previous, commandIndent >= 0)
			}
			previous = word
		}
	}
	return found.words
}

func isSeparator(r rune) bool {
	return r != '_' && r != '.' && r != ':' && r != '-' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
}

type wordSet struct {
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
func (s *wordSet) addFrom(kind fileKind, word Word, previous string, inCommand bool) {
	as := func(kind WordKind) { s.add(Word{word.Text, word.Line, kind}) }
	dotted := strings.ContainsAny(word.Text, ".:")
	switch kind {
	case packagingFile:
		if entryPoint.MatchString(word.Text) {
			as(EntryPoint)
		}
	case dataFile:
		if dotted {
			as(Setting)
		}
	default:
		as(Setting)
		if previous == "-m" {
			as(RunModule)
		} else if kind != settingsFile || inCommand {
			as(Command)
		}
	}
}
