package flow

import (
	"cmp"
	"slices"
	"strings"

	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
	"salve/internal/notes"
	"salve/internal/reach"
)

// outside is the state of imports whose names come from outside the code: from the
// environment, a database or a pickle. No string bounds them, so such a name can load
// any directly declared package that nothing else explains.
type outside struct {
	// openImports are production's imports of a name whose start is not known.
	openImports []*call
	// outsideName is the first place where a name from outside may be imported.
	outsideName *Gap
	// outsideCommand is the first place where such a name may be started as a program.
	outsideCommand *Gap
	// unexplained holds the packages that such a name may load, once they are asked for.
	unexplained map[*program.Owner]bool
}

// settingsReaders are the packages through which projects read their environment.
var settingsReaders = wordSet(`django-environ python-decouple python-dotenv pydantic-settings dynaconf environs django-configurations omegaconf hydra-core`)

// noteOutside records a place that may import a name from outside.
func (s *Solver) noteOutside(at site, what string) {
	if s.phase <= Doubt && s.outsideName == nil {
		s.outsideName = &Gap{Why: what + " at " + s.where(at), node: at}
	}
}

// doubtDeclared passes the loaded top-level modules of the declared packages to use, in doubt.
func (s *Solver) doubtDeclared(use func(*module)) {
	if s.phase > Doubt {
		return
	}
	s.inDoubt(func() {
		for _, o := range s.ownerOrder {
			if !o.IsProject() && len(o.Package.Via) == 0 {
				for _, m := range o.modules {
					if m.Parent.Owner == nil {
						use(m)
					}
				}
			}
		}
	})
}

// findOutsideNames looks at production's open imports, once all their callers are known.
func (s *Solver) findOutsideNames() {
	project := s.owner(s.program.Project)
	configured := project.traits&readsEnvironment != 0 ||
		slices.ContainsFunc(s.ownerOrder, func(o *owner) bool { return settingsReaders[o.Package.Name] && len(o.modules) > 0 })
	in := s.inquire(Question{Until: Production}, nil)
	const what = "a name from outside the code may be imported"
	for _, c := range s.openImports {
		if len(c.Args) == 0 {
			continue
		}
		inProject := c.frame.module.owner.IsProject()
		name := in.trace(c.frame, c.Args[0].Reg, &notes.Clause{From: notes.FromOutside})
		name.clause = &notes.Clause{From: notes.FromOutside}
		switch {
		case c.frame.isModuleName(c.Args[0].Reg), in.back(c.frame, []demand{name}).Outcome == Refuted:
		case inProject && c.Flags&summary.Listed == 0:
			// A name that is plainly an operator's choice may also mean a package that is loaded anyway.
			if s.noteOutside(c.site(), what); name.floor == Shown || c.frame.module.traits&readsEnvironment != 0 {
				s.doubtDeclared(func(m *module) { s.add(c.result, m.value) })
			}
		case configured || c.frame.readsEnvironment() || in.fedByProject(c.frame, name, 0):
			s.noteOutside(c.site(), what)
		}
	}
	for _, m := range project.modules {
		if both := startsPrograms | readsEnvironment; m.traits&both == both && s.outsideCommand == nil {
			s.outsideCommand = &Gap{Why: "a program that the environment names may be started in " + m.File, node: site{node: m.node}}
		}
	}
	for _, o := range s.ownerOrder {
		if o.unpickledAt != nil && s.isCalledByProject(o) {
			s.noteOutside(*o.unpickledAt, "a pickle is loaded")
		}
	}
	s.byName = nil // later phases add code
}

// fedByProject reports whether the project passes something other than a constant to
// the parameters of a dependency's function that a value comes from.
func (in *inquiry) fedByProject(f *frame, d demand, depth int) bool {
	if depth > maxCallDepth || len(d.inputs) == 0 || f.module.owner.IsProject() {
		return false
	}
	d.floor = Refuted
	return slices.ContainsFunc(f.callers, func(c caller) bool {
		if in.budget--; in.budget < 0 {
			return false
		}
		passed := in.pass(d, f, c)
		if c.frame.module.owner.IsProject() {
			return passed.floor > Refuted || len(passed.inputs) > 0
		}
		return in.fedByProject(c.frame, passed, depth+1)
	})
}

// isModuleName reports whether a register only ever holds an object's __module__, which names what is loaded already.
func (f *frame) isModuleName(r summary.Reg) bool {
	assigned := false
	for _, in := range f.def.Code {
		if in.Dst == r {
			if assigned = in.Op == summary.Attr && in.Name == "__module__"; !assigned {
				return false
			}
		}
	}
	return assigned
}

func (f *frame) readsEnvironment() bool {
	return slices.ContainsFunc(f.def.Code, func(in summary.Instr) bool {
		return (in.Op == summary.Attr || in.Op == summary.Global) && (in.Name == "environ" || in.Name == "getenv")
	})
}

// isCalledByProject reports whether the project calls a function of a dependency that by its name loads data.
func (s *Solver) isCalledByProject(o *owner) bool {
	return slices.ContainsFunc(s.frames, func(f *frame) bool {
		name := summary.LastPart(f.def.Name)
		return f.module.owner == o && (strings.HasPrefix(name, "load") || strings.Contains(name, "pickle")) &&
			slices.ContainsFunc(f.callers, func(c caller) bool { return c.frame.module.owner.IsProject() })
	})
}

// Unexplained returns the gap of a dependency that a name from outside may load: a
// directly declared package that no code loads and no other requires, or what that needs.
func (s *Solver) Unexplained(o *program.Owner) *reach.Gap {
	cause := cmp.Or(s.outsideName, s.outsideCommand)
	if cause == nil {
		return nil
	}
	if s.unexplained == nil {
		s.unexplained = map[*program.Owner]bool{}
		all := s.program.Dependencies
		var mark func(*program.Owner)
		mark = func(o *program.Owner) {
			s.unexplained[o] = true
			for _, needed := range all {
				if o.Needs(needed) && !s.unexplained[needed] {
					mark(needed)
				}
			}
		}
		for _, o := range all {
			required := slices.ContainsFunc(all, func(other *program.Owner) bool { return other != o && other.Needs(o) })
			if !o.Package.Dev && len(o.Package.Via) == 0 && len(s.owner(o).modules) == 0 && s.owner(o).tooling == nil && !required && !isInstaller(o) && len(o.TopLevel()) > 0 &&
				(cause == s.outsideName || len(s.Commands(o)) > 0) {
				mark(o)
			}
		}
	}
	if !s.unexplained[o] {
		return nil
	}
	gap := *s.located(cause)
	gap.Why += ", and may load a declared package that nothing else uses"
	return &gap
}

func isInstaller(o *program.Owner) bool {
	return o.Package.Name == "setuptools" || developerTools[o.Package.Name]
}
