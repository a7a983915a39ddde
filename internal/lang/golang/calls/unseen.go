package calls

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A call is one that may happen at a position.
type call struct {
	callee *ssa.Function
	at     token.Pos
	guess  string
	// likely is set for a guess that is seldom wrong.
	likely bool
}

// Why a step is not proven.
const (
	guessDynamic   = "one of several targets of an interface or a function value"
	guessOpaque    = "named in code that uses cgo"
	guessLinked    = "joined to it by go:linkname"
	guessValue     = "passed on as a value"
	guessReflected = "reflection can call it"
	guessUncalled  = "no call of the enclosing function was found"
)

// unseenCalls returns what a function may cause to be called where type analysis
// cannot see it: through reflection, the runtime's timers, or C.
func (b *builder) unseenCalls(fn *ssa.Function) []call {
	calls, known := b.unseen[fn]
	if known {
		return calls
	}
	calls = slices.Clone(b.named[fn])
	own := b.isOwn(fn)
	if own {
		for instr, held := range functionOperands(fn) {
			if site, isCall := instr.(ssa.CallInstruction); !isCall || site.Common().Value != held {
				calls = append(calls, call{held, cmp.Or(instr.Pos(), fn.Pos(), held.Pos()), guessValue, true})
			}
		}
	}
	for instr := range instructions(fn) {
		switch instr := instr.(type) {
		case *ssa.MakeInterface:
			if held := functionIn(instr.X); held != nil && !own {
				calls = append(calls, call{held, cmp.Or(instr.Pos(), fn.Pos(), held.Pos()), guessReflected, false})
			}
		case ssa.CallInstruction:
			calls = append(append(calls, b.callbacks(instr)...), b.codecCalls(instr)...)
		}
	}
	b.unseen[fn] = calls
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
				calls = append(calls, call{method, site.Pos(), guessReflected, b.isOwn(site.Parent())})
			}
		}
		return calls
	}
	if held := functionIn(last); held != nil && callee != nil && slices.Contains([]string{"time.AfterFunc", "sync.Once.Do"}, b.symbol(callee)) {
		return []call{{callee: held, at: site.Pos()}}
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

// An opaqueMethod is a method of an interface that opaque code names.
type opaqueMethod struct {
	in     *ssa.Function
	method *types.Func
	at     token.Pos
}

// addHidden adds the calls that the linker, C code and assembly make.
func (b *builder) addHidden() {
	for _, hidden := range b.hidden {
		switch from, to := b.ends[hidden.From], b.ends[hidden.To]; {
		case from == nil || to == nil:
		case hidden.Linked:
			b.named[from] = append(b.named[from], call{to, hidden.At, guessLinked, true})
		default:
			b.doubtful[from] = append(b.doubtful[from], call{to, hidden.At, "C code or assembly may call it", false})
		}
	}
	for _, named := range b.opaqueMethods {
		receiver := named.method.Signature().Recv()
		if receiver == nil {
			continue
		}
		asked, _ := receiver.Type().Underlying().(*types.Interface)
		for _, method := range b.methods[named.method.Name()] {
			t := method.Signature.Recv().Type()
			// Too much fits an interface of the standard library's for that to say anything.
			plausible := b.byTypes[named.method.Pkg()] != nil && !b.byTypes[named.method.Pkg()].Std() || b.unitOf(method) == b.unitOf(named.in) || b.isOwn(named.in) && !b.isStd(method)
			if asked != nil && plausible && (types.Implements(t, asked) || types.Implements(types.NewPointer(t), asked)) {
				b.doubtful[named.in] = append(b.doubtful[named.in], call{method, named.at, guessOpaque, false})
			}
		}
	}
}
