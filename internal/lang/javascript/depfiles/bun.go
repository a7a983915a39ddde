package depfiles

import (
	"bytes"
	"encoding/json"
	"strings"

	"salve/internal/inventory/lockfile"
)

type bunLock struct {
	Workspaces map[string]bunWorkspace `json:"workspaces"`
	// Packages is keyed by the names that lead to a package, joined by "/". A
	// value starts with "name@source", and holds one object of requirements.
	Packages map[string][]json.RawMessage `json:"packages"`
}

type bunWorkspace struct {
	requirements
	Name string `json:"name"`
}

func readBun(f lockfile.File) (lockfile.Result, error) {
	var lock bunLock
	positions, err := lockfile.DecodeJSON(PlainJSON(f.Text), &lock)
	if err != nil {
		return lockfile.Result{}, err
	}
	t := tree{file: f, install: "bun install --lockfile-only"}
	t.result.Covers = []string{f.Beside("bun.lockb")}
	for key, fields := range lock.Packages {
		line := positions.Line("packages", key)
		var resolution string
		if len(fields) == 0 || json.Unmarshal(fields[0], &resolution) != nil || resolution == "" {
			return lockfile.Result{}, lockfile.Malformed(line, `the entry does not start with "name@version"`)
		}
		if strings.Count(key, "/") > lockfile.MaxDepth {
			return lockfile.Result{}, lockfile.TooDeep(line)
		}
		name, source := splitName(resolution)
		if !strings.HasPrefix(source, "workspace:") && !strings.HasPrefix(source, "root:") {
			pkg := locked{id: key, name: name, version: pin(source), from: originOf(source, ""), line: line}
			if len(fields) == 4 { // a registry's release; a field of another type stays empty
				_, _ = json.Unmarshal(fields[1], &pkg.address), json.Unmarshal(fields[3], &pkg.integrity)
			}
			t.add(pkg)
		}
	}
	for key, fields := range lock.Packages {
		for dep := range bunRequirements(fields).all() {
			if dep.section != sectionDev {
				t.link(key, positions.Line("packages", key), dep, lock.resolver(key))
			}
		}
	}
	for dir, workspace := range lock.Workspaces {
		resolve := lock.resolver(workspace.Name)
		if dir == "" {
			resolve = lock.resolver("")
		}
		for dep := range workspace.all() {
			ids, _ := resolve(dep)
			t.direct(dep, ids...)
		}
		t.cover(t.manifest(dir), resolve)
	}
	return t.finish(), nil
}

func bunRequirements(fields []json.RawMessage) requirements {
	var needs requirements
	for _, field := range fields {
		if bytes.HasPrefix(field, []byte("{")) && json.Unmarshal(field, &needs) == nil {
			break
		}
	}
	return needs
}

// resolver finds the nearest copy of a name, from the package at key.
func (b bunLock) resolver(key string) resolver {
	return func(dep dependency) ([]string, bool) {
		for parent := key; ; parent = parent[:max(strings.LastIndexByte(parent, '/'), 0)] {
			// A scope alone is not a package: "@types/" + "node" is another name.
			isScope := strings.HasPrefix(parent[strings.LastIndexByte(parent, '/')+1:], "@")
			if id := strings.TrimPrefix(parent+"/"+dep.name, "/"); !isScope && b.Packages[id] != nil {
				return []string{id}, true
			}
			if parent == "" {
				return nil, false
			}
		}
	}
}

// PlainJSON blanks out comments and trailing commas, and keeps every offset.
func PlainJSON(text []byte) []byte {
	text = bytes.Clone(text)
	comma := -1
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == ' ' || c == '\t' || c == '\n':
		case bytes.HasPrefix(text[i:], []byte("//")):
			i += blank(text[i:], "\n") - 1
		case bytes.HasPrefix(text[i:], []byte("/*")):
			i += blank(text[i:], "*/") - 1
		case c == ',':
			comma = i
		case c == '"':
			i, comma = lockfile.QuoteEnd(text, i), -1
		case (c == '}' || c == ']') && comma >= 0:
			text[comma], comma = ' ', -1
		default:
			comma = -1
		}
	}
	return text
}

// blank overwrites text, except line ends, through the first end. It returns
// how many bytes that is.
func blank(text []byte, end string) int {
	length := len(text)
	if at := bytes.Index(text, []byte(end)); at >= 0 {
		length = at + len(end)
	}
	for i, c := range text[:length] {
		if c != '\n' {
			text[i] = ' '
		}
	}
	return length
}

func readBinaryBun(f lockfile.File) (lockfile.Result, error) {
	t := tree{file: f}
	t.unchecked(0, "", "Bun's binary lockfile cannot be read; run `bun install --save-text-lockfile --frozen-lockfile --lockfile-only` to make bun.lock")
	return t.result, nil
}
