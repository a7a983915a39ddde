package flow

import (
	"slices"

	"salve/internal/reach/javascript/program"
	"salve/internal/reach/javascript/summary"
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
	// Arguments are nil unless the call is written out.
	Arguments *summary.Arguments

	handle  *handle
	members []string
	at      site
	phase   Phase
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
	var use Use
	if c.op != nil {
		use.Arguments = c.op.Call
	}
	s.record(o.handle, use, c.at)
	return o.handle.result
}

func (s *Solver) record(h *handle, use Use, at site) {
	if !use.Returned {
		use.members, use.Returned = h.members, h.returned
	}
	use.handle, use.at, use.phase = h, at, s.phase
	s.uses[h.from.Package] = append(s.uses[h.from.Package], use)
}

// path spells what is used: the entry's segments, then the members.
func (use Use) path() []string {
	entry := use.handle.entry
	if summary.IsCode(entry) {
		entry = program.ModuleName("", entry)
	}
	return append(segments(entry), use.members...)
}

// matches reports whether a use may be of the export that parts spell. A package
// often offers one function in several places, so the parts may be only the last.
func (s *Solver) matches(use Use, parts []string) bool {
	path := use.path()
	switch {
	case use.Returned && use.Escaped:
		return false
	case use.Returned:
		return len(parts) > 0 && use.members[0] == parts[len(parts)-1]
	case len(parts) == 0:
		return len(use.members) == 0
	}
	for start := range path {
		rest := path[start:]
		if common := min(len(rest), len(parts)); slices.Equal(rest[:common], parts[:common]) && (common == len(parts) || use.Escaped) {
			return true
		}
	}
	if !use.Escaped || len(use.members) > 0 {
		return false
	}
	// An entry such as lodash/fp holds the function, where lodash/get does not.
	return use.handle.entry == "" || slices.ContainsFunc(use.handle.from.exports.objects, func(o *object) bool {
		return o == s.unknown || o.dynamic || o.sources != nil && len(o.sources.objects) > 0 || len(s.peek([]*object{o}, parts[0])) > 0
	})
}
