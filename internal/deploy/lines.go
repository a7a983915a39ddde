package deploy

import (
	"path"
	"regexp"
	"strings"
)

func (r *reader) readProcfile(text string, s scope) {
	for i, line := range strings.Split(text, "\n") {
		if _, command, found := strings.Cut(line, ":"); found && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			r.runShell(command, s.at(i+1))
		}
	}
}

// schedule matches the start of a crontab's line. A system crontab has a user next.
var schedule = regexp.MustCompile(`^\s*(@\w+|[\d*][^\s=]*(\s+\S+){4})\s+((root|www-data|nobody|app|ubuntu|deploy)\s+)?`)

func (r *reader) readCrontab(text string, s scope) {
	first := s.line
	for i, line := range strings.Split(text, "\n") {
		if assignment.MatchString(line) {
			name, value, _ := strings.Cut(line, "=")
			s.set(name, strings.Trim(value, `"'`), true)
		} else if start := schedule.FindString(line); start != "" {
			r.runShell(line[len(start):], s.at(first+i))
		}
	}
}

var (
	section  = regexp.MustCompile(`^\s*\[+([^\[\]=,]+)\]+\s*$`)
	keyValue = regexp.MustCompile(`(?:^|[\s{,(])["']?([A-Za-z_][\w.-]*)["']?\s*(?:=>|[:=])[ \t]*`)
	// pipelineStep matches a Jenkins pipeline's sh 'command'.
	pipelineStep = regexp.MustCompile(`^\s*(sh|bat)[\s(]+(['"])`)
	quoted       = regexp.MustCompile(`(?s)"""(.*?)"""|'''(.*?)'''|"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'`)
	hereDocument = regexp.MustCompile(`^<<[-~]?"?(\w+)"?\s*\n`)
)

// readKeys reads a format of "key = value" lines, as units, INI, TOML and HCL
// files are, and any file of settings that cannot be parsed. It looks only for the
// keys that hold commands, variables and runtimes.
func (r *reader) readKeys(text string, s scope) {
	base := strings.ToLower(path.Base(s.file))
	if base == "pyproject.toml" || base == "pipfile" || base == "setup.cfg" {
		s.stage = min(s.stage, Manual)
	}
	table, offset, first := "", 0, s.line
	for i, line := range strings.SplitAfter(text, "\n") {
		here, trimmed := s.at(first+i), strings.TrimSpace(line)
		switch match := section.FindStringSubmatch(line); {
		case match != nil:
			table = strings.ToLower(match[1])
		case strings.HasPrefix(trimmed, "#"), strings.HasPrefix(trimmed, ";"), strings.HasPrefix(trimmed, "//"), len(line) > maxValue:
		case pipelineStep.MatchString(line):
			r.runValue("sh", text[offset+pipelineStep.FindStringSubmatchIndex(line)[4]:], here)
		default:
			for _, at := range keyValue.FindAllStringSubmatchIndex(line, -1) {
				r.readKey(table, line[at[2]:at[3]], text[offset+at[1]:], &s, here)
			}
		}
		offset += len(line)
	}
}

// commandTable matches the tables in which every key names a command.
var commandTable = regexp.MustCompile(`^(processes|scripts|tasks|tool\.(pdm|rye|hatch\.envs\..*)\.scripts|tool\.(poe|taskipy|pixi)\.tasks)$`)

// scriptWithArguments matches a process manager's program, and the "args" that follow it in the same object.
var scriptWithArguments = regexp.MustCompile(`^["']([^"'\n]+)["'][^{}]*?\bargs["']?\s*:\s*(\[[^\]]*\]|"[^"\n]*"|'[^'\n]*')`)

// readKey handles one key, whose value starts rest. Variables are set in outer.
func (r *reader) readKey(table, key, rest string, outer *scope, s scope) {
	rest = rest[:min(len(rest), 8*maxValue)]
	line, _, _ := strings.Cut(rest, "\n")
	value := strings.Trim(line, ` "',`)
	switch name := normalKey(key); {
	case name == "workingdirectory" || name == "directory" || name == "cwd" || name == "chdir":
		r.chdir(outer, value)
	case name == "environment":
		unwrap(strings.Fields(strings.ReplaceAll(value, `"`, "")), outer)
	case r.readRuntime(name, value, s):
	case commandTable.MatchString(table) && !isCommandKey(name):
		if table != "processes" {
			s.stage = min(s.stage, stageOfName(key))
		}
		r.runValue(name, rest, s)
	case name == "script" && scriptWithArguments.MatchString(rest):
		match := scriptWithArguments.FindStringSubmatch(rest)
		r.runShell(match[1]+" "+strings.Join(strings.FieldsFunc(match[2], func(c rune) bool { return strings.ContainsRune(`[]"', `, c) }), " "), s)
	case isCommandKey(name):
		if strings.HasPrefix(table, "testenv") || strings.HasPrefix(table, "tool.") && !strings.Contains(table, "task") && !strings.Contains(table, "script") {
			s.stage = Develop
		} else if table == "build" || strings.HasPrefix(table, "phases.") {
			s.stage = min(s.stage, Build)
		}
		r.runValue(name, rest, s.forKey(name))
	case startsLauncher(value):
		r.runValue(name, rest, s)
	}
}

// runValue reads the command at the start of text: a list, a quoted string, a
// here-document, or the rest of the line with those that continue it.
func (r *reader) runValue(key, text string, s scope) {
	if match := hereDocument.FindStringSubmatch(text); match != nil {
		body, _, _ := strings.Cut(text[len(match[0]):], match[1])
		r.runShell(body, s.at(s.line+1))
		return
	}
	if strings.HasPrefix(text, "[") {
		list, _, _ := strings.Cut(text, "]")
		var items []input
		for _, match := range quoted.FindAllStringSubmatch(list, -1) {
			items = append(items, input{unquote(match), s.line})
		}
		r.runList(key, items, s)
		return
	}
	if at := quoted.FindStringIndex(text); at != nil && at[0] == 0 {
		if after, _, _ := strings.Cut(text[at[1]:], "\n"); strings.Trim(after, " \t") == "" || strings.ContainsAny(strings.TrimSpace(after)[:1], ",})#") {
			r.runShell(unquote(quoted.FindStringSubmatch(text)), s)
			return
		}
	}
	var code strings.Builder
	for line := range strings.Lines(text) {
		// An INI file's value goes on in the indented lines below it.
		if previous := code.String(); previous != "" && !strings.HasSuffix(previous, "\\\n") && (line[0] != ' ' && line[0] != '\t' || keyValue.MatchString(line[:min(len(line), 60)]) && !strings.Contains(line, " -")) {
			break
		}
		code.WriteString(line)
	}
	// systemd marks a command with "-", "@", "+" or "!".
	r.runShell(strings.TrimLeft(code.String(), "-@+!|>"), s)
}

func unquote(match []string) string {
	return match[1] + match[2] + strings.NewReplacer(`\"`, `"`, `\n`, "\n", `\\`, `\`).Replace(match[3]) + match[4]
}
