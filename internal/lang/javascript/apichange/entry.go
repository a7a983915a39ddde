package apichange

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"salve/internal/textfile"
)

const manifestName = "package.json"

// A manifest is a package.json. Fields of an unexpected type are left empty.
type manifest struct {
	Type, Main, Module string
	Browser            any
	// Exports stays text, since the order of its keys counts.
	Exports json.RawMessage
	Scripts map[string]any

	Dependencies, DevDependencies, OptionalDependencies map[string]any
}

func readManifest(files fs.FS, dir string) (m manifest, found bool) {
	data, err := fs.ReadFile(files, path.Join(dir, manifestName))
	_ = json.Unmarshal(textfile.Decode(data), &m) // it goes on past a field of another type
	return m, err == nil
}

// The conditions under which Node.js and bundlers read an "exports" map.
var (
	requiring = []string{"node", "require", "module-sync", "default"}
	importing = [][]string{
		{"node", "import", "module-sync", "default"},
		{"browser", "module", "import", "production", "development", "default"},
	}
)

// required returns the file that Node.js loads for a subpath such as "." or "./lib/a", or "".
func (r *Release) required(subpath string) string { return r.resolve(subpath, requiring) }

// imported returns the files that an import may lead to, as it may be run, bundled or
// compiled to a require.
func (r *Release) imported(subpath string) (files []string) {
	for _, conditions := range importing {
		files = append(files, r.resolve(subpath, conditions))
	}
	if browser, _ := r.manifest.Browser.(string); subpath == "." && !r.hasMap() {
		for _, field := range []string{r.manifest.Module, browser} {
			if field != "" {
				files = append(files, findFile(r.Files, field, scriptEndings))
			}
		}
	}
	if files = slices.DeleteFunc(files, func(file string) bool { return file == "" }); len(files) == 0 && r.required(subpath) != "" {
		return []string{r.required(subpath)}
	}
	return files
}

func (r *Release) hasMap() bool {
	return len(r.manifest.Exports) > 0 && string(r.manifest.Exports) != "null"
}

func (r *Release) resolve(subpath string, conditions []string) string {
	if !r.hasMap() {
		return findFile(r.Files, subpath, scriptEndings)
	}
	if file := path.Clean(exported(r.manifest.Exports, subpath, conditions)); isFile(r.Files, file) {
		return file
	}
	return ""
}

// mayHave reports whether a subpath that does not resolve could still be there: under a
// condition of some tool's own, or once the release's install script has run.
func (r *Release) mayHave(subpath string) bool {
	if r.hasMap() {
		if exported(r.manifest.Exports, subpath, nil) == "" {
			return false
		} else if r.resolve(subpath, nil) != "" {
			return true
		}
	} else if findFile(r.Files, subpath, []string{".ts", ".tsx", ".jsx", ".vue", ".css", ".scss"}) != "" {
		return true
	}
	return slices.ContainsFunc([]string{"preinstall", "install", "postinstall"}, func(name string) bool { return r.manifest.Scripts[name] != nil })
}

var scriptEndings = []string{".js", ".json", ".node", ".mjs", ".cjs"}

func isFile(files fs.FS, name string) bool {
	info, err := fs.Stat(files, name)
	return err == nil && !info.IsDir()
}

// findFile resolves a path as require does, or returns "".
func findFile(files fs.FS, name string, endings []string) string {
	name = path.Clean(name)
	stems := []string{name}
	if m, _ := readManifest(files, name); m.Main != "" {
		stems = append(stems, path.Join(name, m.Main), path.Join(name, m.Main, "index"))
	}
	for _, stem := range append(stems, path.Join(name, "index")) {
		for _, ending := range append([]string{""}, endings...) {
			if isFile(files, stem+ending) {
				return stem + ending
			}
		}
	}
	return ""
}

// isModule reports whether Node.js takes a file for an ES module.
func (r *Release) isModule(file string) bool {
	if path.Ext(file) != ".js" {
		return path.Ext(file) == ".mjs"
	}
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if m, found := readManifest(r.Files, dir); found || dir == "." {
			return m.Type == "module"
		}
	}
}

type member struct {
	key   string
	value json.RawMessage
}

// members returns an object's in order, and nothing for other values.
func members(object json.RawMessage) (all []member) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		key, _ := decoder.Token()
		var m member
		if m.key, _ = key.(string); decoder.Decode(&m.value) != nil {
			break
		}
		all = append(all, m)
	}
	return all
}

// exported returns what an "exports" map makes of a subpath, or "". With no conditions, all hold.
func exported(table json.RawMessage, subpath string, conditions []string) string {
	all := members(table)
	if len(all) == 0 || !strings.HasPrefix(all[0].key, ".") {
		all = []member{{".", table}}
	}
	var best member
	filler, longest := "", -1
	for _, m := range all {
		if m.key == subpath {
			return target(m.value, conditions, 0)
		}
		prefix, suffix, isPattern := strings.Cut(m.key, "*")
		rest, fits := strings.CutPrefix(subpath, prefix)
		if rank := len(prefix)<<8 + len(suffix); fits && (isPattern && strings.HasSuffix(rest, suffix) || strings.HasSuffix(m.key, "/")) && rank > longest {
			best, filler, longest = m, strings.TrimSuffix(rest, suffix), rank
		}
	}
	found := target(best.value, conditions, 0)
	if found != "" && strings.HasSuffix(best.key, "/") {
		return found + filler
	}
	return strings.ReplaceAll(found, "*", filler)
}

const maxConditionDepth = 16

func target(value json.RawMessage, conditions []string, depth int) (found string) {
	var alternatives []json.RawMessage
	if json.Unmarshal(value, &found) == nil || depth == maxConditionDepth {
		return found
	}
	_ = json.Unmarshal(value, &alternatives) // or else it is an object
	for _, m := range members(value) {
		if conditions == nil && !strings.HasPrefix(m.key, "types") || slices.Contains(conditions, m.key) {
			alternatives = append(alternatives, m.value)
		}
	}
	for _, alternative := range alternatives {
		if found = target(alternative, conditions, depth+1); found != "" {
			break
		}
	}
	return found
}
