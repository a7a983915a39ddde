package pomfix

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"salve/internal/lang/java/maven"
	"salve/internal/lang/java/pomfiles"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

// A draft is the project's files with some edits that are not written yet. It never changes.
type draft struct {
	*Manager
	edited map[string][]byte
	build  func() *maven.Project
}

func (m *Manager) newDraft() draft { return m.draftOf(map[string][]byte{}) }

func (m *Manager) draftOf(edited map[string][]byte) draft {
	d := draft{Manager: m, edited: edited}
	d.build = sync.OnceValue(func() *maven.Project {
		return m.options.Client.Projects(maven.Files{
			POMs: m.poms(),
			Open: func(name string) ([]byte, error) {
				data, err := d.read(name)
				return textfile.Decode(data), err
			},
			Exists: func(name string) bool {
				_, err := os.Stat(filepath.Join(m.Root, name))
				return err == nil && filepath.IsLocal(name)
			},
		})[0]
	})
	return d
}

// poms returns the top POM, and those of the other builds that it uses.
func (m *Manager) poms() []string {
	poms := []string{m.Path(maven.FileName)}
	for _, dir := range m.Folders {
		poms = append(poms, filepath.ToSlash(filepath.Join(dir, maven.FileName)))
	}
	return poms
}

func (d draft) read(name string) ([]byte, error) {
	if data, ok := d.edited[name]; ok {
		return data, nil
	} else if !filepath.IsLocal(name) {
		return nil, os.ErrNotExist
	}
	return d.Read(name)
}

func (d draft) with(name string, data []byte) draft {
	edited := maps.Clone(d.edited)
	edited[name] = data
	return d.draftOf(edited)
}

func (d draft) write() error {
	for name, data := range d.edited {
		if err := d.Write(name, data); err != nil {
			return err
		}
	}
	return nil
}

// graphs resolves the modules that the inventory has, and so none that the user excludes.
func (d draft) graphs(ctx context.Context) []*pomfiles.Graph {
	known := d.poms()
	modules := slices.DeleteFunc(slices.Clone(d.build().Modules), func(file string) bool {
		return !slices.Contains(known, file) && !slices.Contains(d.Listed, file)
	})
	return d.options.Graphs(ctx, d.build(), modules, d.Deployment.Commands)
}

// A use is a release in one module's graph.
type use struct {
	graph *pomfiles.Graph
	node  *maven.Node
}

func usesOf(graphs []*pomfiles.Graph, pkg vuln.Package) (uses []use) {
	for _, g := range graphs {
		for _, n := range g.Nodes {
			if n.Name() == pkg.Name && n.Version == pkg.Version && n.Module == "" {
				uses = append(uses, use{g, n})
			}
		}
	}
	return uses
}

// faultsOf returns what could not be read, by what it is about.
func faultsOf(graphs ...*pomfiles.Graph) map[string]error {
	faults := map[string]error{}
	for _, g := range graphs {
		if g.Err != nil {
			faults[g.File] = g.Err
			continue
		}
		for _, err := range g.Model.Faults {
			faults[err.Error()] = err
		}
		for _, n := range g.Nodes {
			if n.Err != nil {
				faults[n.String()] = n.Err
			}
		}
	}
	return faults
}
