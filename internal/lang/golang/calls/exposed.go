package calls

import (
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"salve/internal/lang/golang/origins"
)

// An exposure is the types and functions that some code gets hold of without
// naming them: those in an interface or a reflect.Value, and their parts.
type exposure struct {
	*flows
	types []*shape
	funcs []*ssa.Function
	// parts is set once the code is seen to look into fields and elements, and results
	// once it uses what methods return.
	parts, results bool

	known    origins.Seen
	followed map[*origins.Set]bool
	// opened counts the types whose parts have been added, and called the functions whose results have.
	opened, called int
}

func (f *flows) newExposure() *exposure {
	return &exposure{flows: f, followed: map[*origins.Set]bool{}}
}

// follow adds what a value or a field may hold.
func (e *exposure) follow(from any) { e.addAll(e.heldBy(from)) }

func (e *exposure) addAll(held *origins.Set) {
	if e.followed[held] {
		return
	}
	e.followed[held] = true
	for origin := range e.known.AddAll(held) {
		switch content := e.contents[origin].(type) {
		case *shape:
			e.types = append(e.types, content)
		case *ssa.Function:
			e.funcs = append(e.funcs, content)
		default:
			e.parts, e.results = e.parts || origin == partsTaken, e.results || origin == resultsTaken
		}
	}
}

// add takes nil for an interface.
func (e *exposure) add(s *shape) {
	if s != nil && e.known.Add(s.origin) {
		e.types = append(e.types, s)
	}
}

// methods returns the exported methods that are wanted, of all that is exposed.
func (e *exposure) methods(wanted func(receiver types.Type, name string) bool) (found []*ssa.Function) {
	for ; e.opened < len(e.types) && e.ctx.Err() == nil; e.opened++ {
		s := e.types[e.opened]
		if e.parts || e.results {
			e.open(s)
		}
		for i := range e.exportedOf(s) {
			m := &s.exported[i]
			if !wanted(s.pointer, m.name) {
				continue
			}
			if m.fn == nil {
				if m.fn = e.ssa.MethodValue(m.selection); m.fn == nil {
					continue
				}
			}
			if found = append(found, m.fn); e.results {
				e.openResults(e.ssa.FuncValue(m.selection.Obj().(*types.Func).Origin()), m.fn.Signature)
			}
		}
	}
	return found
}

// open adds the parts of a type that reflection can use.
func (e *exposure) open(s *shape) {
	for _, part := range e.partsOf(s) {
		if e.add(part.shape); part.held != nil {
			e.addAll(part.held)
		}
	}
	if signature, ok := s.Underlying().(*types.Signature); ok && e.results {
		e.openResults(nil, signature)
		for ; e.called < len(e.funcs); e.called++ {
			e.openResults(e.funcs[e.called], e.funcs[e.called].Signature)
		}
	}
}

func (e *exposure) openResults(fn *ssa.Function, signature *types.Signature) {
	if signature.Results().Len() == 0 {
		return
	}
	// A second result is an error.
	result := signature.Results().At(0).Type()
	if e.add(e.shapeOf(result)); fn != nil && hidesType(result, 0) {
		for ret := range returns(fn) {
			e.follow(ret.Results[0])
		}
	}
}

// A shape is a concrete type, whatever the pointers before it, with what reflection finds in it.
type shape struct {
	types.Type
	origin int32
	// These are nil until they are asked for.
	pointer  types.Type
	exported []exportedMethod
	parts    []part
}

type exportedMethod struct {
	name      string
	selection *types.Selection
	fn        *ssa.Function
}

// A part is a field, a key or an element. held is set for a field.
type part struct {
	shape *shape
	held  *origins.Set
}

// shapeOf returns nil for an interface.
func (f *flows) shapeOf(t types.Type) *shape {
	for range 4 {
		if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
			t = pointer.Elem()
		}
	}
	if t = types.Unalias(t); types.IsInterface(t) {
		return nil
	}
	s, _ := f.shapes.At(t).(*shape)
	if s == nil {
		s = &shape{Type: t, origin: int32(len(f.contents))}
		f.contents = append(f.contents, s)
		f.shapes.Set(t, s)
	}
	return s
}

func (f *flows) exportedOf(s *shape) []exportedMethod {
	if s.pointer == nil {
		s.pointer = types.NewPointer(s.Type)
		for selection := range f.ssa.MethodSets.MethodSet(s.pointer).Methods() {
			if name := selection.Obj().Name(); token.IsExported(name) {
				s.exported = append(s.exported, exportedMethod{name: name, selection: selection})
			}
		}
	}
	return s.exported
}

func (f *flows) partsOf(s *shape) []part {
	if s.parts != nil {
		return s.parts
	}
	s.parts = []part{}
	switch t := s.Underlying().(type) {
	case *types.Struct:
		for field := range t.Fields() {
			if !field.Exported() && !field.Embedded() {
				continue
			}
			p := part{shape: f.shapeOf(field.Type())}
			if hidesType(field.Type(), 0) {
				p.held = f.heldBy(field.Origin())
			}
			s.parts = append(s.parts, p)
		}
	case *types.Map:
		s.parts = []part{{shape: f.shapeOf(t.Key())}, {shape: f.shapeOf(t.Elem())}}
	case interface{ Elem() types.Type }:
		s.parts = []part{{shape: f.shapeOf(t.Elem())}}
	}
	return s.parts
}
