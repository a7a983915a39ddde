package calls

import (
	"go/constant"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A text is what is known of a string.
type text struct {
	// constants are the pieces that it may be made of, and paths those of the names of
	// the files that it may be read from, for each read.
	constants []string
	paths     [][]string
	// outside is set if it may hold anything else, and joined if it may be several pieces in one.
	outside, joined bool
	// embedded is set if go:embed may fill it.
	embedded bool
}

var (
	// textPackages hold functions whose result is made of their arguments.
	textPackages = []string{"strings", "bytes", "path", "path/filepath", "fmt", "strconv"}
	fileReaders  = []string{"os.ReadFile", "io/ioutil.ReadFile"}
)

// textOf returns what a string, or a list of them, may be.
func (f *flows) textOf(value ssa.Value) (t text) {
	f.trace(value, func(node any) bool {
		if typed, ok := node.(interface{ Type() types.Type }); t.outside || ok && isNumeric(typed.Type()) {
			return false
		}
		switch v := node.(type) {
		case *ssa.Const:
			if v.Value != nil && v.Value.Kind() == constant.String {
				t.constants = append(t.constants, constant.StringVal(v.Value))
			}
		case *ssa.BinOp:
			t.joined = true
		case *ssa.Slice:
			t.joined = t.joined || types.Identical(v.Type().Underlying(), types.Typ[types.String])
		case *ssa.MakeSlice: // a buffer, which any reader fills
			t.outside = isBytes(v.Type())
		case *ssa.Alloc:
			t.outside = f.lent[v] || isBytes(v.Type().Underlying().(*types.Pointer).Elem()) && len(f.stored[v]) == 0
		case *ssa.Parameter:
			t.outside = len(f.callers[v.Parent()]) == 0 && !isWrapper(v.Parent()) || f.isEntry[v.Parent()]
		case *ssa.Global:
			t.outside = f.lent[v] || v.Pkg.Pkg.Path() == "os"
			t.embedded = t.embedded || len(f.stored[v]) == 0
		case *types.Var:
			t.outside = f.lent[v] || f.mayBeDecoded(v)
		case *ssa.Extract:
			if call, ok := v.Tuple.(*ssa.Call); ok {
				return f.readCall(call, &t)
			}
		case *ssa.Call:
			return f.readCall(v, &t)
		}
		return true
	})
	return t
}

// mayBeDecoded reports whether reflection may fill a field, as from a file of
// settings, so that what the code stores there is only a default.
func (f *flows) mayBeDecoded(field *types.Var) bool { return field.Exported() && f.decoded()[field] }

// readCall adds what a call gives to a text, and reports whether to look into the callee.
func (f *flows) readCall(call *ssa.Call, t *text) bool {
	if _, builtin := call.Call.Value.(*ssa.Builtin); builtin {
		return true
	}
	callees := f.targets.Callees(call)
	if !slices.ContainsFunc(callees, f.isStd) {
		t.outside = len(callees) == 0
		return true
	}
	switch callee := callees[0]; {
	case len(callees) == 1 && slices.Contains(fileReaders, f.symbol(callee)):
		t.paths = append(t.paths, f.pathOf(call.Call.Args[0]))
	case packageOf(callee) == "embed", f.symbol(callee) == "io/fs.ReadFile" && f.isEmbedded(call.Call.Args[0]):
		t.embedded = true
	case len(callees) == 1 && slices.Contains(textPackages, packageOf(callee)) && callee.Signature.Recv() == nil && f.nesting < maxAliasing:
		f.nesting++
		for _, arg := range call.Call.Args {
			part := f.textOf(arg)
			t.constants, t.paths, t.outside = append(t.constants, part.constants...), append(t.paths, part.paths...), t.outside || part.outside
			t.embedded = t.embedded || part.embedded
		}
		f.nesting--
		t.joined = true
	default:
		t.outside = true
	}
	return false
}

// pathOf returns the pieces of a file's name, or none if the name may come from outside.
func (f *flows) pathOf(value ssa.Value) []string {
	if f.nesting >= maxAliasing {
		return nil
	}
	f.nesting++
	defer func() { f.nesting-- }()
	if name := f.textOf(value); !name.outside && len(name.paths) == 0 {
		return name.constants
	}
	return nil
}

// isEmbedded reports whether a file system can only be one that go:embed fills.
func (f *flows) isEmbedded(value ssa.Value) bool {
	e := f.newExposure()
	e.follow(value)
	isNamed := func(names ...string) func(*shape) bool {
		return func(t *shape) bool { return slices.Contains(names, t.String()) }
	}
	return slices.ContainsFunc(e.types, isNamed("embed.FS")) && len(slices.DeleteFunc(e.types, isNamed("embed.FS", "io/fs.subFS"))) == 0
}

func isBytes(t types.Type) bool {
	list, ok := t.Underlying().(interface{ Elem() types.Type })
	return ok && isNumeric(list.Elem())
}

func (b *builder) isStd(fn *ssa.Function) bool {
	u := b.unitOf(fn)
	return u != nil && u.Std()
}
