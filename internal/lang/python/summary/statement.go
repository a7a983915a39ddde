package summary

import (
	"slices"
	"strings"

	"salve/internal/lang/python/syntax"
)

func (b *builder) block(n *syntax.Node) {
	if n == nil {
		return
	}
	for i, statement := range n.Kids {
		b.statement(statement)
		if rest := n.Kids[i+1:]; len(rest) > 0 && b.scope.kind == functionScope && (statement.Kind == syntax.Return || statement.Kind == syntax.Raise) &&
			!slices.ContainsFunc(rest, yields) {
			b.neverRun(&syntax.Node{Kind: syntax.Block, Line: rest[0].Line, Kids: rest})
			return
		}
	}
}

// branch reads blocks that may or may not run.
func (b *builder) branch(blocks ...*syntax.Node) {
	b.scope.branches++
	for _, block := range blocks {
		b.block(block)
	}
	b.scope.branches--
}

func (b *builder) statement(n *syntax.Node) {
	b.line = n.Line
	switch n.Kind {
	case syntax.FunctionDef:
		b.functionDef(n)
	case syntax.ClassDef:
		b.classDef(n)
	case syntax.Return:
		for _, value := range n.Kids {
			b.move(Result, b.expr(value))
		}
	case syntax.Delete:
		for _, target := range n.Kids {
			if target.Kind != syntax.Name {
				b.assign(target, Nothing)
			}
		}
	case syntax.Assign:
		b.assignment(n.Kids[:len(n.Kids)-1], n.Kids[len(n.Kids)-1])
	case syntax.AugAssign:
		if !b.declaresNames(n.Kids[0], n.Kids[1]) {
			args := []Arg{{Reg: b.expr(n.Kids[0])}, {Reg: b.expr(n.Kids[1])}}
			b.assign(n.Kids[0], b.value(Instr{Op: Operate, Name: binaryOperators[n.Text], Flags: Pure | InPlace, Args: args}))
		}
	case syntax.AnnAssign:
		b.annotatedAssignment(n.Kids[0], n.Kids[1], n.Kids[2])
	case syntax.TypeAlias:
		b.assign(n.Kids[0], b.typeAlias(n.Kids[1]))
	case syntax.For:
		b.scope.branches++
		b.assign(n.Kids[0], b.element(n.Kids[1]))
		b.scope.branches--
		b.branch(n.Kids[2:]...)
	case syntax.While:
		b.expr(n.Kids[0])
		b.branch(n.Kids[1:]...)
	case syntax.If:
		b.conditional(n)
	case syntax.With:
		b.with(n)
	case syntax.Match:
		b.match(n)
	case syntax.Try:
		b.try(n)
	case syntax.Raise:
		for _, kid := range n.Kids {
			b.escape(b.expr(kid))
		}
	case syntax.Assert, syntax.ExprStmt:
		for _, kid := range n.Kids {
			if kid != nil && kid.Kind != syntax.String {
				b.expr(kid)
			}
		}
	case syntax.Import:
		b.importModules(n)
	case syntax.ImportFrom:
		b.importNames(n)
	}
}

func (b *builder) assignment(targets []*syntax.Node, value *syntax.Node) {
	if len(targets) == 1 {
		if b.declaresNames(targets[0], value) {
			return
		}
		if b.scope.kind == moduleScope && targets[0].Kind == syntax.Name && isTypeExpression(value) {
			b.assign(targets[0], b.typeAlias(value))
			return
		}
		if b.scope.kind == moduleScope && targets[0].Kind == syntax.Name && isAnnotated(value) {
			b.assign(targets[0], b.annotatedAlias(value.Kids[1].Kids))
			return
		}
		if isSequence(targets[0]) && isSequence(value) && len(targets[0].Kids) == len(value.Kids) {
			for i, target := range targets[0].Kids {
				b.assign(target, b.expr(value.Kids[i]))
			}
			return
		}
	}
	r := b.expr(value)
	for _, target := range targets {
		b.assign(target, r)
	}
}

// declaresNames handles an assignment to __all__ or __slots__, whose strings
// declare names and do not use them.
func (b *builder) declaresNames(target, value *syntax.Node) bool {
	if target.Kind != syntax.Name || target.Text != "__all__" && target.Text != "__slots__" || !isSequence(value) {
		return false
	}
	for _, item := range value.Kids {
		if item.Kind != syntax.String {
			b.expr(item)
		} else if target.Text == "__all__" {
			b.module.All = append(b.module.All, item.Text)
		}
	}
	b.store(target.Text, b.value(Instr{Op: Collect, Name: List, Args: []Arg{{Reg: b.scalar()}}}))
	return true
}

func (b *builder) annotatedAssignment(target, annotation, value *syntax.Node) {
	types := b.annotation(annotation)
	if value != nil && (value.Kind == syntax.Call || value.Kind == syntax.Attribute || value.Kind == syntax.Name || value.Kind == syntax.Await) {
		b.assign(target, b.declare(b.expr(value), annotation))
	} else if value != nil {
		b.assignment([]*syntax.Node{target}, value)
	}
	if class := b.scope.class; class != nil && target.Kind == syntax.Name {
		class.Types = append(class.Types, types...)
	}
}

func (b *builder) assign(target *syntax.Node, value Reg) {
	switch target.Kind {
	case syntax.Name:
		b.store(target.Text, value)
	case syntax.Attribute:
		name := b.mangle(target.Text)
		b.emit(Instr{Op: SetAttr, Line: target.Line, A: b.expr(target.Kids[0]), Name: name, B: value})
		if fn := b.scope.fn; fn.class != nil && len(fn.Params) > 0 && isName(target.Kids[0], fn.Params[0].Name) &&
			!slices.Contains(fn.class.Fields, name) {
			fn.class.Fields = append(fn.class.Fields, name)
		}
	case syntax.Subscript:
		b.assignItem(target.Kids[0], target.Kids[1], value)
	case syntax.Starred:
		b.assign(target.Kids[0], value)
	default:
		b.unpack(target.Kids, value)
	}
}

func (b *builder) assignItem(container, index *syntax.Node, value Reg) {
	known := len(b.scope.fn.Mentions)
	key := b.key(index)
	if dottedName(container) == "sys.modules" {
		// The key is a name given to a module, not one that is imported.
		b.scope.fn.Mentions = b.scope.fn.Mentions[:known]
	}
	names := []string{"*"}
	if b.isNamespace(container) && (b.scope.kind == moduleScope || isName(container.Kids[0], "globals")) {
		names, _ = b.names(index)
	} else if !b.isNamespace(container) {
		in := Instr{Op: SetItem, A: b.expr(container), B: key}
		if value != Nothing {
			in.Args = []Arg{{Reg: value}}
		}
		if index.Kind == syntax.Slice && value != Nothing {
			in.Args[0].Kind = Spread
		}
		b.emit(in)
		return
	}
	if !slices.ContainsFunc(names, func(name string) bool { return !IsName(name) }) {
		for _, name := range names {
			b.emit(Instr{Op: SetAttr, A: b.value(Instr{Op: ThisModule}), Name: name, B: value})
		}
		return
	}
	if b.isNamespace(container) {
		b.emit(Instr{Op: SetAttr, A: b.value(Instr{Op: ThisModule}), Name: AnyName, B: Unknown})
	}
	b.escape(key)
	b.escape(value)
}

// element returns what a loop over n runs over.
func (b *builder) element(n *syntax.Node) Reg {
	if !isSequence(n) {
		return b.value(Instr{Op: Item, A: b.expr(n)})
	}
	items := make([]Reg, len(n.Kids))
	for i, kid := range n.Kids {
		items[i] = b.expr(kid)
	}
	return b.either(items...)
}

func (b *builder) conditional(n *syntax.Node) {
	test, then, otherwise := n.Kids[0], n.Kids[1], n.Kids[2]
	switch {
	case b.scope.isTypeChecking(test), test.Kind == syntax.Constant && (test.Text == "False" || test.Text == "0") && b.scope.kind == functionScope && !yields(then):
		b.noteTypeImports(then)
		b.neverRun(then)
		b.block(otherwise)
	case b.scope.kind == moduleScope && b.scope.fn.index == 0 && isMainGuard(test):
		body := b.scope.fn
		if b.module.Main == 0 {
			b.module.Main = b.newFunction("__main__", n.Line, body).index
		}
		b.scope.fn = b.functions[b.module.Main]
		b.branch(then)
		b.scope.fn = body
		b.branch(otherwise)
	default:
		b.expr(test)
		b.guarded(test, true, then)
		b.guarded(test, false, otherwise)
	}
}

// neverRun summarises a block into a function that nothing calls, so that its
// definitions are known to exist.
func (b *builder) neverRun(block *syntax.Node) {
	outside := b.scope
	fn := b.newFunction("<never run>", block.Line, outside.fn)
	b.scope = &scope{kind: functionScope, parent: outside, fn: fn, prefix: outside.prefix, vars: map[string]*variable{}}
	b.scope.declare(block)
	b.block(block)
	b.scope = outside
}

// yields reports whether code makes its function a generator, even if it never runs.
func yields(n *syntax.Node) (found bool) {
	syntax.Walk(n, func(part *syntax.Node) bool {
		found = found || part.Kind == syntax.Yield
		return !found
	})
	return found
}

func isMainGuard(test *syntax.Node) bool {
	return test.Kind == syntax.Compare && test.Text == "==" && isName(test.Kids[0], "__name__") &&
		test.Kids[1].Kind == syntax.String && test.Kids[1].Text == "__main__"
}

func (b *builder) with(n *syntax.Node) {
	enter, exit := "__enter__", "__exit__"
	if n.Text == "async" {
		enter, exit = "__aenter__", "__aexit__"
	}
	last := len(n.Kids) - 1
	for _, item := range n.Kids[:last] {
		context := b.expr(item.Kids[0])
		entered := b.value(Instr{Op: Call, A: b.value(Instr{Op: Attr, A: context, Name: enter})})
		b.emit(Instr{Op: Call, A: b.value(Instr{Op: Attr, A: context, Name: exit}), Args: []Arg{{Reg: Unknown, Kind: Spread}}})
		if target := item.Kids[1]; target != nil {
			b.assign(target, entered)
		}
	}
	b.branch(n.Kids[last])
}

func (b *builder) try(n *syntax.Node) {
	b.branch(n.Kids[0])
	for _, handler := range n.Kids[1].Kids {
		b.line = handler.Line
		b.inspect(handler.Kids[0])
		if target := handler.Kids[1]; target != nil {
			b.scope.branches++
			b.assign(target, Unknown)
			b.scope.branches--
		}
		b.branch(handler.Kids[2])
	}
	b.branch(n.Kids[2:]...)
}

func (b *builder) match(n *syntax.Node) {
	subject := b.expr(n.Kids[0])
	b.escape(subject)
	b.scope.branches++
	for _, c := range n.Kids[1:] {
		part := b.either(subject, Unknown)
		eachCapture(c.Kids[0], func(name *syntax.Node) { b.store(name.Text, part) })
		syntax.Walk(c.Kids[0], func(p *syntax.Node) bool {
			switch {
			case p.Kind == syntax.Attribute:
				b.expr(p)
				return false
			case p.Kind == syntax.Call && len(p.Kids) > 1 && p.Kids[1].Kind != syntax.Keyword:
				// It reads the attributes that __match_args__ names.
				b.value(Instr{Op: Lookup, A: Unknown})
			case p.Kind == syntax.Keyword && p.Text != "":
				b.mention(p.Text, Field)
			}
			return true
		})
		b.expr(c.Kids[1])
		b.block(c.Kids[2])
	}
	b.scope.branches--
}

func (b *builder) importModule(op Op, name string) Reg {
	in := Instr{Op: op, Name: name}
	if b.scope.branches > 0 || b.scope.fn.index > 0 {
		in.Flags = Guarded
	}
	if b.scope.branches > 0 {
		in.Flags |= Optional
	}
	if b.scope.fn.index == 0 {
		b.module.Imports = append(b.module.Imports, name)
	}
	return b.value(in)
}

func (b *builder) importModules(n *syntax.Node) {
	for _, alias := range n.Kids {
		module := b.importModule(Import, alias.Text)
		if renamed := len(alias.Kids) > 0 && alias.Kids[0] != nil; !renamed && strings.Contains(alias.Text, ".") {
			module = b.importModule(Import, firstPart(alias.Text))
		}
		b.store(boundName(alias), module)
	}
}

func (b *builder) importNames(n *syntax.Node) {
	if len(n.Kids) == 1 && n.Kids[0].Text == "*" {
		b.module.Stars = append(b.module.Stars, n.Text)
		b.importModule(ImportStar, n.Text)
		return
	}
	module := b.importModule(Import, n.Text)
	for _, alias := range n.Kids {
		b.store(boundName(alias), b.value(Instr{Op: Attr, Flags: FromImport, A: module, Name: alias.Text}))
	}
}

// isSequence reports whether n is a tuple, list or set with every item spelled out.
func isSequence(n *syntax.Node) bool {
	return (n.Kind == syntax.Tuple || n.Kind == syntax.List || n.Kind == syntax.Set) &&
		!slices.ContainsFunc(n.Kids, func(kid *syntax.Node) bool { return kid.Kind == syntax.Starred })
}

func isName(n *syntax.Node, name string) bool {
	return n.Kind == syntax.Name && n.Text == name
}
