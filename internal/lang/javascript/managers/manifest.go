package managers

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/skill/deps/edit"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

var (
	sections = []string{"dependencies", "devDependencies", "optionalDependencies"}
	// overriding are the sections in which a project dictates indirect versions.
	overriding = []string{"overrides", "resolutions", "pnpm"}
)

// A declaration is a range that the project gives for a package.
type declaration struct {
	file string
	// key is the name that it is installed under, and alias the "npm:name@" before
	// the range if that is not its own.
	key, alias, spec string
	// start is the place of spec. member is that of the key, or -1 in a YAML file.
	start, member, line int
	// direct is unset for an override.
	direct bool
}

var (
	aliased = regexp.MustCompile(`^npm:(@?[^@]+)@`)
	// overridden finds the package in a key such as "**/a/@b/c@^1" or "a>b".
	overridden = regexp.MustCompile(`(?:^|[/>])((?:@[^/@>]+/)?[^/@>]+)(?:@[^/]*)?$`)
	// yamlEntry finds the catalogs and overrides of pnpm-workspace.yaml.
	yamlEntry = regexp.MustCompile(`(?m)^[ \t]+['"]?([^\s'":]+)['"]?:[ \t]+['"]?([^'"#\n]*[^\s'"#])`)
)

// declarations returns the project's own ranges that led to a version.
func (m *Manager) declarations(pkg vuln.Package) ([]declaration, error) {
	var all []declaration
	add := func(d declaration, name string) {
		if match := aliased.FindStringSubmatch(d.spec); match != nil {
			name, d.alias, d.spec, d.start = match[1], match[0], d.spec[len(match[0]):], d.start+len(match[0])
		}
		if name == pkg.Name && satisfies(d.spec, pkg.Version) {
			all = append(all, d)
		}
	}
	for _, name := range m.manifests {
		data, err := m.Read(name)
		if err != nil {
			return nil, err
		}
		file := edit.Open(data)
		for _, s := range jsonStrings(file.Text) {
			d := declaration{file: name, key: s.keys[len(s.keys)-1], spec: s.value, start: s.start, member: s.member, line: file.Line(s.start)}
			if d.direct = len(s.keys) == 2 && slices.Contains(sections, s.keys[0]); d.direct {
				add(d, d.key)
			} else if match := overridden.FindStringSubmatch(d.key); match != nil && slices.Contains(overriding, s.keys[0]) {
				add(d, match[1])
			}
		}
	}
	if data, err := m.Read(m.Path(pnpmWorkspace)); err == nil {
		file := edit.Open(data)
		for _, at := range yamlEntry.FindAllStringSubmatchIndex(file.Text, -1) {
			d := declaration{file: m.Path(pnpmWorkspace), key: file.Text[at[2]:at[3]], spec: file.Text[at[4]:at[5]], start: at[4], member: -1, line: file.Line(at[4])}
			if match := overridden.FindStringSubmatch(d.key); match != nil {
				add(d, match[1])
			}
		}
	}
	return all, nil
}

// A jsonString is a member of an object whose value is a string without escapes.
type jsonString struct {
	keys  []string
	value string
	// start is the place of the value, and member that of its key's quote.
	start, member int
}

// jsonStrings stops at the first fault, which the package manager reports.
func jsonStrings(text string) []jsonString {
	var found []jsonString
	decoder := json.NewDecoder(strings.NewReader(text))
	var object func(keys []string) bool
	object = func(keys []string) bool {
		for decoder.More() {
			member := int(decoder.InputOffset())
			member += strings.IndexByte(text[member:], '"')
			token, err := decoder.Token()
			key, isKey := token.(string)
			if err != nil || !isKey {
				return false
			}
			keys := append(slices.Clone(keys), key)
			if rest := strings.TrimLeft(text[decoder.InputOffset():], ": \t\n"); strings.HasPrefix(rest, "{") && len(keys) < maxNesting {
				if _, err := decoder.Token(); err != nil || !object(keys) {
					return false
				}
				continue
			}
			var raw json.RawMessage
			if decoder.Decode(&raw) != nil {
				return false
			}
			if raw[0] == '"' && !bytes.ContainsRune(raw, '\\') {
				found = append(found, jsonString{keys, string(raw[1 : len(raw)-1]), int(decoder.InputOffset()) - len(raw) + 1, member})
			}
		}
		_, err := decoder.Token()
		return err == nil
	}
	if token, _ := decoder.Token(); token == json.Delim('{') {
		object(nil)
	}
	return found
}

const maxNesting = 8

// respecify replaces each declaration's range with the one at its index.
func (m *Manager) respecify(declarations []declaration, specs []string) error {
	changes := map[string][]edit.Change{}
	for i, d := range declarations {
		changes[d.file] = append(changes[d.file], edit.Change{Start: d.start, End: d.start + len(d.spec), With: specs[i]})
	}
	for name, list := range changes {
		data, err := m.Read(name)
		if err == nil {
			err = m.Write(name, edit.Open(data).Apply(list...))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rangesFor returns the range that each declaration needs to allow a version.
func (m *Manager) rangesFor(declarations []declaration, to string) ([]string, error) {
	specs := make([]string, len(declarations))
	for i, d := range declarations {
		moved, inStyle := movedRange(d.spec, to)
		switch {
		case satisfies(d.spec, to):
			specs[i] = d.spec
		case inStyle || m.Major:
			specs[i] = moved
		default:
			return nil, manager.Block(manager.OwnCap, "it takes %s %s, and %s:%d asks for %s", d.key, to, d.file, d.line, d.spec)
		}
	}
	return specs, nil
}

// drop removes a member, and the comma that goes with it.
func (m *Manager) drop(d declaration) error {
	data, err := m.Read(d.file)
	if err != nil {
		return err
	}
	file := edit.Open(data)
	end := d.start + len(d.spec) + 1
	change := edit.Change{Start: len(strings.TrimSuffix(strings.TrimRight(file.Text[:d.member], " \t\n"), ",")), End: end}
	if rest, more := strings.CutPrefix(strings.TrimLeft(file.Text[end:], " \t\n"), ","); more {
		change = edit.Change{Start: d.member, End: len(file.Text) - len(strings.TrimLeft(rest, " \t\n"))}
	}
	return m.Write(d.file, file.Apply(change))
}

// keeping runs a step, and then puts the files back as they were, or removes them.
func (m *Manager) keeping(files []string, step func() error) error {
	restore, err := m.Remember(files)
	if err != nil {
		return err
	}
	failure := step()
	return cmp.Or(restore(), failure)
}

// amend changes the root manifest, with no care for its layout.
func (m *Manager) amend(change func(manifest map[string]any)) error {
	data, err := m.Read(m.Path(manifestName))
	if err != nil {
		return err
	}
	root := map[string]any{}
	if err := json.Unmarshal([]byte(edit.Open(data).Text), &root); err != nil {
		return fmt.Errorf("%s: %w", m.Path(manifestName), err)
	}
	change(root)
	if data, err = json.MarshalIndent(root, "", "  "); err != nil {
		return err
	}
	return m.Write(m.Path(manifestName), data)
}

func setMember(object map[string]any, value string, keys ...string) {
	for _, key := range keys[:len(keys)-1] {
		inner, ok := object[key].(map[string]any)
		if !ok {
			inner = map[string]any{}
			object[key] = inner
		}
		object = inner
	}
	object[keys[len(keys)-1]] = value
}
