package flow

import (
	"slices"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/reach"
)

// maxMembers is how deep into a package's exports a use is told apart.
const maxMembers = 3

// A handle travels with what one module imports from a package, and notes what
// is done to it. So a package's public functions are known by name, however it
// builds them.
type handle struct {
	from *module
	// importer is set where returned is.
	importer *program.Package
	// entry is the path after the package's name, and members the properties read since.
	entry   string
	members []string
	// returned is set for all that calls into the package give back.
	returned bool
	children map[string]*object
	result   *object
}

// A Use is something that code outside a package does with its exports.
type Use struct {
	// Escaped is set when the member, and all that is in it, may be called anywhere.
	Escaped bool
	// Returned is set when the member was read from something that the package
	// returned, or if Escaped is set too, when such a thing was lost sight of.
	Returned bool

	handle  *handle
	members []string
	at      site
	phase   reach.Phase
}

func (s *Solver) newHandle(from *module, importer *program.Package, entry string, at site) *object {
	h := &handle{from: from, entry: entry}
	h.result = &object{kind: handleKind, born: at, handle: &handle{from: from, importer: importer, entry: entry, returned: true}}
	return &object{kind: handleKind, born: at, handle: h}
}

func (s *Solver) member(o *object, name summary.Pattern, at site) *object {
	h := o.handle
	switch {
	case h.returned:
		if name.Exact && h.children[name.Prefix] == nil && at.function.module.Package != h.from.Package {
			h.child(name.Prefix, o)
			s.record(h, Use{Returned: true, members: []string{name.Prefix}}, at.because("it is looked up on something that the package returned"))
		}
		return o
	case !name.Exact:
		s.escape(o, at.because("a computed lookup may find it"))
		return h.result
	case name.Prefix == "default" || name.Prefix == "prototype" || len(h.members) == maxMembers:
		return o
	case h.children[name.Prefix] == nil:
		h.child(name.Prefix, &object{kind: handleKind, born: at, handle: &handle{
			from: h.from, entry: h.entry, members: append(slices.Clip(h.members), name.Prefix), result: h.result,
		}})
	}
	return h.children[name.Prefix]
}

func (h *handle) child(name string, o *object) {
	if h.children == nil {
		h.children = map[string]*object{}
	}
	h.children[name] = o
}

// callHandle returns the handle of the call's result.
func (s *Solver) callHandle(o *object, c *call) *object {
	if o.handle.returned {
		return o
	}
	s.record(o.handle, Use{}, c.at)
	return o.handle.result
}

func (s *Solver) record(h *handle, use Use, at site) {
	if !use.Returned {
		use.members, use.Returned = h.members, h.returned
	}
	use.handle, use.at, use.phase = h, at, s.phase
	s.uses[h.from.Package] = append(s.uses[h.from.Package], use)
}
