package checkout

import (
	"maps"
	"path"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lang/python/summary"
)

// A Command is one that the deployed project runs.
type Command struct {
	File string
	Line int
	// Words are its arguments and its environment's NAME=VALUE, each whole and in parts.
	Words []string
	// OpenProgram and OpenArguments are set if a variable of unknown value gives its program, or some argument.
	OpenProgram, OpenArguments bool
}

func describeCommand(command deploy.Command) Command {
	c := Command{File: command.File, Line: command.Line, OpenProgram: strings.HasPrefix(command.Args[0], "$")}
	words := slices.Clone(command.Args)
	for _, name := range slices.Sorted(maps.Keys(command.Env)) {
		words = append(words, name+"="+command.Env[name])
	}
	for _, word := range words {
		name, value, _ := strings.Cut(word, "=")
		c.Words = append(c.Words, word, path.Base(name), value)
	}
	c.OpenArguments = slices.ContainsFunc(command.Args, func(arg string) bool { return strings.HasPrefix(arg, "$") })
	return c
}

// addCommands adds a Text for the commands that each file runs at each stage.
func (c *Checkout) addCommands() {
	type key struct {
		file  string
		stage deploy.Stage
	}
	var order []key
	sets := map[key]*wordSet{}
	for _, command := range c.evidence.Commands {
		at := key{command.File, command.Stage}
		if sets[at] == nil {
			sets[at], order = &wordSet{seen: map[Word]bool{}}, append(order, at)
		}
		sets[at].addCommand(command)
		if command.Stage == deploy.Run && command.RunsArguments() {
			c.Commands = append(c.Commands, describeCommand(command))
		}
	}
	for _, at := range order {
		if words := sets[at].words; len(words) > 0 {
			text := Text{File: File{Path: at.file, Tooling: at.stage == deploy.Develop}, Runs: at.stage == deploy.Run, Words: words}
			for _, word := range words {
				if top, _, _ := strings.Cut(word.Text, "."); word.Kind == Program || word.Kind == RunModule {
					text.Imports = append(text.Imports, top)
				}
			}
			c.Texts = append(c.Texts, text)
		}
	}
}

func (s *wordSet) addCommand(command deploy.Command) {
	add := func(text string, kind WordKind) {
		if summary.IsName(text) {
			s.add(Word{text, command.Line, kind})
		}
	}
	if !command.RunsArguments() {
		// An installer runs, and what it names does not.
		if len(command.Args) > 2 && command.Args[1] == "-m" {
			add(command.Args[2], RunModule)
		}
		add(command.Program(), Argument)
		return
	}
	add(command.Program(), Program)
	// "uv run tool" and "uvx tool" start the first word that is no option.
	wrapped := command.Program() == "uv" || command.Program() == "uvx" || command.Program() == "pipx"
	for i, arg := range command.Args[1:] {
		before := command.Args[i]
		switch {
		case before == "-m" || i > 0 && python.Interpreter.MatchString(command.Program()) && strings.HasPrefix(before, "-") && !strings.HasPrefix(before, "--") && strings.HasSuffix(before, "m"):
			add(arg, RunModule)
		case i == 0 && strings.HasPrefix(arg, "-m") && python.Interpreter.MatchString(command.Program()):
			add(arg[2:], RunModule)
		case wrapped && arg != "run" && !strings.HasPrefix(arg, "-"):
			wrapped = false
			add(arg, Program)
		}
		for word := range strings.FieldsFuncSeq(arg, isSeparator) {
			add(word, Argument)
			add(strings.TrimRight(word, ":."), Setting)
		}
	}
	add(command.Args[0], Setting) // a serverless function's handler
}
