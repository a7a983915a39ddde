package program

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// notebookCode returns a notebook's code cells as one Python source, with each
// line at the line of the file that holds it, wherever the file has room.
func notebookCode(text []byte) ([]byte, error) {
	type cell struct {
		Type   string          `json:"cell_type"`
		Source json.RawMessage `json:"source"`
		Input  json.RawMessage `json:"input"`
	}
	var notebook struct {
		Cells      []cell
		Worksheets []struct{ Cells []cell }
		Metadata   struct {
			Kernelspec struct{ Language string }
		}
	}
	if err := json.Unmarshal(text, &notebook); err != nil {
		return nil, err
	}
	if language := strings.ToLower(notebook.Metadata.Kernelspec.Language); language != "" && !strings.Contains(language, "python") {
		return nil, nil
	}
	for _, sheet := range notebook.Worksheets {
		notebook.Cells = append(notebook.Cells, sheet.Cells...)
	}
	var code bytes.Buffer
	written, passed := 0, 0
	for _, c := range notebook.Cells {
		raw := append(c.Source, c.Input...)
		if c.Type != "code" || len(raw) == 0 {
			continue
		}
		source, err := cellSource(raw)
		if err != nil {
			return nil, err
		}
		if at := bytes.Index(text, raw); at >= 0 {
			at += max(bytes.IndexByte(raw, '"'), 0)
			passed += bytes.Count(text[:at], []byte("\n"))
			text = text[at:]
		}
		for ; written < passed; written++ {
			code.WriteByte('\n')
		}
		for _, line := range withoutMagics(strings.Split(source, "\n")) {
			code.WriteString(line + "\n")
			written++
		}
	}
	return code.Bytes(), nil
}

func cellSource(raw json.RawMessage) (string, error) {
	var lines []string
	if json.Unmarshal(raw, &lines) == nil {
		return strings.Join(lines, ""), nil
	}
	var whole string
	err := json.Unmarshal(raw, &whole)
	return whole, err
}

var (
	// magic matches IPython's own syntax: the indent and any assignment, the
	// magic's name or "!", and the rest.
	magic = regexp.MustCompile(`^(\s*(?:[\w, ]+=\s*)?)(%%?[a-z]\w*|!)((?:[^=].*)?)$`)
	// foreignCell matches the first line of a cell in another language.
	foreignCell     = regexp.MustCompile(`^%%(bash|sh|script|html|javascript|js|latex|markdown|sql|svg|perl|ruby|R)\b`)
	shellExpression = regexp.MustCompile(`\{([^{}]+)\}`)
	magicOptions    = regexp.MustCompile(`^(?:-\w+\s+(?:\d+\s+)?)+`)
	helpQuery       = regexp.MustCompile(`^(\?+[\w.]+|[\w.]+\?+)\s*$`)
)

// withoutMagics rewrites IPython's additions as the Python that they stand for.
func withoutMagics(lines []string) []string {
	foreign := foreignCell.MatchString(lines[0])
	for i, line := range lines {
		parts := magic.FindStringSubmatch(line)
		if foreign {
			parts = []string{line, "", "!", line}
		}
		if parts == nil {
			lines[i] = helpQuery.ReplaceAllString(line, "")
			continue
		}
		start, name, rest := parts[1], parts[2], strings.TrimSpace(parts[3])
		switch {
		case name == "!":
			lines[i] = start + `__import__("os").system(` + strconv.Quote(rest) + ")"
			for _, expression := range shellExpression.FindAllStringSubmatch(rest, -1) {
				lines[i] += "; eval(" + strconv.Quote(expression[1]) + ")"
			}
		case name == "%run" && strings.HasPrefix(rest, "-m "):
			lines[i] = start + `__import__("runpy").run_module(` + strconv.Quote(strings.Fields(rest)[1]) + ")"
		case name == "%load_ext" || name == "%reload_ext" || name == "%matplotlib":
			lines[i] = start + `getattr(__import__(` + strconv.Quote(extension(name, rest)) + `), "load_ipython_extension")()`
		case rest == "":
			lines[i] = start + "None"
		default:
			// Many magics, such as %time, run the statement that follows their options.
			lines[i] = start + "exec(" + strconv.Quote(magicOptions.ReplaceAllString(rest, "")) + ")"
		}
	}
	return lines
}

func extension(magic, argument string) string {
	if magic == "%matplotlib" {
		return "matplotlib"
	}
	return argument
}
