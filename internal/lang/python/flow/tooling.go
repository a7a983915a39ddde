package flow

import "salve/internal/lang/python/program"

// A package that only tests and tools load is not read. Its findings are dismissed whatever
// it calls, and tools such as a type checker are larger than most applications.

// isOnlyTool reports whether a package is first asked for in the Tooling phase.
func (s *Solver) isOnlyTool(o *program.Owner) bool {
	return s.phase == Tooling && o != nil && !o.IsProject() && len(s.owner(o).modules) == 0
}

// loadTool records that tooling loads a module, and so perhaps all that its package needs. It
// returns a module in which every name is unknown.
func (s *Solver) loadTool(pm *program.Module, at site) *module {
	s.markTool(s.owner(pm.Owner), at, pm.Name)
	if s.tool == nil {
		s.tool = s.newModule(&program.Module{Name: pm.Name, Owner: pm.Owner}, &program.Code{Summary: noCode})
	}
	return s.tool
}

func (s *Solver) markTool(o *owner, at site, symbol string) {
	if o.tooling != nil {
		return
	}
	o.tooling = &lastStep{at: at, symbol: symbol}
	for _, other := range s.program.Dependencies {
		if o.Needs(other) && s.isOnlyTool(other) {
			s.markTool(s.owner(other), at, symbol)
		}
	}
}
