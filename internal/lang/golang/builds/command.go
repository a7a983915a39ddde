package builds

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lang/golang/gotool"
	"salve/internal/vuln"
)

// An invocation is a command that compiles Go code.
type invocation struct {
	deploy.Command
	// verb is build, install, run, test or tool.
	verb string
	// flags holds the values of each flag, by its name with no dashes.
	flags   map[string][]string
	targets []string
}

var (
	verbs = strings.Fields("build install run test tool")
	// valueFlags take the next word as their value.
	valueFlags = strings.Fields(`C o p asmflags buildmode compiler gccgoflags gcflags installsuffix ldflags mod modfile overlay pgo pkgdir tags toolexec exec
		covermode coverpkg coverprofile run bench count timeout parallel skip target`)
	// compilers matches the go command, its stand-ins, and a variable that holds one.
	compilers = regexp.MustCompile(`^(go[\d.]*|gotip|xx-go|tinygo|garble|ko|\$\{\w*(?i:go)\w*\}|\$\{\})$`)
	tagName   = regexp.MustCompile(`[\w.]+`)
	variable  = regexp.MustCompile(`\$\{[^}]*\}|\{\{.*?\}\}`)
)

func parse(c deploy.Command) (invocation, bool) {
	in := invocation{Command: c, flags: map[string][]string{}}
	if !compilers.MatchString(c.Program()) {
		return in, false
	}
	args := slices.Concat(strings.Fields(c.Env["GOFLAGS"]), c.Args[1:])
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch isFlag := strings.HasPrefix(args[i], "-"); {
		// What follows the program is its own arguments.
		case (in.verb == "run" || in.verb == "tool") && len(in.targets) > 0 && (path.Ext(args[i]) != ".go" || path.Ext(in.targets[0]) != ".go"):
			return in, true
		case isFlag:
			if !joined && slices.Contains(valueFlags, name) && i+1 < len(args) {
				i++
				value = args[i]
			}
			in.flags[name] = append(in.flags[name], value)
		case variable.ReplaceAllString(args[i], "") == "": // flags, most likely
		case in.verb == "":
			if in.verb = args[i]; !slices.Contains(verbs, in.verb) {
				return in, false
			}
		default:
			in.targets = append(in.targets, args[i])
		}
	}
	return in, in.verb != ""
}

func (in invocation) has(flag string) bool { return in.flags[flag] != nil }

// runs reports whether the command runs what it compiles, and keeps no binary.
func (in invocation) runs() bool {
	return in.verb == "run" || in.verb == "tool" || in.verb == "test" && !in.has("c") && !in.has("o")
}

// isProduction reports whether what the command compiles may run in production.
// CI builds releases too, so a binary that it keeps counts.
func (in invocation) isProduction() bool {
	switch {
	case in.verb == "test" && in.runs():
		return in.Stage == deploy.Run
	case in.verb == "test": // the deployment takes any "go test" for a check
		return !deploy.IsForDevelopment(in.Origin) || isCI(in.Origin)
	case in.runs():
		return in.Stage == deploy.Run || in.Stage == deploy.Manual && !slices.ContainsFunc(in.targets, isGenerator)
	}
	return in.Stage >= deploy.Build || isCI(in.Origin)
}

func isCI(file string) bool {
	return deploy.IsForDevelopment(file) && (strings.HasPrefix(file, ".") || !strings.Contains(file, "/")) && !strings.HasPrefix(file, ".devcontainer")
}

func placeOf(c deploy.Command) vuln.Evidence { return vuln.Evidence{File: c.File, Line: c.Line} }

func (r *reader) readCommand(c deploy.Command) {
	in, ok := parse(c)
	switch {
	case ok && in.isProduction():
		// A module that is installed at a version of its own is not this project's code.
		if len(in.targets) == 0 || !strings.Contains(in.targets[0], "@") {
			r.readSettings(in)
			r.readProducts(in)
		}
	case ok && in.verb == "run":
		r.readGenerators(in)
	case !ok && c.Stage == deploy.Run && c.RunsArguments():
		// A file may be run as a script, or by a wrapper such as gorun.
		in.verb, in.targets = "run", slices.DeleteFunc(slices.Clone(c.Args), func(arg string) bool { return path.Ext(arg) != ".go" })
		if len(in.targets) > 0 {
			r.readProducts(in)
		}
	}
}

// helperFolders hold, by custom, the programs that a project's own build runs.
var helperFolders = []string{"hack", "scripts", "tools"}

// readGenerators notes the programs in such a folder that a command runs outside production.
func (r *reader) readGenerators(in invocation) {
	for _, target := range in.targets {
		folders := r.deployment.ResolveFolder(in.Command, target)
		if isGo(target) {
			for _, file := range r.deployment.Resolve(in.Command, target) {
				folders = append(folders, path.Dir(file))
			}
		}
		for _, folder := range folders {
			if first, _, _ := strings.Cut(folder, "/"); slices.Contains(helperFolders, first) {
				r.Generators = append(r.Generators, folder)
			}
		}
	}
}

func (r *reader) readSettings(in invocation) {
	at := placeOf(in.Command)
	var tags []string
	for _, list := range in.flags["tags"] {
		if variable.MatchString(list) {
			r.Possible.AnyTag = true
			r.Possible.note(at)
		}
		tags = append(tags, tagName.FindAllString(variable.ReplaceAllString(list, " "), -1)...)
	}
	for _, flag := range []string{"race", "msan", "asan"} {
		if in.has(flag) {
			tags = append(tags, flag)
		}
	}
	if in.Program() == "tinygo" {
		tags = append(tags, "tinygo")
	}
	systems, processors := r.imagePlatforms(in.Origin)
	systems = r.choose(in.Env["GOOS"], knownSystems, systems, &r.Possible.Systems, at)
	processors = r.choose(in.Env["GOARCH"], knownProcessors, processors, &r.Possible.Processors, at)
	for _, system := range systems {
		for _, processor := range processors {
			for _, cgo := range r.cgoSettings(in) {
				r.add(Build{gotool.Target{OS: system, Arch: processor, Cgo: cgo, Tags: tags}, at})
			}
		}
	}
}

// choose returns a variable's value, or the defaults. One whose value is not known
// makes every value possible.
func (r *reader) choose(value string, known, defaults []string, possible *[]string, at vuln.Evidence) []string {
	switch {
	case slices.Contains(known, value):
		return []string{value}
	case value != "" && !strings.Contains(value, "TARGETOS"): // an image is for Linux
		*possible = known
		r.Possible.note(at)
	}
	return defaults
}

// imagePlatforms returns the platforms that a file's images name, or else the plain one.
func (r *reader) imagePlatforms(file string) (systems, processors []string) {
	systems, processors = []string{Plain.OS}, []string{Plain.Arch}
	for _, image := range r.deployment.Images {
		if image.File != file {
			continue
		}
		if strings.Contains(image.Name+image.Tag, "windows") || strings.Contains(image.Tag, "nanoserver") || strings.HasPrefix(image.Platform, "windows") {
			systems = append(systems, "windows")
		}
		if parts := strings.Split(image.Platform, "/"); len(parts) > 1 && slices.Contains(knownProcessors, parts[1]) {
			processors = append(processors, parts[1])
		}
	}
	return systems, processors
}

// cgoSettings returns whether cgo is on. Unless it is set, it is on just where there
// is a C compiler for the platform, which is sure only in Go's full image.
func (r *reader) cgoSettings(in invocation) []bool {
	hasCompiler := func(image deploy.Image) bool {
		return image.File == in.Origin && path.Base(image.Name) == "golang" && !strings.Contains(image.Tag, "alpine") && !variable.MatchString(image.Tag)
	}
	switch value := in.Env["CGO_ENABLED"]; {
	case value == "0" || value == "1":
		return []bool{value == "1"}
	case cmp.Or(value, in.Env["GOOS"], in.Env["GOARCH"]) == "" && slices.ContainsFunc(r.deployment.Images, hasCompiler):
		return []bool{true}
	}
	return []bool{true, false}
}
