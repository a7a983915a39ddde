package usage

import (
	"slices"
)

// A link is what a node has.
type link struct {
	// origin is nil if any caller may have given it.
	origin *origin
	// exported is set while no call lies between it and its import or the global object.
	exported bool
	// entry holds the steps of the path after the package's name, in a node of an import.
	entry []string
	// step leads to it from parent. A node of a parameter has neither, unless parent is the function that calls back.
	parent *value
	step   string
	// base is the nearest node that a call or a caller gives. All that lies below it shares its nodes by name.
	base     *value
	children map[string]*value
	below    map[string]*value
	order    []*value
	// call returns it, and results are what its own calls return.
	call    *call
	results []*value
	calls   []*call
	stores  []store
}

// maxExportDepth is the number of steps into a package's exports that are told apart.
const maxExportDepth = 4

// globalObjects are the names that the global object has for itself.
var globalObjects = words("window self global globalThis")

// member returns the node of a node's property.
func (u *unit) member(of *value, name string, at site) *value {
	switch {
	case name == "default" && of.exported, of == u.global && globalObjects[name]:
		return of
	case name == "prototype":
		return u.instance(of)
	case of.children[name] != nil:
		return of.children[name]
	}
	base := of.base
	if base == nil && (!of.exported || len(of.spelling()) > maxExportDepth) {
		base = of
	}
	var child *value
	if base != nil {
		child = base.below[name]
	}
	if child == nil {
		child = u.newValue(node, at)
		child.origin, child.exported, child.parent, child.step, child.base = of.origin, base == nil, of, name, base
		if u.named[name] = append(u.named[name], child); base != nil {
			base.below = put(base.below, name, child)
		}
	}
	of.children, of.order = put(of.children, name, child), append(of.order, child)
	return child
}

// spelling returns the steps by which a node was first reached.
func (v *value) spelling() []string {
	switch {
	case v.parent == nil:
		return slices.Clone(v.entry)
	case v.step == "":
		return v.parent.spelling()
	}
	return append(v.parent.spelling(), v.step)
}

// derive returns a new node that comes from another, by a step that may be empty.
func (u *unit) derive(from *value, step string, at site) *value {
	v := u.newValue(node, at)
	v.origin, v.parent, v.step = from.origin, from, step
	return v
}
