package apichange

import (
	"context"
	"slices"
	"strings"

	"salve/internal/lang/javascript/summary"
)

// maxWork bounds the steps that one solver takes, over all of its passes.
const maxWork = 5_000_000

// A module is one file, with what its registers hold.
type module struct {
	*summary.Module
	file      string
	registers []set
	// self is the object "module", and namespace what an import of the file gives.
	self, namespace *object
	// created has the object that each step makes, and links the file that it loads, or nil.
	created map[*summary.Op]*object
	links   map[*summary.Op]*module
}

// A solver is a points-to analysis that passes over all steps until nothing grows. Unlike
// that of triage, it has to show that a property is absent, so whatever it does not
// follow opens the objects involved.
type solver struct {
	heap
	// link returns what a Require or Import step gives.
	link    func(from *module, op *summary.Op) set
	modules []*module
	// require is the function of that name.
	require *object
	// strays are the names that are stored in objects which were not followed.
	strays map[string]bool
	steps  int
}

func newSolver(link func(*module, *summary.Op) set) *solver {
	return &solver{link: link, require: &object{open: true}, strays: map[string]bool{}}
}

func (s *solver) addModule(file string, code *summary.Module) *module {
	m := &module{Module: code, file: file, registers: make([]set, code.Registers), self: &object{}, namespace: &object{}, created: map[*summary.Op]*object{}, links: map[*summary.Op]*module{}}
	exports := &object{}
	m.registers[summary.Unknown], m.registers[summary.Primitive] = unknown, unknown
	m.registers[summary.ModuleReg], m.registers[summary.ExportsReg], m.registers[summary.RequireReg] = only(m.self), only(exports), only(s.require)
	s.store(m.self, "exports", only(exports))
	for _, f := range code.Functions {
		// Any function may be called from outside.
		for _, r := range append(slices.Clone(f.Params), f.Rest, f.Arguments) {
			s.write(m, r, unknown)
		}
	}
	s.modules = append(s.modules, m)
	return m
}

// exports returns what requiring a module gives, or with imported set, importing it.
func (s *solver) exports(m *module, imported bool) set {
	values, _ := lookUp(only(m.self), "exports")
	if !imported || m.ESM {
		return values
	}
	// The default export is the whole, or with a compiler's interop, its "default".
	s.add(&m.namespace.bases, values)
	s.store(m.namespace, "default", values)
	return only(m.namespace)
}

// solve reports whether it came to an end.
func (s *solver) solve(ctx context.Context) bool {
	if !s.grew {
		return true
	}
	for s.grew {
		if s.steps > maxWork || ctx.Err() != nil {
			return false
		}
		s.grew = false
		s.each(s.step)
	}
	s.each(func(m *module, op *summary.Op) {
		if into := m.registers[op.X]; slices.Contains(definitions, op.Kind) && op.Name.Exact && (into.unknown || len(into.objects) == 0) {
			s.strays[op.Name.Prefix] = true
		}
	})
	return true
}

var definitions = []summary.Kind{summary.Store, summary.Getter, summary.Setter}

// each also visits the modules that are added meanwhile.
func (s *solver) each(visit func(*module, *summary.Op)) {
	for i := 0; i < len(s.modules); i++ {
		for _, f := range s.modules[i].Functions {
			for j := range f.Ops {
				visit(s.modules[i], &f.Ops[j])
			}
		}
	}
}

func (s *solver) write(m *module, r summary.Reg, values set) {
	if r > summary.Primitive {
		s.add(&m.registers[r], values)
	}
}

func (s *solver) step(m *module, op *summary.Op) {
	s.steps++
	x, y := m.registers[op.X], m.registers[op.Y]
	switch op.Kind {
	case summary.Copy, summary.Await:
		s.write(m, op.Dst, x)
	case summary.Closure, summary.Object:
		s.write(m, op.Dst, only(s.create(m, op)))
	case summary.Load:
		s.write(m, op.Dst, s.load(x, op.Name))
	case summary.Store, summary.Setter:
		s.define(x, op.Name, y, y)
	case summary.Getter:
		s.define(x, op.Name, s.call(y, x, nil, nil), y)
	case summary.Spread, summary.Inherit:
		for _, o := range x.objects {
			s.add(&o.bases, y)
		}
		if x.unknown {
			s.escape(y)
		}
	case summary.Escape:
		s.escape(x)
	case summary.Call:
		if slices.Contains(x.objects, s.require) {
			if op.X != summary.RequireReg { // by its own name, it has a Require step too
				s.write(m, op.Dst, s.link(m, op))
			}
			return
		}
		s.write(m, op.Dst, s.call(x, y, m, op.Call))
	case summary.Method:
		s.write(m, op.Dst, s.call(s.load(x, op.Name), x, m, op.Call))
	case summary.New:
		made := s.instances(x)
		x.objects = slices.DeleteFunc(slices.Clone(x.objects), func(o *object) bool { return o.origin != nil })
		s.write(m, op.Dst, made.union(s.call(x, made, m, op.Call)))
	case summary.Require, summary.Import:
		s.write(m, op.Dst, s.link(m, op))
	case summary.Print:
	default:
		s.write(m, op.Dst, unknown)
	}
}

func (s *solver) create(m *module, op *summary.Op) *object {
	if m.created[op] == nil {
		o := &object{}
		if m.created[op] = o; op.Kind == summary.Closure {
			o.function, o.module = &m.Functions[op.Function], m
			s.store(o, "prototype", only(&object{}))
		}
	}
	return m.created[op]
}

func (s *solver) load(from set, name summary.Pattern) set {
	if !name.Exact {
		for _, o := range from.objects {
			s.escapeProperties(o)
		}
		return unknown
	}
	values, defined := lookUp(from, name.Prefix)
	values.unknown = values.unknown || !defined && len(from.objects) > 0 && builtIn[name.Prefix]
	for _, o := range from.objects {
		if o.origin != nil {
			values = values.union(o.origin.follow(name.Prefix))
		}
	}
	return values
}

// define gives objects a property. They are the "this" of the functions among its members.
func (s *solver) define(into set, name summary.Pattern, values, members set) {
	if into.unknown || !name.Exact {
		s.escape(values)
	}
	for _, o := range into.objects {
		if name.Exact {
			s.store(o, name.Prefix, values)
		} else {
			s.open(o)
		}
	}
	for _, f := range members.objects {
		if f.function != nil && !isConstructor(f.function) {
			s.write(f.module, f.function.This, set{objects: into.objects})
		}
	}
}

// isConstructor goes by the custom of a capital letter.
func isConstructor(f *summary.Function) bool {
	name := f.Name[strings.LastIndexByte(f.Name, '.')+1:]
	return name != "" && 'A' <= name[0] && name[0] <= 'Z'
}

// call passes the arguments, which are in m's registers and may be nil, and returns the results.
func (s *solver) call(callees, this set, m *module, arguments *summary.Arguments) set {
	results, lost := set{unknown: callees.unknown}, callees.unknown
	for _, o := range callees.objects {
		f := o.function
		if o.origin != nil {
			results = results.union(o.origin.follow(callStep))
		}
		if f == nil {
			continue
		}
		s.write(o.module, f.This, set{objects: this.objects})
		if results = results.union(o.module.registers[f.Result]); f.Generator {
			results.unknown = true
		}
		lost = lost || f.Rest != summary.None || f.Arguments != summary.None
		for i := 0; arguments != nil && i < min(len(f.Params), len(arguments.Regs)); i++ {
			s.write(o.module, f.Params[i], m.registers[arguments.Regs[i]])
		}
	}
	if lost && arguments != nil {
		for _, r := range arguments.Regs {
			s.escape(m.registers[r])
		}
	}
	return results
}

// instances returns what "new" makes of the constructors, apart from what they return.
func (s *solver) instances(constructors set) set {
	made := set{unknown: constructors.unknown}
	for _, o := range constructors.objects {
		if o.origin != nil {
			made = made.union(o.origin.follow(newStep))
		}
		if o.function == nil {
			continue
		}
		if o.instance == nil {
			o.instance = &object{}
		}
		s.add(&o.instance.bases, *o.properties["prototype"])
		s.write(o.module, o.function.This, only(o.instance))
		made = made.union(only(o.instance))
	}
	return made
}

// builtIn has the properties that the language gives to objects, functions and promises.
var builtIn = map[string]bool{
	"apply": true, "bind": true, "call": true, "catch": true, "constructor": true, "finally": true, "hasOwnProperty": true, "isPrototypeOf": true,
	"length": true, "name": true, "propertyIsEnumerable": true, "prototype": true, "then": true, "toLocaleString": true, "toString": true,
	"valueOf": true, "__proto__": true, "__esModule": true, summary.SymbolKey: true,
}
