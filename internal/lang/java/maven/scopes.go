package maven

import "slices"

// width orders the scopes. One that Maven does not know is as wide as "runtime".
func width(scope string) int {
	if at := slices.Index([]string{"", "test", "system", "provided", "runtime", "compile"}, scope); at >= 0 {
		return at
	}
	return width("runtime")
}

// settleScopes gives each node its scope in the whole graph: that of its direct
// declaration, or else the widest that any request for it comes to.
func settleScopes(nodes []*Node) {
	var open []*Node
	for _, n := range nodes {
		direct := slices.IndexFunc(n.requests, func(e *edge) bool { return e.from == nil })
		if direct >= 0 {
			n.Scope = n.requests[direct].Scope
		} else if n.Scope != "system" {
			n.Scope, open = "", append(open, n)
		}
	}
	for widened := true; widened; {
		widened = false
		for _, n := range open {
			for _, e := range n.requests {
				if scope := e.derivedScope(); width(scope) > width(n.Scope) {
					n.Scope, widened = scope, true
				}
			}
		}
	}
}

func (e *edge) derivedScope() string {
	switch {
	case e.fixedScope || e.from.Scope == "compile":
		return e.Scope
	case e.from.Scope == "system":
		return "provided"
	}
	return e.from.Scope
}
