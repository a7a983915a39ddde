package ansible

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// looksLikeYAML matches a text whose first line, after comments, no INI file has.
var looksLikeYAML = regexp.MustCompile(`\A(?:\s*#.*\n)*\s*(?:---|\{|[\w.-]+:\s)`)

// mostNodes bounds the work that aliases can multiply.
const mostNodes = 20 * MaxHosts

// A yamlReader walks a document in its own order, which is that of the rollout.
type yamlReader struct {
	*Inventory
	visited int
}

func (v *Inventory) readYAML(text string) error {
	root, err := parseYAML(text)
	if err != nil {
		return err
	}
	r := yamlReader{Inventory: v}
	for key, body := range r.entries(root) {
		if key == "plugin" || key == "_meta" {
			return errDynamic
		}
		if err := r.readGroup(key, body, 0); err != nil {
			return err
		}
	}
	if r.visited > mostNodes {
		return errTooMany
	}
	return nil
}

// parseYAML returns a document's top mapping.
func parseYAML(text string) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 {
		return &yaml.Node{}, err
	}
	return document.Content[0], checkMapping(document.Content[0], "the file")
}

func checkMapping(node *yaml.Node, what string) error {
	if node.Kind != yaml.MappingNode && node.ShortTag() != "!!null" {
		return fmt.Errorf("line %d: %s must be a mapping, with a colon after each name", node.Line, what)
	}
	return nil
}

func (r *yamlReader) readGroup(name string, body *yaml.Node, depth int) error {
	if depth > 100 {
		return errors.New("the groups are nested too deeply")
	}
	if err := checkMapping(body, "the group "+name); err != nil {
		return err
	}
	g := r.group(name)
	for section, content := range r.entries(body) {
		if section != "hosts" && section != "children" && section != "vars" {
			return fmt.Errorf("line %d: a group has only hosts, children and vars, and not %.40q", content.Line, section)
		}
		if content.ShortTag() == "!!str" && section != "vars" {
			content = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{content, {Kind: yaml.ScalarNode, Tag: "!!null"}}}
		}
		if err := checkMapping(content, section); err != nil {
			return err
		}
		if section == "vars" {
			maps.Copy(g.variables, r.variables(content))
			continue
		}
		for key, value := range r.entries(content) {
			var err error
			if section == "hosts" {
				err = r.addHosts(name, key, r.variables(value))
			} else {
				r.addChild(name, key)
				err = r.readGroup(key, value, depth+1)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *yamlReader) variables(mapping *yaml.Node) Variables {
	found := Variables{}
	for key, value := range r.entries(mapping) {
		switch {
		case value.Tag == "!vault":
			r.set(found, key, encrypted)
		case value.Kind == yaml.ScalarNode && value.ShortTag() != "!!null":
			r.set(found, key, value.Value)
		}
	}
	return found
}

// entries yields a mapping's merged entries and then its own, with aliases resolved.
func (r *yamlReader) entries(mapping *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		var walk func(node *yaml.Node, depth int) bool
		walk = func(node *yaml.Node, depth int) bool {
			if r.visited += 1 + len(node.Content); r.visited > mostNodes || depth > 100 {
				r.visited = mostNodes + 1
				return false
			}
			var own [][2]*yaml.Node
			var merged []*yaml.Node
			if node.Kind == yaml.SequenceNode && depth > 0 {
				merged = node.Content
			}
			for i := 1; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
				if key := node.Content[i-1]; key.Tag == "!!merge" {
					merged = append(merged, node.Content[i])
				} else {
					own = append(own, [2]*yaml.Node{key, node.Content[i]})
				}
			}
			// Of several merged mappings the first wins, so it goes last.
			for i := len(merged) - 1; i >= 0; i-- {
				if !walk(resolved(merged[i]), depth+1) {
					return false
				}
			}
			for _, entry := range own {
				if !yield(entry[0].Value, resolved(entry[1])) {
					return false
				}
			}
			return true
		}
		walk(mapping, 0)
	}
}

func resolved(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }
