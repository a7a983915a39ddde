package flow

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/python/program"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// launchers are the words that start a project's own application, beside the [servers].
var launchers = wordSet(`flask quart fastapi django django-admin manage.py runserver runserver_plus aiohttp tornado alembic`)

func startsProject(word string) bool { return servers[word] || launchers[word] }

// checkCommand decides whether the deployed project starts one of some commands.
func (s *Solver) checkCommand(wanted []string) reach.Check {
	check := reach.Check{Says: "no command of the project's runs " + reach.List(wanted), Assumption: "the project is started as its own files say"}
	for _, line := range wanted {
		words := strings.Fields(line)
		name := words[max(0, slices.IndexFunc(words, func(word string) bool { return word[0] != '-' }))]
		if at, found := s.mayStart(name); found {
			check = reach.Check{Outcome: Open, Says: fmt.Sprintf("the code at %s may start %s", reach.Place(at), name)}
		} else if len(s.roots.Commands) == 0 && startsProject(name) {
			check = reach.Check{Outcome: Open, Says: "no file says how the project is started"}
		}
		for _, command := range s.roots.Commands {
			at := vuln.Evidence{File: command.File, Line: command.Line, Symbol: line, EntryPoint: true}
			switch lacks := func(word string) bool { return !slices.Contains(command.Words, word) }; {
			case !slices.ContainsFunc(words, lacks):
				return reach.Check{Outcome: Shown, Says: fmt.Sprintf("%s runs %s", reach.Place(at), line), Path: reach.Path{Phase: Production, Trail: s.graph.Extend(0, at)}}
			case command.OpenProgram && startsProject(name) || command.OpenArguments && !lacks(name):
				check = reach.Check{Outcome: Open, Says: fmt.Sprintf("the command at %s has a variable part", reach.Place(at))}
			}
		}
	}
	return check
}

// mayStart returns a place where a module of the project's that starts programs names one.
func (s *Solver) mayStart(name string) (vuln.Evidence, bool) {
	for _, said := range s.owner(s.program.Project).mentions {
		phase := s.nodes[said.node].phase
		if said.Text == name && said.module != nil && (said.started || said.module.traits&startsPrograms != 0) && (phase == Production || phase == Doubt) {
			return s.nodes[said.node].place(said.Line), true
		}
	}
	return vuln.Evidence{}, false
}

// runsAsProgram returns a place where the project may start a package's own command. That
// is a way into all of the package, which no call of its functions shows.
func (s *Solver) runsAsProgram(pkg *program.Owner) (vuln.Evidence, bool) {
	commands := s.Commands(pkg)
	for _, name := range slices.Concat(commands, s.owner(pkg).topLevel()) {
		if startsProject(name) || developerTools[name] {
			continue
		}
		isCommand := slices.Contains(commands, name)
		if top := s.program.Installed(name); !isCommand && (top == nil || top.Child("__main__") == nil && s.module(top).code.Main == 0) {
			continue
		}
		if at, found := s.mayStart(name); found {
			return at, true
		}
		for _, command := range s.roots.Commands {
			if slices.Contains(command.Words, name) && (isCommand || slices.Contains(command.Words, "-m")) {
				return vuln.Evidence{File: command.File, Line: command.Line}, true
			}
		}
	}
	return vuln.Evidence{}, false
}
