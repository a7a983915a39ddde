// Package apt drives apt and dpkg.
package apt

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"salve/internal/host"
	"salve/internal/host/packages"
	"salve/internal/lists"
)

// A Manager is a host's apt.
type Manager struct{ shell packages.Shell }

// New returns the manager of a host that has apt.
func New(shell packages.Shell) *Manager { return &Manager{shell: shell} }

// Format is deb.
func (*Manager) Format() packages.Format { return packages.Deb }

// Refresh fetches the repositories' indexes. By default apt only warns of one
// that is out of reach, and older releases know no other way.
func (m *Manager) Refresh(ctx context.Context) error {
	r, err := m.shell.Run(ctx, "apt-get", "-q", "-o", "APT::Update::Error-Mode=any", "update")
	if err != nil {
		return err
	}
	if r.Exit == 0 && !strings.Contains(r.Stderr, "Failed to fetch") {
		return nil
	}
	fault := packages.Diagnose(symptoms, r)
	if fault.Cause == packages.NotOffered {
		fault.Cause = packages.RepoDown
	}
	return fault
}

// Installed reads dpkg's database.
func (m *Manager) Installed(ctx context.Context) (packages.Inventory, error) {
	text, err := m.shell.Host.Output(ctx, host.Cmd("dpkg-query", "-W", "-f",
		`${db:Status-Abbrev}\t${Package}\t${Architecture}\t${Version}\t${source:Package}\t${source:Version}\t${Installed-Size}\n`))
	if err != nil {
		return packages.Inventory{}, err
	}
	return parseInstalled(text)
}

func parseInstalled(text string) (packages.Inventory, error) {
	v := packages.Inventory{Format: packages.Deb}
	for line := range strings.Lines(text) {
		f := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(f) != 7 || len(f[0]) != 3 {
			return v, fmt.Errorf("dpkg lists a package as %.80q", line)
		}
		wanted, state, flag := f[0][0], f[0][1], f[0][2]
		if state == 'n' || state == 'c' {
			continue
		}
		kilobytes, _ := strconv.ParseInt(f[6], 10, 64)
		v.Packages = append(v.Packages, packages.Package{
			Name: f[1], Arch: f[2], Version: f[3], Source: f[4], SourceVersion: f[5], Size: kilobytes << 10,
			Held: wanted == 'h', Broken: state != 'i' && state != 't' && state != 'W' || flag != ' ',
		})
	}
	if len(v.Packages) == 0 {
		return v, errors.New("dpkg lists no installed package")
	}
	return v, nil
}

// Files returns the paths that the packages own.
func (m *Manager) Files(ctx context.Context, all []packages.Package) (map[string][]string, error) {
	files := map[string][]string{}
	if len(all) == 0 {
		return files, nil
	}
	text, err := m.shell.Host.Output(ctx, host.Cmd(append([]string{"dpkg-query", "-W", "-f", `${Package}\n${db-fsys:Files}\n`, "--"}, specs(all)...)...))
	var name string
	for line := range strings.Lines(text) {
		if path, indented := strings.CutPrefix(strings.TrimSuffix(line, "\n"), " "); indented {
			files[name] = append(files[name], path)
		} else {
			name = path
		}
	}
	return files, err
}

func spec(p packages.Package) string { return p.Name + ":" + p.Arch }

func specs(all []packages.Package) []string { return lists.Map(all, spec) }
