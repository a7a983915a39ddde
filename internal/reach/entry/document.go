package entry

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/deploy"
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
		text := string(raw)
		head := text[:min(len(text), 1000)]
		isNotebook := strings.HasPrefix(head, "---") && holds(head, []string{"jupytext:", "kernelspec:", "jupyter:", "marimo-version:"}) || ending == ".pmd"
		if err != nil || ending == ".md" && !isNotebook && !strings.Contains(text, "{code-cell}") && !f.Production[file] {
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
