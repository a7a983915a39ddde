package program

import (
	"bytes"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/textfile"
)

// MaxTextSize is the size of the largest data file that is searched for names.
const MaxTextSize = 2 << 20

var templateSuffixes = []string{
	".html", ".htm", ".xhtml", ".xml", ".txt", ".jinja", ".jinja2", ".j2", ".tmpl", ".tpl", ".template",
	".mako", ".mak", ".pt", ".zpt", ".njk", ".twig", ".tex", ".kml",
}

// IsTemplate reports whether a file's name or folder says that it is a template.
func IsTemplate(file string) bool {
	return slices.Contains(templateSuffixes, strings.ToLower(path.Ext(file))) || strings.HasSuffix(file, "_t") ||
		strings.Contains("/"+file, "/templates/") && !IsSource(file)
}

// A TemplateName is a dotted name in a template's code.
type TemplateName struct {
	Text string
	Line int
	// Imported is set when that code imports, as a Mako template's can.
	Imported bool
}

// TemplateNames calls visit for each name in a template.
func TemplateNames(text []byte, visit func(TemplateName)) {
	if !bytes.ContainsAny(text, "{%") {
		return
	}
	line, passed := 1, 0
	for start, end := range templateCode(text) {
		line += bytes.Count(text[passed:start], []byte("\n"))
		passed = start
		code := text[start:end]
		imports := code[0] == '<' && bytes.Contains(code, []byte("import"))
		for _, name := range dottedName.FindAll(code, -1) {
			visit(TemplateName{string(name), line, imports})
		}
	}
}

// TemplateNames returns the names in the code of a dependency's templates.
func (o *Owner) TemplateNames() []string {
	var names []string
	for _, file := range o.Dist.Files {
		if !IsTemplate(file) {
			continue
		}
		// One that cannot be read cannot be rendered either.
		if text, err := textfile.Read(filepath.Join(o.Root, filepath.FromSlash(file)), MaxSourceSize); err == nil {
			TemplateNames(text, func(name TemplateName) { names = append(names, name.Text) })
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
