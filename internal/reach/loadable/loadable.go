// Package loadable finds the packages that nothing can load, from words alone. It parses
// nothing and keeps no text, so it works where a solver ran out of memory or time.
//
// A part can be loaded if it starts by itself, if a part that can be loaded requires it, or if
// the text of one holds its name: in an import, a string or a comment, in any letter case.
package loadable

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"math"
	"os"
	"regexp"
	"strings"
)

// A Use says when a part can be loaded.
type Use uint8

// The uses, from the widest. The zero Use dismisses nothing.
const (
	InProduction Use = iota
	ByTooling
	Never
)

// A Part is a package, or a file of the project.
type Part struct {
	// Label identifies a package, and is empty for the project's files.
	Label string
	// Starts says when it is loaded though nothing names it.
	Starts Use
	// Names are those by which code can load it, and Needs the labels of what it requires.
	Names, Needs []string
	// Text is its content, or the names in it. Files, which may be nil, returns the paths of
	// more. It is called once the part is loadable, and an error means that it could load anything.
	Text  string
	Files func() ([]string, error)
	// Computes, which may be nil, matches the code in Files that loads a computed name. That name
	// could come from outside the code, and so be that of any part with Offered set.
	Computes *regexp.Regexp
	Offered  bool
}

// Idle returns the packages that production cannot load, by label. Its result is
// void once ctx has ended.
func Idle(ctx context.Context, parts []Part) map[string]Use {
	s := search{parts: parts, packages: map[string][]int{}, files: map[string][]int{}, labelled: map[string][]int{}, loaded: make([]bool, len(parts))}
	for i, part := range parts {
		index := s.files
		if part.Label != "" {
			index, s.labelled[part.Label] = s.packages, append(s.labelled[part.Label], i)
		}
		for _, name := range part.Names {
			for _, word := range wordsFor(name, part.Label != "") {
				index[word] = append(index[word], i)
			}
		}
	}
	idle := map[string]Use{}
	for _, use := range []Use{InProduction, ByTooling} {
		complete := s.spread(ctx, use)
		for i, part := range parts {
			if part.Label != "" && !s.loaded[i] && complete {
				idle[part.Label] = use + 1
			}
		}
		if !complete {
			break
		}
	}
	return idle
}

// minAffix is the length of the shortest start or end from which a name counts as built.
const minAffix = 3

// wordsFor returns the words that may stand for a name. For a package they include those
// from which code could build it, such as "flask_" for flask_login.
func wordsFor(name string, built bool) (words []string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(name), func(r rune) bool { return r < 0x80 && !isWordByte(byte(r)) }) {
		words = append(words, word)
		for i := 0; built && i < len(word); i++ {
			if word[i] != '-' && word[i] != '_' {
				continue
			}
			for _, affix := range []string{word[:i+1], word[i:]} {
				if len(affix) >= minAffix {
					words = append(words, affix)
				}
			}
		}
	}
	return words
}

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '-' || c >= 0x80
}

type search struct {
	parts []Part
	// packages and files hold the parts that each word names. Only the project names its own files.
	packages, files, labelled map[string][]int
	loaded                    []bool
	unread                    []int
	// computed is set once a loadable part is known to load a computed name.
	computed bool
}

func (s *search) load(parts ...int) {
	for _, i := range parts {
		if !s.loaded[i] {
			s.loaded[i], s.unread = true, append(s.unread, i)
			s.load(s.labelled[s.parts[i].Label]...)
			for _, label := range s.parts[i].Needs {
				s.load(s.labelled[label]...)
			}
		}
	}
}

// spread loads what starts in a use, and all that follows. It reports whether all of that was read.
func (s *search) spread(ctx context.Context, use Use) bool {
	for i, part := range s.parts {
		if part.Starts == use {
			s.load(i)
		}
	}
	reader := bufio.NewReaderSize(nil, 64<<10)
	for ; len(s.unread) > 0; s.unread = s.unread[1:] {
		part := s.parts[s.unread[0]]
		reader.Reset(strings.NewReader(part.Text))
		if s.scan(ctx, reader, part) != nil || part.Files != nil && s.scanFiles(ctx, reader, part) != nil {
			return false
		}
	}
	return true
}

func (s *search) scanFiles(ctx context.Context, reader *bufio.Reader, part Part) error {
	paths, err := part.Files()
	for ; err == nil && len(paths) > 0; paths = paths[1:] {
		var file *os.File
		if file, err = os.Open(paths[0]); err == nil {
			reader.Reset(file)
			err = s.scan(ctx, reader, part)
			if err == nil && !s.computed && part.Computes != nil {
				reader.Reset(io.NewSectionReader(file, 0, math.MaxInt64))
				s.findComputed(reader, part.Computes)
			}
			_ = file.Close() // it was only read
		}
	}
	return err
}

func (s *search) findComputed(text io.RuneReader, computes *regexp.Regexp) {
	if s.computed = computes.MatchReader(text); s.computed {
		for i, part := range s.parts {
			if part.Offered {
				s.load(i)
			}
		}
	}
}

// maxWord is the length of the longest name.
const maxWord = 255

func (s *search) scan(ctx context.Context, text *bufio.Reader, in Part) error {
	word, escaped := make([]byte, 0, maxWord), false
	for ctx.Err() == nil {
		chunk, err := text.Peek(text.Size())
		for _, c := range chunk {
			switch {
			case !isWordByte(c):
				s.see(word, escaped, in)
				word, escaped = word[:0], c == '\\' || c == '%'
			case 'A' <= c && c <= 'Z' && len(word) < maxWord:
				word = append(word, c|0x20)
			case len(word) < maxWord:
				word = append(word, c)
			}
		}
		_, _ = text.Discard(len(chunk)) // they are buffered
		if err == io.EOF {
			s.see(word, escaped, in)
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// see loads what a word names. Its first letter may belong to an escape or a
// placeholder, as in "%s_backend", and a hyphen in it may be a minus sign.
func (s *search) see(word []byte, escaped bool, in Part) {
	if len(word) == 0 {
		return
	}
	s.load(s.packages[string(word)]...)
	if in.Label == "" {
		s.load(s.files[string(word)]...)
	}
	if escaped {
		s.see(word[1:], false, in)
	} else if bytes.IndexByte(word, '-') >= 0 {
		for piece := range bytes.SplitSeq(word, []byte("-")) {
			s.see(piece, false, in)
		}
	}
}
