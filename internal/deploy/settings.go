package deploy

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"salve/internal/textfile"
)

// commandKey matches the keys, as normalKey spells them, whose values are commands
// on some platform, or a serverless function's handler.
var commandKey = regexp.MustCompile(`command|cmd|entrypoint|startup|^exec|(exec|script|handler|handlerfunction|start|stop|run|args)$|` +
	`^(shell|job|userdata|attachdaemon.?|wsgifile|pyfile|scriptfile|main|web|worker|install|beforeinstall|postdeploy|predeploy)$`)

// startsLauncher reports whether a value is a command by its first word, whatever its key.
func startsLauncher(value string) bool {
	first, _, more := strings.Cut(strings.Trim(value, ` "'`), " ")
	return more && launchers.MatchString(programName(first)) && !slices.Contains(plainWords, first) || strings.HasPrefix(first, "./") && path.Ext(first) == ".sh"
}

// plainWords are the launchers that also start sentences.
var plainWords = []string{"make", "go", "just"}

func normalKey(key string) string {
	key = key[strings.LastIndexByte(key, '.')+1:] // as in ansible.builtin.shell
	return keySeparators.Replace(strings.ToLower(key))
}

var keySeparators = strings.NewReplacer("_", "", "-", "")

func isCommandKey(name string) bool {
	return commandKey.MatchString(name) && !strings.HasSuffix(name, "typescript") && name != "javascript"
}

// forKey lowers the stage for a key such as buildCommand.
func (s scope) forKey(name string) scope {
	switch {
	case strings.HasPrefix(name, "test"), strings.HasPrefix(name, "dev"), strings.HasPrefix(name, "lint"):
		s.stage = Develop
	case strings.Contains(name, "build"), strings.Contains(name, "install"):
		s.stage = min(s.stage, Build)
	}
	return s
}

// maxDataSize is the size of the largest YAML or JSON file that is parsed. A larger
// one is read line by line, and one past [MaxFileSize] is taken for data.
const maxDataSize = 2 << 20

var (
	// keyHints are parts of the keys that are looked for. Most data has none.
	keyHints  = strings.Fields("ommand cmd Cmd ntry script Script andler xec args run start shell job image ersion untime ZipFile InlineCode ConfigMap main python node .sh")
	jsonHints = strings.Fields(`ommand" ommands" cmd" ntryPoint" ntrypoint" script" andler" "exec" "args" "run" scriptFile" ZipFile" untime"`)
	scheduled = regexp.MustCompile(`(?m)^\s+- cron:`)
)

// readTree reads a YAML or JSON file. It knows no one platform's schema: it looks
// anywhere in the file for the keys that platforms keep commands under.
func (r *reader) readTree(file string, s scope) {
	raw, err := r.tree.Text(file, MaxFileSize)
	if err != nil && !errors.Is(err, textfile.ErrTooLarge) {
		r.unread(file, "cannot be read for its commands: "+err.Error())
	}
	hints, base := keyHints, strings.ToLower(path.Base(file))
	if path.Ext(base) == ".json" {
		hints = jsonHints
	}
	if !slices.ContainsFunc(hints, func(hint string) bool { return bytes.Contains(raw, []byte(hint)) }) {
		return
	}
	text := withoutTemplates(string(raw))
	switch {
	case strings.HasPrefix(file, ".github/workflows/"):
		// A workflow on a schedule is a cron job.
		if s.dir = "."; scheduled.MatchString(text) && stageOfName(strings.TrimSuffix(base, path.Ext(base))) != Develop && !strings.Contains(text, "pull_request") {
			s.stage = Manual
		}
	case strings.HasPrefix(base, "taskfile"):
		s.stage = min(s.stage, Manual)
	case strings.Contains(base, "goreleaser"), strings.HasPrefix(base, "cloudbuild"), strings.HasPrefix(base, "buildspec"), strings.HasPrefix(base, ".ko."):
		s.stage = min(s.stage, Build)
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); len(text) <= maxDataSize; {
		var document yaml.Node
		if err = decoder.Decode(&document); err != nil {
			break
		}
		r.readNode(&document, "", s)
	}
	if !errors.Is(err, io.EOF) {
		r.readKeys(text, s)
	}
}

// readNode reads the value of a key. An alias is not followed, as what it stands
// for is read in its own place.
func (r *reader) readNode(node *yaml.Node, key string, s scope) {
	if node.Kind != yaml.MappingNode {
		for _, item := range node.Content {
			r.readNode(item, key, s)
		}
		return
	}
	fields := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		fields[normalKey(pair[0].Value)] = resolved(pair[1])
	}
	r.readSurroundings(fields, &s)
	r.readProgram(fields, s)
	for pair := range slices.Chunk(node.Content, 2) {
		name, value, here := normalKey(pair[0].Value), resolved(pair[1]), s.at(pair[0].Line)
		switch {
		case key == "services" && slices.Contains(variantWords, pair[0].Value):
			here.stage = Develop
		case key == "tasks" && s.stage == Manual:
			here.stage = stageOfName(pair[0].Value)
		case name == "build" || name == "builds":
			here.stage = min(s.stage, Build)
		}
		switch {
		case value.Kind == yaml.ScalarNode && (key == "data" || key == "stringdata") && strings.Contains(value.Value, "\n"):
			r.write(pair[0].Value, scalar(value), here)
		case value.Kind == yaml.ScalarNode && r.readRuntime(name, value.Value, here):
		case name == "run" && fields["shell"] != nil && !isShell(fields["shell"].Value) && value.Kind == yaml.ScalarNode && fields["shell"].Value != "pwsh":
			r.run(strings.Fields(fields["shell"].Value), scalar(value), here)
		case name == "shell" && fields["run"] != nil, name == "test" && key != "healthcheck":
		case name == "tags" && key == "builds", name == "flags" && key == "builds":
			r.list(append([]string{"go", "build"}, buildFlags(name, value)...), input{}, here)
		case isCommandKey(name) || name == "test" || startsLauncher(value.Value):
			r.runNode(name, value, here.forKey(strings.TrimPrefix(name, "test")))
		}
		r.readNode(pair[1], name, here)
	}
}

func resolved(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

// scalar returns a value with the line at which its text starts.
func scalar(node *yaml.Node) input {
	if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		return input{node.Value, node.Line + 1}
	}
	return input{node.Value, node.Line}
}

// scalars returns a value's text, or those of its items.
func scalars(node *yaml.Node) (all []input) {
	if node == nil || node.Kind == yaml.MappingNode {
		return nil
	}
	for _, item := range append([]*yaml.Node{node}, node.Content...) {
		if item = resolved(item); item.Kind == yaml.ScalarNode {
			all = append(all, scalar(item))
		}
	}
	return all
}

func texts(items []input) (all []string) {
	for _, item := range items {
		all = append(all, item.text)
	}
	return all
}

// buildFlags turns a release tool's "tags" or "flags" into the compiler's.
func buildFlags(key string, value *yaml.Node) []string {
	if key == "tags" {
		return []string{"-tags", strings.Join(texts(scalars(value)), ",")}
	}
	return strings.Fields(strings.Join(texts(scalars(value)), " "))
}

// readSurroundings takes the variables and the folder that a mapping sets for the commands in it.
func (r *reader) readSurroundings(fields map[string]*yaml.Node, s *scope) {
	for _, name := range []string{"variables", "environment", "env"} {
		table := fields[name]
		if table == nil {
			continue
		}
		unwrap(texts(scalars(table)), s)
		for i, item := range table.Content {
			if table.Kind == yaml.MappingNode && i%2 == 1 && item.Kind == yaml.ScalarNode {
				s.set(table.Content[i-1].Value, item.Value, true)
			} else if pair := item.Content; len(pair) == 4 && pair[0].Value == "name" && pair[2].Value == "value" {
				s.set(pair[1].Value, pair[3].Value, true)
			}
		}
	}
	if build := fields["build"]; build != nil {
		if at := slices.IndexFunc(build.Content, func(key *yaml.Node) bool { return key.Value == "context" }); at >= 0 && at+1 < len(build.Content) {
			build = build.Content[at+1]
		}
		r.chdir(s, build.Value)
	}
	for _, name := range []string{"codeuri", "rootdir", "workingdirectory", "workingdir", "cwd", "chdir", "dir"} {
		if fields[name] != nil {
			r.chdir(s, fields[name].Value)
		}
	}
}

// readProgram reads what takes more than one key: a program with its arguments or
// its script, and a function's inline code.
func (r *reader) readProgram(fields map[string]*yaml.Node, s scope) {
	for _, keys := range [][2]string{{"entrypoint", "command"}, {"command", "args"}, {"script", "args"}, {"command", "source"}} {
		program, rest := scalars(fields[keys[0]]), scalars(fields[keys[1]])
		if len(program) == 0 || len(rest) == 0 {
			continue
		}
		args := texts(program)
		if len(program) == 1 {
			args = strings.Fields(program[0].text)
		}
		if keys[1] == "source" {
			r.run(args, rest[0], s.at(program[0].line))
		} else if len(rest) == 1 && fields[keys[1]].Kind == yaml.ScalarNode && !slices.Contains(args, "-c") {
			r.run(append(args, strings.Fields(rest[0].text)...), input{}, s.at(rest[0].line))
		} else {
			r.run(append(args, texts(rest)...), input{}, s.at(rest[len(rest)-1].line))
		}
	}
	code := fields["inlinecode"]
	if inner := fields["code"]; inner != nil && len(inner.Content) == 2 && inner.Content[0].Value == "ZipFile" {
		code = inner.Content[1]
	}
	if runtime := fields["runtime"]; code != nil && runtime != nil {
		r.run([]string{strings.TrimRight(runtime.Value, "0123456789.x")}, scalar(code), s.at(code.Line))
	}
}

func (r *reader) runNode(key string, value *yaml.Node, s scope) {
	if value.Kind == yaml.ScalarNode && value.Tag == "!!str" {
		r.runShell(value.Value, s.at(scalar(value).line))
	} else if value.Kind == yaml.SequenceNode {
		r.runList(key, scalars(value), s)
	}
}

// runList reads a list, which is one command's words or, under a key such as
// "script", one command in each item.
func (r *reader) runList(key string, items []input, s scope) {
	if len(items) > 1 && strings.HasPrefix(items[0].text, "CMD") {
		items = items[1:] // a health check's form
	}
	if len(items) == 0 {
		return
	}
	if !strings.ContainsAny(items[0].text, " \n") && !slices.Contains([]string{"script", "commands", "cmds", "runcmd", "install"}, key) {
		r.run(texts(items), input{}, s)
		return
	}
	for _, item := range items {
		s.line = item.line
		depth := s.depth
		s = r.runShell(item.text, s)
		s.depth = depth
	}
}
