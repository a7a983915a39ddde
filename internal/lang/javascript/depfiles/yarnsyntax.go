package depfiles

import (
	"cmp"
	"net/url"
	"strings"

	"salve/internal/inventory/lockfile"
)

// parseClassic parses yarn 1's own syntax.
func parseClassic(text []byte) ([]yarnEntry, error) {
	var entries []yarnEntry
	var section string
	number, fieldIndent := 0, 0
	for raw := range strings.Lines(string(text)) {
		number++
		line := strings.TrimSpace(raw)
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		switch {
		case line == "" || line[0] == '#':
			continue
		case (strings.Count(line, `"`)-strings.Count(line, `\"`))%2 != 0:
			return nil, lockfile.Malformed(number, "a quote is not closed, so the file looks cut short")
		case indent == 0 && strings.HasSuffix(line, ":"):
			entries = append(entries, classicEntry(line[:len(line)-1], number))
			fieldIndent = 0
			continue
		case indent == 0 || len(entries) == 0:
			return nil, lockfile.Malformed(number, `expected a heading such as "name@^1.0.0:"`)
		}
		entry := &entries[len(entries)-1]
		name, value := splitField(line)
		if fieldIndent = cmp.Or(fieldIndent, indent); indent > fieldIndent {
			if section == sectionProd || section == sectionOptional {
				entry.needs = append(entry.needs, dependency{section, name, value})
			}
			continue
		}
		switch section = name; name {
		case "version":
			entry.version = value
		case "resolved":
			entry.from = cmp.Or(entry.from, originOf(value, entry.version))
			entry.address = value
			if _, sum, found := strings.Cut(value, "#"); found && entry.integrity == "" {
				entry.integrity = sum // as yarn wrote it before it had the next field
			}
		case "integrity":
			entry.integrity = value
		}
	}
	for _, entry := range entries {
		if entry.version == "" || entry.name == "" {
			return nil, lockfile.Malformed(entry.line, "the entry lacks a name or a version, so the file looks cut short")
		}
	}
	return entries, nil
}

func classicEntry(header string, line int) yarnEntry {
	entry := yarnEntry{descriptors: splitDescriptors(header)}
	name, spec := unalias(splitName(entry.descriptors[0]))
	entry.locked = locked{name: name, line: line, from: originOf(spec, "")}
	return entry
}

// splitField splits `name "value"`, where either may be quoted.
func splitField(line string) (name, value string) {
	name = line
	if at := strings.IndexAny(line, " \t"); at >= 0 {
		name, value = line[:at], line[at:]
	}
	return strings.Trim(name, `":`), strings.Trim(value, "\" \t")
}

// parseBerry parses the YAML of yarn 2 and later.
func parseBerry(text []byte) ([]yarnEntry, error) {
	documents, err := lockfile.ParseYAML(text)
	if err != nil {
		return nil, err
	}
	var entries []yarnEntry
	for _, document := range documents {
		for key, block := range document.All() {
			if key.Name == "__metadata" {
				continue
			}
			entry := berryEntry(key, block)
			if entry.name == "" {
				return nil, lockfile.Malformed(key.Line, `the entry has no "resolution", so the file looks cut short`)
			}
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

func berryEntry(key lockfile.Key, block lockfile.YAML) yarnEntry {
	name, source := splitName(block.Get("resolution").Text())
	// A patch wraps the escaped resolution of what it patches.
	for depth := 0; strings.HasPrefix(source, "patch:") && depth < lockfile.MaxDepth; depth++ {
		patched, _, _ := strings.Cut(source[len("patch:"):], "#")
		if plain, err := url.PathUnescape(patched); err == nil {
			patched = plain
		}
		name, source = splitName(patched)
	}
	entry := yarnEntry{
		locked:      locked{name: name, version: block.Get("version").Text(), line: key.Line},
		descriptors: splitDescriptors(key.Name),
	}
	if dir, ok := strings.CutPrefix(source, "workspace:"); ok {
		entry.workspace = cmp.Or(dir, ".")
	} else if !strings.HasPrefix(source, "npm:") {
		entry.from = originOf(source, "")
	}
	for _, section := range []string{sectionProd, sectionPeer} {
		for name, spec := range block.Get(section).All() {
			entry.needs = append(entry.needs, dependency{section, name.Name, spec.Text()})
		}
	}
	return entry
}
