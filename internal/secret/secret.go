// Package secret masks credentials in text that is about to be stored, printed or
// sent: a project's files, and the output of commands.
//
// It finds a secret in three ways: by its shape, such as a private key or a URL's
// password (shapes.go); by the name that it is given to, such as DB_PASS (names.go,
// named.go); and by its value, if the environment has it (known.go). Only the secret
// itself is replaced, and every line stays where it was, so that code stays readable.
// A secret that has none of these marks looks like any other text, and is missed.
package secret

import (
	"cmp"
	"slices"
	"strings"
)

// Withheld stands in for a secret.
const Withheld = "[withheld]"

// A Masker is safe for concurrent use. A nil one knows no values, and still masks
// by shape and by name.
type Masker struct {
	// known holds secrets, in each spelling that a program may print.
	known []string
}

// A syntax says what a value without quotes is.
type syntax int

const (
	// In source code, it is an expression.
	source syntax = iota
	// In settings, it is a literal, which may run to the end of the line.
	settings
	// In output, it is a literal unless it starts a sentence.
	output
)

// Source masks a program's source code, whose literals are in quotes.
func (m *Masker) Source(text string) string { return m.mask(text, find(text, source)) }

// Settings masks any other file, such as YAML, a Dockerfile or a shell script.
func (m *Masker) Settings(text string) string { return m.mask(text, find(text, settings)) }

// Output masks what a command printed, a command line, or a message. A secret that
// is recognised in one place is also masked where the text repeats it bare.
func (m *Masker) Output(text string) string {
	found := find(text, output)
	if len(found) == 0 {
		return m.Known(text)
	}
	return m.With(valuesAt(text, found)...).mask(text, found)
}

// Known masks only the values that the Masker knows. It is for text that must
// otherwise stay exact.
func (m *Masker) Known(text string) string { return m.mask(text, nil) }

// Error returns an error that wraps err, with its message masked as output.
func (m *Masker) Error(err error) error {
	if err == nil {
		return nil
	}
	if text := m.Output(err.Error()); text != err.Error() {
		return maskedError{err, text}
	}
	return err
}

type maskedError struct {
	cause error
	text  string
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }

// A span is the place of a secret in a text. Spans may overlap.
type span struct{ start, end int }

func find(text string, in syntax) []span {
	if text == "" {
		return nil
	}
	return append(findShapes(text), findNamed(text, in)...)
}

func valuesAt(text string, spans []span) []string {
	values := make([]string, len(spans))
	for i, s := range spans {
		values[i] = text[s.start:s.end]
	}
	return values
}

// mask replaces the spans and the known values, and keeps the line breaks in them.
func (m *Masker) mask(text string, spans []span) string {
	if spans = append(spans, m.findKnown(text)...); len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var masked strings.Builder
	done := 0
	for i := 0; i < len(spans); {
		s := spans[i]
		for i++; i < len(spans) && spans[i].start <= s.end; i++ {
			s.end = max(s.end, spans[i].end)
		}
		masked.WriteString(text[done:s.start])
		for line := range strings.Lines(text[s.start:s.end]) {
			masked.WriteString(replaceContent(line))
		}
		done = s.end
	}
	return masked.String() + text[done:]
}

// replaceContent keeps the white space at both ends of a line.
func replaceContent(line string) string {
	content := strings.TrimSpace(line)
	if content == "" {
		return line
	}
	return strings.Replace(line, content, Withheld, 1)
}
