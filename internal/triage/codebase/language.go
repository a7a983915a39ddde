package codebase

import (
	"path"
	"strings"
)

// A kind says what a file's lines can prove.
type kind int

const (
	// prose proves nothing. It is the kind of every file that is not known.
	prose kind = iota
	// settings include manifests, templates and shell scripts.
	settings
	sourceCode
)

// A language says how to tell code from comments.
type language struct {
	kind kind
	// lineMarks start a comment that ends with the line.
	lineMarks []string
	// spans are tried in order.
	spans []span
}

// A span is a comment or a string, between two marks.
type span struct {
	open, close string
	comment     bool
	// multiline is set when it can go on past the end of a line.
	multiline bool
}

func block(open, close string) span {
	return span{open: open, close: close, comment: true, multiline: true}
}
func quote(mark string) span     { return span{open: mark, close: mark} }
func longQuote(mark string) span { return span{open: mark, close: mark, multiline: true} }

func languageOf(file string) language {
	name := strings.ToLower(path.Base(file))
	hash, slashes := []string{"#"}, []string{"//"}
	quotes := []span{quote(`"`), quote(`'`)}
	switch stem, _, _ := strings.Cut(name, "."); {
	case name == "gemfile", name == "rakefile":
		name = ".rb"
	case name == "pipfile", name == "procfile", name == "makefile", (stem == "dockerfile" || stem == "containerfile") && path.Ext(name) != ".md":
		name = ".sh"
	}
	switch path.Ext(name) {
	case ".py", ".pyw", ".pyx", ".wsgi":
		return language{sourceCode, hash, append([]span{longQuote(`"""`), longQuote(`'''`)}, quotes...)}
	case ".rb", ".rake", ".ru", ".gemspec":
		return language{sourceCode, hash, append([]span{block("=begin", "=end")}, quotes...)}
	case ".rs":
		// An apostrophe is more often a lifetime than a quote.
		return language{sourceCode, slashes, []span{block("/*", "*/"), {open: `'"`, close: `'`}, longQuote(`"`)}}
	case ".go", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return language{sourceCode, slashes, append([]span{block("/*", "*/"), longQuote("`")}, quotes...)}
	case ".java", ".kt", ".kts", ".scala", ".groovy", ".gradle", ".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".swift":
		return language{sourceCode, slashes, append([]span{block("/*", "*/"), longQuote(`"""`)}, quotes...)}
	case ".json", ".jsonc", ".ipynb", ".mod":
		return language{settings, slashes, []span{block("/*", "*/"), quote(`"`)}}
	case ".xml", ".html", ".htm", ".vue", ".svelte", ".jsp", ".erb", ".j2", ".jinja", ".jinja2", ".mako":
		return language{settings, []string{"//", "##"}, []span{block("<!--", "-->"), block("{#", "#}"), block("<%--", "--%>"), block("<%#", "%>"), block("/*", "*/"), quote(`"`)}}
	case ".toml", ".yml", ".yaml", ".sh", ".bash", ".tf":
		return language{settings, hash, append([]span{longQuote(`"""`)}, quotes...)}
	case ".ini", ".cfg", ".conf", ".properties", ".service":
		return language{kind: settings, lineMarks: []string{"#", ";", "!"}}
	default:
		return language{}
	}
}
