package advisory

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"salve/internal/status"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

const archiveName = "all.zip"

// A folder is a local source of one ecosystem's records.
type folder struct {
	from   location
	eco    vuln.Ecosystem
	status status.Sink
}

func (f folder) name() string     { return string(f.eco) }
func (f folder) origin() location { return f.from }

func (f folder) current(m meta, _ time.Time) bool {
	files, err := f.list()
	return err == nil && stamp(files) == m.Stamp
}

func (f folder) build(ctx context.Context, d *draft, _ *index) error {
	files, err := f.list()
	if err != nil {
		return err
	}
	var archived, loose []input
	for _, file := range files {
		if !isArchive(file.path) {
			name, _ := filepath.Rel(f.from.path, file.path)
			loose = append(loose, looseInput(name, file.path))
			continue
		}
		archive, inputs, err := openArchive(file.path, file.path)
		if err != nil {
			return err
		}
		defer func() { _ = archive.Close() }()
		archived = append(archived, inputs...)
	}
	if !d.resume(ctx, stamp(files)) {
		if err := d.create(ctx, recordSchema); err != nil {
			return err
		}
		d.meta.Stamp, d.meta.Snapshot, d.meta.Progress = stamp(files), len(archived) > 0, &progress{Inputs: stamp(files)}
	}
	return ingest(ctx, d, f.eco, append(archived, loose...), f.status)
}

func looseInput(name, path string) input {
	return input{name: name, read: func() ([]byte, error) {
		data, err := textfile.ReadBytes(path, maxRecordSize)
		if err != nil {
			return nil, fault{err}
		}
		return data, nil
	}}
}

// A localFile is a file as it was when listed. info is nil for a broken link.
type localFile struct {
	path string
	info fs.FileInfo
}

// stamp changes when a file is added, removed, renamed or written.
func stamp(files []localFile) string {
	sum := sha256.New()
	for _, file := range files {
		_, _ = fmt.Fprintf(sum, "%q", file.path)
		if file.info != nil {
			_, _ = fmt.Fprintln(sum, file.info.Size(), file.info.ModTime().UnixNano(), file.info.Mode())
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// list returns the ecosystem's archives and every loose JSON file.
func (f folder) list() ([]localFile, error) {
	var files []localFile
	visited := map[string]bool{} // links can form a cycle
	var walk func(dir string) error
	walk = func(dir string) error {
		target, err := filepath.EvalSymlinks(dir)
		if err != nil || visited[target] {
			return err
		}
		visited[target] = true
		children, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		ours := strings.EqualFold(filepath.Base(dir), string(f.eco))
		if !ours && dir != f.from.path && slices.ContainsFunc(children, func(c fs.DirEntry) bool { return isArchive(c.Name()) }) {
			delete(visited, target) // another ecosystem's, unless a link gives it our name
			return nil
		}
		for _, child := range children {
			wanted := isJSON(child.Name()) || ours && isArchive(child.Name())
			if strings.HasPrefix(child.Name(), ".") || !wanted && child.Type().IsRegular() {
				continue
			}
			path := filepath.Join(dir, child.Name())
			info, _ := os.Stat(path) // reading the file reports the error
			if info != nil && info.IsDir() {
				if err := walk(path); err != nil {
					return err
				}
			} else if wanted {
				files = append(files, localFile{path, info})
			}
		}
		return nil
	}
	err := walk(f.from.path)
	return files, err
}

func isArchive(path string) bool { return strings.EqualFold(filepath.Base(path), archiveName) }
func isJSON(path string) bool    { return strings.EqualFold(filepath.Ext(path), ".json") }
