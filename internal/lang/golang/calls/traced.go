package calls

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"salve/internal/lang/golang/taint"
)

// These methods make a watcher a [taint.Program].

func (w *watcher) Callees(site ssa.CallInstruction) []*ssa.Function { return w.targets.Callees(site) }

func (w *watcher) Package(fn *ssa.Function) *types.Package {
	if u := w.unitOf(fn); u != nil {
		return u.types
	}
	return nil
}

func (w *watcher) IsOwn(fn *ssa.Function) bool {
	u := w.unitOf(fn)
	return u != nil && u.Own
}

func (w *watcher) IsStd(fn *ssa.Function) bool { return w.IsStdPackage(w.Package(fn)) }

func (w *watcher) IsStdPackage(pkg *types.Package) bool {
	u := w.byTypes[pkg]
	return u == nil || u.Std()
}

func (w *watcher) Given(fn *ssa.Function) taint.Origin {
	switch {
	case w.handlers[fn]:
		return taint.Outside
	case w.heldAsValue[fn]:
		return taint.Unknown
	}
	return taint.Constant
}

func (w *watcher) CommandLine(fn *ssa.Function) taint.Origin {
	switch u := w.unitOf(fn); {
	case w.inCommand[u] && len(w.inService) == 0:
		return taint.Outside
	case w.inService[u] && !w.inCommand[u]:
		return taint.Trusted
	}
	return taint.Unknown
}

func (w *watcher) Serves(fn *ssa.Function) bool {
	_, reached := w.attacks.Last(w.ids[fn])
	return reached && w.attacks.Cost(w.ids[fn]) < guessCost
}

func (w *watcher) IsExposed(object types.Object) bool {
	u := w.byTypes[object.Pkg()]
	return u == nil || len(u.opaque) > 0 || object.Exported() && u.Own && len(w.inLibrary) > 0
}
