package flow

import (
	"maps"
	"path"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lang/python/checkout"
	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
)

// Roots are where a program can start.
type Roots struct {
	// Code and Texts are the project's files that use this set of dependencies.
	Code  []checkout.File
	Texts []checkout.Text
	// Commands are those that the deployed project runs.
	Commands []checkout.Command
	// Packaged holds the folders whose code others can import, and Libraries those
	// that are for nothing else. A library's users also call the dependencies'
	// objects that it hands them.
	Packaged, Libraries []string
	// Python is the interpreter's version, such as "3.12", or empty if that is not certain.
	Python string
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
		pm := s.program.ProjectModule(file.Path)
		if file.Inline != "" {
			pm = s.program.Inline(file.Path, file.Inline, file.Opaque)
		}
		if file.Guessed && !slices.ContainsFunc(file.Imports, func(top string) bool { return s.program.Installed(top) != nil }) {
			continue
		}
		if s.scripts[pm] = file.Script || file.Inline != ""; !program.IsNative(file.Path) && s.isTooling(file, pm) == tooling {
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
		case checkout.Program, checkout.Argument:
			if text.Runs && word.Kind == checkout.Program && strings.Contains(word.Text, ".") {
				s.importDotted(word.Text, at) // a serverless function's handler
			}
			for _, ep := range s.commands[word.Text] {
				if tooling || runsInProduction(text, word, ep.owner) {
					s.runCommand(ep, at)
				}
			}
		case checkout.RunModule:
			if text.Runs {
				s.runLocal(word.Text, at)
			}
			if pm, _ := s.program.Locate(word.Text); pm != nil && (tooling || runsInProduction(text, word, pm.Owner)) {
				s.runModule(word.Text, at)
			}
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

// runsInProduction reports whether a word of a command starts a dependency there. What
// the deployed project starts does, even if it is a developer's tool elsewhere.
func runsInProduction(text checkout.Text, word checkout.Word, o *program.Owner) bool {
	if developerTools[word.Text] {
		return text.Runs && word.Kind != checkout.Argument
	}
	return text.Runs || !o.Package.Dev
}

// isTestPath reports whether a word is an argument of a test runner, as far as a
// file that does not deploy the project shows.
func isTestPath(word string, in checkout.Text) bool {
	return !in.Deploys && !in.Runs && !strings.Contains(word, ":") && strings.Contains(word, "test")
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
			s.loadApplication(pm, at)
		} else if _, bound := m.bindings[rest[0]]; bound {
			s.loadModule(pm, at)
			s.escapeAll(s.global(m, rest[0]), at.as(byFramework))
			if pm.File != "" && summary.LastPart(pm.Name) == "apps" {
				s.loadApplication(pm.Parent, at)
			}
		}
	}
}

// runSetting loads the module or the file that a word of the project's settings names,
// for a project that imports computed names.
func (s *Solver) runSetting(word string, at site) {
	s.runLocal(word, at)
	for _, file := range s.roots.Code {
		if program.IsSource(word) && file.Inline == "" && path.Base(file.Path) == word && !deploy.IsForDevelopment(file.Path) && word != "setup.py" {
			s.loadModule(s.program.ProjectModule(file.Path), at)
		}
	}
}

// applicationModules are those that a framework imports from a package that its settings name.
var applicationModules = []string{"apps", "models", "views", "urls", "admin", "tasks", "routes", "signals", "templatetags", "management"}

func isApplication(pm *program.Module) bool {
	return slices.ContainsFunc(applicationModules, func(name string) bool { return pm.Child(name) != nil })
}

// loadApplication makes production's the files of a package that a string names, if it
// looks like a framework's application. Only its own tests are left out.
func (s *Solver) loadApplication(pm *program.Module, at site) {
	folder := pm.Folder()
	if s.phase != Production || !isApplication(pm) || s.applications[pm] {
		return
	}
	s.applications[pm] = true
	belongs := func(file checkout.File) bool {
		rest, below := strings.CutPrefix(file.Path, folder+"/")
		return below && file.Tooling && file.Inline == "" && !deploy.IsForDevelopment(rest) && !strings.Contains(path.Base(rest), "test")
	}
	for _, file := range s.roots.Code {
		if belongs(file) && !program.IsNative(file.Path) {
			s.loadModule(s.program.ProjectModule(file.Path), at.as(byString))
		}
	}
	for _, text := range s.roots.Texts {
		if belongs(text.File) {
			text.Tooling = false
			s.readText(text)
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
