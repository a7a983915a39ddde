package pomfix

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"salve/internal/skill/deps/command"
	"salve/internal/skill/deps/manager"
)

// reportFolders are where Surefire and Failsafe describe each test class's run, with its class path.
var reportFolders = []string{"surefire-reports", "failsafe-reports"}

// removeOutput deletes these folders of each module's output, and follows no link out of the copy.
func (m *Manager) removeOutput(names ...string) error {
	root, err := os.OpenRoot(m.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, module := range m.newDraft().build().Modules {
		for _, name := range names {
			if folder := path.Join(path.Dir(module), "target", name); isFolder(root, folder) {
				if err := root.RemoveAll(folder); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func isFolder(root *os.Root, name string) bool {
	info, err := root.Lstat(name)
	return err == nil && info.IsDir()
}

// Watch implements [manager.Witness].
func (m *Manager) Watch(r command.Runner) (command.Runner, error) {
	return r, m.removeOutput(reportFolders...)
}

// Uses implements [manager.Witness]. A package counts as used if it was on the tests' class path.
func (m *Manager) Uses(name string) (uses []manager.Use, unseen string) {
	group, id, _ := strings.Cut(name, ":")
	folder := strings.ReplaceAll(regexp.QuoteMeta(strings.ReplaceAll(group, ".", "/")+"/"+id+"/"), "/", `[/\\]`)
	jar := regexp.MustCompile(folder + `([^/\\"]+)[/\\]` + regexp.QuoteMeta(id) + "-")
	unseen = "the command left no Surefire or Failsafe report, so it may have run no test with Maven"
	for _, module := range m.newDraft().build().Modules {
		output := os.DirFS(filepath.Join(m.Root, path.Dir(module), "target"))
		for _, reports := range reportFolders {
			// A module's tests share one class path, so one report speaks for all.
			files, _ := fs.Glob(output, reports+"/TEST-*.xml")
			if len(files) == 0 {
				continue
			}
			text, _ := fs.ReadFile(output, files[0])
			unseen = "the tests' reports show no class path with " + name + "; those of an old Surefire show none at all"
			if match := jar.FindSubmatch(text); match != nil {
				if use := (manager.Use{Version: string(match[1]), Place: filepath.Join(m.Root, module)}); !slices.Contains(uses, use) {
					uses = append(uses, use)
				}
			}
		}
	}
	return uses, unseen
}
