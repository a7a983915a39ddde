package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/source"
	"salve/internal/status"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

// MaxFileSize is the size in bytes of the largest dependency file that is read.
const MaxFileSize = 64 << 20

var errOutside = errors.New("it is outside the project, and salve does not follow links or includes there; name it with --requirements, or scan a folder that holds both")

// A project is the folder under triage. Nothing that it holds can make salve
// read a file elsewhere.
type project struct {
	*source.Tree
	// admitted are the other folders that the user named files in.
	admitted []string
}

func openProject(ctx context.Context, options Options) (*project, error) {
	dir := cmp.Or(options.Dir, ".")
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file: name the project's folder, or pass a requirements file with --requirements", dir)
	}
	tree, err := source.Open(ctx, dir, source.Options{Exclude: options.Exclude, Distrust: options.Distrust, Remember: options.Remember})
	return &project{Tree: tree}, err
}

// admit returns the project paths of the files that the user named. One that is
// outside the project may include the files beside and under it.
func (p *project) admit(files []string) ([]string, error) {
	var paths []string
	for _, file := range files {
		dir, err := source.RealPath(filepath.Dir(file))
		full := filepath.Join(dir, filepath.Base(file))
		if err == nil {
			_, err = textfile.ReadBytes(full, MaxFileSize)
		}
		var rel string
		if err == nil {
			rel, err = filepath.Rel(p.Root, full)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the requirements file %s: %w", file, status.Cause(err))
		}
		if !filepath.IsLocal(rel) {
			target, _ := filepath.EvalSymlinks(full)
			p.admitted = append(p.admitted, dir, target)
		}
		paths = append(paths, filepath.ToSlash(rel))
	}
	return paths, nil
}

func (p *project) isAdmitted(file string) bool {
	return slices.ContainsFunc(p.admitted, func(dir string) bool { return source.Within(dir, file) })
}

// open returns the decoded text of the file at a project path.
func (p *project) open(name string) ([]byte, error) {
	text, err := p.Text(name, MaxFileSize)
	if !errors.Is(err, source.ErrOutside) {
		return text, err
	}
	file := filepath.Join(p.Root, filepath.FromSlash(name))
	if strings.HasPrefix(name, "/") || !p.isAdmitted(file) {
		return nil, errOutside
	}
	if file, err = filepath.EvalSymlinks(file); err != nil {
		return nil, status.Cause(err)
	}
	if !p.isAdmitted(file) {
		return nil, errOutside
	}
	text, err = textfile.Read(file, MaxFileSize)
	return text, status.Cause(err)
}

// Explain returns the entry for a file that could not be opened or parsed.
func Explain(file string, err error) vuln.Unchecked {
	if fault, ok := errors.AsType[*lockfile.Error](err); ok {
		return vuln.Unchecked{File: file, Line: fault.Line, Why: fault.Err.Error(), Fault: true}
	}
	return vuln.Unchecked{File: file, Why: "cannot be read: " + err.Error(), Fault: !errors.Is(err, errOutside)}
}
