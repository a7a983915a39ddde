package npm

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"salve/internal/inventory/lockfile"
)

// maxAliased is how many values aliases may add to a YAML document.
const maxAliased = 100_000

// A mapping is a YAML mapping; any other node, and nil, reads as an empty one.
// Nodes are walked directly because the library's decoding into maps is
// quadratic in the number of keys.
type mapping struct{ node *yaml.Node }

// parseYAML returns the documents of text that are not empty.
func parseYAML(text []byte) ([]mapping, error) {
	var documents []mapping
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, explainYAML(err)
		}
		budget := maxAliased
		if err := checkSize(&document, 0, nil, &budget); err != nil {
			return nil, err
		}
		if len(document.Content) > 0 && document.Content[0].Tag != "!!null" {
			documents = append(documents, mapping{document.Content[0]})
		}
	}
}

var yamlLine = regexp.MustCompile(`^line (\d+): `)

func explainYAML(err error) error {
	line, cause := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	if match := yamlLine.FindStringSubmatch(cause); match != nil {
		line, _ = strconv.Atoi(match[1])
		cause = cause[len(match[0]):]
	}
	return lockfile.Malformed(line, "not valid YAML: %s", cause)
}

// checkSize enforces the limits. alias is the outermost alias that led to node.
func checkSize(node *yaml.Node, depth int, alias *yaml.Node, budget *int) error {
	if depth > lockfile.MaxDepth {
		return lockfile.TooDeep(node.Line)
	}
	if alias != nil {
		if *budget--; *budget < 0 {
			return lockfile.Malformed(alias.Line, "YAML aliases expand to more than %d values, which is the limit", maxAliased)
		}
	}
	if node.Alias != nil {
		if alias == nil {
			alias = node
		}
		return checkSize(node.Alias, depth+1, alias, budget)
	}
	for _, child := range node.Content {
		if err := checkSize(child, depth+1, alias, budget); err != nil {
			return err
		}
	}
	return nil
}

// A key is a mapping's key, and its line.
type key struct {
	name string
	line int
}

func (m mapping) all() iter.Seq2[key, mapping] {
	return func(yield func(key, mapping) bool) {
		if m.node == nil || m.node.Kind != yaml.MappingNode {
			return
		}
		for i := 0; i+1 < len(m.node.Content); i += 2 {
			name, value := m.node.Content[i], m.node.Content[i+1]
			if value.Alias != nil {
				value = value.Alias
			}
			if !yield(key{name.Value, name.Line}, mapping{value}) {
				return
			}
		}
	}
}

func (m mapping) get(name string) mapping {
	for key, value := range m.all() {
		if key.name == name {
			return value
		}
	}
	return mapping{}
}

func (m mapping) exists() bool { return m.node != nil }

// text returns a scalar as it is written, and "" for anything else.
func (m mapping) text() string {
	if m.node == nil {
		return ""
	}
	return m.node.Value
}
