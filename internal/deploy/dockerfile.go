package deploy

import (
	"path"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/parser"
)

// A dockerStage is what one FROM builds.
type dockerStage struct {
	name         string
	instructions []*parser.Node
	// needs holds the stages that it starts from or copies from. base is the former.
	needs []*dockerStage
	base  *dockerStage
	// shipped is set if a production image is made of it, and used if one needs it at all.
	shipped, used bool

	scope           scope
	entrypoint, cmd *parser.Node
}

func (r *reader) readDockerfile(text string, s scope) {
	parsed, err := parser.Parse(strings.NewReader(withoutTemplates(text)))
	if err != nil {
		if s.stage == Run {
			s.stage = Manual
		}
		r.runShell(text, s)
		return
	}
	s.container.workdir = "/"
	var stages []*dockerStage
	named := func(name string) *dockerStage {
		at := slices.IndexFunc(stages, func(stage *dockerStage) bool { return strings.EqualFold(stage.name, name) })
		if at < 0 || name == "" {
			return nil
		}
		return stages[at]
	}
	for _, node := range parsed.AST.Children {
		words := operands(node)
		if strings.EqualFold(node.Value, "from") && len(words) > 0 {
			stage := &dockerStage{base: named(r.expand(words[0], s)), scope: s}
			if len(words) > 2 {
				stage.name = strings.ToLower(words[2])
			}
			stages = append(stages, stage)
		}
		if len(stages) == 0 && strings.EqualFold(node.Value, "arg") {
			r.setVariables(node, &s)
			continue
		}
		if len(stages) == 0 { // a part that another file includes
			stages = append(stages, &dockerStage{scope: s})
		}
		last := stages[len(stages)-1]
		last.instructions = append(last.instructions, node)
		if from := named(flagValue(node, "from")); from != nil {
			last.needs = append(last.needs, from)
		}
	}
	markShipped(stages)
	for _, stage := range stages {
		r.readStage(stage, s.stage)
	}
}

// markShipped finds the stages that production images are made of. Any stage can
// be the target of a build, so that is each one which is not named for development
// and has a command or no other use, and else the last.
func markShipped(stages []*dockerStage) {
	for i, stage := range slices.Backward(stages) {
		starts := slices.ContainsFunc(stage.instructions, func(node *parser.Node) bool {
			return strings.EqualFold(node.Value, "cmd") || strings.EqualFold(node.Value, "entrypoint")
		})
		onlyTarget := i == len(stages)-1 && !slices.ContainsFunc(stages, func(other *dockerStage) bool {
			return slices.Contains([]string{"prod", "production", "release", "runtime", "final", "runner", "app"}, other.name)
		})
		if onlyTarget || !slices.Contains(variantWords, stage.name) && (starts || !stage.used) {
			stage.shipped, stage.used = true, true
		}
		for _, needed := range stage.needs {
			needed.used = needed.used || stage.used
		}
		if stage.base != nil {
			stage.base.shipped, stage.base.used = stage.base.shipped || stage.shipped, stage.base.used || stage.used
		}
	}
}

func (r *reader) readStage(stage *dockerStage, limit Stage) {
	if stage.base != nil {
		stage.scope, stage.entrypoint, stage.cmd = stage.base.scope, stage.base.entrypoint, stage.base.cmd
	}
	if !stage.used {
		limit = Develop
	}
	s := &stage.scope
	for _, node := range stage.instructions {
		if strings.EqualFold(node.Value, "onbuild") && node.Next != nil && len(node.Next.Children) > 0 {
			node.Next.Children[0].StartLine = node.StartLine
			node = node.Next.Children[0]
		}
		words := operands(node)
		if s.line, s.stage = node.StartLine, min(limit, Build); len(words) == 0 {
			continue
		}
		switch strings.ToLower(node.Value) {
		case "from":
			if stage.shipped {
				s.stage = limit
			}
			if stage.base == nil {
				r.addImage(r.expand(words[0], *s), r.expand(flagValue(node, "platform"), *s), *s)
			}
		case "arg", "env":
			r.setVariables(node, s)
		case "workdir":
			r.chdir(s, r.expand(words[0], *s))
		case "copy", "add":
			r.copyFiles(node, s)
		case "run":
			r.runStep(node, *s)
		case "entrypoint":
			stage.entrypoint = node
		case "cmd":
			stage.cmd = node
		case "healthcheck":
			s.stage = limit
			r.runInstruction(node, words[1:], *s)
		}
	}
	s.stage = limit
	r.startImage(stage)
}

// startImage runs an image's entry point with its command. The command is read
// alone too, as an entry script ends by running its arguments.
func (r *reader) startImage(stage *dockerStage) {
	s := stage.scope
	var passed []string
	if stage.cmd != nil {
		if r.runInstruction(stage.cmd, operands(stage.cmd), s.at(stage.cmd.StartLine)); stage.cmd.Attributes["json"] {
			passed = operands(stage.cmd)
		}
	}
	if stage.entrypoint != nil {
		r.runInstruction(stage.entrypoint, append(operands(stage.entrypoint), passed...), s.at(stage.entrypoint.StartLine))
	}
}

func (r *reader) runInstruction(node *parser.Node, words []string, s scope) {
	if node.Attributes["json"] {
		r.run(words, input{}, s)
	} else {
		r.runShell(strings.Join(words, " "), s)
	}
}

// runStep reads a RUN, whose here-documents the parser has taken apart.
func (r *reader) runStep(node *parser.Node, s scope) {
	words := operands(node)
	for _, flag := range node.Flags {
		if options, isMount := strings.CutPrefix(flag, "--mount="); isMount {
			r.bindMount(options, &s)
		}
	}
	if len(node.Heredocs) == 1 && parser.MustParseHeredoc(strings.TrimSpace(words[0])) != nil && len(strings.Fields(words[0])) == 1 {
		script := input{node.Heredocs[0].Content, s.line + 1}
		if first, _, _ := strings.Cut(script.text, "\n"); strings.HasPrefix(first, "#!") && !isShell(first[2:]) {
			r.run(strings.Fields(first[2:]), script, s)
		} else {
			r.runShell(script.text, s.at(script.line))
		}
		return
	}
	for _, document := range node.Heredocs {
		words[len(words)-1] += "\n" + document.Content + document.Name
	}
	r.runInstruction(node, words, s)
}

func (r *reader) bindMount(options string, s *scope) {
	values := map[string]string{"source": "."}
	for option := range strings.SplitSeq(options, ",") {
		key, value, _ := strings.Cut(option, "=")
		values[strings.NewReplacer("src", "source", "dst", "target", "destination", "target").Replace(key)] = value
	}
	if (values["type"] == "bind" || values["type"] == "") && values["from"] == "" {
		r.mapPath(values["source"], values["target"], s)
	}
}

func (r *reader) copyFiles(node *parser.Node, s *scope) {
	words := operands(node)
	for i := range words {
		if !strings.HasPrefix(words[i], "<<") {
			words[i] = r.expand(words[i], *s)
		}
	}
	to := words[len(words)-1]
	for _, document := range node.Heredocs {
		name := to
		if strings.HasSuffix(to, "/") {
			name += document.Name
		}
		r.write(name, input{document.Content, s.line + 1}, *s)
	}
	r.list(append([]string{"cp"}, words...), input{}, *s)
	if flagValue(node, "from") == "" {
		for _, from := range words[:len(words)-1] {
			r.mapPath(from, to, s)
		}
	}
}

// mapPath records where a file or folder of the build's context lies in the image.
// The context is not known: it is the Dockerfile's folder, or one above.
func (r *reader) mapPath(from, to string, s *scope) {
	intoFolder := strings.HasSuffix(to, "/") || path.Base(to) == "."
	to = s.container.absolute(to)
	copies := slices.Clip(s.container.copies)
	for context := path.Dir(s.file); len(copies) < maxVariables; context = path.Dir(context) {
		name := path.Join(context, from)
		if r.tree.HasFolder(name) {
			copies = append(copies, copied{name, to})
		}
		files := r.glob(name, r.tree.Has)
		if r.tree.Has(name) {
			files = append(files, name)
		}
		for _, file := range files {
			if copies = append(copies, copied{file, path.Join(to, path.Base(file))}); !intoFolder {
				copies = append(copies, copied{file, to})
			}
		}
		if context == "." || len(copies) > len(s.container.copies) {
			break
		}
	}
	s.container.copies = copies
	r.chdir(s, ".")
}

// setVariables handles ARG and ENV. An ARG with no value keeps the one from before the first FROM.
func (r *reader) setVariables(node *parser.Node, s *scope) {
	words := operands(node)
	switch strings.ToLower(node.Value) {
	case "arg":
		for _, word := range words {
			if name, value, given := strings.Cut(word, "="); given {
				s.set(name, r.expand(value, *s), true)
			}
		}
	case "env":
		// The parser gives each variable as its name, its value and the separator.
		for ; len(words) > 1; words = words[min(3, len(words)):] {
			s.set(words[0], r.expand(words[1], *s), true)
		}
	}
}

func operands(node *parser.Node) (words []string) {
	for next := node.Next; next != nil; next = next.Next {
		words = append(words, next.Value)
	}
	return words
}

func flagValue(node *parser.Node, name string) string {
	for _, flag := range node.Flags {
		if value, found := strings.CutPrefix(flag, "--"+name+"="); found {
			return value
		}
	}
	return ""
}
