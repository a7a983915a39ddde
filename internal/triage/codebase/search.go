package codebase

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"regexp"
	"slices"

	"salve/internal/textfile"
)

// A Query asks for the lines that match a pattern.
type Query struct {
	Pattern *regexp.Regexp
	// Literal, if set, is text that every match holds in some letter case. Looking
	// for it is much faster than running the pattern.
	Literal string
	// Package names the dependency to search. The project is searched when it is empty.
	Package string
	Limit   int
	// Keep, if set, picks the matching lines that count.
	Keep func(Hit) bool
}

// Matches is what a search found.
type Matches struct {
	Hits []Hit
	// More is set when the limit cut the search short.
	More bool
	// Searched counts the files that were, and Skipped names the code that could not be.
	Searched int
	Skipped  []Path
	// Withheld names the files and folders that were not searched, as they may hold secrets.
	Withheld []Path
}

// A Hit is a line that matches.
type Hit struct {
	File *File
	Line int
}

// Search matches each line as it would be shown, so that a pattern cannot find
// out what is withheld.
func (c *Codebase) Search(ctx context.Context, query Query) (Matches, error) {
	var found Matches
	watched := *c
	watched.onWithheld = func(name string) {
		if at := (Path{File: name}); !slices.Contains(found.Withheld, at) {
			found.Withheld = append(found.Withheld, at)
		}
	}
	files, err := watched.filesOf(ctx, query.Package)
	if err != nil {
		return found, err
	}
	anywhere, err := regexp.Compile("(?m)" + query.Pattern.String())
	if err != nil {
		return found, err
	}
	mayMatch := anywhere.Match
	if literal := bytes.ToLower([]byte(query.Literal)); len(literal) > 0 {
		mayMatch = func(text []byte) bool { return bytes.Contains(bytes.ToLower(text), literal) }
	}
	for _, at := range files {
		if err := ctx.Err(); err != nil {
			return found, err
		}
		text, err := c.load(at)
		if (errors.Is(err, textfile.ErrTooLarge) || errors.Is(err, textfile.ErrEncoding) || errors.Is(err, fs.ErrPermission)) && languageOf(at.File).kind == sourceCode {
			found.Skipped = append(found.Skipped, at)
		}
		if errors.Is(err, ErrWithheld) {
			found.Withheld = append(found.Withheld, at)
		}
		if err != nil || isReport(text) {
			continue
		}
		if found.Searched++; !mayMatch(text) {
			continue
		}
		file := c.newFile(at, text)
		for i, line := range file.lines {
			if !query.Pattern.MatchString(line) || !query.Pattern.MatchString(file.Line(i+1)) || query.Keep != nil && !query.Keep(Hit{file, i + 1}) {
				continue
			}
			if found.More = len(found.Hits) == query.Limit; found.More {
				return found, nil
			}
			found.Hits = append(found.Hits, Hit{file, i + 1})
		}
	}
	return found, nil
}

func (c *Codebase) filesOf(ctx context.Context, dependency string) ([]Path, error) {
	if dependency == "" {
		return c.walk(ctx, ".")
	}
	return c.dependencyFiles(ctx, dependency)
}
