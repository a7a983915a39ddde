// Package dnf drives dnf 4 and dnf5.
package dnf

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"salve/internal/host"
	"salve/internal/host/packages"
	"salve/internal/lists"
)

// A Manager is a host's dnf.
type Manager struct {
	shell packages.Shell
	five  bool
	// versioned is set where each release has repositories of its own, which never
	// change, and the host is locked to its image's. That is Amazon Linux 2023. Only
	// the release "latest" has the new errata and their packages.
	versioned bool
	// pin is the release that an operator has chosen in place of that lock.
	pin string
}

// New returns the manager of a host that has dnf or dnf5.
func New(shell packages.Shell) *Manager {
	system := shell.Host.Facts()
	m := &Manager{shell: shell, five: shell.Host.Has("dnf5"), versioned: system.ID == "amzn" && system.VersionID != "2"}
	if m.versioned && system.ReleasePin != "latest" {
		m.pin = system.ReleasePin
	}
	return m
}

// Format is RPM.
func (*Manager) Format() packages.Format { return packages.RPM }

// command returns a dnf command line. By default dnf passes over a repository
// that is out of reach, and its empty answer looks like "all fixed".
func (m *Manager) command(args ...string) []string {
	program := []string{"dnf", "--color=never", "--setopt=exit_on_lock=1"}
	if m.five {
		program = []string{"dnf5"}
	}
	if m.versioned && m.pin == "" {
		program = append(program, latestRelease)
	}
	return slices.Concat(program, []string{"--setopt=*.skip_if_unavailable=0"}, args)
}

const latestRelease = "--releasever=latest"

// unrestricted returns the options that see past the host's excludes and its pin,
// so that what they hold back can be explained.
func (m *Manager) unrestricted() []string {
	options := []string{"-q", "--disableexcludes=all"}
	if m.five {
		options[1] = "--setopt=disable_excludes=*"
	}
	if m.pin != "" {
		options = append(options, latestRelease)
	}
	return options
}

// cached is command on the metadata that Refresh fetched, so that a transaction
// does what its preview said.
func (m *Manager) cached(args ...string) []string {
	return m.command(append([]string{"--setopt=*.metadata_expire=-1"}, args...)...)
}

// ask runs a query, for which exit code 100 only says that updates exist.
func (m *Manager) ask(ctx context.Context, command []string) (string, error) {
	r, err := m.shell.Run(ctx, command...)
	if err != nil {
		return "", err
	}
	if r.Exit != 0 && r.Exit != 100 {
		return "", m.Diagnose(r)
	}
	return r.Stdout, nil
}

// Refresh fetches the repositories' metadata.
func (m *Manager) Refresh(ctx context.Context) error {
	_, err := m.ask(ctx, m.command("--refresh", "makecache"))
	return err
}

// Installed reads the RPM database.
func (m *Manager) Installed(ctx context.Context) (packages.Inventory, error) {
	text, err := m.shell.Host.Output(ctx, host.Cmd("rpm", "-qa", "--nosignature", "--nodigest", "--qf", `%{name} %{arch} %{evr} %{sourcerpm} %{longsize}\n`))
	if err != nil {
		return packages.Inventory{}, err
	}
	return parseInstalled(text)
}

func parseInstalled(text string) (packages.Inventory, error) {
	v := packages.Inventory{Format: packages.RPM}
	for line := range strings.Lines(text) {
		f := strings.Fields(line)
		if len(f) != 5 {
			return v, fmt.Errorf("rpm lists a package as %.80q", line)
		}
		if f[0] == "gpg-pubkey" {
			continue
		}
		p := packages.Package{Name: f[0], Arch: f[1], Version: trimEpoch(f[2]), Source: f[0]}
		if source, ok := parseNEVRA(strings.TrimSuffix(f[3], ".rpm")); ok {
			p.Source = source.Name
		}
		p.Size, _ = strconv.ParseInt(f[4], 10, 64)
		v.Packages = append(v.Packages, p)
	}
	if len(v.Packages) == 0 {
		return v, errors.New("rpm lists no installed package")
	}
	return v, nil
}

// Files returns the paths that the packages own.
func (m *Manager) Files(ctx context.Context, all []packages.Package) (map[string][]string, error) {
	files := map[string][]string{}
	if len(all) == 0 {
		return files, nil
	}
	text, err := m.shell.Host.Output(ctx, host.Cmd(append([]string{"rpm", "-q", "--qf", `[%{=name} %{filenames}\n]`, "--"}, nevras(all)...)...))
	for line := range strings.Lines(text) {
		if name, path, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " "); ok {
			files[name] = append(files[name], path)
		}
	}
	return files, err
}

var nevraPattern = regexp.MustCompile(`^(.+)-([^-]+-[^-]+)\.([^.-]+)$`)

// parseNEVRA reads name-[epoch:]version-release.arch.
func parseNEVRA(text string) (packages.Package, bool) {
	parts := nevraPattern.FindStringSubmatch(text)
	if parts == nil {
		return packages.Package{}, false
	}
	p := packages.Package{Name: parts[1], Version: trimEpoch(parts[2]), Arch: parts[3]}
	return p, p.Check() == nil
}

func nevra(p packages.Package) string { return p.Name + "-" + p.Version + "." + p.Arch }

func nevras(all []packages.Package) []string { return lists.Map(all, nevra) }

func trimEpoch(version string) string { return strings.TrimPrefix(version, "0:") }
