package summary

import (
	"maps"
	"slices"
	"strings"

	"salve/internal/lang/python/syntax"
)

// nameOperands gives, for the functions that take the name of an attribute, a
// module or an entry point group, the position of that argument. They are told
// by their last name here; the analysis knows which function is really called.
var nameOperands = map[string]int{
	"getattr": 1, "hasattr": 1, "setattr": 1, "getattr_static": 1, "__setattr__": 1, "__getattribute__": 1,
	"attrgetter": 0, "methodcaller": 0,
	"import_module": 0, "__import__": 0, "run_module": 0, "locate": 0, "resolve_name": 0,
	"entry_points": 0,
}

func (b *builder) call(n *syntax.Node) Reg {
	callee, args := n.Kids[0], n.Kids[1:]
	if r, ok := b.specialCall(n); ok {
		return r
	}
	name := calleeName(callee)
	in := Instr{Op: Call, A: b.expr(callee)}
	read := b.expr
	switch name {
	case "isinstance", "issubclass":
		read = b.inspect
	case "getLogger", "get_logger", "version", "get_distribution", "getenv", "add_argument":
		read = b.label
	case "get", "pop":
		read = func(arg *syntax.Node) Reg {
			if arg == args[0] {
				return b.label(arg)
			}
			return b.expr(arg)
		}
	case "__import__":
		read = func(arg *syntax.Node) Reg {
			if b.isNamespace(arg) {
				return Nothing
			}
			return b.expr(arg)
		}
	case "startswith", "endswith":
		b.mentionAffixes(name, args)
		read = b.inspect
	case "format":
		b.mentionPatterns(n)
	case "split", "splitlines":
		if callee.Kind == syntax.Attribute && callee.Kids[0].Kind == syntax.String {
			for _, word := range strings.Fields(strings.ReplaceAll(callee.Kids[0].Text, ",", " ")) {
				b.mentionText(word, Value)
			}
		}
	}
	if loadsModules(name) {
		for _, arg := range args {
			if arg.Kind == syntax.Keyword {
				arg = arg.Kids[0]
			}
			if arg.Kind == syntax.String && IsName(arg.Text) {
				b.mention(arg.Text, Subject)
			}
		}
	}
	if operand := nameOperand(name, args); operand != nil {
		b.describeName(&in, name, operand, args)
		if operand.Kind == syntax.String && isBuiltinLookup(callee) {
			// The lookup says exactly what it reads, so its string names nothing else.
			others := read
			read = func(arg *syntax.Node) Reg {
				if arg == operand {
					return b.literal(StringLiteral(arg.Text))
				}
				return others(arg)
			}
		}
	}
	in.Args, in.Line = b.arguments(args, read), n.Line
	return b.value(in)
}

func loadsModules(function string) bool {
	return slices.ContainsFunc([]string{"discover", "import", "module", "load", "scan"}, func(word string) bool { return strings.Contains(function, word) })
}

func isBuiltinLookup(callee *syntax.Node) bool {
	return callee.Kind == syntax.Name && (callee.Text == "getattr" || callee.Text == "hasattr" || callee.Text == "setattr")
}

func nameOperand(function string, args []*syntax.Node) *syntax.Node {
	position, ok := nameOperands[function]
	if !ok || position >= len(args) || slices.ContainsFunc(args[:position+1], func(n *syntax.Node) bool { return n.Kind == syntax.Starred }) {
		return nil
	}
	if function == "attrgetter" && len(args) > 1 {
		return &syntax.Node{Kind: syntax.BoolOp, Kids: args}
	}
	if operand := args[position]; operand.Kind != syntax.Keyword {
		return operand
	} else if operand.Text == "name" && function != "entry_points" || operand.Text == "group" {
		return operand.Kids[0]
	}
	return nil
}

// describeName records on a call what its name operand can be.
func (b *builder) describeName(in *Instr, function string, operand *syntax.Node, args []*syntax.Node) {
	in.Names, in.Flags = b.names(operand)
	if fn := b.scope.fn; strings.HasPrefix(LastPart(fn.Name), "__getattr") && fn.class != nil && len(fn.Params) == 2 && isName(operand, fn.Params[1].Name) {
		if _, v := b.scope.find(operand.Text); len(v.sources) == 1 {
			in.Flags |= Forwarded
		}
	}
	if function == "import_module" || function == "__import__" {
		b.patterns = append(b.patterns, in.Names...)
		b.imported = append(b.imported, slices.DeleteFunc(slices.Clone(in.Names), func(name string) bool { return strings.Contains(name, ".") })...)
	}
	if function != "import_module" || len(args) < 2 {
		return
	}
	anchor := args[1]
	if anchor.Kind == syntax.Keyword {
		anchor = anchor.Kids[0]
	}
	packages, _ := b.names(anchor)
	var absolute []string
	for _, name := range in.Names {
		if !strings.HasPrefix(name, ".") {
			absolute = append(absolute, name)
		}
		for _, pkg := range packages {
			// Each dot after the first is left for the analysis to go up by.
			if strings.HasPrefix(name, ".") {
				absolute = append(absolute, pkg+name)
			} else if strings.HasPrefix(name, "*") {
				absolute = append(absolute, pkg+"."+name)
			}
		}
	}
	in.Names = absolute
}

func (b *builder) arguments(nodes []*syntax.Node, read func(*syntax.Node) Reg) []Arg {
	args := make([]Arg, len(nodes))
	for i, n := range nodes {
		switch {
		case n.Kind == syntax.Starred:
			args[i] = Arg{Reg: read(n.Kids[0]), Kind: Spread}
		case n.Kind != syntax.Keyword:
			args[i] = Arg{Reg: read(n)}
		case n.Text == "":
			args[i] = Arg{Reg: read(n.Kids[0]), Kind: SpreadNamed}
		default:
			args[i] = Arg{Reg: read(n.Kids[0]), Kind: Named, Name: n.Text}
		}
	}
	return args
}

// specialCall handles the calls whose meaning depends on where they stand.
func (b *builder) specialCall(n *syntax.Node) (Reg, bool) {
	callee, args := n.Kids[0], n.Kids[1:]
	switch {
	case isName(callee, "super"):
		return b.super(args)
	case b.isNamespace(n):
		return b.namespaceItem(n, nil), true
	case slices.Contains(codeRunners, calleeName(callee)) && (callee.Kind == syntax.Name || isName(callee.Kids[0], "timeit")) && len(args) > 0 && args[0].Kind == syntax.String && b.inline(args[0].Text):
		for _, arg := range args[1:] {
			if arg.Kind == syntax.Keyword {
				arg = arg.Kids[0]
			}
			if !b.isNamespace(arg) && (arg.Kind != syntax.String || !b.inline(arg.Text)) {
				b.escape(b.expr(arg))
			}
		}
		return Unknown, true
	case callee.Kind != syntax.Attribute:
		return Nothing, false
	case b.isNamespace(callee.Kids[0]) && callee.Text == "update":
		b.emit(Instr{Op: SetAttr, A: b.value(Instr{Op: ThisModule}), Name: AnyName, B: Unknown})
		for _, arg := range b.arguments(args, b.expr) {
			b.escape(arg.Reg)
		}
		return Nothing, true
	case callee.Text == "get" && len(args) > 0 && (b.isNamespace(callee.Kids[0]) || dottedName(callee.Kids[0]) == "sys.modules" ||
		namespaceOf(callee.Kids[0]) != nil && args[0].Kind == syntax.String):
		return b.either(b.subscript(callee.Kids[0], args[0]), b.anyOf(args[1:])), true
	}
	return Nothing, false
}

// codeRunners take source code as their first argument.
var codeRunners = []string{"exec", "eval", "compile", "timeit"}

// maxInlined bounds the nesting of code within strings.
const maxInlined = 3

// inline summarises literal source code in place, and reports whether it parses.
func (b *builder) inline(source string) bool {
	tree, err := syntax.Parse([]byte(strings.TrimSpace(source)))
	if err != nil || b.inlined >= maxInlined {
		return false
	}
	syntax.Walk(tree, func(n *syntax.Node) bool {
		n.Line = b.line
		return true
	})
	s := b.scope
	for s.kind == comprehensionScope {
		s = s.parent
	}
	// What it binds may go to a namespace that the program reads by name.
	outside := b.scope
	b.scope, b.inlined = s, b.inlined+1
	s.declare(tree)
	s.branches++
	for _, statement := range tree.Kids {
		if statement.Kind == syntax.ExprStmt {
			b.escape(b.expr(statement.Kids[0]))
		} else if b.statement(statement); statement.Kind == syntax.FunctionDef || statement.Kind == syntax.ClassDef {
			b.escape(b.load(statement.Text))
		}
	}
	s.branches--
	b.scope, b.inlined = outside, b.inlined-1
	return true
}

func (b *builder) super(args []*syntax.Node) (Reg, bool) {
	method := b.scope.fn
	for method != nil && method.class == nil {
		method = method.parent
	}
	var class Reg
	if method != nil && (len(args) == 0 || calleeName(args[0]) == LastPart(method.class.Name)) {
		class = b.outer(method.class.fn, method.class.reg)
	}
	switch {
	case len(args) == 2 && class == Nothing:
		return b.value(Instr{Op: Super, B: b.expr(args[0]), A: b.expr(args[1])}), true
	case len(args) == 2:
		return b.value(Instr{Op: Super, B: class, A: b.expr(args[1])}), true
	case len(args) == 0 && class != Nothing && len(method.Params) > 0:
		return b.value(Instr{Op: Super, B: class, A: b.outer(method, FirstParam)}), true
	}
	return Nothing, false
}

// isNamespace reports whether n is globals(), locals() or vars().
func (b *builder) isNamespace(n *syntax.Node) bool {
	return n.Kind == syntax.Call && len(n.Kids) == 1 &&
		(isName(n.Kids[0], "globals") || isName(n.Kids[0], "locals") || isName(n.Kids[0], "vars"))
}

// namespaceItem reads namespace[index], or all of it when index is nil.
func (b *builder) namespaceItem(namespace, index *syntax.Node) Reg {
	names := []string{"*"}
	if index != nil {
		b.expr(index)
		names, _ = b.names(index)
	}
	s := b.scope
	for s.kind == comprehensionScope {
		s = s.parent
	}
	if s.kind == moduleScope || isName(namespace.Kids[0], "globals") {
		return b.value(Instr{Op: Lookup, A: b.value(Instr{Op: ThisModule}), Names: names})
	}
	var locals []Reg
	for _, name := range slices.Sorted(maps.Keys(s.vars)) {
		locals = append(locals, s.vars[name].reg)
	}
	for _, local := range locals {
		b.escape(local)
	}
	return Unknown
}
