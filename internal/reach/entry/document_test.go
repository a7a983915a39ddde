package entry

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"salve/internal/deploy"
	"salve/internal/source"
)

func TestADocumentThatMayRunAndCannotBeReadIsAGap(t *testing.T) {
	// UTF-16 with no byte order mark is refused.
	unreadable := func(text string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(strings.Join(strings.Split(text, ""), "\x00") + "\x00")}
	}
	const cell = "```{python}\nimport yaml\n```\n"
	tree, err := source.New(t.Context(), fstest.MapFS{
		"README.md":      unreadable("# Shop\n"),
		"docs/guide.qmd": unreadable(cell),
		"large.Rmd":      {Data: []byte(strings.Repeat("x", MaxFileSize+1))},
		"notebook.md":    unreadable("---\njupytext:\n---\n" + cell),
		"readable.qmd":   {Data: []byte(cell)},
		"unreadable.qmd": unreadable(cell),
	}, source.Options{})
	if err != nil {
		t.Fatal(err)
	}
	deployment, err := deploy.Read(t.Context(), tree)
	if err != nil {
		t.Fatal(err)
	}
	evidence := Find(tree, deployment, Language{CellNames: []string{"python"}, IsTooling: func(file string) bool { return source.IsBelow(file, "docs") }})
	var gaps []string
	for _, absent := range evidence.Absent {
		gaps = append(gaps, absent.Gap.Path)
	}
	if want := []string{"large.Rmd", "notebook.md", "unreadable.qmd"}; !slices.Equal(gaps, want) {
		t.Errorf("the gaps are %q, want %q", gaps, want)
	}
	if len(evidence.Inline) != 1 || evidence.Inline[0].File != "readable.qmd" {
		t.Errorf("the cells are %+v", evidence.Inline)
	}
}
