// Package toy is the smallest language that gets verdicts. Its dependency file, toy.deps,
// has a name and a whole number on each line. Each line of a .toy file calls a function,
// as in "lib.parse", and packages call nothing.
package toy

import (
	"context"
	"embed"
	"errors"
	"strconv"
	"strings"

	"salve/internal/inventory"
	"salve/internal/inventory/lockfile"
	"salve/internal/lang"
	"salve/internal/notes"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

//go:embed notes/*.jsonl
var builtInNotes embed.FS

var ecosystem = vuln.Define("Toy", vuln.Rules{ParseVersion: parseVersion, PURLType: "toy"})

// Language is Toy.
var Language = lang.Language{Ecosystem: ecosystem, Notes: notes.Dialect{BuiltIn: builtInNotes}, Open: open}

func open(lang.Config) (lang.Parts, error) {
	formats := func() []lockfile.Format {
		return []lockfile.Format{{Ecosystem: ecosystem, Matches: lockfile.Named("toy.deps"), Read: readDependencies}}
	}
	return lang.Parts{
		Files:     inventory.Reader{Formats: inventory.Always(formats)},
		FrontEnd:  frontEnd{},
		DeriveFix: func(context.Context, string, vuln.Advisory) (*fixdiff.Fix, error) { return nil, errNoRegistry },
	}, nil
}

var errNoRegistry = errors.New("there is no registry of releases")

type version int

func parseVersion(text string) (vuln.Version, bool) {
	number, err := strconv.Atoi(text)
	return version(number), err == nil
}

func (v version) Compare(other vuln.Version) int { return int(v - other.(version)) }

func readDependencies(f lockfile.File) (result lockfile.Result, _ error) {
	for i, line := range strings.Split(string(f.Text), "\n") {
		if name, release, ok := strings.Cut(line, " "); ok {
			result.Packages = append(result.Packages, f.Package(ecosystem, i+1, name, release))
		}
	}
	return result, nil
}
