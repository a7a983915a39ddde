package deploy

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// wrappers start the command that follows their options.
	wrappers = strings.Fields(`exec command builtin nohup time sudo doas env nice ionice setsid stdbuf tini dumb-init catatonit cross-env xargs
		call`)
	// optionValues lists the wrappers' options that take a value.
	optionValues = strings.Fields("-u -g -n -I -P --user --group")
	// oneOperand wrappers take a user, a duration or a lock before the command.
	oneOperand = strings.Fields("gosu su-exec setuidgid timeout flock chroot")
	// runners start a command in an environment, as in "poetry run".
	runners = strings.Fields("poetry pipenv pdm hatch rye bundle")
	// launchers are the programs that are looked for among the arguments of a
	// program that is not known, which may be a wrapper.
	launchers = regexp.MustCompile(`^(sh|bash|dash|ash|zsh|make|just|npm|npx|yarn|pnpm|bun|deno|node|tsx|ts-node|go|uv|poetry|pipenv|(python|pypy|pip)[\d.]*)$`)
	// handlers only look at, move or install what their arguments name.
	handlers = strings.Fields(`cp mv rm ln ls cat mkdir rmdir touch chmod chown chgrp tar zip unzip gzip rsync scp install sed awk grep diff cmp wc head tail tee
		test git curl wget which type hash echo printf log info warn error die fail useradd adduser groupadd addgroup update-alternatives pkill killall pgrep
		apt apt-get apk yum dnf microdnf zypper pacman brew pyenv nvm asdf sha256sum md5sum stat dirname basename readlink realpath dos2unix`)
	// installers name packages, and run none of them, with these subcommands.
	installVerbs = strings.Fields("install i ci add uninstall remove update upgrade download wheel create")
	installers   = regexp.MustCompile(`^(npm|yarn|pnpm|bun|uv|poetry|pipenv|pdm|pipx|conda|mamba|micromamba|gem|cargo|go|composer|pip[\d.]*)$`)
	assignment   = regexp.MustCompile(`^[A-Za-z_]\w*=`)
)

// RunsArguments reports whether the command may run what its arguments name. It
// does not if it copies files, say, or installs packages.
func (c Command) RunsArguments() bool {
	args := c.Args
	if len(args) > 2 && args[1] == "-m" {
		args = args[2:]
	}
	words := withoutOptions(args[1:])
	if len(words) > 1 && words[0] == "pip" {
		words = words[1:]
	}
	installs := installers.MatchString(programName(args[0])) && len(words) > 0 && slices.Contains(installVerbs, words[0])
	// "cat job.py | python" and "cat list | xargs" are rare, and cheap to allow.
	return !installs && (!slices.Contains(handlers, c.Program()) || c.Program() == "cat")
}

func (c Command) key() string { return fmt.Sprintf("%s:%d %q", c.File, c.Line, c.Args) }

func withoutOptions(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
}

// unwrap takes wrappers off a command, and notes the variables that they set.
func unwrap(args []string, s *scope) []string {
	for wrapped := false; len(args) > 0; wrapped = true {
		program, skip := programName(args[0]), 1
		switch {
		case assignment.MatchString(args[0]):
			name, value, _ := strings.Cut(args[0], "=")
			s.set(name, value, true)
		case program == "command" && len(args) > 1 && args[1] == "-v":
			return nil
		case slices.Contains(wrappers, args[0]) || slices.Contains(wrappers, program) && path.IsAbs(args[0]):
		case slices.Contains(oneOperand, program):
			skip = 2 + max(0, slices.IndexFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") }))
		case slices.Contains(runners, program) && len(args) > 2 && (args[1] == "run" || args[1] == "exec"):
			skip = 2
		case wrapped && slices.Contains(optionValues, args[0]):
			skip = 2
		case !wrapped || !strings.HasPrefix(args[0], "-"):
			return args
		}
		args = args[min(skip, len(args)):]
	}
	return nil
}

// list adds a command, and reports whether it is new.
func (r *reader) list(args []string, in input, s scope) bool {
	c := s.place()
	c.Args, c.Stdin, c.StdinLine = args, in.text, in.line
	key := fmt.Sprint(c.key(), c.Stage, c.Dir, c.Origin, c.Env)
	if r.listed[key] {
		return false
	}
	if len(r.Commands) >= maxCommands {
		r.unread(s.file, "is past the limit of 200,000 commands")
		return false
	}
	r.listed[key], r.Commands = true, append(r.Commands, c)
	return true
}

// run adds a command, and those that it starts.
func (r *reader) run(args []string, in input, s scope) {
	if args = unwrap(args, &s); len(args) == 0 || args[0] == "" || s.depth > maxDepth {
		return
	}
	if s.depth++; (Command{Args: args}).IsCheck() && (s.stage != Run || strings.Contains(path.Base(s.origin), "compose")) {
		s.stage = Develop
	}
	if !r.list(args, in, s) {
		return
	}
	c := r.Commands[len(r.Commands)-1]
	switch program := c.Program(); {
	case slices.Contains(shells, program), program == "su", program == "runuser":
		r.startShell(args[1:], in, s)
	case program == "eval":
		r.runShell(strings.Join(args[1:], " "), s)
	case program == "make", program == "gmake", program == "just":
		r.startTargets(args, s)
	case program == "crontab":
		r.readCrontab(in.text, s.at(max(in.line, s.line)))
	case !c.RunsArguments():
	case !r.startPackageScripts(args, s):
		r.startOther(args, in, s)
	}
}

func (r *reader) startShell(args []string, in input, s scope) {
	option := slices.IndexFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c") || arg == "--command"
	})
	if option >= 0 {
		if code := withoutOptions(args[option:]); len(code) > 0 {
			s.args = code[min(2, len(code)):]
			r.runShell(strings.Join(code, " "), s)
		}
		return
	}
	if at := slices.IndexFunc(args, func(arg string) bool { return len(r.Resolve(s.place(), arg)) > 0 }); at >= 0 {
		for _, file := range r.Resolve(s.place(), args[at]) {
			r.runScript(file, s, args[at+1:])
		}
	} else if in.text != "" {
		r.runShell(in.text, s.at(in.line))
	}
}

// startOther follows a command that may be a script of the project's, or a wrapper
// that is not known, such as "wait-for db:5432 -- node app.js" or "docker run app python job.py".
func (r *reader) startOther(args []string, in input, s scope) {
	for i, arg := range args {
		switch {
		case i > 0 && launchers.MatchString(programName(arg)) && args[i-1] != "-m":
			r.run(args[i:], in, s)
			return
		case i > 0 && strings.Contains(arg, " ") && !launchers.MatchString(programName(args[0])) && slices.ContainsFunc(strings.Fields(arg), launchers.MatchString):
			r.runShell(arg, s)
		case i == 0 || path.Ext(arg) == ".sh":
			for _, file := range r.Resolve(s.place(), arg) {
				if r.formatOf(file) == shellFormat {
					r.runScript(file, s, args[i+1:])
				}
			}
		}
	}
}

// write records a file that a command writes, and reads it if it holds commands.
func (r *reader) write(name string, content input, s scope) {
	if strings.HasPrefix(name, "/dev/") || s.depth > maxDepth {
		return
	}
	inline := Inline{Name: name, Text: content.text, Stage: s.stage, File: s.file, Line: content.line}
	// What a build writes is there to be run later.
	if s = s.at(content.line); s.stage == Build {
		s.stage, inline.Stage = Manual, Manual
	}
	if key := fmt.Sprint(inline); !r.listed[key] {
		r.listed[key], r.Inline = true, append(r.Inline, inline)
	}
	first, _, _ := strings.Cut(content.text, "\n")
	switch s.depth++; {
	case strings.Contains(name, "cron"):
		r.readCrontab(content.text, s)
	case slices.Contains(shellEndings, path.Ext(name)) || strings.HasPrefix(first, "#!") && isShell(first[2:]):
		r.runShell(content.text, s)
	case slices.Contains(keyEndings, path.Ext(name)):
		r.readKeys(content.text, s)
	}
}
