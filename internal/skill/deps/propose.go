package deps

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"salve/internal/inventory"
	"salve/internal/secret"
	"salve/internal/skill/deps/manager"
	"salve/internal/skill/deps/scratch"
	"salve/internal/vuln"
)

// A Proposer shows the edits that an upgrade takes. Like triage, it writes no file
// of the project and runs no program, so it leaves lockfiles to their tools.
type Proposer struct {
	Dir        string
	Inventory  *inventory.Inventory
	Advisories Matcher
	Tools      manager.Tools
	Secrets    *secret.Masker
}

var pinPattern = regexp.MustCompile(`^(?:.*(?:==|@)|[=^~]|>=)?\s*v?([0-9][0-9A-Za-z.+!_-]*)$`)

// Propose returns a diff that moves a package up to a version, and remarks on it.
// The pin may also be written as "==1.2" or "name@1.2".
func (p Proposer) Propose(ctx context.Context, name, pin string) (diff string, remarks []string, err error) {
	match := pinPattern.FindStringSubmatch(strings.TrimSpace(pin))
	if match == nil {
		return "", nil, fmt.Errorf("%.60q is no version; give one such as 5.4.1", pin)
	}
	root, err := os.OpenRoot(p.Dir)
	if err != nil {
		return "", nil, err
	}
	defer root.Close()
	p.Inventory = managedInventory{p.Inventory, p.Tools}.joined()
	files, to := &overlay{root: root}, match[1]
	err = fmt.Errorf("the project does not depend on %.100q; list_findings gives the names", name)
	for _, group := range p.Inventory.Groups {
		for _, pkg := range group.Packages {
			if !pkg.HasName(name) {
				continue
			}
			more, failure := p.propose(ctx, files, group, pkg, to)
			if failure != nil && len(remarks) == 0 {
				err = failure
			} else if failure == nil {
				remarks, err = append(remarks, more...), nil
			}
		}
	}
	return scratch.Diff(scratch.Join(files.changes), p.Secrets), slices.Compact(remarks), err
}

func (p Proposer) propose(ctx context.Context, files *overlay, group inventory.Group, pkg vuln.Package, to string) ([]string, error) {
	project := managedInventory{p.Inventory, p.Tools}.projectOf(group)
	project.Files, project.Root, project.Major, project.Harmless = files, p.Dir, true, harmless(p.Advisories)
	project.Flawed = flawed(p.Advisories)
	project.Packages = func(context.Context) ([]vuln.Package, error) { return group.Packages, nil }
	m := p.Tools.New(project)
	if m == nil {
		return nil, fmt.Errorf("salve does not upgrade %s packages", pkg.Ecosystem)
	}
	clean, worse, err := candidates(ctx, p.Advisories, pkg, []string{to})
	if err != nil {
		return nil, err
	}
	all := append(clean, worse...)
	if len(all) == 0 {
		return nil, fmt.Errorf("%s is no final release above %s, the version of %s in use", to, pkg.Version, pkg.Name)
	}
	before := len(files.changes)
	finish, err := m.Propose(ctx, pkg, to)
	if err != nil {
		files.changes = files.changes[:before]
		return nil, err
	}
	remarks := []string{fmt.Sprintf("%s %s has no known flaw.", pkg.Name, to)}
	if flaws := all[0].flaws; len(flaws) > 0 {
		remarks[0] = fmt.Sprintf("%s %s has %d known flaws, such as %s.", pkg.Name, to, len(flaws), flaws[0].ID)
	}
	if len(files.changes) == before {
		remarks = append(remarks, fmt.Sprintf("No hand-kept file decides the version of %s %s.", pkg.Name, pkg.Version))
	}
	if finish != "" {
		remarks = append(remarks, "To update the lockfile, run: "+inFolder(group.Dir, finish))
	}
	return remarks, nil
}

// An overlay keeps writes in memory. No link leads its reads out of the project.
type overlay struct {
	root    *os.Root
	changes []scratch.Change
}

func (o *overlay) Read(name string) ([]byte, error) {
	for _, c := range slices.Backward(o.changes) {
		if c.Path == name {
			return c.After, nil
		}
	}
	if info, err := o.root.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > inventory.MaxFileSize {
		return nil, errors.Join(err, fs.ErrNotExist)
	}
	return o.root.ReadFile(name)
}

func (o *overlay) Write(name string, data []byte) error {
	before, err := o.Read(name)
	if err == nil {
		o.changes = append(o.changes, scratch.Change{Path: name, Before: before, After: data})
	}
	return err
}
