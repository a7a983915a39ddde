package deploy

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"salve/internal/source"
)

func read(t testing.TB, files fstest.MapFS) *Deployment {
	t.Helper()
	tree, err := source.New(t.Context(), files, source.Options{})
	if err != nil {
		t.Fatal(err)
	}
	d, err := Read(t.Context(), tree)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// describe lists all that was found, one line each, as the archives' comments do.
func describe(d *Deployment) (lines []string) {
	for _, c := range slices.Concat(d.Commands, d.Spawned()) {
		line := fmt.Sprintf("%s %s:%d %s", c.Stage, c.File, c.Line, strings.Join(c.Args, " "))
		lines = append(lines, strings.ReplaceAll(line, "\n", `\n`))
		for _, arg := range c.Args {
			for _, file := range d.Resolve(c, arg) {
				lines = append(lines, fmt.Sprintf("%s names %s", c.Stage, file))
			}
		}
		for name, value := range c.Env {
			lines = append(lines, fmt.Sprintf("%s has %s=%s", c.Program(), name, value))
		}
		if c.Stdin != "" {
			lines = append(lines, fmt.Sprintf("%s reads %d %q", c.Program(), c.StdinLine, c.Stdin))
		}
	}
	for _, inline := range d.Inline {
		lines = append(lines, fmt.Sprintf("%s writes %s %q", inline.Stage, inline.Name, inline.Text))
	}
	for _, runtime := range d.Runtimes("python", "node", "nodejs", "go", "golang") {
		lines = append(lines, fmt.Sprintf("%s uses %s %s", runtime.Stage, runtime.Name, runtime.Version))
	}
	return lines
}

// Each line of an archive's comment must be found, or with "!" must start nothing that is.
func TestArchives(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range names {
		for _, ending := range []string{"\n", "\r\n"} {
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			files := fstest.MapFS{}
			for _, file := range archive.Files {
				files[file.Name] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(string(file.Data), "\n", ending))}
			}
			got, failed := describe(read(t, files)), false
			for want := range strings.SplitSeq(strings.TrimSpace(string(archive.Comment)), "\n") {
				unwanted, negated := strings.CutPrefix(want, "! ")
				if negated && slices.ContainsFunc(got, func(line string) bool { return strings.HasPrefix(line, unwanted) }) || !negated && !slices.Contains(got, want) {
					t.Errorf("%s: want %s", name, want)
					failed = true
				}
			}
			if failed {
				t.Logf("got:\n%s", strings.Join(slices.Compact(got), "\n"))
				break
			}
		}
	}
}

func TestFilePastTheLimitIsAGap(t *testing.T) {
	d := read(t, fstest.MapFS{"start.sh": {Data: make([]byte, MaxFileSize+1)}})
	if len(d.Unread) != 1 || d.Unread[0].Path != "start.sh" {
		t.Errorf("got %v", d.Unread)
	}
}

func FuzzRead(f *testing.F) {
	names, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range names {
		archive, _ := txtar.ParseFile(name)
		for _, file := range archive.Files {
			f.Add(file.Data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		files := fstest.MapFS{}
		for _, name := range strings.Fields("Dockerfile Makefile justfile Procfile crontab a.sh a.yml a.toml package.json a.py .tool-versions") {
			files[name] = &fstest.MapFile{Data: data}
		}
		d := read(t, files)
		for _, c := range slices.Concat(d.Commands, d.Spawned()) {
			if len(c.Args) == 0 || c.Stage == 0 || c.Line < 1 {
				t.Errorf("malformed: %+v", c)
			}
		}
	})
}
