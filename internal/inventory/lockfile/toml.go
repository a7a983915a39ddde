package lockfile

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// DecodeTOML unmarshals text into value, and returns the lines of its tables,
// keys and items. The n-th [[package]] is at Line("package", n). Its errors are
// of type [*Error].
func DecodeTOML(text []byte, value any) (*Positions, error) {
	index := tomlIndex{lines: IndexLines(text)}
	root := index.document(text)
	if index.err != nil {
		return nil, index.err
	}
	if err := toml.Unmarshal(text, value); err != nil {
		line := 0
		if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = fault.Position()
		}
		return nil, Malformed(line, "not valid TOML: %s", strings.TrimPrefix(err.Error(), "toml: "))
	}
	return root, nil
}

type tomlIndex struct {
	lines Lines
	err   error
}

// document stops at a syntax error, which is the decoder's to explain.
func (x *tomlIndex) document(text []byte) *Positions {
	root := &Positions{line: 1}
	table := root
	var parser unstable.Parser
	parser.Reset(text)
	for x.err == nil && parser.NextExpression() {
		switch node := parser.Expression(); node.Kind {
		case unstable.Table:
			table, _ = x.follow(root, node)
		case unstable.ArrayTable:
			list, line := x.follow(root, node)
			table = list.addItem(line)
		default:
			x.fill(table, node, 0)
		}
	}
	return root
}

// follow walks node's dotted key down from at, and returns the key's own line.
func (x *tomlIndex) follow(at *Positions, node *unstable.Node) (_ *Positions, line int) {
	depth := 0
	for parts := node.Key(); parts.Next(); depth++ {
		if len(at.items) > 0 {
			at = at.items[len(at.items)-1]
		}
		line = x.lines.At(int(parts.Node().Raw.Offset))
		if depth == MaxDepth {
			x.err = TooDeep(line)
			break
		}
		at = at.key(string(parts.Node().Data), line)
	}
	return at, line
}

func (x *tomlIndex) fill(at *Positions, node *unstable.Node, depth int) {
	if node.Kind == unstable.KeyValue {
		at, _ = x.follow(at, node)
		node = node.Value()
	}
	if depth > MaxDepth {
		x.err = TooDeep(at.line)
		return
	}
	for children := node.Children(); x.err == nil && children.Next(); {
		child, into := children.Node(), at
		if node.Kind == unstable.Array {
			line := at.line
			if child.Raw.Length > 0 {
				line = x.lines.At(int(child.Raw.Offset))
			}
			into = at.addItem(line)
		}
		x.fill(into, child, depth+1)
	}
}
