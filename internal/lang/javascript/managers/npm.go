package managers

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"salve/internal/skill/deps/command"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

// npm has no file for a project without a lockfile, which is to stay without.
type npm struct {
	m    *Manager
	file string
}

func (npm) name() string                    { return "npm" }
func (n npm) lockfile() string              { return n.file }
func (npm) registry(context.Context) string { return "" }

var lockfileVersion = regexp.MustCompile(`"lockfileVersion"\s*:\s*([123])\b`)

func (n npm) lock(ctx context.Context) error {
	if n.file == "" {
		return nil
	}
	args := []string{"install", "--package-lock-only", "--package-lock", "--save", "--ignore-scripts"}
	// npm would otherwise convert the file to its newest format.
	data, _ := n.m.Read(n.m.Path(n.file))
	if match := lockfileVersion.FindSubmatch(data); match != nil {
		args = append(args, "--lockfile-version="+string(match[1]))
	}
	return n.m.keeping(n.m.manifests, func() error { return n.m.run(ctx, args...) })
}

func (n npm) hold(ctx context.Context, _ vuln.Package, to string, declarations []declaration, ranges []string) error {
	return n.m.holdByPin(ctx, to, declarations, ranges)
}

func (n npm) force(ctx context.Context, pkg vuln.Package, to string) error {
	keys := []string{"overrides", pkg.Name + "@" + pkg.Version}
	// npm refuses an override that would touch a direct dependency.
	if direct, _ := n.m.declarations(pkg); len(direct) > 0 {
		keys = slices.Insert(keys, 1, pkg.Via[len(pkg.Via)-1])
	}
	return n.m.lockTwice(ctx, func() error { return n.m.amend(to, keys...) })
}

func (n npm) install(ctx context.Context) error {
	if n.file == "" {
		return n.m.run(ctx, "install", "--no-package-lock", "--include=dev")
	}
	err := n.m.run(ctx, "ci", "--include=dev")
	// An older npm's lockfile may lack another platform's packages, which ci refuses.
	if failed, ok := errors.AsType[*command.Error](err); ok && strings.Contains(failed.Output, "from lock file") {
		return n.m.run(ctx, "install", "--no-save", "--include=dev")
	}
	return err
}

type pnpm struct{ m *Manager }

func (pnpm) name() string                    { return "pnpm" }
func (pnpm) lockfile() string                { return "pnpm-lock.yaml" }
func (pnpm) registry(context.Context) string { return "" }

func (p pnpm) lock(ctx context.Context) error {
	return p.m.keeping(p.m.handKept(), func() error {
		return p.m.run(ctx, "install", "--lockfile-only", "--no-frozen-lockfile", "--ignore-scripts")
	})
}

func (p pnpm) hold(ctx context.Context, _ vuln.Package, to string, declarations []declaration, ranges []string) error {
	return p.m.holdByPin(ctx, to, declarations, ranges)
}

// force writes the override in both of its places, as each release of pnpm reads
// one or the other.
func (p pnpm) force(ctx context.Context, pkg vuln.Package, to string) error {
	m, selector := p.m, pkg.Name+"@"+pkg.Version
	if direct, _ := m.declarations(pkg); len(direct) > 0 {
		selector = pkg.Via[len(pkg.Via)-1] + ">" + selector
	}
	return m.lockTwice(ctx, func() error {
		settings := map[string]any{}
		data, _ := m.Read(m.Path(pnpmWorkspace))
		if err := yaml.Unmarshal(textfile.Decode(data), &settings); err != nil {
			return err
		}
		_, overrides := settings["overrides"]
		if !overrides {
			if err := m.amend(to, "pnpm", "overrides", selector); err != nil {
				return err
			}
		}
		if version, _ := m.runner().Run(ctx, "pnpm", "--version"); !overrides && satisfies("<11", strings.TrimSpace(version)) {
			return nil
		}
		setMember(settings, to, []string{"overrides", selector})
		data, err := yaml.Marshal(settings)
		if err != nil {
			return err
		}
		return m.Write(m.Path(pnpmWorkspace), data)
	})
}

func (p pnpm) install(ctx context.Context) error {
	return p.m.run(ctx, "install", "--frozen-lockfile", "--config.confirm-modules-purge=false")
}

func (m *Manager) handKept() []string {
	return append(slices.Clone(m.manifests), m.Path(pnpmWorkspace))
}

// lockTwice locks with a passing change to the hand-kept files, and again without.
func (m *Manager) lockTwice(ctx context.Context, change func() error) error {
	if err := m.lockWith(ctx, change); err != nil {
		return err
	}
	return m.tool.lock(ctx)
}

func (m *Manager) lockWith(ctx context.Context, change func() error) error {
	return m.keeping(m.handKept(), func() error {
		if err := change(); err != nil {
			return err
		}
		return m.tool.lock(ctx)
	})
}

// holdByPin locks with exact pins first, as a range would get its newest version.
func (m *Manager) holdByPin(ctx context.Context, to string, declarations []declaration, ranges []string) error {
	if pins := slices.Repeat([]string{to}, len(ranges)); !slices.Equal(pins, ranges) {
		if err := m.lockWith(ctx, func() error { return m.respecify(declarations, pins) }); err != nil {
			return err
		}
	}
	if err := m.respecify(declarations, ranges); err != nil {
		return err
	}
	return m.tool.lock(ctx)
}
