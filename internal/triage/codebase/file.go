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

	lines   []string
	secrets []string
	code    func() []bool
}

func (c *Codebase) newFile(at Path, text []byte) *File {
	lines := strings.Split(strings.TrimSuffix(maskPrivateKeys(string(text)), "\n"), "\n")
	return &File{
		Path: at, Own: at.Package == "" && !c.isInstalled(at.File),
		lines: lines, secrets: c.config.Secrets,
		code: sync.OnceValue(func() []bool { return codeLines(at.File, lines) }),
	}
}

// Len returns the number of lines.
func (f *File) Len() int { return len(f.lines) }

// Line returns line n, counted from 1, with its secrets masked. It is empty
// past either end.
func (f *File) Line(n int) string {
	if n < 1 || n > len(f.lines) {
		return ""
	}
	return Mask(maskCredentials(f.Path.File, f.lines[n-1]), f.secrets)
}

// IsCode reports whether line n holds code or settings, and not only comments,
// prose or punctuation.
func (f *File) IsCode(n int) bool { return n >= 1 && n <= len(f.lines) && f.code()[n-1] }
