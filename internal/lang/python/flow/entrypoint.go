package flow

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
)

func (s *Solver) indexEntryPoints(o *program.Owner) {
	for _, ep := range o.Dist.EntryPoints {
		if ep.Group == "console_scripts" || ep.Group == "gui_scripts" {
			s.commands[ep.Name] = append(s.commands[ep.Name], entryPoint{EntryPoint: ep, owner: o})
		} else {
			s.pluginGroups[ep.Group] = append(s.pluginGroups[ep.Group], entryPoint{EntryPoint: ep, owner: o})
		}
	}
	for _, script := range o.Dist.Scripts {
		if name := filepath.Base(script); s.commands[name] == nil {
			s.commands[name] = []entryPoint{{owner: o, script: script}}
		}
	}
}

// reviewEntryPoints loads the plugins of the groups that a string names.
func (s *Solver) reviewEntryPoints(m *mention) {
	if m.Kind != summary.Pattern {
		s.loadGroup(m.Text, m.site(byEntryPoint))
	} else if len(strings.Trim(m.Text, "*._")) > 3 && strings.Count(m.Text, "*") == 1 {
		s.loadGroups(m.Text, m.site(byEntryPoint))
	}
}

// loadEntryPoints handles a call that asks for entry points.
func (s *Solver) loadEntryPoints(c *call) {
	for _, text := range operandNames(c.Instr) {
		if text != anyName || c.frame.module.owner.IsProject() && !c.frame.choosesGroup() {
			s.loadGroups(c.frame.module.fill(text), c.site().as(byEntryPoint))
		}
	}
}

// choosesGroup reports whether a function that reads entry points picks among them.
func (f *frame) choosesGroup() bool {
	return slices.ContainsFunc(f.def.Code, func(in summary.Instr) bool {
		return in.Op == summary.Attr && (in.Name == "group" || in.Name == "select" || in.Name == "get") || in.Op == summary.Item && in.B != summary.Nothing ||
			len(in.Names) > 0 || slices.ContainsFunc(in.Args, func(arg summary.Arg) bool { return arg.Name == "group" })
	})
}

func (s *Solver) loadGroups(pattern string, at site) {
	for _, group := range slices.Sorted(maps.Keys(s.pluginGroups)) {
		if matches(pattern, group) {
			s.loadGroup(group, at)
		}
	}
}

func (s *Solver) loadGroup(group string, at site) {
	plugins := s.pluginGroups[group]
	delete(s.pluginGroups, group)
	for _, ep := range plugins {
		s.importDotted(strings.TrimSuffix(ep.Module+":"+ep.Attr, ":"), at)
	}
}

// reviewCommand handles a string that may name a program to start. Whether it is
// started is not known, so what it runs is only in doubt. A dependency is taken to
// start only what it requires.
func (s *Solver) reviewCommand(m *mention) {
	if m.started || m.Kind == summary.Key || !m.owner.IsProject() && (m.module == nil || m.Kind == summary.Label) {
		return
	}
	// The project may hand the string to a helper in another module, or keep it in its settings.
	here := m.module != nil && m.module.traits&startsPrograms != 0
	if !here && (!m.owner.IsProject() || m.owner.traits&startsPrograms == 0 || developerTools[m.Text]) {
		return
	}
	// These come from every URL, and are also HTTPie's commands.
	if !here && m.Kind != summary.Command && (m.Text == "http" || m.Text == "https") {
		return
	}
	m.started = here
	at := m.site(byStarting)
	start := func(o *program.Owner, run func()) {
		switch {
		case !m.owner.IsProject() && !m.owner.Needs(o) && (m.owner.Owner != o || developerTools[m.Text]):
		case developerTools[m.Text] && m.Kind == summary.Label:
		case developerTools[m.Text]:
			// A tool such as pip loads far more than the program that starts it.
			s.suspectWithRequirements(o, &Gap{Why: s.where(at) + " may start " + m.Text + " as a separate program", node: at})
		default:
			s.inDoubt(run)
		}
	}
	for _, ep := range s.commands[m.Text] {
		start(ep.owner, func() { s.runCommand(ep, at) })
	}
	if pm, rest := s.program.Locate(m.Text); here && pm != nil && len(rest) == 0 && (pm.Child("__main__") != nil || !pm.IsPackage() && m.Kind == summary.Command) {
		start(pm.Owner, func() { s.runModule(m.Text, at) })
	}
}

func (s *Solver) runCommand(ep entryPoint, at site) {
	if ep.script != "" {
		s.runScript(ep, at)
		return
	}
	pm, rest := s.program.Locate(ep.Module)
	if pm == nil || len(rest) > 0 {
		return
	}
	found := s.constant(s.loadModule(pm, at).value)
	for part := range strings.SplitSeq(ep.Attr, ".") {
		found = s.loadAll(at, found, part)
	}
	s.escapeAll(found, at)
}

// runScript runs a command that a dependency ships as a file.
func (s *Solver) runScript(ep entryPoint, at site) {
	file, err := filepath.Rel(ep.owner.Root, ep.script)
	if err != nil {
		return
	}
	m := s.loadModule(s.program.Standalone(ep.owner, filepath.ToSlash(file)), at)
	s.runMain(m, at)
}

// runModule handles "python -m name".
func (s *Solver) runModule(name string, at site) {
	pm, rest := s.program.Locate(name)
	if pm != nil && pm.IsPackage() {
		pm = pm.Child("__main__")
	}
	if pm != nil && len(rest) == 0 {
		s.runMain(s.loadModule(pm, at), at)
	}
}
