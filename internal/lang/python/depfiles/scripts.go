package depfiles

import (
	"bytes"
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/google/shlex"

	"salve/internal/deploy"
	"salve/internal/inventory"
	"salve/internal/inventory/lockfile"
	"salve/internal/source"
)

const byScript = "a script declares it for an environment of its own"

// isScriptLock matches what "uv lock --script" writes.
func isScriptLock(file string) bool { return strings.HasSuffix(file, ".py.lock") }

// readScripts reads the requirements that scripts and notebooks hold themselves. A
// file that cannot be opened is left to the analysis of the code, which reports it.
func (s *scanner) readScripts() {
	for _, file := range s.files {
		switch ext := path.Ext(file); {
		case ext == ".ipynb":
			if f, err := s.open(file); err == nil {
				s.readNotebook(f)
			}
		case s.Tree.Has(file + ".lock"):
		case ext == ".py" || ext == ".pyw" || source.MayBeScript(file) && s.Tree.Shebang(file) != "":
			if f, err := s.open(file); err == nil && bytes.Contains(f.Text, []byte("# /// script")) {
				s.readInlineMetadata(f)
			}
		}
	}
}

// inlineMetadata matches the block of PEP 723.
var inlineMetadata = regexp.MustCompile(`(?m)^# /// script[ \t]*\n((?:#(?:| .*)\n)+?)# ///[ \t]*$`)

var commentMark = regexp.MustCompile(`(?m)^# ?`)

func (s *scanner) readInlineMetadata(f lockfile.File) {
	span := inlineMetadata.FindSubmatchIndex(f.Text)
	// Within a string, the block is an example.
	if span == nil || bytes.Count(f.Text[:span[0]], []byte(`"""`))%2 == 1 || bytes.Count(f.Text[:span[0]], []byte("'''"))%2 == 1 {
		return
	}
	// Blank lines in front keep the lines' numbers.
	f.Text = append(bytes.Repeat([]byte("\n"), bytes.Count(f.Text[:span[2]], []byte("\n"))), commentMark.ReplaceAll(f.Text[span[2]:span[3]], nil)...)
	var doc struct {
		Dependencies []string
		Tool         struct{ UV uvTables }
	}
	at, err := decodeTOML(f, &doc)
	if err != nil {
		s.result.Unchecked = append(s.result.Unchecked, inventory.Explain(f.Path, err))
		return
	}
	l := &list{}
	for i, text := range doc.Dependencies {
		l.add(f, at.Line("dependencies", i), text, group{dev: deploy.IsForDevelopment(f.Path)})
	}
	doc.Tool.UV.applyTo(l, f, at)
	s.addLooseList(f.Path, l, byScript)
}

// addLooseList adds a list that is installed into an environment of its own.
func (s *scanner) addLooseList(file string, l *list, how string) {
	if len(l.declarations)+len(l.faults)+len(l.includes) == 0 {
		return
	}
	s.result.Files = append(s.result.Files, file)
	expanded, _ := s.expand(l, visit{path: file})
	p := s.looseSubproject(path.Dir(file), how)
	p.requirements = append(p.requirements, expanded)
}

// readNotebook reads the pins of "%pip install" and "!pip install". A notebook runs
// in an environment that it does not describe, so nothing else is resolved.
func (s *scanner) readNotebook(f lockfile.File) {
	var notebook struct {
		Cells []struct {
			Type   string `json:"cell_type"`
			Source any
		}
	}
	if !bytes.Contains(f.Text, []byte("install")) || json.Unmarshal(f.Text, &notebook) != nil {
		return
	}
	l := &list{}
	for _, cell := range notebook.Cells {
		var code strings.Builder
		for _, part := range oneOrMany(cell.Source) {
			text, _ := part.(string)
			code.WriteString(text)
		}
		for line := range strings.Lines(strings.ReplaceAll(code.String(), "\\\n", " ")) {
			command := strings.TrimLeft(line, " \t!%")
			words, err := shlex.Split(strings.Replace(command, "{sys.executable}", "python", 1))
			if cell.Type != "code" || err != nil || len(words) == 0 {
				continue
			}
			args, _, installs := installArguments(words)
			for _, operand := range args.Operands {
				at := 1 + bytes.Count(f.Text[:max(0, bytes.Index(f.Text, []byte(operand)))], []byte("\n"))
				d, err := parseRequirement(f, at, operand)
				if _, pinned := d.pin(); installs && err == nil && pinned {
					d.closed, d.dev = true, lockfile.IsForDevelopers(f.Path)
					l.declarations = append(l.declarations, d)
				}
			}
		}
	}
	s.addLooseList(f.Path, l, "a notebook installs it")
}
