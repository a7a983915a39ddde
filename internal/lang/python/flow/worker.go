package flow

import (
	"path"
	"strings"

	"salve/internal/lang/python/summary"
)

// startsPython reports whether a module may start another Python process.
func (m *module) startsPython() bool {
	return m != nil && m.traits&startsInterpreter != 0 && m.owner.traits&startsPrograms != 0
}

// startWorkers handles a dependency's module that starts Python with its own file, its
// own name or another module's file. Whether it does is not known, so that is only in doubt.
func (s *Solver) startWorkers(m *module) {
	if !m.startsPython() || m.owner.IsProject() {
		return
	}
	for _, worker := range append(m.located, m) {
		s.inDoubt(func() { s.runMain(worker, site{node: m.node, how: byStarting}) })
	}
	m.located = nil
	// It may pass on the __name__ of a neighbour that it imports.
	s.inDoubt(func() {
		for _, other := range m.owner.modules {
			if _, imported := m.bindings[summary.LastPart(other.Name)]; other.Parent == m.Package() && (imported || m.IsPackage()) {
				s.runMain(other, site{node: m.node, how: byStarting})
			}
		}
	})
}

// reviewWorker handles a string in a module that starts Python. It may be the module
// after -m, a script among the package's files, or the code after -c.
func (s *Solver) reviewWorker(m *mention) {
	if m.module != nil && m.Kind == summary.Value && strings.TrimRight(m.Text, "0123456789.") == "python" && m.module.traits&startsPrograms != 0 {
		s.addTrait(m.module, startsInterpreter, m.site(byStarting))
	}
	if m.ranWorker || !m.module.startsPython() {
		return
	}
	m.ranWorker = true
	at := m.site(byStarting)
	pm, rest := s.program.Locate(m.Text)
	related := pm != nil && (m.owner.IsProject() || pm.Owner == m.owner.Owner || m.owner.Needs(pm.Owner)) && !developerTools[m.Text]
	s.inDoubt(func() {
		switch {
		case m.Kind == summary.Code:
			if s.useParts(m); related {
				s.importDotted(m.Text, at)
			} else if child := m.module.Package().Child(m.Text); child != nil && !m.owner.IsProject() && !isTest(child) {
				s.nameModule(child, at, asMember)
			}
		case m.Kind == summary.Key || m.Kind == summary.Field:
		case related && len(rest) == 0:
			s.runModule(m.Text, at)
		case path.Ext(m.Text) == ".py" && !m.owner.IsProject():
			for _, file := range m.owner.Dist.Files {
				if path.Base(file) == m.Text && m.Text != "setup.py" && m.Text != "__init__.py" {
					if script, rest := s.program.Locate(strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", ".")); script != nil && len(rest) == 0 {
						s.runMain(s.loadModule(script, at), at)
					}
				}
			}
		}
	})
}
