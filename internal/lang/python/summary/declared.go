package summary

import (
	"slices"
	"strings"

	"salve/internal/lang/python/syntax"
)

// declaredType returns the classes that an annotation admits, as dotted names joined by "|".
// It leaves out None and the arguments of generic types. It is empty for an annotation that
// says anything else.
func declaredType(annotation *syntax.Node) string {
	var names []string
	var add func(n *syntax.Node) bool
	add = func(n *syntax.Node) bool {
		switch n.Kind {
		case syntax.Constant:
			return n.Text == "None"
		case syntax.String:
			tree, err := syntax.Parse([]byte(strings.TrimSpace(n.Text)))
			return err == nil && len(tree.Kids) == 1 && tree.Kids[0].Kind == syntax.ExprStmt && tree.Kids[0].Kids[0].Kind != syntax.String && add(tree.Kids[0].Kids[0])
		case syntax.BinOp:
			return n.Text == "|" && add(n.Kids[0]) && add(n.Kids[1])
		case syntax.Tuple:
			return !slices.ContainsFunc(n.Kids, func(member *syntax.Node) bool { return !add(member) })
		case syntax.Subscript:
			switch calleeName(n.Kids[0]) {
			case "Optional", "Union", "ClassVar", "Final":
				return add(n.Kids[1])
			case "Annotated":
				return n.Kids[1].Kind == syntax.Tuple && len(n.Kids[1].Kids) > 0 && add(n.Kids[1].Kids[0])
			}
			return add(n.Kids[0])
		}
		names = append(names, dottedName(n))
		return dottedName(n) != ""
	}
	if annotation == nil || !add(annotation) {
		return ""
	}
	return strings.Join(names, "|")
}

// declare returns a register with the values of r, as a variable of the annotated type holds them.
func (b *builder) declare(r Reg, annotation *syntax.Node) Reg {
	if declared := declaredType(annotation); declared != "" && r > Nothing {
		return b.value(Instr{Op: Declare, A: r, Name: declared})
	}
	return r
}

// noteTypeImports records the imports of a block that only a type checker reads.
func (b *builder) noteTypeImports(block *syntax.Node) {
	for _, statement := range block.Kids {
		for _, alias := range statement.Kids {
			if statement.Kind == syntax.ImportFrom && alias.Text != "*" {
				b.module.TypeImports = append(b.module.TypeImports, TypeImport{Name: boundName(alias), Module: statement.Text, Member: alias.Text})
			}
		}
	}
}
