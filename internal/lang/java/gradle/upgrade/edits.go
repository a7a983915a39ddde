package upgrade

import (
	"regexp"
	"strings"

	"salve/internal/lang/java/gradle/build"
	"salve/internal/lang/java/gradle/script"
	"salve/internal/skill/deps/edit"
	"salve/internal/skill/deps/manager"
)

// An editor finds its change in a file, if the file has the place for it.
type editor func(*edit.File) (edit.Change, bool)

func (m *Manager) change(name string, find editor) error {
	data, err := m.Read(name)
	if err != nil {
		return err
	}
	file := edit.Open(data)
	change, ok := find(file)
	if !ok {
		return manager.Block(manager.Unsupported, "the place to change is not found in %s", name)
	}
	return m.Write(name, file.Apply(change))
}

// lineAt returns a line with its break, and its offset. It is empty past the end.
func lineAt(f *edit.File, number int) (line string, start int) {
	for line = range strings.Lines(f.Text) {
		if number--; number == 0 {
			return line, start
		}
		start += len(line)
	}
	return "", start
}

func deleteLine(f *edit.File, number int) (edit.Change, bool) {
	line, start := lineAt(f, number)
	return edit.Change{Start: start, End: start + len(line)}, line != "" && !strings.HasSuffix(strings.TrimSpace(line), ",")
}

// replacePiece takes the first literal on the piece's line that is the piece's own, and no part of a longer one.
func replacePiece(f *edit.File, piece build.Piece, with string) (edit.Change, bool) {
	line, start := lineAt(f, piece.Line)
	literal := regexp.QuoteMeta(piece.Whole)
	for _, pattern := range []string{`["'](` + literal + `)["']`, `[\s=:](` + literal + `)\s*$`, `(` + literal + `)["']`} {
		if match := regexp.MustCompile(pattern).FindStringSubmatchIndex(line); match != nil {
			start += match[2] + piece.Offset
			return edit.Change{Start: start, End: start + len(piece.Text), With: with}, true
		}
	}
	return edit.Change{}, false
}

// A style is how one script is written.
type style struct {
	kotlin        bool
	indent, quote string
}

var firstIndent = regexp.MustCompile(`\{[ \t]*\n+([ \t]+)\S`)

func styleOf(name string, f *edit.File) style {
	st := style{kotlin: script.IsKotlin(name), indent: "    ", quote: `"`}
	if match := firstIndent.FindStringSubmatch(f.Text); match != nil {
		st.indent = match[1]
	}
	if !st.kotlin && strings.Count(f.Text, "'") >= strings.Count(f.Text, `"`) {
		st.quote = "'"
	}
	return st
}

func (st style) quoted(text string) string { return st.quote + text + st.quote }

func (st style) call(name, argument string) string {
	if st.kotlin {
		return name + "(" + st.quoted(argument) + ")\n"
	}
	return name + " " + st.quoted(argument) + "\n"
}

func (st style) indented(lines string) string {
	return st.indent + strings.ReplaceAll(strings.TrimSuffix(lines, "\n"), "\n", "\n"+st.indent) + "\n"
}

func (st style) block(name, lines string) string { return name + " {\n" + st.indented(lines) + "}\n" }

func insert(at int, text string) edit.Change { return edit.Change{Start: at, End: at, With: text} }

func atEnd(f *edit.File, lines string) edit.Change {
	if !strings.HasSuffix(f.Text, "\n") {
		lines = "\n" + lines
	}
	return insert(len(f.Text), "\n"+lines)
}

func lineStart(f *edit.File, offset int) int { return strings.LastIndex(f.Text[:offset], "\n") + 1 }

var (
	// commentsAbove matches the comment lines at the end of a text.
	commentsAbove = regexp.MustCompile(`(?m)(^[ \t]*(//|/\*|\*).*\n)*\z`)
	lastProperty  = regexp.MustCompile(`(?m)^(ext|extra)\[.*\] = ["'][^"']*["']\n(\n)\z`)
	constraints   = regexp.MustCompile(`(?m)^([ \t]*)constraints[ \t]*\{[ \t]*\n`)
)

// beforeDependencies puts a line above the dependencies block and its comment, with any like it.
func beforeDependencies(f *edit.File, p *build.Project, line string) edit.Change {
	if p.Block == nil {
		return atEnd(f, line)
	}
	at := commentsAbove.FindStringIndex(f.Text[:lineStart(f, p.Block.Start)])[0]
	if match := lastProperty.FindStringSubmatchIndex(f.Text[:at]); match != nil {
		return insert(match[4], line)
	}
	return insert(at, line+"\n")
}

// addConstraint uses the script's own blocks as far as it has them.
func addConstraint(f *edit.File, p *build.Project, st style, line string) edit.Change {
	if p.Block == nil || strings.TrimSpace(f.Text[lineStart(f, p.Block.End):p.Block.End]) != "" {
		return atEnd(f, st.block("dependencies", st.block("constraints", line)))
	}
	inside := f.Text[p.Block.Start:p.Block.End]
	if match := constraints.FindStringSubmatchIndex(inside); match != nil && inside[match[2]:match[3]] == st.indent {
		return insert(p.Block.Start+match[1], st.indented(st.indented(line)))
	}
	return insert(lineStart(f, p.Block.End), "\n"+st.indented(st.block("constraints", line)))
}
