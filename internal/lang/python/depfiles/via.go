package depfiles

import (
	"slices"
	"strings"

	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pep508"
)

// annotations reads the "# via" comments that follow one requirement, both the
// one-line style and the style with one parent a line.
type annotations struct {
	// attached is set while comments belong to the last declaration.
	attached bool
	// open is set after a lone "# via".
	open bool
}

func (a *annotations) read(d *declaration, comment string) {
	text := strings.TrimSpace(comment)
	parents, inline := strings.CutPrefix(text, "via ")
	switch {
	case text == "via":
		a.open = true
	case inline:
		for parent := range strings.SplitSeq(parents, ",") {
			d.addParent(strings.TrimSpace(parent))
		}
	case a.open && text != "":
		d.addParent(text)
	default:
		a.open = false
	}
}

func (d *declaration) addParent(text string) {
	name, _, _ := strings.Cut(text, "[")
	switch {
	case strings.HasPrefix(text, "-r"), strings.HasSuffix(text, ")"):
		// "-r requirements.in" or "project (pyproject.toml)".
		d.direct = true
	case pep508.ValidName(name):
		d.parents = append(d.parents, ecosystem.PyPI.Normalize(name))
	}
}

// isAnnotated reports whether the declarations are a compiler's output whose
// header was removed: none is a range, and the comments link them up.
func isAnnotated(declarations []declaration) bool {
	names := map[string]bool{}
	for _, d := range declarations {
		if _, pinned := d.pin(); !pinned && !d.origin.isSet() {
			return false
		}
		names[d.Name] = true
	}
	return slices.ContainsFunc(declarations, func(d declaration) bool {
		return d.direct || slices.ContainsFunc(d.parents, func(parent string) bool { return names[parent] })
	})
}
