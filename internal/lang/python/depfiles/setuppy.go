package depfiles

import (
	"bytes"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/setuppy"
	"salve/internal/lang/python/syntax"
)

// readSetupPy returns nil for a module that is only named like a build script.
func readSetupPy(f lockfile.File) (*list, error) {
	l := &list{}
	computed := func(line int, why string) { l.computed = append(l.computed, f.Unchecked(line, "", why+lockThem)) }
	s, err := setuppy.Parse(f.Text)
	if err != nil && bytes.Contains(f.Text, []byte("setup")) {
		computed(0, "it does not parse ("+err.Error()+")")
		return l, nil
	}
	// The function may be called under another name, but then it is imported.
	calls := s.Calls("setup")
	if len(calls) == 0 && (!s.Mentions("setup") || !s.Mentions("setuptools", "distutils")) {
		return nil, nil
	}
	var groups []group
	add := func(g group, value *syntax.Node) bool {
		items, complete := setuppy.Strings(value)
		for _, item := range items {
			if strings.TrimSpace(item.Text) != "" {
				g.entries = append(g.entries, entry{int(item.Line), item.Text})
			}
		}
		groups = append(groups, g)
		return complete
	}
	stated := s.Arguments("install_requires")
	for _, argument := range stated {
		if !add(group{}, argument.Value) {
			computed(argument.Line, "install_requires is not a plain list")
		}
	}
	for _, argument := range s.Arguments("extras_require") {
		extras, complete := s.Items(argument.Value)
		for _, extra := range extras {
			name, _, _ := strings.Cut(extra.Key, ":") // a key may be "extra:marker", or only ":marker"
			complete = add(namedGroup(name), extra.Value) && complete
		}
		if !complete {
			computed(argument.Line, "extras_require is not a plain list")
		}
	}
	explained := len(stated) > 0
	for _, call := range calls {
		for _, argument := range call.Kids[1:] {
			switch {
			case argument.Kind != syntax.Keyword:
			case argument.Text == "name" && argument.Kids[0].Kind == syntax.String:
				l.project = ecosystem.PyPI.Normalize(argument.Kids[0].Text)
			case argument.Text == "" && !explained:
				explained = true
				computed(int(argument.Line), "the arguments of setup() are computed")
			}
		}
	}
	l.addGroups(f, groups)
	if len(groups)+len(l.computed) == 0 {
		return nil, nil
	}
	return l, nil
}
