package notes

import (
	"cmp"
	"io/fs"
	"path"
	"strings"
	"sync"

	"salve/internal/vuln"
)

// A Dialect is what one language adds to the notes. Each part is optional.
type Dialect struct {
	// BuiltIn holds notes/NAME.jsonl for each package NAME that salve has notes on,
	// with "+" for each slash of the name, or its ecosystem's own separator. It may hold facts.jsonl.
	BuiltIn fs.FS
	// Default is set for the language of the notes that name no ecosystem.
	Default bool
	// Vocabulary is what its notes may say.
	Vocabulary Vocabulary
	// Check refuses a note whose package, symbols or condition the language cannot use.
	// Without it, [Note.CheckCondition] applies.
	Check func(Note) error
}

// Dialects has an entry for each ecosystem that a note may name.
type Dialects map[vuln.Ecosystem]Dialect

// Default returns the ecosystem of the notes that name none, or "".
func (d Dialects) Default() vuln.Ecosystem {
	for ecosystem, dialect := range d {
		if dialect.Default {
			return ecosystem
		}
	}
	return ""
}

// builtInReaders returns a function for each package that gives its built-in notes. A file
// is parsed on first use, so a run pays only for the packages that it has findings in.
func (d Dialects) builtInReaders() map[key]func() []Note {
	readers := map[key]func() []Note{}
	for ecosystem, dialect := range d {
		if dialect.BuiltIn == nil {
			continue
		}
		files, _ := fs.Glob(dialect.BuiltIn, "notes/*.jsonl") // the pattern is sound
		shared := sync.OnceValue(func() facts { return readFacts(dialect.BuiltIn) })
		for _, file := range files {
			name := strings.ReplaceAll(strings.TrimSuffix(path.Base(file), ".jsonl"), "+", cmp.Or(ecosystem.Rules().Separator, "/"))
			readers[keyOf(ecosystem, name, "")] = sync.OnceValue(func() []Note { return d.mustRead(dialect.BuiltIn, file, map[vuln.Ecosystem]facts{ecosystem: shared()}) })
		}
	}
	return readers
}

// mustRead panics on a bad built-in file, which is a fault of the build that the tests catch.
func (d Dialects) mustRead(files fs.FS, file string, known map[vuln.Ecosystem]facts) []Note {
	text, err := fs.ReadFile(files, file)
	if err != nil {
		panic(err)
	}
	notes, err := d.parseWith(known, file, text)
	if err != nil {
		panic(err)
	}
	for i := range notes {
		notes[i].Source = BuiltIn
	}
	return notes
}
