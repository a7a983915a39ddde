package notes

import (
	"embed"
	"strings"
	"sync"
)

// Each file holds the notes on the package that it is named after.
//
//go:embed builtin/*.jsonl
var builtInFiles embed.FS

// builtInReaders returns a function for each package that gives its built-in
// notes. A file is parsed on first use, so a run pays only for the packages
// that it has findings in.
func builtInReaders() (map[string]func() []Note, error) {
	files, err := builtInFiles.ReadDir("builtin")
	if err != nil {
		return nil, err
	}
	readers := make(map[string]func() []Note, len(files))
	for _, file := range files {
		readers[strings.TrimSuffix(file.Name(), ".jsonl")] = sync.OnceValue(func() []Note {
			return mustReadBuiltIn("builtin/" + file.Name())
		})
	}
	return readers, nil
}

// mustReadBuiltIn panics on a bad file, which is a fault of the build that the
// package's tests catch.
func mustReadBuiltIn(path string) []Note {
	text, err := builtInFiles.ReadFile(path)
	if err != nil {
		panic(err)
	}
	notes, err := parse(path, text)
	if err != nil {
		panic(err)
	}
	for i := range notes {
		notes[i].Source = BuiltIn
	}
	return notes
}
