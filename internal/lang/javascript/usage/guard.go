package usage

import (
	"regexp"
	"slices"
)

// allowList matches the functions by which code tests whether a value is one that it allows.
var allowList = regexp.MustCompile(`^(includes|has|indexOf|test|hasOwn|hasOwnProperty|is(Valid|Allowed|Safe|Supported|In)\w*)$`)

// isTested reports whether a variable of the project's holds a value that the project also tests in a way that
// may keep an attack out. Nothing says which branch it is then used in, so it shows no attack.
func (u *unit) isTested(v Var, asked mode, sink *call) bool {
	if !u.pkg.IsProject() {
		return false
	}
	if u.tested == nil {
		u.tested = map[*value][]*call{}
		for _, c := range u.calls {
			if name := c.name; allowList.MatchString(name) || name == "" && allowList.MatchString(u.loadedName(c.callee)) {
				for _, tested := range u.valuesOf(c.argument(0)) {
					if tested.kind == node && tested.step != "" {
						u.tested[tested] = append(u.tested[tested], c)
					}
				}
			}
		}
	}
	return slices.ContainsFunc(u.valuesOf(v), func(held *value) bool {
		return slices.ContainsFunc(u.tested[held], func(c *call) bool { return c != sink }) || asked == objectPart && held.typeTested
	})
}
