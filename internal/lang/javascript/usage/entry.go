package usage

import (
	"cmp"
	"slices"

	"salve/internal/lang/javascript/framework"
	"salve/internal/vuln"
)

// publicAPI is the kind of a library's entry points.
const publicAPI = "export"

// An entry is a place at which an attacker can make code run.
type entry struct {
	framework.Entry
	model *framework.Model
	// from is the node that its handlers' parameters come from.
	from  *value
	label string
	at    site
	// validated is set if a schema is checked first, which may let no object through.
	validated bool
	// call registers it, if anything does.
	call *call
}

// inDevelopment reports whether an entry point seems to exist only in that mode: it is registered
// there, or its router is mounted only there or nowhere.
func (e *entry) inDevelopment() bool {
	if e.call == nil || e.call.inDevelopment {
		return e.call != nil
	}
	u := e.at.module().unit
	u.index()
	for v := e.call.nodes[0]; v != nil; v = v.parent {
		mounts := slices.DeleteFunc(slices.Clone(v.handed), func(h handing) bool { return h.route == nil })
		unmounted := v.call != nil && v.parent.step == "Router" && len(v.handed)+len(v.lost)+len(v.results) == 0 && v.children["routes"] == nil && !u.importsUnseen &&
			len(u.named["readdirSync"]) == 0 && slices.ContainsFunc(u.entries, func(other *entry) bool { return other.at.module() != e.at.module() })
		if unmounted || len(mounts) > 0 && !slices.ContainsFunc(mounts, func(h handing) bool { return !h.inDevelopment }) {
			return true
		}
	}
	return false
}

func (e *entry) evidence() vuln.Evidence {
	step := e.at.evidence(e.label)
	step.EntryPoint = true
	return step
}

// role returns that of a handler's parameter.
func (e *entry) role(f *function, index int) framework.Role {
	// Express tells a handler of errors by its four parameters.
	if len(e.Params) == 1 && len(f.params) == 4 && e.model.NestedQuery && f.Name != "use" {
		index--
	}
	if index < 0 || index >= len(e.Params) {
		return ""
	}
	return e.Params[index]
}

// findEntries adds those that the values found so far show. It may be called again.
func (u *unit) findEntries() {
	for _, c := range slices.Clone(u.calls) {
		u.findRoute(c)
	}
	if u.pkg.IsProject() && !u.isBuild {
		u.findDecorated()
		u.findExported()
		u.analysis.isService = slices.ContainsFunc(u.entries, func(e *entry) bool { return e.Kind != publicAPI })
	}
}

// addEntry returns an entry point, which is new unless one has its place and label.
func (u *unit) addEntry(e *entry) *entry {
	key := entryKey{e.at, e.label}
	if u.entryAt[key] == nil {
		u.entries, u.entryAt = append(u.entries, e), put(u.entryAt, key, e)
	}
	return u.entryAt[key]
}

type entryKey struct {
	at    site
	label string
}

func (u *unit) register(f *function, e *entry) {
	if !slices.Contains(f.entries, e) {
		f.entries = append(f.entries, e)
		u.give(f, e.from)
	}
}

// frameworkNode returns a node for what a framework hands to the handlers in a module.
func (m *module) frameworkNode(model *framework.Model, pkg string) *value {
	v := m.unit.newValue(node, m.function(0).start())
	v.origin = m.originNamed(cmp.Or(model.Wraps, pkg))
	return v
}
