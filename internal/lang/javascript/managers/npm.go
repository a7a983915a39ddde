package managers

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"salve/internal/lists"
	"salve/internal/skill/deps/command"
	"salve/internal/textfile"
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

func (n npm) move(ctx context.Context, changes []change) error {
	return n.m.lockTwice(ctx, changes, func(forced []change) error {
		return n.m.amend(func(manifest map[string]any) {
			for _, c := range forced {
				if len(c.holders) == 0 {
					setMember(manifest, c.to, "overrides", label(c.pkg))
				}
				// With a version, the holder's key would be an override of the holder too.
				for _, holder := range c.holders {
					setMember(manifest, c.to, "overrides", holder.Name, label(c.pkg))
				}
			}
		})
	})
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

func (p pnpm) move(ctx context.Context, changes []change) error {
	return p.m.lockTwice(ctx, changes, func(forced []change) error {
		overrides := map[string]string{}
		for _, c := range forced {
			holders := lists.Map(c.holders, label)
			if len(holders) == 0 {
				// pnpm 8 applies this to exact pins alone, so each holder is named too.
				overrides[label(c.pkg)], holders = c.to, c.pkg.RequiredBy
			}
			for _, holder := range holders {
				if !strings.HasPrefix(holder, "./") && !strings.HasSuffix(holder, "@") {
					overrides[holder+">"+c.pkg.Name] = c.to
				}
			}
		}
		return p.override(ctx, overrides)
	})
}

// override writes in both of the places for overrides, as each release of pnpm reads
// one or the other.
func (p pnpm) override(ctx context.Context, overrides map[string]string) error {
	m, settings := p.m, map[string]any{}
	data, _ := m.Read(m.Path(pnpmWorkspace))
	if err := yaml.Unmarshal(textfile.Decode(data), &settings); err != nil {
		return err
	}
	if _, inWorkspace := settings["overrides"]; !inWorkspace {
		err := m.amend(func(manifest map[string]any) {
			for selector, to := range overrides {
				setMember(manifest, to, "pnpm", "overrides", selector)
			}
		})
		if err != nil {
			return err
		}
		if version, _ := m.runner().Run(ctx, "pnpm", "--version"); satisfies("<11", strings.TrimSpace(version)) {
			return nil
		}
	}
	for selector, to := range overrides {
		setMember(settings, to, "overrides", selector)
	}
	data, err := yaml.Marshal(settings)
	if err != nil {
		return err
	}
	return m.Write(m.Path(pnpmWorkspace), data)
}

func (p pnpm) install(ctx context.Context) error {
	return p.m.run(ctx, "install", "--frozen-lockfile", "--config.confirm-modules-purge=false")
}

func (m *Manager) handKept() []string {
	return append(slices.Clone(m.manifests), m.Path(pnpmWorkspace))
}

// lockTwice locks with exact pins and overrides, as a range would get its newest
// version, and then again with the ranges that are to stay.
func (m *Manager) lockTwice(ctx context.Context, changes []change, override func(forced []change) error) error {
	declarations, pins, ranges := declared(changes)
	forced := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return len(c.declarations) > 0 })
	if len(forced) > 0 || !slices.Equal(pins, ranges) {
		err := m.keeping(m.handKept(), func() error {
			err := m.respecify(declarations, pins)
			if err == nil && len(forced) > 0 {
				err = override(forced)
			}
			if err != nil {
				return err
			}
			return m.tool.lock(ctx)
		})
		if err != nil {
			return err
		}
	}
	if err := m.respecify(declarations, ranges); err != nil {
		return err
	}
	return m.tool.lock(ctx)
}
