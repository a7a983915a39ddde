package deploy

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A makefile is the rules of a Makefile or a justfile. Conditions are passed over,
// so that every branch counts.
type makefile struct {
	file      string
	variables map[string]string
	exported  []string
	rules     []*rule
}

type rule struct {
	targets, needs []string
	recipe         []input
}

var (
	makeVariable  = regexp.MustCompile(`^(export\s+|override\s+)?([\w.-]+)\s*([:?+!]*=)\s*(.*)`)
	makeRule      = regexp.MustCompile(`^@?([^\s:#][^:#]*)::?([^#;]*)(?:;(.*))?`)
	makeReference = regexp.MustCompile(`\$\$|\$[({]([\w.-]+)[)}]|\{\{\s*([\w-]+)\s*\}\}|\$\(shell\s`)
)

func (r *reader) makefile(file string) *makefile {
	if m := r.makefiles[file]; m != nil {
		return m
	}
	m := &makefile{file: file, variables: map[string]string{"MAKE": "make"}}
	r.makefiles[file] = m
	text, _ := r.text(file)
	var last *rule
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		line, number := lines[i], i+1
		for strings.HasSuffix(lines[i], `\`) && i+1 < len(lines) && len(line) < 16*maxValue {
			i++
			line += "\n" + lines[i]
		}
		if last != nil && (strings.HasPrefix(line, "\t") || m.isJust() && strings.HasPrefix(line, " ")) {
			last.recipe = append(last.recipe, input{strings.TrimLeft(line, " \t@-+"), number})
			continue
		}
		line = strings.ReplaceAll(strings.TrimSpace(line), "\\\n", " ")
		if match := makeVariable.FindStringSubmatch(line); match != nil {
			m.assign(match[2], match[3], match[4], match[1] != "")
		} else if match := makeRule.FindStringSubmatch(line); match != nil && !strings.HasPrefix(line, ".") {
			last = &rule{targets: strings.Fields(m.expand(match[1], 0)), needs: strings.Fields(m.expand(match[2], 0)), recipe: []input{{match[3], number}}}
			m.rules = append(m.rules, last)
		}
	}
	return m
}

func (m *makefile) isJust() bool { return strings.HasSuffix(strings.ToLower(m.file), "justfile") }

func (m *makefile) assign(name, operator, value string, exported bool) {
	if value, _, _ = strings.Cut(value, " #"); m.isJust() {
		value = strings.Trim(value, `"'`)
	}
	if operator == "+=" {
		value = m.variables[name] + " " + value
	}
	m.variables[name] = m.expand(strings.TrimSpace(value), 0)
	if exported {
		m.exported = append(m.exported, name)
	}
}

// expand turns a line of a makefile into one for the shell. A variable that the
// file does not set is left for the environment.
func (m *makefile) expand(text string, depth int) string {
	return makeReference.ReplaceAllStringFunc(text, func(reference string) string {
		match := makeReference.FindStringSubmatch(reference)
		value, known := m.variables[match[1]+match[2]]
		switch {
		case reference == "$$":
			return "$"
		case match[1]+match[2] == "":
			return "$("
		case !known || depth > 2 || len(value) > maxValue || strings.Count(value, "$") > 20:
			return "${" + strings.NewReplacer(".", "_", "-", "_").Replace(match[1]+match[2]) + "}"
		}
		return m.expand(value, depth+1)
	})
}

// readMakefile reads the targets that nothing starts, each at the stage that its name suggests.
func (r *reader) readMakefile(file string, s scope) {
	for _, rule := range r.makefile(file).rules {
		if len(rule.targets) > 0 && !r.started[file+":"+rule.targets[0]] {
			own := s
			own.stage = min(s.stage, stageOfName(rule.targets[0]))
			if slices.Contains([]string{"docs", "doc"}, path.Base(s.dir)) {
				own.stage = Develop
			}
			r.runTarget(r.makefile(file), rule.targets[0], own)
		}
	}
}

// startTargets follows a command that runs make or just.
func (r *reader) startTargets(args []string, s scope) {
	names := []string{"GNUmakefile", "makefile", "Makefile"}
	if programName(args[0]) == "just" {
		names = []string{"justfile", "Justfile", ".justfile"}
	}
	var targets []string
	for i := 1; i < len(args); i++ {
		name, value, assigns := strings.Cut(args[i], "=")
		switch {
		case (name == "-C" || name == "--directory") && i+1 < len(args):
			i++
			r.chdir(&s, args[i])
		case (name == "-f" || name == "--file") && i+1 < len(args):
			i++
			names = args[i : i+1]
		case assigns:
			s.set(name, value, true)
		case !strings.HasPrefix(name, "-"):
			targets = append(targets, name)
		}
	}
	for _, name := range names {
		for _, file := range r.Resolve(s.place(), name) {
			m := r.makefile(file)
			if len(targets) == 0 && len(m.rules) > 0 {
				targets = m.rules[0].targets
			}
			for _, target := range targets {
				r.runTarget(m, target, s)
			}
		}
	}
}

func (r *reader) runTarget(m *makefile, target string, from scope) {
	s := from.inside(m.file)
	if s.dir, s.args = path.Dir(m.file), nil; !r.enter(m.file+":"+target, s, nil) {
		return
	}
	for _, name := range m.exported {
		s.set(name, m.variables[name], true)
	}
	for _, rule := range m.rules {
		if !slices.Contains(rule.targets, target) {
			continue
		}
		for _, needed := range rule.needs {
			// What a service's target needs first, such as "install" or "build", only prepares it.
			first := s
			if stageOfName(needed) < Manual {
				first.stage = min(s.stage, Build)
			}
			r.runTarget(m, needed, first)
		}
		r.runRecipe(m, rule.recipe, s)
	}
}

// runRecipe reads a rule's lines. In a justfile they may be one script in any language.
func (r *reader) runRecipe(m *makefile, recipe []input, s scope) {
	if len(recipe) > 1 && strings.HasPrefix(recipe[1].text, "#!") && !isShell(recipe[1].text[2:]) {
		script := input{line: recipe[1].line}
		for _, line := range recipe[1:] {
			script.text += line.text + "\n"
		}
		r.run(strings.Fields(recipe[1].text[2:]), script, s.at(script.line))
		return
	}
	for _, line := range recipe {
		r.runShell(m.expand(line.text, 0), s.at(line.line))
	}
}
