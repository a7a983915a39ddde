package checkout

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

// importLine matches a line of Python that imports, wherever it stands. It may open
// a string of another language, or follow a semicolon.
var importLine = regexp.MustCompile("(?:^|[\"'`;>])\\s*(?:from\\s+(\\w+)[\\w.]*\\s+import\\s+[\\w*(]|import\\s+((?:[\\w.]+(?:\\s+as\\s+\\w+)?\\s*,\\s*)*[\\w.]+(?:\\s+as\\s+\\w+)?)\\s*(?:$|[\"'`#<\\\\]|;\\s*\\w))|" +
	`(?:import_module|__import__|\bimport|\bimportModule|\bpyimport|ImportModule)\(\s*["'](\w+)`)

// importedNames returns the top-level names that a text's lines import.
func importedNames(text []byte) (names []string) {
	for line := range bytes.Lines(text) {
		if !bytes.Contains(line, []byte("mport")) {
			continue
		}
		line = bytes.TrimRight(line[:min(len(line), 2000)], " \n")
		for _, match := range importLine.FindAllSubmatch(line, -1) {
			for name := range strings.SplitSeq(string(match[1])+string(match[2])+string(match[3]), ",") {
				name = strings.TrimSpace(name)
				names = append(names, name[:strings.IndexAny(name+".", ". \t")])
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var (
	// bridges are the words by which code in another language shows that it runs Python.
	bridges = strings.Fields("python Python pyodide reticulate PyImport PyRun pyo3 PyCall py-script pyscript")
	// proseEndings are those of files that show code, and do not run it.
	proseEndings = strings.Fields(".md .markdown .mdx .rst .txt .adoc .qmd .rmd .org .tex .pyi .patch .diff .log .po .pot .snap .map .json .jsonl .csv .tsv .svg")
	pageScript   = regexp.MustCompile(`(?i)<py-script|<script[^>]+type=["']?(text/python|m?py)\b|runPython`)
)

// addEmbedded looks for Python in a file of any other kind, such as a Snakefile, a
// page for PyScript or a stored procedure. Its syntax is not known, so only the names
// in it count, and only if it imports a package that is installed.
func (c *Checkout) addEmbedded(file File, text []byte) {
	ending := strings.ToLower(path.Ext(file.Path))
	switch {
	case !bytes.Contains(text, []byte("mport")), slices.Contains(proseEndings, ending), isDependencyFile(file.Path), isProse(file.Path):
		return
	case (ending == ".html" || ending == ".htm") && !pageScript.Match(text):
		return
	case isForeignSource(file.Path) && ending != ".r" && !slices.ContainsFunc(bridges, func(word string) bool { return bytes.Contains(text, []byte(word)) }):
		return
	}
	// What the file's commands run is read already.
	var read []string
	for _, inline := range c.evidence.Inline {
		if inline.File == file.Path {
			read = append(read, importedNames([]byte(inline.Text))...)
		}
	}
	if file.Imports = slices.DeleteFunc(importedNames(text), func(name string) bool { return slices.Contains(read, name) }); len(file.Imports) > 0 {
		file.Inline, file.Opaque, file.Guessed = string(text), true, true
		c.Code = append(c.Code, file)
	}
}

func isProse(file string) bool {
	base := strings.ToUpper(path.Base(file))
	return slices.ContainsFunc([]string{"README", "CHANGE", "HISTORY", "NEWS", "PKG-INFO", "METADATA"}, func(start string) bool { return strings.HasPrefix(base, start) })
}
