package program

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/javascript/depfiles"
)

// aliases are a folder's "paths" and "baseUrl", as project paths by pattern.
type aliases map[string][]string

// aliased returns the paths that the TypeScript settings above a file give an import.
func (p *Program) aliased(file, specifier string) []string {
	var found []string
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		table := p.aliasesIn(dir)
		for _, pattern := range slices.Sorted(maps.Keys(table)) {
			prefix, suffix, wild := strings.Cut(pattern, "*")
			if rest, ok := strings.CutPrefix(specifier, prefix); ok && (wild && strings.HasSuffix(rest, suffix) || rest == "") {
				for _, target := range table[pattern] {
					found = append(found, strings.Replace(target, "*", strings.TrimSuffix(rest, suffix), 1))
				}
			}
		}
		if dir == "." {
			return found
		}
	}
}

// aliasesIn joins a folder's settings files, since which of them a build uses is not known.
func (p *Program) aliasesIn(dir string) aliases {
	table, known := p.aliases[dir]
	if !known {
		table = aliases{}
		for _, file := range slices.Concat(p.Project.Under(path.Join(dir, "tsconfig")), p.Project.Under(path.Join(dir, "jsconfig"))) {
			if path.Dir(file) == dir && path.Ext(file) == ".json" {
				p.readAliases(file, table, map[string]bool{})
			}
		}
		p.aliases[dir] = table
	}
	return table
}

// readAliases adds a file's aliases to table, and returns its base folder or "".
func (p *Program) readAliases(file string, table aliases, seen map[string]bool) (base string) {
	if seen[file] || !p.Project.Has(file) {
		return ""
	}
	seen[file] = true
	var config struct {
		Extends         any
		CompilerOptions struct {
			BaseURL string
			Paths   map[string][]string
		}
	}
	// An import that broken settings leave unresolved is treated with doubt.
	text, _ := File{p.Project, file}.Read()
	_ = json.Unmarshal(depfiles.PlainJSON(text), &config)
	parents, _ := config.Extends.([]any)
	for _, parent := range append(parents, config.Extends) {
		if name, ok := parent.(string); ok {
			if inherited := p.readAliases(path.Join(path.Dir(file), strings.TrimSuffix(name, ".json")+".json"), table, seen); inherited != "" {
				base = inherited
			}
		}
	}
	if own := config.CompilerOptions.BaseURL; own != "" {
		base = path.Join(path.Dir(file), own)
		table["*"] = append(table["*"], path.Join(base, "*"))
	}
	from := base
	if from == "" {
		from = path.Dir(file)
	}
	for pattern, targets := range config.CompilerOptions.Paths {
		for _, target := range targets {
			table[pattern] = append(table[pattern], path.Join(from, target))
		}
	}
	return base
}
