package program

import (
	"os"
	"path"
	"path/filepath"
	"strings"
)

const modulesDir = "node_modules"

// installed holds the folder of each package in the project's node_modules, by
// "name@version", and the versions of each name.
type installed struct {
	folders  map[string]string
	versions map[string][]string
}

// findInstalled searches the node_modules of some of the project's folders, in
// npm's layout and in pnpm's. It follows no link: what one leads to is either
// found in its own place, or is not the project's to offer.
func findInstalled(root string, dirs []string) installed {
	found := installed{map[string]string{}, map[string][]string{}}
	seen := map[string]bool{}
	for _, dir := range dirs {
		for ; !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			found.search(filepath.Join(root, filepath.FromSlash(dir), modulesDir))
		}
	}
	return found
}

func (in installed) search(dir string) {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return
	}
	entries, _ := os.ReadDir(dir) // what is not found here is downloaded
	for _, entry := range entries {
		folder := filepath.Join(dir, entry.Name())
		switch name := entry.Name(); {
		case !entry.IsDir():
		case strings.HasPrefix(name, "@") && !strings.Contains(name, "+"), name == ".pnpm", name == ".bun", name == ".store":
			in.search(folder)
		case !strings.HasPrefix(name, "."):
			in.add(folder)
			in.search(filepath.Join(folder, modulesDir))
		}
	}
}

func (in installed) add(folder string) {
	file := filepath.Join(folder, "package.json")
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return
	}
	m := ReadManifest(file)
	version := strings.TrimLeft(m.Version, "v=")
	if key := m.Name + "@" + version; m.Name != "" && in.folders[key] == "" {
		in.folders[key], in.versions[m.Name] = folder, append(in.versions[m.Name], version)
	}
}
