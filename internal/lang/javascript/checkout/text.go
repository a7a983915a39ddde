package checkout

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lang/javascript/summary"
)

// maxDataBytes is the size of the largest file of settings. A larger one is data.
const maxDataBytes = 2 << 20

// A Text is a file that is not code, or a part of one.
type Text struct {
	Path string
	Kind Kind
	Role Role
	// Service is set for the commands that the deployed project runs, and Bundles for
	// those of a bundler. Handles is set for those that only copy or install files.
	Service, Bundles, Handles bool
	// Tool is the command's program, if that must come from node_modules or may.
	Tool string
	// Tokens are its names and paths, each at its first line.
	Tokens []Token
}

// A Token is a run of the characters that package names and paths are made of.
type Token struct {
	Value string
	Line  int
}

func tokens(text string, line int, keep func(string) bool) []Token {
	var all []Token
	seen := map[string]bool{}
	for row := range strings.Lines(text) {
		for value := range strings.FieldsFuncSeq(row, isSeparator) {
			if !seen[value] && keep(value) {
				seen[value], all = true, append(all, Token{strings.Clone(value), line})
			}
		}
		line++
	}
	return all
}

func isSeparator(r rune) bool {
	return ('a' > r|0x20 || r|0x20 > 'z') && ('0' > r || r > '9') && !strings.ContainsRune("@/._-$", r)
}

func every(string) bool { return true }

func (c *Checkout) addText(file string, kind Kind, text string) {
	keep := every
	switch {
	case kind == Script, kind == Plain, path.Ext(file) == ".md":
		return
	case kind == Source:
		keep = func(value string) bool { return strings.Contains(value, "/") || strings.HasSuffix(value, ".js") }
	}
	if found := tokens(text, 1, keep); len(found) > 0 {
		c.Texts = append(c.Texts, Text{Path: file, Kind: kind, Role: c.role(file), Tokens: found})
	}
}

var (
	// modulesFolder matches node_modules where no package's name follows in the same string.
	modulesFolder = regexp.MustCompile(`node_modules/?["'` + "`" + `]|NPM_FILE_PATTERNS`)
	leavesOut     = regexp.MustCompile(`(?i)exclude|ignore|skip|includes\(|sWith\(|indexOf|\.test\(|modules"?\s*:|[!=]=|\bnot\b|cache`)
	// assetDirective matches a line by which an asset pipeline includes a package.
	assetDirective = regexp.MustCompile(`^\s*(//|#|\*)=\s*require\s`)
)

// servedLines is how many lines, from one that names node_modules, may name its packages.
const servedLines = 6

// addServed finds the packages that another framework may serve as static files.
func (c *Checkout) addServed(file, text string) {
	if !strings.Contains(text, "node_modules") && !strings.Contains(text, "NPM_FILE") && !strings.Contains(text, "= require ") || path.Ext(file) == ".md" {
		return
	}
	served := Text{Path: file, Kind: Served, Role: c.role(file)}
	left, number := 0, 0
	for line := range strings.Lines(text) {
		if number++; len(line) < 1000 && modulesFolder.MatchString(line) && !leavesOut.MatchString(line) && !strings.Contains(file, "sconfig") {
			left = servedLines
		}
		if left--; left >= 0 && len(importedNames(line)) == 0 || assetDirective.MatchString(line[:min(len(line), 100)]) {
			served.Tokens = append(served.Tokens, tokens(line, number, every)...)
		}
	}
	if len(served.Tokens) > 0 && served.Role != Test {
		c.Texts = append(c.Texts, served)
	}
}

var bundlers = strings.Fields("webpack webpack-cli esbuild rollup rolldown browserify parcel vite tsup ncc rspack bun pkg")

// addCommands adds a Text for each of the project's commands.
func (c *Checkout) addCommands() {
	roles := map[deploy.Stage]Role{deploy.Run: Production, deploy.Manual: Production, deploy.Build: Build, deploy.Develop: Test}
	for _, command := range c.evidence.Commands {
		command.Stage = StageOf(command)
		words := slices.Clone(command.Args)
		if at := slices.IndexFunc(words, javascript.CodeOption.MatchString); at > 0 && javascript.Interpreter.MatchString(command.Program()) {
			words = words[:at] // the code is read as such
		}
		for _, name := range []string{"NODE_OPTIONS", "NODE_PATH"} {
			words = append(words, command.Env[name])
		}
		text := Text{Path: command.File, Kind: Commands, Role: roles[command.Stage], Service: command.Stage == deploy.Run, Handles: !command.RunsArguments()}
		// What the project's own production code starts is part of the service.
		text.Service = text.Service || command.Stage == deploy.Manual &&
			(summary.IsCode(command.Origin) || kindOf(command.Origin) == Source) && c.role(command.Origin) == Production
		text.Tool = toolOf(command)
		if command.Stage == deploy.Run && len(command.Env) > 0 {
			values := strings.Join(slices.Sorted(maps.Values(command.Env)), " ")
			c.Texts = append(c.Texts, Text{Path: command.File, Kind: Settings, Tokens: tokens(strings.ReplaceAll(values, "\n", " "), command.Line, every)})
		}
		text.Bundles = command.Stage > deploy.Develop && slices.ContainsFunc(words[:2], func(word string) bool { return slices.Contains(bundlers, path.Base(word)) })
		text.Tokens = tokens(strings.ReplaceAll(strings.Join(words, " "), "\n", " "), command.Line, every)
		c.Texts = append(c.Texts, text)
	}
}

// systemPrograms are those of package scripts that no package provides.
var systemPrograms = strings.Fields("node npm npx yarn pnpm bun bunx deno sh bash cd sleep docker python python3 make go")

// toolOf returns the program that a command takes from node_modules, or "".
func toolOf(command deploy.Command) string {
	program := command.Program()
	if slices.Contains([]string{"npx", "bunx", "yarn", "pnpm", "npm"}, program) {
		at := slices.IndexFunc(command.Args[1:], func(arg string) bool { return arg != "exec" && !strings.HasPrefix(arg, "-") })
		if at >= 0 && (program != "npm" || command.Args[1] == "exec") && !slices.Contains([]string{"run", "start"}, command.Args[at+1]) {
			return command.Args[at+1]
		}
	}
	fromPackage := strings.Contains(command.Args[0], "node_modules/") || path.Base(command.File) == "package.json" && !strings.Contains(command.Args[0], "/")
	if !fromPackage || slices.Contains(systemPrograms, program) {
		return ""
	}
	return program
}

var (
	dependencyFields = strings.Fields("dependencies devDependencies optionalDependencies peerDependencies")
	// described are the other fields of package.json that name packages without using them.
	described = strings.Fields(`name description keywords scripts peerDependenciesMeta
		bundledDependencies bundleDependencies overrides resolutions pnpm repository bugs homepage author contributors files engines license greenkeeper allowScripts`)
	// offeredFields name the files that a package offers to others.
	offeredFields = strings.Fields("main module browser bin exports source svelte")
)

// addManifest reads what a package.json offers, and the settings that tools keep in it.
func (c *Checkout) addManifest(file string, text []byte) {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(text, &fields) // the inventory reports a broken one
	lineOf := func(key string) int {
		before, _, _ := strings.Cut(string(text), `"`+key+`":`)
		return strings.Count(before, "\n")%(strings.Count(string(text), "\n")+1) + 1
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		found := tokens(string(fields[key]), lineOf(key), every)
		switch {
		case slices.Contains(dependencyFields, key):
			var names map[string]any
			_ = json.Unmarshal(fields[key], &names)
			c.Declared[path.Dir(file)] = slices.AppendSeq(c.Declared[path.Dir(file)], maps.Keys(names))
		case !slices.Contains(described, key):
			role := max(roleOf(file), roleOf("."+strings.TrimSuffix(path.Base(key), "Config")+"rc"))
			c.Texts = append(c.Texts, Text{Path: file, Kind: Settings, Role: role, Tokens: found})
		}
		for _, token := range found {
			// As in "./testing/*": "./test/*.js".
			if dir := path.Join(path.Dir(file), token.Value); key == "exports" && strings.HasSuffix(token.Value, "/") && dir != path.Dir(file) && roleOf(file) != Test {
				for _, offered := range c.tree.Below(dir) {
					c.evidence.Production[offered] = !isInTestFolder(strings.TrimPrefix(offered, dir+"/")) && !javascript.HasSubject(c.tree, offered) || c.evidence.Production[offered]
				}
			}
			for _, ending := range append([]string{""}, summary.Extensions...) {
				offered := path.Join(path.Dir(file), token.Value+ending)
				if slices.Contains(offeredFields, key) && roleOf(file) != Test && c.tree.Has(offered) && !isToolSettings(offered) {
					c.evidence.Production[offered] = true
				}
			}
		}
	}
}
