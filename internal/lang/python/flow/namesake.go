package flow

import (
	"slices"

	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
)

// ownCode is the subproject's own files.
type ownCode struct {
	files map[string]bool
	// editsPath is set if any of them may change where imports are looked for.
	editsPath bool
}

// withoutOthersCopies drops other subprojects' modules from those that an import may mean, if
// the importer is outside any package, and has a source file of that name beside it.
func (s *Solver) withoutOthersCopies(from *module, found []*program.Module) []*program.Module {
	if len(found) < 2 || from == nil || from.Package() == nil || from.Package().File != "" || !slices.ContainsFunc(found, func(m *program.Module) bool {
		for m.Parent != nil && m.Parent != from.Package() {
			m = m.Parent
		}
		return m.Parent != nil && m.File != "" && m.Owner.IsProject()
	}) {
		return found
	}
	if s.own == nil {
		s.own = s.findOwnCode()
	}
	if s.own.editsPath || !s.own.files[from.File] {
		return found
	}
	return slices.DeleteFunc(found, func(m *program.Module) bool { return m.Owner.IsProject() && m.File != "" && !s.own.files[m.File] })
}

func (s *Solver) findOwnCode() *ownCode {
	own := &ownCode{files: map[string]bool{}}
	for _, file := range s.roots.Code {
		own.files[file.Path] = true
		if own.editsPath || !slices.Contains(file.Imports, "sys") && !slices.Contains(file.Imports, "site") {
			continue
		}
		pm := s.program.ProjectModule(file.Path)
		own.editsPath = pm == nil || s.program.Read(pm).Summary == nil || slices.ContainsFunc(s.program.Read(pm).Summary.Funcs, func(f summary.Func) bool {
			return slices.ContainsFunc(f.Code, func(in summary.Instr) bool { return in.Name == "path" || in.Name == "addsitedir" })
		})
	}
	return own
}
