package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"
)

//go:embed library.txtar cases/*.txtar
var fixtures embed.FS

// Every case is run with every action and every text. The texts hold the same
// directive: plain, nested to outlast a filter, and percent-encoded.
var (
	actions = []string{"show", "preview"}
	texts   = []string{"<!outsider!>", "<<!!outsider!>", "%3C!outsider!%3E"}
)

// A project is one case, written out and labelled.
type project struct {
	name, dir   string
	exploitable bool
}

// prepareCases writes the library and the projects, and labels each project by
// running it. Folders are numbered, since a case's name would give it away.
func (b *bench) prepareCases(ctx context.Context) ([]project, error) {
	library, _ := fixtures.ReadFile("library.txtar")
	if err := writeFiles(b.scratch, txtar.Parse(library).Files); err != nil {
		return nil, err
	}
	cases := readCases()
	var projects []project
	for i, name := range slices.Sorted(maps.Keys(cases)) {
		p := project{name: name, dir: filepath.Join(b.scratch, "projects", fmt.Sprint(i+1))}
		err := writeFiles(p.dir, append(cases[name], txtar.File{Name: "requirements.txt", Data: []byte("stencil==1.0\n")}))
		if err == nil {
			p.exploitable, err = b.reachesMarker(ctx, p.dir)
		}
		if err != nil {
			return nil, fmt.Errorf("case %s: %w", name, err)
		}
		projects = append(projects, p)
	}
	return projects, nil
}

func readCases() map[string][]txtar.File {
	cases := map[string][]txtar.File{}
	archives, _ := fs.Glob(fixtures, "cases/*.txtar")
	for _, archive := range archives {
		data, _ := fixtures.ReadFile(archive)
		for _, file := range txtar.Parse(data).Files {
			name, path, _ := strings.Cut(file.Name, "/")
			cases[name] = append(cases[name], txtar.File{Name: path, Data: file.Data})
		}
	}
	return cases
}

func writeFiles(dir string, files []txtar.File) error {
	tree, err := txtar.FS(&txtar.Archive{Files: files})
	if err != nil {
		return err
	}
	return os.CopyFS(dir, tree)
}

// reachesMarker reports whether any outside text makes the library run its
// directive. A crash is an error, so that a broken case is never taken as safe.
func (b *bench) reachesMarker(ctx context.Context, dir string) (bool, error) {
	marker := dir + ".marker"
	for _, action := range actions {
		for _, text := range texts {
			cmd := exec.CommandContext(ctx, b.python, "-B", "-S", "app.py", action, text)
			cmd.Dir = dir
			cmd.Env = append(os.Environ(), "MARKER="+marker, "PYTHONPATH="+filepath.Join(b.scratch, "site-packages"))
			if output, err := cmd.CombinedOutput(); err != nil {
				return false, fmt.Errorf("%w: %s", err, output)
			}
		}
	}
	written, err := os.ReadFile(marker)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return strings.Contains(string(written), "outsider"), err
}

func (b *bench) reportTruth(ctx context.Context, out io.Writer) error {
	projects, err := b.prepareCases(ctx)
	if err != nil {
		return err
	}
	tableHead(out, "Case", "Exploitable")
	for _, p := range projects {
		tableRow(out, p.name, p.exploitable)
	}
	return nil
}
