package program

import (
	"bytes"
	"regexp"
)

// A Filter is one application of a template filter, as in {{ post.body|urlize }}.
type Filter struct {
	Name string
	// Operand is the dotted name that the value starts as.
	Operand string
	// Shortened is set if an earlier filter cuts the value down, or makes something else of it.
	Shortened bool
	Line      int
}

var (
	filterChain = regexp.MustCompile(`([A-Za-z_][\w.]*)(?:\[[^\]]*\]|\([^()]*\))*((?:\s*\|\s*\w+(?::(?:"[^"]*"|'[^']*'|[\w.]+)|\([^()]*\))?)+)`)
	filterName  = regexp.MustCompile(`\|\s*(\w+)`)
	shortens    = regexp.MustCompile(`^(slice|truncate\w*|length|count|first|last|date|time\w*|int|float|yesno|slugify)$`)
	inclusion   = regexp.MustCompile(`^\{%-?\s*(?:include|extends|import|from)\s+["']([^"']+)["']`)
)

// TemplateParts returns the filters that a Django or Jinja template applies, and the templates that it takes in.
func TemplateParts(text []byte) (filters []Filter, includes []string) {
	line, passed := 1, 0
	for start, end := range templateCode(text) {
		line += bytes.Count(text[passed:start], []byte("\n"))
		passed = start
		code := text[start:end]
		if match := inclusion.FindSubmatch(code); match != nil {
			includes = append(includes, string(match[1]))
		}
		if code[0] != '{' || !bytes.Contains(code, []byte("|")) {
			continue
		}
		for _, chain := range filterChain.FindAllSubmatch(code, -1) {
			shortened := false
			for _, name := range filterName.FindAllSubmatch(chain[2], -1) {
				filters = append(filters, Filter{string(name[1]), string(chain[1]), shortened, line})
				shortened = shortened || shortens.Match(name[1])
			}
		}
	}
	return filters, includes
}
