package managers

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/skill/deps/manager"
)

// `go mod vendor` replaces the whole folder, and so would undo the project's patches
// and delete the files that it has added. It is run into a spare folder instead, before
// and after a change, and only the difference is carried over.

const vendorList = "modules.txt"

// A vendorTree is the content of a vendor folder, by slash-separated path.
type vendorTree map[string][]byte

// vendorFolder returns the project's path of the module's vendor folder, or of its
// workspace's, or "".
func (m *Manager) vendorFolder() (dir string, ofWorkspace bool) {
	for at := m.Dir; ; at = path.Dir(at) {
		list, err := m.Read(path.Join(at, "vendor", vendorList))
		if ofWorkspace = bytes.HasPrefix(list, []byte("## workspace")); err == nil && (at == m.Dir || ofWorkspace) {
			return path.Join(at, "vendor"), ofWorkspace
		}
		if at == "." {
			return "", false
		}
	}
}

// pristineVendor returns what the go command would vendor now, or nil if the project
// does not vendor.
func (m *Manager) pristineVendor(ctx context.Context) (vendorTree, error) {
	dir, ofWorkspace := m.vendorFolder()
	if dir == "" {
		return nil, nil
	}
	spare := filepath.Join(m.Spare, "vendor")
	err := os.RemoveAll(spare)
	switch {
	case err != nil:
	case ofWorkspace:
		_, err = m.Runner.With("GOTOOLCHAIN="+m.toolchain).Run(ctx, "go", "work", "vendor", "-o", spare)
	default:
		_, err = m.run(ctx, "mod", "vendor", "-o", spare)
	}
	if err != nil {
		return nil, err
	}
	return readVendor(spare)
}

func readVendor(dir string) (vendorTree, error) {
	tree, files := vendorTree{}, os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			tree[name], err = fs.ReadFile(files, name)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return tree, nil // there is nothing to vendor
	}
	return tree, err
}

// renewVendor makes the changes that lead from old to what is vendored now. It refuses
// to move a module that the project has changed: only a person can port a patch.
func (m *Manager) renewVendor(ctx context.Context, old vendorTree) error {
	renewed, err := m.pristineVendor(ctx)
	if err != nil || renewed == nil {
		return err
	}
	dir, _ := m.vendorFolder()
	local, err := readVendor(filepath.Join(m.Root, dir))
	if err != nil {
		return err
	}
	was, now := old.modules(), renewed.modules()
	for _, file := range localChanges(old, local) {
		module := moduleOf(file, was)
		if module != "" && was[module] != now[module] || !old.same(renewed, file) && !local.same(renewed, file) {
			return manager.Block(manager.LocalPatch, "it would replace %s, and %s is not as that module's release has it", module, path.Join(dir, file))
		}
	}
	for _, file := range namesIn(old, renewed) {
		_, isHere := local[file]
		_, wasVendored := old[file]
		if pruned := wasVendored && !isHere; pruned || old.same(renewed, file) && (file != vendorList || local.same(renewed, file)) {
			continue
		}
		if err := os.MkdirAll(filepath.Join(m.Root, dir, path.Dir(file)), 0o777); err != nil {
			return err
		}
		if err := m.Write(path.Join(dir, file), renewed[file]); err != nil {
			return err
		}
	}
	return nil
}

// localChanges returns the files that the project has edited or added, and the code
// that it has deleted. An ignore list often drops other files, and tools add hidden ones.
func localChanges(pristine, local vendorTree) []string {
	return slices.DeleteFunc(namesIn(pristine, local), func(file string) bool {
		_, isHere := local[file]
		return file == vendorList || pristine.same(local, file) || !isHere && path.Ext(file) != ".go" || strings.HasPrefix(path.Base(file), ".")
	})
}

func namesIn(a, b vendorTree) []string {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return slices.Sorted(maps.Keys(all))
}

// same passes over line ends, which git may have converted.
func (t vendorTree) same(other vendorTree, file string) bool {
	a, inOne := t[file]
	b, inOther := other[file]
	unix := func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }
	return inOne == inOther && (bytes.Equal(a, b) || bytes.Equal(unix(a), unix(b)))
}

// modules returns each vendored module's version, with its replacement.
func (t vendorTree) modules() map[string]string {
	versions := map[string]string{}
	for line := range strings.Lines(string(t[vendorList])) {
		if fields := strings.Fields(line); len(fields) > 2 && fields[0] == "#" {
			versions[fields[1]] += strings.Join(fields[2:], " ")
		}
	}
	return versions
}

func moduleOf(file string, modules map[string]string) string {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if modules[dir] != "" {
			return dir
		}
	}
	return ""
}
