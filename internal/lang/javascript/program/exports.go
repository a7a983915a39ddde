package program

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"
)

// maxTargets bounds the specifiers that one import is traced through.
const maxTargets = 64

// conditions returns those that certainly hold, for one way of loading a file's
// import or another.
func (p *Program) conditions(from File, esm bool) []string {
	switch {
	case p.bundled, esm && from.Package.IsProject() && path.Ext(from.Path) != ".mjs" && path.Ext(from.Path) != ".js":
		return []string{"default"} // a compiler may turn the import into a require
	case esm && from.Package.IsProject() && len(p.byName["@babel/core"]) > 0:
		return []string{"default"}
	case esm:
		return []string{"default", "node", "import", "!require", "!browser", "!module"}
	}
	return []string{"default", "node", "require", "!import", "!browser", "!module"}
}

type member struct {
	key   string
	value json.RawMessage
}

// members returns an object's in order, and nothing for other values.
func members(object json.RawMessage) []member {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return nil
	}
	var all []member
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

// mapped returns what an "exports" or "imports" map makes of a path.
func mapped(table json.RawMessage, entry string, conditions []string) []string {
	if entry != "." && !strings.HasPrefix(entry, "#") {
		entry = "./" + entry
	}
	all := members(table)
	if len(all) == 0 || !strings.HasPrefix(all[0].key, ".") && !strings.HasPrefix(all[0].key, "#") {
		all = []member{{".", table}}
	}
	var best member
	filler, longest := "", -1
	for _, m := range all {
		prefix, suffix, wild := strings.Cut(m.key, "*")
		rest, fits := strings.CutPrefix(entry, prefix)
		switch {
		case m.key == entry:
			return targets(m.value, conditions)
		case fits && (wild && strings.HasSuffix(rest, suffix) || !wild && strings.HasSuffix(prefix, "/")) && len(prefix)<<8+len(suffix) > longest:
			best, filler, longest = m, strings.TrimSuffix(rest, suffix), len(prefix)<<8+len(suffix)
		}
	}
	found := targets(best.value, conditions)
	for i, target := range found {
		if found[i] = strings.ReplaceAll(target, "*", filler); strings.HasSuffix(best.key, "/") {
			found[i] += filler
		}
	}
	return found
}

// targets returns the paths under every condition that may hold. One written
// "!name" is known not to.
func targets(value json.RawMessage, conditions []string) []string {
	var target string
	var list []json.RawMessage
	var found []string
	if json.Unmarshal(value, &target) == nil && target != "" {
		return []string{target}
	} else if json.Unmarshal(value, &list) == nil {
		for _, item := range list {
			found = append(found, targets(item, conditions)...)
		}
	}
	for _, m := range members(value) {
		if strings.HasPrefix(m.key, "types") || slices.Contains(conditions, "!"+m.key) {
			continue
		}
		own := targets(m.value, conditions)
		if found = append(found, own...); len(own) > 0 && slices.Contains(conditions, m.key) && !bytes.Contains(m.value, []byte("{")) {
			break
		}
	}
	return found
}
