package summary

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"salve/internal/reach/fixdiff"
)

var (
	scriptExtensions    = []string{".js", ".cjs", ".mjs"}
	compiledExtensions  = []string{".jsx", ".ts", ".tsx", ".cts", ".mts", ".es6"}
	componentExtensions = []string{".vue", ".svelte", ".astro"}
	// foreignExtensions are languages of which only the imports and words are read.
	foreignExtensions = []string{".coffee", ".mdx", ".marko", ".gjs", ".gts", ".riot", ".civet", ".imba"}

	// Extensions are those of the files that hold code, in the order that imports try them.
	Extensions = slices.Concat(scriptExtensions, compiledExtensions, componentExtensions, foreignExtensions)
)

// IsCode reports whether a file's name is that of code that can run.
func IsCode(file string) bool {
	return slices.Contains(Extensions, strings.ToLower(path.Ext(file))) &&
		!strings.HasSuffix(file, ".d.ts") && !strings.HasSuffix(file, ".d.cts") && !strings.HasSuffix(file, ".d.mts")
}

// IsScript reports whether loading a file runs it. Node takes a file with no extension for code.
func IsScript(file string) bool { return IsCode(file) || IsPage(file) || path.Ext(file) == "" }

// Of summarises a file. One that does not parse is taken to use all of every
// module that it seems to import.
func Of(file string, text []byte) *Module { return summarise(file, text, false) }

// WithData is [Of] with the steps that data takes: literals, globals and sums have
// their own, and so has each call of a built-in function that makes a value of others.
// Both have the same functions, in the same order.
func WithData(file string, text []byte) *Module { return summarise(file, text, true) }

func summarise(file string, text []byte, data bool) *Module {
	b, err := lower(file, text, nil, data)
	if err != nil {
		return skim(text, fmt.Sprintf("does not parse (%v)", err))
	}
	return b.module
}

// Definitions returns a file's named functions, classes and top-level values,
// with its remaining code under the empty name. That is all of a minified or
// bundled file, whose names do not carry over from one release to the next.
func Definitions(file string, text []byte) (fixdiff.Table, error) {
	table := fixdiff.Table{}
	if opacity(text) != "" {
		table.Add("", fixdiff.Module, text)
		return table, nil
	}
	_, err := lower(file, text, table, false)
	return table, err
}

func lower(file string, text []byte, table fixdiff.Table, data bool) (_ *builder, err error) {
	defer func() {
		if fault := recover(); fault != nil { // the parser is given strangers' text
			err = fmt.Errorf("the parser failed: %v", fault)
		}
	}()
	ext, code := strings.ToLower(path.Ext(file)), text
	var markup []byte
	switch {
	case slices.Contains(foreignExtensions, ext):
		return nil, fmt.Errorf("%s is not JavaScript", ext)
	case slices.Contains(componentExtensions, ext) || IsPage(file):
		code, markup = splitComponent(text)
	}
	// Markup can use an import that the code does not.
	tree, err := parse(ext, groupSums(code), markup != nil)
	if err != nil {
		return nil, err
	}
	b := newBuilder(tree, table)
	b.module.Opaque, b.data = opacity(code), data
	b.program(markup)
	return b, nil
}

const (
	// minifiedLine is the mean length of a line past which no person wrote it.
	minifiedLine = 300
	minifiedSize = 1024
	// dataFunctions is how many signs of a function a generated table may show.
	dataFunctions = 4
)

// IsOpaque reports whether a file is minified or a bundle.
func IsOpaque(text []byte) bool { return opacity(text) != "" }

func opacity(code []byte) string {
	switch {
	case len(code) > minifiedSize && len(code)/(bytes.Count(code, []byte("\n"))+1) > minifiedLine &&
		!bytes.Contains(code, []byte("sourceMappingURL=data:")) && bytes.Count(code, []byte("function"))+bytes.Count(code, []byte("=>"))+bytes.Count(code, []byte("){")) > dataFunctions:
		return "is minified"
	case bytes.Contains(code, []byte("function __webpack_require__(")), bytes.Contains(code, []byte("function __nccwpck_require__(")),
		bytes.Contains(code, []byte(",module,exports){\n")) && bytes.Contains(code, []byte("},{}],")):
		return "is a bundle"
	}
	return ""
}
