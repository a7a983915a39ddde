package deploy

import (
	"path"
	"slices"
	"strings"

	"salve/internal/source"
)

// A container is what a Dockerfile has said so far of the image's files.
type container struct {
	// workdir is absolute, or empty outside a container.
	workdir string
	copies  []copied
}

// A copied is a file or folder of the project, and its absolute path in an image.
type copied struct{ from, to string }

func (c container) absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(c.workdir, name)
}

// Resolve returns the project's files that an argument of a command may name,
// which can be a pattern. It follows a Dockerfile's COPY back, and tries the
// command's folder and those above it. Failing that, it returns every file whose
// path ends most like the argument, since /srv/app/jobs/a.py may be jobs/a.py.
func (d *Deployment) Resolve(c Command, arg string) []string {
	return d.resolve(c, arg, d.tree.Has)
}

// ResolveFolder is [Deployment.Resolve] for a folder.
func (d *Deployment) ResolveFolder(c Command, arg string) []string {
	return d.resolve(c, arg, d.tree.HasFolder)
}

func (d *Deployment) resolve(c Command, arg string, exists func(string) bool) []string {
	arg = strings.ReplaceAll(arg, `\`, "/")
	// Whatever an unknown variable or a template stands for, the rest may tell.
	if at := strings.LastIndex(arg, "}/"); at >= 0 {
		arg = arg[at+1:]
	}
	if arg == "" || len(arg) > 1024 || strings.Contains(arg, "://") || strings.Contains(arg, "\n") {
		return nil
	}
	for _, name := range candidates(c, arg) {
		if exists(name) {
			return []string{name}
		}
		if found := d.glob(name, exists); len(found) > 0 {
			return found
		}
	}
	return d.bySuffix(path.Clean(arg), exists)
}

// candidates lists the project paths that an argument may mean, the likeliest first.
func candidates(c Command, arg string) []string {
	var names []string
	if c.container.workdir != "" {
		full := c.container.absolute(arg)
		for _, entry := range slices.Backward(c.container.copies) {
			if full == entry.to || entry.to == "/" || source.IsBelow(full, entry.to) {
				names = append(names, path.Join(entry.from, strings.TrimPrefix(full, entry.to)))
			}
		}
	}
	var dirs []string
	for _, dir := range []string{c.Dir, path.Dir(c.File)} {
		for ; !slices.Contains(dirs, dir); dir = path.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	// An absolute path starts with the folders that the project was put in.
	for rest, more := arg, true; more; _, rest, more = strings.Cut(rest, "/") {
		for _, dir := range dirs {
			if rest != "" && rest[0] != '/' {
				names = append(names, path.Join(dir, rest))
			}
		}
		if !path.IsAbs(arg) {
			break
		}
	}
	return names
}

func (d *Deployment) glob(pattern string, exists func(string) bool) []string {
	if !strings.ContainsAny(pattern, "*?") {
		return nil
	}
	return slices.DeleteFunc(source.Glob(d.tree.Below, ".", pattern), func(file string) bool { return !exists(file) })
}

// bySuffix returns the files whose paths share the most trailing parts with arg.
// A bare word with no ending is more likely a program or an option's value.
func (d *Deployment) bySuffix(arg string, exists func(string) bool) (found []string) {
	if path.Ext(arg) == "" && !strings.Contains(arg, "/") {
		return nil
	}
	parts, best := strings.Split(arg, "/"), 0
	for _, file := range d.byBase()[path.Base(arg)] {
		own, shared := strings.Split(file, "/"), 0
		for shared < min(len(own), len(parts)) && own[len(own)-1-shared] == parts[len(parts)-1-shared] {
			shared++
		}
		// One must end as the other does: a/b.py is not c/b.py.
		if !exists(file) || shared < best || shared < min(len(own), len(parts)) && !path.IsAbs(arg) {
			continue
		}
		if shared > best {
			best, found = shared, nil
		}
		found = append(found, file)
	}
	return found
}

func (d *Deployment) indexByBase() map[string][]string {
	index := map[string][]string{}
	for _, file := range d.tree.Files {
		base := path.Base(file)
		index[base] = append(index[base], file)
		if rendered := unrendered(base); rendered != base {
			index[rendered] = append(index[rendered], file)
		}
	}
	return index
}
