package calls

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"iter"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A call is one that may happen at a position.
type call struct {
	callee *ssa.Function
	at     token.Pos
	guess  string
}

// Why a step is not proven.
const (
	guessDynamic   = "one of several targets of an interface or a function value"
	guessOpaque    = "named in code that uses cgo"
	guessValue     = "passed on as a value"
	guessReflected = "reflection can call it"
	guessUncalled  = "no call of the enclosing function was found"
)

// unseenCalls returns what a function may cause to be called where type analysis
// cannot see it: through reflection, the runtime's timers, or C.
func (b *builder) unseenCalls(fn *ssa.Function) []call {
	calls := slices.Clone(b.named[fn])
	own := b.isOwn(fn)
	for instr, held := range functionOperands(fn) {
		site, isCall := instr.(ssa.CallInstruction)
		if own && (!isCall || site.Common().Value != held) {
			calls = append(calls, call{held, cmp.Or(instr.Pos(), fn.Pos(), held.Pos()), guessValue})
		}
	}
	for instr := range instructions(fn) {
		switch instr := instr.(type) {
		case *ssa.MakeInterface:
			if held := functionIn(instr.X); held != nil && !own {
				calls = append(calls, call{held, cmp.Or(instr.Pos(), fn.Pos(), held.Pos()), guessReflected})
			}
		case ssa.CallInstruction:
			calls = append(append(calls, b.callbacks(instr)...), b.codecCalls(instr)...)
		}
	}
	return calls
}

// callbacks returns what the standard library calls for a site's last argument.
func (b *builder) callbacks(site ssa.CallInstruction) []call {
	common := site.Common()
	callee := common.StaticCallee()
	if len(common.Args) == 0 {
		return nil
	}
	last := common.Args[len(common.Args)-1]
	if common.IsInvoke() && common.Method.Name() == "MethodByName" || callee != nil && callee.Name() == "MethodByName" {
		var calls []call
		if name, ok := last.(*ssa.Const); ok && name.Value != nil && name.Value.Kind() == constant.String {
			for _, method := range b.methods[constant.StringVal(name.Value)] {
				calls = append(calls, call{method, site.Pos(), guessReflected})
			}
		}
		return calls
	}
	if held := functionIn(last); held != nil && callee != nil && slices.Contains([]string{"time.AfterFunc", "sync.Once.Do"}, b.symbol(callee)) {
		return []call{{held, site.Pos(), ""}}
	}
	return nil
}

func functionIn(value ssa.Value) *ssa.Function {
	switch value := value.(type) {
	case *ssa.Function:
		return value
	case *ssa.MakeClosure:
		return functionIn(value.Fn)
	case *ssa.ChangeType:
		return functionIn(value.X)
	}
	return nil
}

func instructions(fn *ssa.Function) iter.Seq[ssa.Instruction] {
	return func(yield func(ssa.Instruction) bool) {
		for _, block := range fn.Blocks {
			for _, instr := range block.Instrs {
				if !yield(instr) {
					return
				}
			}
		}
	}
}

// functionOperands yields each function that fn calls or holds, with the instruction.
func functionOperands(fn *ssa.Function) iter.Seq2[ssa.Instruction, *ssa.Function] {
	return func(yield func(ssa.Instruction, *ssa.Function) bool) {
		var operands []*ssa.Value
		for instr := range instructions(fn) {
			operands = instr.Operands(operands[:0])
			for _, operand := range operands {
				if held, ok := (*operand).(*ssa.Function); ok && !yield(instr, held) {
					return
				}
			}
		}
	}
}

func funcDecls(files []*ast.File) iter.Seq[*ast.FuncDecl] {
	return func(yield func(*ast.FuncDecl) bool) {
		for _, file := range files {
			for _, decl := range file.Decls {
				if fn, ok := decl.(*ast.FuncDecl); ok && !yield(fn) {
					return
				}
			}
		}
	}
}
