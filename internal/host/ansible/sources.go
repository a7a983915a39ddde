package ansible

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/textfile"
)

// A SourceError says which file or folder cannot be read.
type SourceError struct {
	Path string
	Err  error
}

func (e *SourceError) Error() string { return fmt.Sprintf("cannot read %s: %v", e.Path, e.Err) }
func (e *SourceError) Unwrap() error { return e.Err }

func sourceError(path string, err error) error {
	if err == nil || errors.As(err, new(*SourceError)) {
		return err
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &SourceError{path, err}
}

// readSource adds a file or a folder that the user named.
func (v *Inventory) readSource(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	dir := path
	if !info.IsDir() {
		dir = filepath.Dir(path)
	}
	v.dirs = lists.AppendNew(v.dirs, dir)
	switch {
	case info.IsDir():
		return v.readFolder(path, nil)
	case info.Mode()&fs.ModeNamedPipe != 0:
		return v.readPipe(path)
	}
	return v.readFile(path)
}

// ignored matches the names that Ansible passes over in a folder.
var ignored = regexp.MustCompile(`(?i)^\.|^(host_vars|group_vars|vars_plugins)$|(~|\.(pyc|pyo|swp|bak|rpm|md|txt|rst|orig|cfg|retry))$`)

// readFolder takes the files in the order of their names. A link back to one of the
// folders above adds nothing.
func (v *Inventory) readFolder(dir string, above []fs.FileInfo) error {
	info, err := os.Stat(dir)
	if err != nil || slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if ignored.MatchString(entry.Name()) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if target, statErr := os.Stat(path); statErr == nil && target.IsDir() {
			err = v.readFolder(path, append(above, info))
		} else {
			err = v.readFile(path)
		}
		if err != nil {
			return sourceError(path, err)
		}
	}
	return nil
}

func (v *Inventory) readFile(path string) error {
	content, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return err
	}
	return v.readText(path, string(content))
}

// readPipe serves `--inventory <(ansible-inventory --list)`.
func (v *Inventory) readPipe(path string) error {
	pipe, err := os.Open(path)
	if err != nil {
		return err
	}
	defer pipe.Close()
	content, err := io.ReadAll(io.LimitReader(pipe, maxFileBytes+1))
	if err != nil {
		return err
	} else if len(content) > maxFileBytes {
		return textfile.ErrTooLarge
	}
	return v.readText(path, string(textfile.Decode(content)))
}

func (v *Inventory) readText(path, text string) error {
	v.reading = path
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case strings.HasPrefix(text, "#!"), strings.HasPrefix(text, vaultHeader):
		return errDynamic
	case looksLikeListing.MatchString(text):
		return v.readListing(text)
	case extension == ".yml", extension == ".yaml", extension == ".json", extension != ".ini" && looksLikeYAML.MatchString(text):
		return v.readYAML(text)
	}
	return v.readINI(text)
}

var errDynamic = errors.New("salve runs no inventory script or plugin, and opens no vault; give it the output of `ansible-inventory --list`")
