package flow

import (
	"maps"
	"slices"
	"strings"

	"salve/internal/reach/python/checkout"
	"salve/internal/reach/python/program"
	"salve/internal/reach/python/summary"
)

// Roots are where a program can start.
type Roots struct {
	// Code and Texts are the project's files that use this set of dependencies.
	Code  []checkout.File
	Texts []checkout.Text
	// Packaged holds the folders whose code others can import, and Libraries those
	// that are for nothing else. A library's users also call the dependencies'
	// objects that it hands them.
	Packaged, Libraries []string
	// DevIsApart is set when production is known to need no development package.
	DevIsApart bool
}

// servers are commands that run an application from outside it, often by a
// command line that is kept elsewhere than in the project.
var servers = wordSet(`gunicorn uvicorn hypercorn daphne granian waitress-serve uwsgi pyuwsgi twistd cheroot celery rq rqworker dramatiq
	supervisord streamlit chainlit voila jupyter-lab jupyter-notebook jupyterhub mod_wsgi-express`)

// developerTools are commands that only build or check a project.
var developerTools = wordSet(`pytest py.test nosetests nose2 tox nox coverage flake8 pyflakes pycodestyle pylint mypy pyright ruff black isort
	yapf autopep8 bandit safety pre-commit sphinx-build sphinx-apidoc mkdocs twine wheel pip pip3 pip-compile pip-sync pipenv poetry
	virtualenv easy_install codecov coveralls bumpversion`)

// start adds the roots of the current phase.
func (s *Solver) start() {
	if s.phase == Doubt {
		s.startDoubts()
		return
	}
	tooling := s.phase == Tooling
	for _, work := range s.postponed {
		work()
	}
	var code []*program.Module
	for _, file := range s.roots.Code {
		if pm := s.program.ProjectModule(file.Path); !program.IsNative(file.Path) && s.isTooling(file, pm) == tooling {
			s.program.ReadAhead(pm)
			code = append(code, pm)
		}
	}
	for _, pm := range code {
		s.loadModule(pm, site{how: root})
	}
	for _, text := range s.roots.Texts {
		s.readText(text)
	}
	s.useStandard("builtins", site{how: root})
	for _, o := range s.program.Dependencies {
		if o.Package.Dev == tooling {
			s.startInstalled(o)
		}
	}
}

// isTooling reports whether a file is a test or a tool. A helper script is one if
// it cannot start without a package that production does not install.
func (s *Solver) isTooling(file checkout.File, pm *program.Module) bool {
	if file.Tooling || !file.Auxiliary || !s.roots.DevIsApart {
		return file.Tooling
	}
	return slices.ContainsFunc(s.module(pm).code.Funcs[0].Code, func(in summary.Instr) bool {
		top, _, _ := strings.Cut(in.Name, ".")
		if in.Op != summary.Import || in.Flags&summary.Guarded != 0 || isStandard(top) || len(s.program.Local(top)) > 0 {
			return false
		}
		needed := s.program.Installed(top)
		return needed != nil && needed.Owner.Package.Dev
	})
}

// fileSite returns a place in one of the project's files that is not Python.
func (s *Solver) fileSite(file string, line int) site {
	at := site{node: s.newNode(node{file: file}), line: int32(line), how: direct}
	s.link(site{how: root}, at.node)
	return at
}

func (s *Solver) readText(text checkout.Text) {
	at, tooling := s.fileSite(text.Path, 0), s.phase == Tooling
	if text.Tooling && !tooling {
		return
	}
	for _, word := range text.Words {
		at.line = int32(word.Line)
		said := &mention{Mention: summary.Mention{Text: word.Text, Line: at.line}, node: at.node, owner: s.owner(s.program.Project)}
		switch word.Kind {
		case checkout.Command:
			for _, ep := range s.commands[word.Text] {
				if tooling || !developerTools[word.Text] && (text.Deploys || !ep.owner.Package.Dev) {
					s.runCommand(ep, at)
				}
			}
		case checkout.RunModule:
			if text.Deploys {
				s.runLocal(word.Text, at)
			}
			if pm, _ := s.program.Locate(word.Text); pm != nil && (tooling || !developerTools[word.Text] && (text.Deploys || !pm.Owner.Package.Dev)) {
				s.runModule(word.Text, at)
			}
		case checkout.RunFile:
		case checkout.Data:
			if said.Kind = summary.Label; text.Tooling == tooling && !developerTools[word.Text] {
				s.mention(said)
			}
		case checkout.EntryPoint:
			s.importDotted(word.Text, at.as(byString))
			s.runLocal(word.Text, at)
		case checkout.Template:
			said.Kind = summary.Field
			fallthrough
		default:
			if text.Tooling == tooling && !developerTools[word.Text] {
				s.mention(said)
			}
			if word.Kind == checkout.Setting && strings.ContainsAny(word.Text, ".:") && !isTestPath(word.Text, text) {
				s.runLocal(word.Text, at)
			}
		}
	}
}

// isTestPath reports whether a word is an argument of a test runner, as far as a
// file that does not deploy the project shows.
func isTestPath(word string, in checkout.Text) bool {
	return !in.Deploys && !strings.Contains(word, ":") && strings.Contains(word, "test")
}

// runLocal loads the project's module that a dotted name leads to, which makes it
// production code even if it is named like a test. What the rest names has
// callers outside the project.
func (s *Solver) runLocal(word string, at site) {
	parts := strings.Split(strings.ReplaceAll(word, ":", "."), ".")
	for _, top := range s.program.Local(parts[0]) {
		pm, rest := top.Descend(parts[1:])
		m := s.module(pm)
		if len(rest) == 0 {
			s.loadModule(pm, at)
		} else if _, bound := m.bindings[rest[0]]; bound {
			s.loadModule(pm, at)
			s.escapeAll(s.global(m, rest[0]), at.as(byFramework))
		}
	}
}

// startInstalled runs what a dependency does by being installed.
func (s *Solver) startInstalled(o *program.Owner) {
	declared := func() site { return s.fileSite(o.Package.File, o.Package.Line) }
	for _, file := range o.Dist.Files {
		if program.IsStartupFile(file) {
			s.loadModule(s.program.Standalone(o, file), declared())
		}
	}
	for _, name := range []string{"sitecustomize", "usercustomize"} {
		if pm := s.program.Installed(name); pm != nil && pm.Owner == o {
			s.loadModule(pm, declared())
		}
	}
	if o.Dist.Configures {
		at := declared()
		for _, name := range o.TopLevel() {
			s.mention(&mention{Mention: summary.Mention{Text: name, Line: at.line}, node: at.node, owner: s.owner(s.program.Project)})
		}
	}
	for _, name := range s.Commands(o) {
		if servers[name] && len(o.Package.Via) == 0 || s.phase == Tooling && developerTools[name] && len(o.Package.Via) == 0 {
			for _, ep := range s.commands[name] {
				s.runCommand(ep, declared().as(presumedServer))
			}
		}
	}
}

// Commands returns the names of the commands that a dependency installs.
func (s *Solver) Commands(o *program.Owner) []string {
	if len(o.Dist.EntryPoints)+len(o.Dist.Scripts) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.commands)), func(name string) bool {
		return !slices.ContainsFunc(s.commands[name], func(ep entryPoint) bool { return ep.owner == o })
	})
}
