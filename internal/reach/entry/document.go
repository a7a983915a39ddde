package entry

import (
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/source"
)

var (
	// cellStart matches the first line of a cell that a renderer runs, in Quarto, R
	// Markdown, MyST and Org: the language is its first group.
	cellStart = regexp.MustCompile("(?i)^\\s*(?:(?:```+|~~~+)\\s*\\{(?:code-cell\\}\\s*)?\\.?|#\\+begin_src\\s+)(\\w+)")
	// plainStart matches a plain fence, which runs in a document that is a notebook.
	plainStart = regexp.MustCompile("^\\s*```+\\s*(\\w+)")
	cellEnd    = regexp.MustCompile("(?i)^\\s*(```+|~~~+|#\\+end_src)\\s*$")
)

// readDocuments finds the code in documents whose cells are run.
func (f *finder) readDocuments() {
	for _, file := range f.tree.Files {
		ending := strings.ToLower(path.Ext(file))
		if !slices.Contains([]string{".qmd", ".rmd", ".md", ".myst", ".org", ".pmd"}, ending) {
			continue
		}
		raw, err := f.tree.Text(file, MaxFileSize)
		if err != nil {
			f.addUnreadDocument(file, ending, err)
			continue
		}
		text := string(raw)
		isNotebook := hasNotebookHeader(text) || ending == ".pmd"
		if ending == ".md" && !isNotebook && !strings.Contains(text, "{code-cell}") && !f.Production[file] {
			continue
		}
		var code strings.Builder
		inCell := false
		for line := range strings.Lines(text) {
			start := cellStart.FindStringSubmatch(line)
			if start == nil && (isNotebook || f.Production[file]) {
				start = plainStart.FindStringSubmatch(line)
			}
			switch {
			case inCell && !cellEnd.MatchString(line):
				code.WriteString(strings.TrimSuffix(line, "\n"))
			case inCell:
				inCell = false
			case start != nil:
				inCell = slices.Contains(f.CellNames, strings.ToLower(start[1]))
			}
			code.WriteByte('\n')
		}
		stage := deploy.Manual
		if f.isTooling(file) {
			stage = deploy.Develop
		}
		f.addInline(file, 1, code.String(), stage)
	}
}

// headerBytes is how far into a document its header is looked for.
const headerBytes = 1000

func hasNotebookHeader(text string) bool {
	head := text[:min(len(text), headerBytes)]
	return strings.HasPrefix(head, "---") && holds(head, []string{"jupytext:", "kernelspec:", "jupyter:", "marimo-version:"})
}

// addUnreadDocument records a gap, unless only development would run the document, or it is
// Markdown that nothing starts and whose start shows no header, as every notebook has.
func (f *finder) addUnreadDocument(file, ending string, cause error) {
	if f.isTooling(file) || ending == ".md" && !f.Production[file] && f.lacksHeader(file) {
		return
	}
	gap := &source.Gap{Path: file, Kind: source.Unreadable, Why: "may hold cells that run, and cannot be read: " + cause.Error()}
	f.Absent = append(f.Absent, Absence{Path: file, Gap: gap})
}

// lacksHeader is false unless a file's first bytes can be had, and start no "---". The longest
// start is that of UTF-32: a byte order mark and a dash, of four bytes each.
func (f *finder) lacksHeader(name string) bool {
	file, err := f.tree.FS().Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 8))
	return err == nil && !slices.Contains(start, '-')
}
