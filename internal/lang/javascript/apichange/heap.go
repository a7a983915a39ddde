package apichange

import (
	"slices"

	"salve/internal/lang/javascript/summary"
)

// maxValues bounds a set. The objects that do not fit are no longer followed.
const maxValues = 24

// A set is the values that a register or a property may hold.
type set struct {
	objects []*object
	// unknown is set if it may hold something else.
	unknown bool
}

var unknown = set{unknown: true}

func only(o *object) set { return set{objects: []*object{o}} }

func (s set) union(other set) set {
	all := set{slices.Clone(s.objects), s.unknown || other.unknown}
	for _, o := range other.objects {
		if !slices.Contains(all.objects, o) {
			all.objects = append(all.objects, o)
		}
	}
	return all
}

// An object stands for all that one place in the code creates.
type object struct {
	properties map[string]*set
	// bases are its prototypes, and the objects whose properties were copied to it.
	bases set
	// open is set if it may have more properties, and escaped if code that is not followed has it.
	// With exposed set, such code has the values of its properties.
	open, escaped, exposed bool

	// function and module are set for a function, and instance once it has one.
	function *summary.Function
	module   *module
	instance *object

	// origin is set for a value that a project gets from a dependency, of which nothing else is known.
	origin *origin
}

// A heap is the objects of one body of code. They only ever grow.
type heap struct {
	// grew is set by every change.
	grew bool
}

func (h *heap) add(into *set, values set) {
	if values.unknown && !into.unknown {
		into.unknown, h.grew = true, true
	}
	for _, o := range values.objects {
		switch {
		case slices.Contains(into.objects, o):
		case len(into.objects) == maxValues:
			h.add(into, unknown)
			h.escape(only(o))
		default:
			into.objects, h.grew = append(into.objects, o), true
		}
	}
}

func (h *heap) store(o *object, name string, values set) {
	if o.properties[name] == nil {
		if o.properties == nil {
			o.properties = map[string]*set{}
		}
		o.properties[name], h.grew = &set{}, true
	}
	if h.add(o.properties[name], values); o.exposed {
		h.escape(values)
	}
}

func (h *heap) open(o *object) {
	h.grew, o.open = h.grew || !o.open, true
}

// escape opens the objects, and all that can be had from them.
func (h *heap) escape(values set) {
	for _, o := range values.objects {
		if o.escaped {
			continue
		}
		o.escaped, o.open, h.grew = true, true, true
		h.escapeProperties(o)
		if o.function != nil {
			h.escape(o.module.registers[o.function.Result])
		}
	}
}

func (h *heap) escapeProperties(o *object) {
	if o.exposed {
		return
	}
	o.exposed = true
	for _, values := range o.properties {
		h.escape(*values)
	}
}

// lookUp returns what a property of the values may hold, and whether the code defines it
// at all. The result is unknown if code that was not followed may define it.
func lookUp(values set, name string) (result set, defined bool) {
	result.unknown = values.unknown
	for seen, i := slices.Clone(values.objects), 0; i < len(seen); i++ {
		o := seen[i]
		if own := o.properties[name]; own != nil {
			result, defined = result.union(*own), true
		}
		result.unknown = result.unknown || o.open || o.bases.unknown
		for _, base := range o.bases.objects {
			if !slices.Contains(seen, base) {
				seen = append(seen, base)
			}
		}
	}
	return result, defined
}
