package inventory

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

// MaxFileSize is the size in bytes of the largest dependency file that is read.
const MaxFileSize = 64 << 20

var errOutside = errors.New("it is outside the project, and salve does not follow links or includes there; name it with --requirements, or scan a folder that holds both")

// A project is the folder under triage. Nothing that it holds can make salve
// read a file elsewhere.
type project struct {
	// root is absolute, with no links in it.
	root string
	// admitted are the other folders that the user named files in.
	admitted []string
}

func openProject(dir string) (*project, error) {
	root, err := realPath(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot open the project %s: %w", dir, withoutPath(err))
	}
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file: name the project's folder, or pass a requirements file with --requirements", dir)
	}
	return &project{root: root}, nil
}

func realPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}

// admit returns the project paths of the files that the user named. One that is
// outside the project may include the files beside and under it.
func (p *project) admit(files []string) ([]string, error) {
	var paths []string
	for _, file := range files {
		dir, err := realPath(filepath.Dir(file))
		full := filepath.Join(dir, filepath.Base(file))
		if err == nil {
			_, err = textfile.ReadBytes(full, MaxFileSize)
		}
		var rel string
		if err == nil {
			rel, err = filepath.Rel(p.root, full)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the requirements file %s: %w", file, withoutPath(err))
		}
		if !filepath.IsLocal(rel) {
			target, _ := filepath.EvalSymlinks(full)
			p.admitted = append(p.admitted, dir, target)
		}
		paths = append(paths, filepath.ToSlash(rel))
	}
	return paths, nil
}

func (p *project) holds(file string) bool {
	return slices.ContainsFunc(append([]string{p.root}, p.admitted...), func(dir string) bool {
		rel, err := filepath.Rel(dir, file)
		return err == nil && filepath.IsLocal(rel)
	})
}

// open returns the decoded text of the file at a project path.
func (p *project) open(name string) ([]byte, error) {
	file := filepath.Join(p.root, filepath.FromSlash(name))
	if strings.HasPrefix(name, "/") || !p.holds(file) {
		return nil, errOutside
	}
	file, err := filepath.EvalSymlinks(file)
	if err != nil {
		return nil, withoutPath(err)
	}
	if !p.holds(file) {
		return nil, errOutside
	}
	text, err := textfile.Read(file, MaxFileSize)
	return text, withoutPath(err)
}

// withoutPath drops the absolute path, as messages name the project's own.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// explain returns the entry for a file that could not be opened or parsed.
func explain(file string, err error) vuln.Unchecked {
	if fault, ok := errors.AsType[*lockfile.Error](err); ok {
		return vuln.Unchecked{File: file, Line: fault.Line, Why: fault.Err.Error(), Fault: true}
	}
	return vuln.Unchecked{File: file, Why: "cannot be read: " + err.Error(), Fault: !errors.Is(err, errOutside)}
}
