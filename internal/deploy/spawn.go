package deploy

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Spawned returns the commands that the project's own source code may start, in
// whatever language, and those of the scripts among them. They are found from its
// string literals, without parsing it. Those whose Origin is named like a test
// are listed too; the language that knows that file decides if they count.
func (d *Deployment) Spawned() []Command { return d.spawned().Commands }

var (
	sourceEndings = strings.Fields(".py .pyw .js .mjs .cjs .jsx .ts .mts .cts .tsx .go .rb .php .java .kt .scala .cs .rs .ex .exs .pl .lua .r .c .cc .cpp .smk")
	// spawnHints are parts of the names by which code starts programs.
	spawnHints = strings.Fields(`subprocess os.system os.exec os.spawn os.popen pexpect plumbum runpy Operator child_process worker_threads execa shelljs zx
		python-shell Deno.Command Bun.spawn os/exec syscall.Exec ProcessBuilder Runtime.getRuntime Process.Start Command::new System.cmd Open3 system( exec( popen( proc_open( os.execute passthru(`)
	// spawnCall matches the code before the first literal of a call that starts a program.
	spawnCall = regexp.MustCompile(`(?i)(\b(subprocess\.\w+|check_output|check_call|\w*popen|system|\w*spawn\w*|execa\w*|exec(sync|file|filesync|[lv]p?e?)?|shell_exec|passthru|` +
		`proc_open|fork|os\.execute|open3\.\w+|create_subprocess_\w+|command(context)?|command::new|processbuilder|process\.start|system\.cmd|run_path|run_module)\s*\(\s*(\w+,\s*)?[\[(]?\s*[frb]?|bash_command\s*=\s*f?|\$)$`)
	// messageCall matches the code before the first literal of a message, which often tells people what to run.
	messageCall = regexp.MustCompile(`(\b(console|log|logger|logging)\.\w+|\bprint|\bPrint(ln|f)?|\bsecho|\becho|Error|Exception)\([^()\n]*\s*[frb]?$`)
	// spawnWords and messageWords are parts of all that those two match, in lower case. They spare most matching.
	spawnWords   = strings.Fields("process check_ popen system spawn exec passthru proc_open fork open3 command run_ $")
	messageWords = strings.Fields("console log print echo error exception")
	unescape     = strings.NewReplacer("sys.executable", "python", "process.execPath", "node", `\n`, "\n", `\"`, `"`, `\'`, "'")
	fillIn       = strings.NewReplacer("{python}", "python", "${node}", "node", "#{", "${")
	// placeholder matches what is put into a format string.
	placeholder = regexp.MustCompile(`\$?\{[^{}\s]*\}|%s`)
	scriptPath  = regexp.MustCompile(`^[\w./${}-]+\.(py|[cm]?[jt]s|sh)$`)
)

// quotedCommand matches Perl's and Ruby's other ways to write a command in backquotes.
var quotedCommand = regexp.MustCompile(`(?:\bqx|%x)(?:\((.*?)\)|\{(.*)\})`)

func runsBackquotes(file string) bool {
	return slices.Contains([]string{".rb", ".pl", ".php"}, path.Ext(file))
}

func (d *Deployment) readSpawned() *Deployment {
	r := newReader(&Deployment{tree: d.tree, byBase: d.byBase})
	for _, file := range d.tree.Files {
		if !slices.Contains(sourceEndings, strings.ToLower(path.Ext(file))) && path.Base(file) != "Snakefile" {
			continue
		}
		text, _ := d.tree.Text(file, MaxFileSize) // its own language reports it
		if slices.ContainsFunc(spawnHints, func(hint string) bool { return bytes.Contains(text, []byte(hint)) }) || path.Base(file) == "Snakefile" || runsBackquotes(file) {
			s := newScope(file, Manual)
			if IsForDevelopment(file) {
				s.stage = Develop
			}
			if runsBackquotes(file) {
				text = quotedCommand.ReplaceAll(text, []byte("`$1$2`"))
			}
			r.readLiterals(string(text), s)
		}
	}
	return r.Deployment
}

// readLiterals takes each run of literals that one call or list holds for a command's words.
func (r *reader) readLiterals(text string, s scope) {
	var words []string
	called, message, end, line := false, false, 0, 1
	for found := range literals(text) {
		between := text[end:found.start]
		line += strings.Count(between, "\n")
		if !found.isComment {
			calls := endsIn(between, spawnWords, spawnCall) || text[found.start] == '`' && runsBackquotes(s.file)
			if len(words) > 0 && (calls || !continuesList(between)) {
				r.runLiterals(words, called, s)
				words = nil
			}
			// A message goes on until a bracket opens or closes.
			message = !calls && (endsIn(between, messageWords, messageCall) || message && !strings.ContainsAny(between, "()"))
			if len(words) == 0 {
				called, s.line = calls, line
			}
			if !message {
				words = append(words, unescape.Replace(found.value))
			}
		}
		line, end = line+strings.Count(text[found.start:found.end], "\n"), found.end
	}
	r.runLiterals(words, called, s)
}

// endsIn reports whether code ends in a call that a pattern matches, which holds one of the words.
func endsIn(code string, words []string, call *regexp.Regexp) bool {
	code = code[max(0, len(code)-80):]
	lower := strings.ToLower(code)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) }) && call.MatchString(code)
}

// continuesList reports whether the code between two literals keeps them in one call.
func continuesList(between string) bool {
	first, _, breaks := strings.Cut(between, "\n")
	first = strings.TrimSpace(first)
	return len(between) < 200 && !strings.Contains(between, ";") && strings.Count(between, "\n") < 4 &&
		(!breaks || strings.TrimSpace(between) == "" || strings.HasSuffix(first, ",") || strings.HasSuffix(first, "[") || strings.HasSuffix(first, "("))
}

// runLiterals lists the words as a command if a spawning call holds them, or if they
// start with an interpreter. Otherwise only the scripts among them may be started.
func (r *reader) runLiterals(words []string, called bool, s scope) {
	for i, word := range words {
		word = fillIn.Replace(word)
		program, _, isLine := strings.Cut(strings.TrimLeft(word, " \n"), " ")
		starts := i == 0 && called || launchers.MatchString(programName(program)) && !slices.Contains(plainWords, program) && (isLine || i+1 < len(words))
		switch {
		case starts && isLine:
			r.runShell(placeholder.ReplaceAllLiteralString(word, "${_}"), s)
		case starts:
			r.run(words[i:], input{}, s)
			return
		case scriptPath.MatchString(word):
			r.run([]string{word}, input{}, s)
		}
	}
}
