// Package codebase is all that a model may read: a project's files and its
// dependencies' source, with secrets withheld. Nothing here writes.
package codebase

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/lang"
	"salve/internal/reach"
	"salve/internal/secret"
	"salve/internal/source"
	"salve/internal/status"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

// maxFileBytes is past any source file that a person wrote.
const maxFileBytes = 2 << 20

// The causes for which a file is not read.
var (
	ErrOutside  = errors.New("it is outside the project")
	ErrWithheld = errors.New("it is withheld, since it may hold secrets")
	ErrExcluded = errors.New("it is excluded")
	ErrMissing  = errors.New("there is no such file")
	ErrBinary   = errors.New("it is not text")
	ErrFolder   = errors.New("it is a folder")
)

// Config says what a Codebase holds.
type Config struct {
	Dir     string
	Exclude []string
	// Private lists salve's own files and folders, which may lie in the project.
	Private []string
	// Sources are the dependencies that an analyzer read.
	Sources []reach.Source
	// Languages say where the project may hold copies of Packages.
	Languages lang.Set
	// Packages are all the dependencies. Their vendored copies are looked for.
	Packages []vuln.Package
	// Secrets masks every text. It may be nil.
	Secrets *secret.Masker
}

// A Codebase is safe for concurrent use.
type Codebase struct {
	config   Config
	dir      string // absolute, with no link in it
	root     *os.Root
	excluded source.Globs
	private  []string // relative to dir
	// onWithheld, if set, is told of each file or folder that is refused for its secrets.
	onWithheld func(name string)
}

// A Path names a file of the project, or of the dependency "name@version".
type Path struct{ Package, File string }

// String returns the spelling that [Codebase.Read] takes.
func (p Path) String() string { return path.Join(p.Package, p.File) }

// Open confines reading to the project and the sources.
func Open(config Config) (*Codebase, error) {
	excluded, err := source.ParseGlobs(config.Exclude)
	if err != nil {
		return nil, err
	}
	c := &Codebase{config: config, dir: source.Resolved(config.Dir), excluded: excluded}
	for _, name := range config.Private {
		if inside, ok := c.relative(source.Resolved(name)); ok && name != "" && inside != "." {
			c.private = append(c.private, inside)
		}
	}
	c.root, err = os.OpenRoot(c.dir)
	return c, err
}

// Close releases the project's folder.
func (c *Codebase) Close() error { return c.root.Close() }

func (c *Codebase) relative(absolute string) (string, bool) {
	name, err := filepath.Rel(c.dir, absolute)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

// Locate returns the file that a name means: one of the project's, else a
// dependency's, with or without "name@version/" before it.
func (c *Codebase) Locate(name string) (Path, error) {
	name = path.Clean(strings.ReplaceAll(strings.TrimSpace(name), `\`, "/"))
	if filepath.IsAbs(name) {
		name, _ = c.relative(filepath.FromSlash(name))
	}
	if !filepath.IsLocal(name) {
		return Path{}, ErrOutside
	}
	for _, source := range c.config.Sources {
		if file, ok := strings.CutPrefix(name, label(source.Package)+"/"); ok {
			return Path{label(source.Package), file}, nil
		}
	}
	if err := c.refusal(name); err != nil {
		return Path{}, err
	}
	if _, err := c.root.Stat(name); errors.Is(err, fs.ErrNotExist) {
		for _, source := range c.config.Sources {
			if _, ok := slices.BinarySearch(source.Files, name); ok {
				return Path{label(source.Package), name}, nil
			}
		}
		return Path{}, ErrMissing
	}
	// A link is judged by where it leads.
	target, ok := c.relative(source.Resolved(filepath.Join(c.dir, name)))
	if !ok {
		return Path{}, ErrOutside
	}
	return Path{File: target}, c.refusal(target)
}

// refusal judges a project's file by its folders' names, outermost first, and by its own.
func (c *Codebase) refusal(name string) error {
	if name == "." {
		return nil
	}
	switch err := c.refusal(path.Dir(name)); {
	case err != nil:
		return err
	case isHistory(name) || slices.Contains(c.private, name):
		return ErrWithheld
	case holdsSecrets(name):
		if c.onWithheld != nil {
			c.onWithheld(name)
		}
		return ErrWithheld
	case c.excluded.Match(name):
		return ErrExcluded
	}
	return nil
}

// Read returns the file that a name means, as [Codebase.Locate] finds it.
func (c *Codebase) Read(name string) (*File, error) {
	at, err := c.Locate(name)
	if err != nil {
		return nil, err
	}
	text, err := c.load(at)
	if err != nil {
		return nil, err
	}
	return c.newFile(at, text), nil
}

func (c *Codebase) load(at Path) ([]byte, error) {
	text, err := c.loadAny(at)
	if err == nil && namedForSecrets(at.File) {
		return nil, ErrWithheld
	}
	return text, err
}

func (c *Codebase) loadAny(at Path) ([]byte, error) {
	if at.Package == "" {
		return readText(c.root, at.File)
	}
	i := slices.IndexFunc(c.config.Sources, func(s reach.Source) bool { return label(s.Package) == at.Package })
	if _, ok := slices.BinarySearch(c.config.Sources[i].Files, at.File); !ok {
		return nil, ErrMissing
	}
	dir := source.Resolved(c.config.Sources[i].Root)
	full := filepath.Join(dir, at.File)
	if source.Resolved(full) != full {
		return nil, ErrOutside
	}
	if slices.ContainsFunc(strings.Split(at.File, "/"), holdsSecrets) {
		return nil, ErrWithheld
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, ErrMissing
	}
	defer root.Close()
	return readText(root, at.File)
}

// readText keeps the machine's paths out of its errors, which a model sees.
func readText(root *os.Root, name string) ([]byte, error) {
	info, err := root.Stat(name)
	switch {
	case err != nil:
		return nil, status.Cause(err)
	case info.IsDir():
		return nil, ErrFolder
	case !info.Mode().IsRegular():
		return nil, ErrBinary
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%w: the limit is %d MiB", textfile.ErrTooLarge, maxFileBytes>>20)
	}
	data, err := root.ReadFile(name)
	if err != nil {
		return nil, status.Cause(err)
	}
	if data, err = textfile.Text(data); err != nil && languageOf(name).kind != prose {
		return nil, err
	} else if err != nil || slices.Contains(data, 0) {
		return nil, ErrBinary
	}
	return data, nil
}

func label(pkg vuln.Package) string { return pkg.Name + "@" + pkg.Version }
