package managers

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"salve/internal/lists"
	"salve/internal/skill/deps/edit"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

const yarnLock = "yarn.lock"

// yarn locks ranges, not places in a tree. An upgrade points the ranges that
// allow the new version at it.
type yarn struct {
	m *Manager
	// modern is set from Yarn 2 on.
	modern bool
}

func newYarn(m *Manager) yarn {
	data, _ := m.Read(m.Path(yarnLock))
	return yarn{m, bytes.Contains(data, []byte("\n__metadata:"))}
}

func (yarn) name() string     { return "yarn" }
func (yarn) lockfile() string { return yarnLock }

func (y yarn) registry(ctx context.Context) string {
	setting := "npmRegistryServer"
	if !y.modern {
		setting = "registry"
	}
	// Yarn's own default is the public registry under another name, which npm need not use.
	if out, err := y.m.runner().Run(ctx, "yarn", "config", "get", setting); err == nil && strings.HasPrefix(out, "http") && !strings.Contains(out, "yarnpkg") {
		return strings.TrimSpace(out)
	}
	return ""
}

// resolve runs a command of modern Yarn, which cannot be kept from all scripts.
func (y yarn) resolve(ctx context.Context, args ...string) error {
	if err := y.m.Consent.Ask("runs Yarn, which loads the project's plugins and may run its scripts"); err != nil {
		return err
	}
	return y.m.keeping(y.m.manifests, func() error {
		_, err := y.m.runner().With("YARN_ENABLE_SCRIPTS=false", "YARN_ENABLE_IMMUTABLE_INSTALLS=false").Run(ctx, "yarn", args...)
		return err
	})
}

func (y yarn) lock(ctx context.Context) error {
	if y.modern {
		return y.resolve(ctx, "install")
	}
	// Without --force, Yarn trusts its record of the last install.
	return y.m.run(ctx, "install", "--force", "--ignore-scripts", "--non-interactive")
}

func (y yarn) install(ctx context.Context) error {
	if y.modern {
		return y.m.run(ctx, "install", "--immutable")
	}
	return y.m.run(ctx, "install", "--frozen-lockfile", "--force", "--non-interactive")
}

func (y yarn) force(ctx context.Context, pkg vuln.Package, to string) error {
	return y.hold(ctx, pkg, to, nil, nil)
}

func (y yarn) hold(ctx context.Context, pkg vuln.Package, to string, declarations []declaration, ranges []string) error {
	if err := y.m.respecify(declarations, ranges); err != nil {
		return err
	}
	data, err := y.m.Read(y.m.Path(yarnLock))
	if err != nil {
		return err
	}
	lock := edit.Open(data)
	var moving []string
	for _, e := range yarnEntries(lock.Text) {
		for _, descriptor := range e.descriptors {
			if name, spec := splitDescriptor(descriptor); name == pkg.Name && e.version == pkg.Version && satisfies(spec, to) {
				moving = append(moving, descriptor)
			}
		}
	}
	for i, d := range declarations {
		if d.direct {
			if y.modern && d.alias == "" {
				d.alias = "npm:"
			}
			moving = append(moving, d.key+"@"+d.alias+ranges[i])
		}
	}
	if moving = lists.Set(moving); y.modern {
		return y.point(ctx, moving, pkg.Name, to)
	}
	return y.graft(ctx, lock, moving, pkg.Name, to)
}

func (y yarn) point(ctx context.Context, descriptors []string, name, to string) error {
	for _, descriptor := range descriptors {
		target := "npm:" + to
		if !strings.HasPrefix(descriptor, name+"@") {
			target = "npm:" + name + "@" + to
		}
		if err := y.resolve(ctx, "set", "resolution", descriptor, target); err != nil {
			return err
		}
	}
	return y.lock(ctx)
}

// graft does for Yarn 1 what `yarn set resolution` does for later ones. Yarn
// writes the new version's entry, the descriptors are moved to it, and Yarn then
// completes and rewrites the file.
func (y yarn) graft(ctx context.Context, lock *edit.File, descriptors []string, name, to string) error {
	if len(descriptors) == 0 {
		return y.lock(ctx)
	}
	body, err := y.entryFor(ctx, name, to)
	if err != nil {
		return err
	}
	changes := []edit.Change{{Start: len(lock.Text), End: len(lock.Text), With: "\n" + header(descriptors) + body}}
	for _, e := range yarnEntries(lock.Text) {
		staying := lists.Without(e.descriptors, descriptors)
		if len(staying) == 0 {
			changes = append(changes, edit.Change{Start: e.start, End: e.end})
		} else if len(staying) < len(e.descriptors) {
			changes = append(changes, edit.Change{Start: e.start, End: e.end, With: header(staying) + e.body})
		}
	}
	if err := y.m.Write(y.m.Path(yarnLock), lock.Apply(changes...)); err != nil {
		return err
	}
	return y.lock(ctx)
}

// entryFor has Yarn lock one release by itself, with the project's settings.
func (y yarn) entryFor(ctx context.Context, name, version string) (body string, err error) {
	m := y.m
	err = m.keeping([]string{m.Path(manifestName), m.Path(yarnLock)}, func() error {
		if err := m.Write(m.Path(manifestName), fmt.Appendf(nil, `{"dependencies": {%q: %q}}`, name, version)); err != nil {
			return err
		}
		modules := filepath.Join(m.Spare, "node_modules")
		defer os.RemoveAll(modules)
		if err := m.run(ctx, "install", "--ignore-scripts", "--non-interactive", "--modules-folder", modules); err != nil {
			return err
		}
		data, err := m.Read(m.Path(yarnLock))
		for _, e := range yarnEntries(edit.Open(data).Text) {
			if slices.Contains(e.descriptors, name+"@"+version) {
				body = e.body
			}
		}
		return err
	})
	if err == nil && body == "" {
		err = manager.Block(manager.Unmoved, "yarn does not lock %s %s", name, version)
	}
	return body, err
}

type yarnEntry struct {
	descriptors   []string
	version, body string
	start, end    int
}

var (
	yarnBlock   = regexp.MustCompile(`(?m)^([^\s#].*):\n((?:[ \t]+.*\n?)+)`)
	yarnVersion = regexp.MustCompile(`(?m)^  version:? "?([^"\s]+)`)
)

func yarnEntries(text string) []yarnEntry {
	var entries []yarnEntry
	for _, at := range yarnBlock.FindAllStringSubmatchIndex(text, -1) {
		e := yarnEntry{body: text[at[4]:at[5]], start: at[0], end: at[1]}
		e.descriptors = strings.Split(strings.ReplaceAll(text[at[2]:at[3]], `"`, ""), ", ")
		if match := yarnVersion.FindStringSubmatch(e.body); match != nil {
			e.version = match[1]
		}
		entries = append(entries, e)
	}
	return entries
}

func header(descriptors []string) string {
	quoted := lists.Map(descriptors, strconv.Quote)
	return strings.Join(quoted, ", ") + ":\n"
}

var descriptorParts = regexp.MustCompile(`^(@?[^@]+)@(.*)$`)

// splitDescriptor returns the real package's name, also for an alias.
func splitDescriptor(descriptor string) (name, spec string) {
	match := descriptorParts.FindStringSubmatch(descriptor)
	if match == nil {
		return "", ""
	}
	if alias := aliased.FindStringSubmatch(match[2]); alias != nil {
		return alias[1], match[2][len(alias[0]):]
	}
	return match[1], strings.TrimPrefix(match[2], "npm:")
}
