package lockfile

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"salve/internal/lists"
)

// maxAliased is how many values aliases may add to a YAML document.
const maxAliased = 100_000

// A YAML is a node of a document. One of another kind than a method expects, and
// the zero value, read as empty.
// Nodes are walked directly because the library's decoding into maps is
// quadratic in the number of keys.
type YAML struct{ node *yaml.Node }

// ParseYAML returns the documents of text that are not empty.
func ParseYAML(text []byte) ([]YAML, error) {
	var documents []YAML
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
			documents = append(documents, YAML{document.Content[0]})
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
	return Malformed(line, "not valid YAML: %s", cause)
}

// checkSize enforces the limits. alias is the outermost alias that led to node.
func checkSize(node *yaml.Node, depth int, alias *yaml.Node, budget *int) error {
	if depth > MaxDepth {
		return TooDeep(node.Line)
	}
	if alias != nil {
		if *budget--; *budget < 0 {
			return Malformed(alias.Line, "YAML aliases expand to more than %d values, which is the limit", maxAliased)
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

// A Key is a mapping's key, and its line.
type Key struct {
	Name string
	Line int
}

// All yields the entries of a mapping.
func (m YAML) All() iter.Seq2[Key, YAML] {
	return func(yield func(Key, YAML) bool) {
		if !m.IsMapping() {
			return
		}
		for i := 0; i+1 < len(m.node.Content); i += 2 {
			name, value := m.node.Content[i], m.node.Content[i+1]
			if value.Alias != nil {
				value = value.Alias
			}
			if !yield(Key{name.Value, name.Line}, YAML{value}) {
				return
			}
		}
	}
}

// Get returns the value of a key in a mapping.
func (m YAML) Get(name string) YAML {
	for key, value := range m.All() {
		if key.Name == name {
			return value
		}
	}
	return YAML{}
}

// Exists reports whether the node is in the document.
func (m YAML) Exists() bool { return m.node != nil }

// Text returns a scalar as it is written, and "" for anything else.
func (m YAML) Text() string {
	if m.node == nil {
		return ""
	}
	return m.node.Value
}

// Line returns the line at which the node starts, or 0.
func (m YAML) Line() int {
	if m.node == nil {
		return 0
	}
	return m.node.Line
}

// Items returns the items of a sequence.
func (m YAML) Items() []YAML {
	if m.node == nil || m.node.Kind != yaml.SequenceNode {
		return nil
	}
	return lists.Map(m.node.Content, func(item *yaml.Node) YAML { return YAML{cmp.Or(item.Alias, item)} })
}

// IsMapping reports whether the node is a mapping.
func (m YAML) IsMapping() bool { return m.node != nil && m.node.Kind == yaml.MappingNode }
