package calls

import (
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// thin frees what no analysis here reads of a function: its jumps, its arithmetic, and
// the uses of each value. That is a third of its memory. It keeps what sets a field with a watched name.
func thin(fn *ssa.Function, watched map[string]bool) {
	for _, block := range fn.Blocks {
		for _, instr := range block.Instrs {
			if value, ok := instr.(ssa.Value); ok {
				*value.Referrers() = nil
			}
		}
		block.Instrs = slices.Clone(slices.DeleteFunc(block.Instrs, func(instr ssa.Instruction) bool { return isIdle(instr) && !setsField(instr, watched) }))
	}
	for _, param := range fn.Params {
		*param.Referrers() = nil
	}
	for _, free := range fn.FreeVars {
		*free.Referrers() = nil
	}
	for _, inner := range fn.AnonFuncs {
		thin(inner, watched)
	}
}

func setsField(instr ssa.Instruction, names map[string]bool) bool {
	address, _ := instr.(*ssa.FieldAddr)
	if store, ok := instr.(*ssa.Store); ok {
		address, _ = store.Addr.(*ssa.FieldAddr)
	}
	return address != nil && names[fieldOf(address).Name()]
}

// isIdle reports whether an instruction calls nothing, and moves nothing but numbers.
func isIdle(instr ssa.Instruction) bool {
	switch instr := instr.(type) {
	case *ssa.If, *ssa.Jump, *ssa.RunDefers:
		return true
	case *ssa.Call:
		return false
	case *ssa.Store:
		return isNumeric(instr.Val.Type())
	case *ssa.FieldAddr, *ssa.IndexAddr:
		pointer, ok := instr.(ssa.Value).Type().(*types.Pointer)
		return ok && isNumeric(pointer.Elem())
	case *ssa.BinOp, *ssa.UnOp, *ssa.Phi, *ssa.Convert, *ssa.ChangeType, *ssa.Extract, *ssa.Field, *ssa.Index:
		return isNumeric(instr.(ssa.Value).Type())
	}
	return false
}

// returns yields a function's return statements.
func returns(fn *ssa.Function) iter.Seq[*ssa.Return] {
	return func(yield func(*ssa.Return) bool) {
		for _, block := range fn.Blocks {
			if len(block.Instrs) == 0 {
				continue
			}
			if ret, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return); ok && !yield(ret) {
				return
			}
		}
	}
}
