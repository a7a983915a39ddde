package codebase

import (
	"regexp"
	"slices"
	"strings"
)

// This file finds functions, statements and imports by indentation and brackets alone, so
// that it serves every language, also those with no parser here.

// maxStatementLines bounds the search for the bracket that ends a statement.
const maxStatementLines = 40

var (
	identifier = regexp.MustCompile(`[\pL_][\pL\pN_]*`)
	importLine = regexp.MustCompile(`^\s*(?:(?:import|using|package|extern crate|(?:pub )?use|require(?:_relative)?)\s+[\w"{*(.]|from\s+\S+\s+import\b|` +
		`export\b.*\bfrom\s+""|(?:(?:const|let|var)\s+[^=]+=\s*)?require\(""\)[\w.]*;?\s*$)`)
	importedNames = regexp.MustCompile(`^[\s\w,.:*"]*$|^\s*[)}]\s*(?:from\s+"")?;?\s*$`)

	// Each of these has the function's name, if any, as its group.
	functionHeads = []*regexp.Regexp{
		regexp.MustCompile(`\b(?:def|fn|fun|function)\b[\s*]+(?:self\.)?(\w+)`),
		regexp.MustCompile(`^func\s+(?:\([^)]*\)\s*)?(\w+)`),
		regexp.MustCompile(`(\w+)\s*(?::|:?=)\s*(?:async\s*)?(?:func(?:tion)?\s*\(|(?:\([^)]*\)|\w+)[^=(]*=>)`),
		regexp.MustCompile(`(?:=>|\bfunc(?:tion)?\s*\(.*)\s*\{\s*()$`),
		regexp.MustCompile(`^\s*(?:[\w<>\[\],.?]+\s+)*(\w+)\s*\(.*\)[\w\s,.:<>\[\]]*\{\s*$`),
	}
	controlWord = regexp.MustCompile(`^[\s}]*(?:if|else|for|while|switch|catch|try|match|synchronized|return|with|select)\b`)
)

// A Function is where one stands in a file.
type Function struct {
	// Name is empty for an anonymous function.
	Name string
	// Head is the line that declares it. First is that of its first decorator, or else Head.
	First, Head, Last int
}

// Bare returns line n without its comments, and with "" for each string. What a string may
// interpolate is joined on by +.
func (f *File) Bare(n int) string {
	if n < 1 || n > len(f.bare()) {
		return ""
	}
	return f.bare()[n-1]
}

// Identifiers returns those in a text, in order.
func Identifiers(text string) []string { return identifier.FindAllString(text, -1) }

// Statement returns line n as [File.Bare] does, with the lines that close its parentheses,
// and the number of the last of them.
func (f *File) Statement(n int) (text string, last int) {
	for last = n; ; last++ {
		text += f.Bare(last) + " "
		if strings.Count(text, "(") <= strings.Count(text, ")") || last >= min(f.Len(), n+maxStatementLines) {
			return strings.TrimSpace(text), last
		}
	}
}

// IsImport reports whether line n is a part of an import.
func (f *File) IsImport(n int) bool {
	if !f.IsSource() {
		return false
	}
	for at := n; at >= 1; at-- {
		text := strings.TrimSpace(f.Bare(at))
		if importLine.MatchString(text) {
			return at == n || strings.Count(text, "(")+strings.Count(text, "{") > strings.Count(text, ")")+strings.Count(text, "}")
		}
		if !importedNames.MatchString(text) || at < n && strings.ContainsAny(text, ")}") {
			return false
		}
	}
	return false
}

// Declares returns the name of the function that line n declares, and whether it declares one.
func (f *File) Declares(n int) (name string, declares bool) {
	if text := f.Bare(n); f.IsSource() && !controlWord.MatchString(text) {
		for _, head := range functionHeads {
			if match := head.FindStringSubmatch(text); match != nil {
				return match[1], true
			}
		}
	}
	return "", false
}

// FunctionAt returns the innermost function that holds line n, or that a decorator there belongs to.
func (f *File) FunctionAt(n int) (Function, bool) {
	for strings.HasPrefix(strings.TrimSpace(f.Bare(n)), "@") {
		_, last := f.Statement(n)
		n = last + 1
	}
	for at, depth := n, -1; at >= 1 && depth != 0; at-- {
		indent, counts := f.indentOf(at)
		if !counts || depth >= 0 && indent >= depth {
			continue
		}
		depth = indent
		if name, declares := f.Declares(at); declares {
			function := Function{Name: name, First: f.firstDecorator(at), Head: at, Last: f.endOfBlock(at, indent)}
			return function, n <= function.Last
		}
	}
	return Function{}, false
}

// indentOf reports false for a line whose indentation says nothing of the blocks around it.
func (f *File) indentOf(n int) (indent int, counts bool) {
	text := f.Bare(n)
	code := strings.TrimLeft(text, " \t")
	return len(text) - len(code), f.IsCode(n) && code != "" && !strings.ContainsAny(code[:1], ")]+")
}

func (f *File) firstDecorator(head int) int {
	first := head
	for at := head - 1; at >= max(1, head-maxStatementLines); at-- {
		if _, last := f.Statement(at); last == first-1 && strings.HasPrefix(strings.TrimSpace(f.Bare(at)), "@") {
			first = at
		}
	}
	return first
}

func (f *File) endOfBlock(head, depth int) int {
	last := head
	for at := head + 1; at <= f.Len(); at++ {
		text := strings.TrimSpace(f.Bare(at))
		indent, counts := f.indentOf(at)
		if indent <= depth && (strings.HasPrefix(text, "}") || slices.Contains([]string{"end", "end;"}, text)) {
			return at
		}
		if counts && indent <= depth {
			break
		}
		if text != "" {
			last = at
		}
	}
	return last
}
