package source

import (
	"path"
	"strings"
)

// An IgnoreRule is a line of a .gitignore file. Ignored files are read like any
// other; the rules only tell which absent files a build is expected to write.
type IgnoreRule struct {
	File string
	Line int
	// Pattern matches whole paths, as [Match] does.
	Pattern string
	// Negated is set for a line that starts with "!".
	Negated bool
}

func (t *Tree) readIgnoreRules() map[string][]IgnoreRule {
	rules := map[string][]IgnoreRule{}
	for _, file := range t.Files {
		if path.Base(file) != ".gitignore" {
			continue
		}
		text, _ := t.Text(file, 1<<20) // git would not read it either
		dir := path.Dir(file)
		for i, line := range strings.Split(string(text), "\n") {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				pattern, negated := strings.CutPrefix(line, "!")
				rules[dir] = append(rules[dir], IgnoreRule{file, i + 1, path.Join(dir, anchored(pattern)), negated})
			}
		}
	}
	return rules
}

// IgnoreRules returns the rules that apply in a folder. A later one outranks an earlier.
func (t *Tree) IgnoreRules(dir string) []IgnoreRule {
	var outer []IgnoreRule
	if parent := path.Dir(dir); parent != dir {
		outer = t.IgnoreRules(parent)
	}
	return append(outer, t.ignores()[dir]...)
}

// IsIgnored reports whether git ignores a path, or a folder that holds it. The
// path need not exist.
func (t *Tree) IsIgnored(name string) bool {
	for ; name != path.Dir(name); name = path.Dir(name) {
		ignored := false
		for _, rule := range t.IgnoreRules(path.Dir(name)) {
			if Match(rule.Pattern, name) {
				ignored = !rule.Negated
			}
		}
		if ignored {
			return true
		}
	}
	return false
}
