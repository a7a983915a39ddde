package checkout

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lang/javascript/framework"
	"salve/internal/lists"
)

// subcommands are the words that make a tool do something other than what it does with none.
var subcommands = strings.Fields("build start serve dev preview run watch test lint export generate optimize info init telemetry prepare analyze sync")

// Runs reports whether a command is the program that a line names, with the subcommand and
// the options that the line has. A line with no subcommand stands for a command with none.
func Runs(command deploy.Command, line string) bool {
	wanted, args := strings.Fields(line), command.Args
	if tool := toolOf(command); tool != "" && tool != command.Program() {
		args = args[slices.Index(args, tool):]
	} else if len(args) > 1 && command.Program() == "node" && strings.Contains(args[1], "node_modules/") {
		args = args[1:]
	}
	program, _, _ := strings.Cut(strings.TrimSuffix(path.Base(args[0]), ".js"), "@")
	if program != path.Base(wanted[0]) {
		return false
	}
	for _, word := range wanted[1:] {
		name, value, isVariable := strings.Cut(word, "=")
		if !slices.ContainsFunc(args[1:], func(arg string) bool { return arg == word || strings.HasPrefix(arg, word+"=") }) && (!isVariable || command.Env[name] != value) {
			return false
		}
	}
	first := slices.IndexFunc(args, func(arg string) bool { return slices.Contains(subcommands, arg) })
	return first < 0 || slices.Contains(wanted, args[first])
}

// isDevServer reports whether a command starts a development server.
func isDevServer(command deploy.Command) bool {
	return slices.ContainsFunc(framework.Models(), func(m *framework.Model) bool {
		return slices.ContainsFunc(m.DevServers, func(line string) bool { return Runs(command, line) })
	})
}

// serves are the subcommands by which a build tool starts a server.
var serves = []string{"start", "serve", "dev", "preview"}

// isBuildTool reports whether a command's program is one that builds an application, and is not told to serve it.
func isBuildTool(command deploy.Command) bool {
	program := cmp.Or(toolOf(command), command.Program())
	return !lists.Overlap(command.Args, serves) && program != "bun" && (slices.Contains(bundlers, program) || slices.Contains(checkers, program) ||
		slices.ContainsFunc(framework.Models(), func(m *framework.Model) bool {
			return slices.ContainsFunc(m.DevServers, func(line string) bool { return strings.Fields(line)[0] == program })
		}))
}

var checkers = strings.Fields("eslint prettier stylelint tsc")

// StageOf returns when a command runs. A build is one whatever starts it. By custom the script "start" of a browser's
// application is its development server. That is production's only if a deployment runs it, or it takes a platform's port.
func StageOf(command deploy.Command) deploy.Stage {
	switch {
	case !isDevServer(command) && isBuildTool(command),
		isDevServer(command) && path.Base(command.Origin) == "package.json" && !slices.ContainsFunc(command.Args, func(arg string) bool { return strings.Contains(arg, "${PORT") }):
		return min(command.Stage, deploy.Build)
	}
	return command.Stage
}
