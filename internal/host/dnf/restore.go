package dnf

import (
	"context"
	_ "embed"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"salve/internal/host"
	"salve/internal/host/packages"
)

var (
	//go:embed save.sh
	saveScript string
	//go:embed undo.sh
	undoScript string
)

// Save copies the packages' files and their signed headers. rpm has no tool
// that turns an installed package back into a file.
func (m *Manager) Save(ctx context.Context, dir string, saved []packages.Package) error {
	_, err := m.shell.Output(ctx, saveScript, append([]string{dir}, nevras(saved)...)...)
	return err
}

// Undo prepares the old packages' headers as package files, which rpm accepts
// for a change to its database alone. The script sees to the rest.
func (m *Manager) Undo(ctx context.Context, dir string, changes []packages.Change) (packages.Script, error) {
	now, err := m.Installed(ctx)
	if err != nil {
		return packages.Script{}, err
	}
	headers, err := m.shell.Output(ctx, `[ ! -f "$1/headers" ] || cat "$1/headers"`, dir)
	if err != nil {
		return packages.Script{}, err
	}
	saved := map[string][]string{}
	for line := range strings.Lines(headers) {
		build, fields, _ := strings.Cut(line, " ")
		if p, ok := parseNEVRA(build); ok {
			saved[nevra(p)] = strings.Fields(fields)
		}
	}

	var upload, replaced, added []string
	for _, change := range changes {
		switch {
		case !now.Has(change.To):
		case change.Adds():
			added = append(added, nevra(change.To))
		default:
			replaced = append(replaced, nevra(change.To))
		}
		if !change.Adds() {
			file, err := headerOnlyPackage(saved[nevra(change.From)])
			if err != nil {
				return packages.Script{}, fmt.Errorf("the saved header of %s: %w", change.From, err)
			}
			upload = append(upload, base64.StdEncoding.EncodeToString(file))
		}
	}
	unpack := host.Script(`set -e
		rm -rf "$1/undo"; mkdir "$1/undo"; cd "$1/undo"
		printf %s "$2" >replaced; printf %s "$3" >added
		awk '{ decode = "base64 -d >" NR ".rpm"; print | decode; if (close(decode)) exit 1 }'`,
		dir, lines(replaced), lines(added))
	unpack.Stdin = []byte(lines(upload))
	r, err := m.shell.Host.Run(ctx, unpack)
	if err == nil {
		err = r.Err()
	}
	return packages.Script{Text: undoScript}, err
}

func lines(all []string) string { return strings.Join(append(slices.Clone(all), ""), "\n") }
