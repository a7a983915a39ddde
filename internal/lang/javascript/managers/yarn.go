package managers

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"salve/internal/lists"
	"salve/internal/skill/deps/edit"
	"salve/internal/skill/deps/manager"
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

// A graft is a release, and the descriptors that are to resolve to it.
type graft struct {
	name, version string
	descriptors   []string
	// body is the release's entry in the lockfile, without its header.
	body string
}

// move does for many descriptors what `yarn set resolution` does for one, and in
// Yarn 1 too. Yarn writes the new versions' entries, the descriptors are moved to
// them, and Yarn then completes and rewrites the file.
func (y yarn) move(ctx context.Context, changes []change) error {
	data, err := y.m.Read(y.m.Path(yarnLock))
	if err != nil {
		return err
	}
	lock := edit.Open(data)
	entries := yarnEntries(lock.Text)
	var grafts []*graft
	var moving []string
	for _, c := range changes {
		if own := lists.Without(y.descriptorsFor(c, entries), moving); len(own) > 0 {
			grafts, moving = append(grafts, &graft{name: c.pkg.Name, version: c.to, descriptors: own}), append(moving, own...)
		}
	}
	if err := y.fill(ctx, grafts); err != nil {
		return err
	}
	var edits []edit.Change
	for _, e := range entries {
		staying := lists.Without(e.descriptors, moving)
		if len(staying) == 0 {
			edits = append(edits, edit.Change{Start: e.start, End: e.end})
		} else if len(staying) < len(e.descriptors) {
			edits = append(edits, edit.Change{Start: e.start, End: e.end, With: y.header(staying) + e.body})
		}
	}
	for _, g := range grafts {
		edits = append(edits, edit.Change{Start: len(lock.Text), End: len(lock.Text), With: "\n" + y.header(g.descriptors) + g.body})
	}
	declarations, _, ranges := declared(changes)
	if err := cmp.Or(y.m.respecify(declarations, ranges), y.m.Write(y.m.Path(yarnLock), lock.Apply(edits...))); err != nil {
		return err
	}
	return y.lock(ctx)
}

// descriptorsFor returns those that a change points at its version.
func (y yarn) descriptorsFor(c change, entries []yarnEntry) []string {
	var moving []string
	for _, e := range entries {
		if e.version != c.pkg.Version {
			continue
		}
		for _, descriptor := range e.descriptors {
			if name, spec := splitDescriptor(descriptor); name == c.pkg.Name && satisfies(spec, c.to) && !slices.Contains(c.kept, spec) {
				moving = append(moving, descriptor)
			}
		}
	}
	for i, d := range c.declarations {
		if d.direct {
			if y.modern && d.alias == "" {
				d.alias = "npm:"
			}
			moving = append(moving, d.key+"@"+d.alias+c.ranges[i])
		}
	}
	return lists.Set(moving)
}

// fill gives each graft its body. Yarn 1 mixes up the entries of aliases, so there two
// versions of one package take a run each.
func (y yarn) fill(ctx context.Context, grafts []*graft) error {
	for len(grafts) > 0 {
		asked, later := map[string]*graft{}, []*graft(nil)
		for i, g := range grafts {
			switch {
			case y.modern:
				asked["salve-"+strconv.Itoa(i)] = g
			case asked[g.name] == nil:
				asked[g.name] = g
			default:
				later = append(later, g)
			}
		}
		if err := y.lockReleases(ctx, asked); err != nil {
			return err
		}
		grafts = later
	}
	return nil
}

// lockReleases has Yarn lock releases under the given names, with the project's
// settings, and takes their entries. It leaves the files as they were.
func (y yarn) lockReleases(ctx context.Context, asked map[string]*graft) error {
	m, specs := y.m, map[string]string{}
	for key, g := range asked {
		if specs[key] = g.version; y.modern {
			specs[key] = "npm:" + g.name + "@" + g.version
		}
	}
	return m.keeping([]string{m.Path(manifestName), m.Path(yarnLock)}, func() error {
		err := m.amend(func(manifest map[string]any) {
			if !y.modern {
				clear(manifest) // so that Yarn 1 does not install the whole project
			}
			for key, spec := range specs {
				setMember(manifest, spec, "dependencies", key)
			}
		})
		if err != nil {
			return err
		}
		if y.modern {
			err = y.lock(ctx)
		} else {
			modules := filepath.Join(m.Spare, "node_modules")
			defer os.RemoveAll(modules)
			err = m.run(ctx, "install", "--ignore-scripts", "--non-interactive", "--modules-folder", modules)
		}
		if err != nil {
			return err
		}
		data, err := m.Read(m.Path(yarnLock))
		if err != nil {
			return err
		}
		entries := yarnEntries(edit.Open(data).Text)
		for key, g := range asked {
			i := slices.IndexFunc(entries, func(e yarnEntry) bool { return slices.Contains(e.descriptors, key+"@"+specs[key]) })
			if i < 0 {
				return manager.Block(manager.Unmoved, "yarn does not lock %s %s", g.name, g.version)
			}
			g.body = entries[i].body
		}
		return nil
	})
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

func (y yarn) header(descriptors []string) string {
	if y.modern {
		return strconv.Quote(strings.Join(descriptors, ", ")) + ":\n"
	}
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
