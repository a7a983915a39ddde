package managers

import (
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"salve/internal/lists"
	"salve/internal/skill/deps/command"
	"salve/internal/skill/deps/manager"
	"salve/internal/source"
)

//go:embed witness.cjs
var witnessScript string

// Watch implements [manager.Witness].
func (m *Manager) Watch(r command.Runner) (command.Runner, error) {
	const script = "witness.cjs"
	preload := "--require " + strconv.Quote(filepath.ToSlash(m.Record().Path(script)))
	return r.With("NODE_OPTIONS=" + strings.TrimSpace(r.Get("NODE_OPTIONS")+" "+preload)), m.Record().Reset(map[string]string{script: witnessScript})
}

// Uses implements [manager.Witness]. Node finds a package from the place of the code
// that asks for it, so the places of the project's code settle the versions. What
// a tool such as npm loads for itself does not count.
func (m *Manager) Uses(name string) (uses []manager.Use, unseen string) {
	own, origin := m.Runner.Dir, filepath.Join(m.Origin, m.Dir)
	seen := map[string]bool{}
	for _, log := range m.Record().Logs() {
		for _, line := range log {
			by, place, _ := strings.Cut(line, "\t")
			if seen[place] || !m.InProject(place) && !m.InProject(by) {
				continue
			}
			seen[place] = true
			use, found := installedFrom(place, name)
			switch inOrigin := source.Within(origin, place) && !source.Within(m.Root, place); {
			case inOrigin && by == "main" && isPackageManager(place):
				continue
			case inOrigin && !found:
				use = manager.Use{Place: origin}
			case source.Within(own, place) && !found:
				use = manager.Use{Place: own} // it is nested, or Yarn keeps it in an archive
			case !found, source.Within(m.Root, place) && !source.Within(own, place) && !source.Within(own, use.Place):
				continue
			}
			uses = lists.AppendNew(uses, use)
		}
	}
	return uses, "the tests were not seen to run Node.js in " + m.Path(".")
}

// isPackageManager reports whether a program only starts the tests. The project may
// have installed it for itself.
func isPackageManager(file string) bool {
	return slices.ContainsFunc([]string{"npm", "pnpm", "yarn", "corepack"}, func(name string) bool {
		return strings.Contains(filepath.ToSlash(file), "/node_modules/"+name+"/")
	})
}

// installedFrom returns the copy of a package that code in a place would get.
func installedFrom(place, name string) (manager.Use, bool) {
	for dir := place; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folder, err := filepath.EvalSymlinks(filepath.Join(dir, "node_modules", name))
		if err != nil {
			continue
		}
		var found release
		if data, err := os.ReadFile(filepath.Join(folder, manifestName)); err == nil && json.Unmarshal(data, &found) == nil && found.Name == name {
			return manager.Use{Version: found.Version, Place: folder}, true
		}
	}
	return manager.Use{}, false
}
