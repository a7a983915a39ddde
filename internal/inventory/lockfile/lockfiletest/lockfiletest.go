// Package lockfiletest runs readers of dependency files on projects held in
// memory.
package lockfiletest

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"salve/internal/inventory/lockfile"
	"salve/internal/source"
	"salve/internal/textfile"
)

// Files holds a project's texts by path.
type Files map[string]string

// Read reads one of the files with the format that matches it.
func (files Files) Read(formats []lockfile.Format, file string) (lockfile.Result, error) {
	at := slices.IndexFunc(formats, func(format lockfile.Format) bool { return format.Matches(file) })
	if at < 0 {
		return lockfile.Result{}, fmt.Errorf("no format matches %s", file)
	}
	return formats[at].Read(lockfile.File{Path: file, Text: textfile.Decode([]byte(files[file])), Open: files.open, Files: files.below})
}

func (files Files) open(file string) ([]byte, error) {
	text, ok := files[file]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return textfile.Decode([]byte(text)), nil
}

func (files Files) below(dir string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(file string) bool { return !source.IsBelow(file, dir) })
}

// A Case is a project, the file to read, and what should come of it.
type Case struct {
	Name, File string
	Files      Files
	// Want has a line for each package, unchecked entry and covered manifest, or
	// one for the error. A place is a line, after the file's path if it is
	// another file. A line of Want that ends in "..." matches by prefix.
	//
	//	12 qs 6.7.0 dev via express>body-parser as query
	//	? package.json:3 left-pad: required, but missing...
	//	covers package.json
	//	error line 4: merge-conflict marker...
	Want string
}

// Run checks each case as it is written, and as Windows tools save it.
func Run(t *testing.T, formats func() []lockfile.Format, cases []Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			var want []string
			for line := range strings.Lines(strings.TrimSpace(c.Want)) {
				want = append(want, strings.TrimSpace(line))
			}
			windows := Files{}
			for file, text := range c.Files {
				windows[file] = asWindows(text)
			}
			for _, files := range []Files{c.Files, windows} {
				if got := c.describe(files.Read(formats(), c.File)); !slices.EqualFunc(got, want, matches) {
					t.Fatalf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
				}
			}
		})
	}
}

// asWindows returns text in UTF-16, with a byte order mark and CRLF.
func asWindows(text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"))) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func matches(got, want string) bool {
	prefix, open := strings.CutSuffix(want, "...")
	return got == want || open && strings.HasPrefix(got, prefix)
}

func (c Case) describe(result lockfile.Result, err error) []string {
	if err != nil {
		return []string{"error " + err.Error()}
	}
	place := func(file string, line int) string {
		return strings.TrimPrefix(fmt.Sprintf("%s:%d", file, line), c.File+":")
	}
	var lines []string
	for _, pkg := range result.Packages {
		line := place(pkg.File, pkg.Line) + " " + pkg.Name + " " + pkg.Version
		if pkg.Dev {
			line += " dev"
		}
		if len(pkg.Via) > 0 {
			line += " via " + strings.Join(pkg.Via, ">")
		}
		if len(pkg.ImportAs) > 0 {
			line += " as " + strings.Join(pkg.ImportAs, ",")
		}
		lines = append(lines, line)
	}
	for _, entry := range result.Unchecked {
		lines = append(lines, "? "+strings.TrimSpace(place(entry.File, entry.Line)+" "+entry.Name)+": "+entry.Why)
	}
	for _, manifest := range result.Covers {
		lines = append(lines, "covers "+manifest)
	}
	return lines
}

// Fuzz mutates one file of a case at a time. The reader must fail with a
// [*lockfile.Error] or give whole packages, and do the same when run again.
func Fuzz(f *testing.F, formats func() []lockfile.Format, cases []Case) {
	type target struct {
		Case
		mutated string
	}
	var targets []target
	for _, c := range cases {
		for _, file := range slices.Sorted(maps.Keys(c.Files)) {
			f.Add(uint(len(targets)), c.Files[file])
			targets = append(targets, target{c, file})
		}
	}
	f.Fuzz(func(t *testing.T, choice uint, text string) {
		chosen := targets[choice%uint(len(targets))]
		files := maps.Clone(chosen.Files)
		files[chosen.mutated] = text
		result, err := files.Read(formats(), chosen.File)
		if _, ok := errors.AsType[*lockfile.Error](err); err != nil && !ok {
			t.Fatalf("error of type %T: %v", err, err)
		}
		for _, pkg := range result.Packages {
			if pkg.Name == "" || pkg.Version == "" || pkg.File == "" || pkg.Line < 1 {
				t.Fatalf("incomplete package %+v", pkg)
			}
		}
		if again, _ := files.Read(formats(), chosen.File); !reflect.DeepEqual(result, again) {
			t.Fatalf("two runs differ:\n%+v\n%+v", result, again)
		}
	})
}
