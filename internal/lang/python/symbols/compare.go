package symbols

import (
	"strings"

	"salve/internal/reach/fixdiff"
)

// compareModule returns the symbols that differ between two versions of the
// file at a path under site-packages. A version that lacks the file is empty.
func compareModule(file string, before, after []byte) ([]Symbol, error) {
	was, err := readModule(file, before)
	if err != nil {
		return nil, err
	}
	now, err := readModule(file, after)
	if err != nil {
		return nil, err
	}
	var changed []Symbol
	for _, s := range fixdiff.Compare(was.table, now.table) {
		switch {
		// An import that comes or goes with the code that uses it is no change of
		// its own. It is one if it hides a builtin, or is in a package's interface.
		case s.Change == fixdiff.Added && now.onlyImports(s.Name) && !was.uses(s.Name),
			s.Change == fixdiff.Removed && was.onlyImports(s.Name) && !now.uses(s.Name) && !was.exports(s.Name):
			continue
		case s.Kind == fixdiff.Module && len(before) > 0 && len(after) > 0:
			s.Change = fixdiff.Modified
		case s.Change == fixdiff.Added && s.Kind != fixdiff.Module:
			if class := overriddenClass(was, now, s.Name); class != "" {
				changed = append(changed, Symbol{Name: class, Kind: fixdiff.Class, Change: fixdiff.Modified})
			}
		}
		changed = append(changed, s)
	}
	return fixdiff.Join(changed), nil
}

// overriddenClass returns the class of an added member that may replace an
// inherited one, or "". Such a fix touches no function of the vulnerable release,
// so the class must stand for it. A helper that only new code uses is no override.
func overriddenClass(was, now *module, added string) string {
	dot := strings.LastIndexByte(added, '.')
	class, member := added[:dot], added[dot+1:]
	special := strings.HasPrefix(member, "__") && strings.HasSuffix(member, "__") && member != "__slots__"
	helper := now.form.attributes[member] && !was.form.attributes[member]
	if was.table[class].Kind == fixdiff.Class && (special || was.inherits[class] && !helper) {
		return class
	}
	return ""
}

func (m *module) onlyImports(name string) bool { return m.imports[name] != nil && !m.defined[name] }

func (m *module) uses(name string) bool {
	local := strings.TrimPrefix(name, m.name+".")
	return m.form.used[local] || strings.Contains(local, ".") // a class's attribute is used from elsewhere
}

func (m *module) exports(name string) bool {
	top, _, _ := strings.Cut(m.name, ".")
	return m.name == m.pkg && !m.uses(name) && strings.HasPrefix(m.imports[name][0], top+".")
}
