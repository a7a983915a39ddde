package codebase

import (
	"strings"
	"sync"
)

// A File is a text that may be shown.
type File struct {
	Path Path
	// Own is set for the project's own files, and not for vendored ones.
	Own bool

	// lines are as in the file, and never leave this package.
	lines  []string
	masked func() []string
	code   func() []bool
	// bare holds the masked lines without their comments, and with empty strings.
	bare func() []string
}

func (c *Codebase) newFile(at Path, text []byte) *File {
	content := strings.TrimSuffix(string(text), "\n")
	lines, mask := strings.Split(content, "\n"), c.config.Secrets.Settings
	if languageOf(at.File).kind == sourceCode {
		mask = c.config.Secrets.Source
	}
	f := &File{
		Path: at, Own: at.Package == "" && !c.isInstalled(at.File),
		lines:  lines,
		masked: sync.OnceValue(func() []string { return strings.Split(mask(content), "\n") }),
		code:   sync.OnceValue(func() []bool { return codeLines(at.File, lines) }),
	}
	f.bare = sync.OnceValue(func() []string { return bareLines(at.File, f.masked()) })
	return f
}

// Len returns the number of lines.
func (f *File) Len() int { return len(f.lines) }

// Line returns line n, counted from 1, with its secrets masked. It is empty
// past either end.
func (f *File) Line(n int) string {
	if n < 1 || n > len(f.lines) {
		return ""
	}
	return f.masked()[n-1]
}

// IsCode reports whether line n holds code or settings, and not only comments,
// prose or punctuation.
func (f *File) IsCode(n int) bool { return n >= 1 && n <= len(f.lines) && f.code()[n-1] }

// IsSource reports whether the file is a program's source, and not settings or prose.
func (f *File) IsSource() bool { return languageOf(f.Path.File).kind == sourceCode }

// IsTest reports whether the file's path says that it serves only tests.
func (f *File) IsTest() bool { return isTest(f.Path.File) }

// Mask withholds the secrets in a text that is no file, but may quote one.
func (c *Codebase) Mask(text string) string { return c.config.Secrets.Output(text) }
