package depfiles

import (
	"errors"
	"io/fs"
	"path"

	"golang.org/x/mod/modfile"

	"salve/internal/inventory/lockfile"
	"salve/internal/vuln"
)

// workspace returns the nearest go.work and its path if it uses this module,
// and an empty one otherwise.
func (b *build) workspace() (*modfile.WorkFile, string) {
	for dir := path.Dir(b.file.Path); ; dir = path.Dir(dir) {
		file := path.Join(dir, "go.work")
		text, err := b.file.Open(file)
		if !errors.Is(err, fs.ErrNotExist) {
			var work *modfile.WorkFile
			if err == nil {
				work, err = modfile.ParseWork(file, text, nil)
			}
			if err != nil {
				fault, _ := errors.AsType[*lockfile.Error](explain(err))
				b.fault(vuln.Location{File: file, Line: fault.Line}, "", "its replacements were not applied: "+fault.Err.Error())
				break
			}
			for _, use := range work.Use {
				if path.Join(dir, use.Path, "go.mod") == b.file.Path {
					return work, file
				}
			}
			break
		}
		if dir == path.Dir(dir) {
			break
		}
	}
	return &modfile.WorkFile{}, ""
}
