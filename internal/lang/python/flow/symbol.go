package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
)

// A Symbol is a definition in a dependency.
type Symbol struct {
	module *module
	// name is qualified within the module, and empty for the module itself.
	name string
	kind symbolKind
}

type symbolKind uint8

const (
	moduleSymbol symbolKind = iota
	functionSymbol
	classSymbol
	variableSymbol
)

func (sym Symbol) String() string { return strings.TrimSuffix(sym.module.Name+"."+sym.name, ".") }

// IsModule reports whether the symbol is a whole module.
func (sym Symbol) IsModule() bool { return sym.kind == moduleSymbol }

// maxAliases bounds the chain of re-exports and base classes that a name is
// followed through.
const maxAliases = 24

// Resolve returns the definitions that a dotted name can mean, through re-exports,
// aliases and inheritance, whether or not their modules are loaded. It returns
// none if the installed release has no such name.
func (s *Solver) Resolve(dotted string) []Symbol {
	parts := strings.Split(strings.TrimSuffix(strings.ReplaceAll(dotted, ":", "."), "()"), ".")
	top := s.program.Installed(parts[0])
	if top == nil {
		return nil
	}
	r := resolver{Solver: s, seen: map[Symbol]bool{}}
	found := []Symbol{{module: s.module(top)}}
	for _, part := range parts[1:] {
		found = r.members(found, part)
	}
	// "from .tqdm import tqdm" gives one name to a module and to what it defines.
	if slices.ContainsFunc(found, func(sym Symbol) bool { return !sym.IsModule() }) {
		found = slices.DeleteFunc(found, Symbol.IsModule)
	}
	return found
}

// ResolveModule returns the module of that name, or nothing.
func (s *Solver) ResolveModule(dotted string) []Symbol {
	if pm, rest := s.program.Locate(dotted); pm != nil && len(rest) == 0 {
		return []Symbol{{module: s.module(pm)}}
	}
	return nil
}

// ResolveWithin returns the definitions in a distribution whose qualified name
// ends as a partial name such as "Session.send" does.
func (s *Solver) ResolveWithin(o *program.Owner, partial string) []Symbol {
	var found []Symbol
	for _, file := range o.Dist.Files {
		if !program.IsSource(file) {
			continue
		}
		pm, _ := s.program.Locate(strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", "."))
		if pm == nil {
			continue
		}
		m := s.module(pm)
		keep := func(name string, kind symbolKind) {
			if sym := (Symbol{m, name, kind}); strings.HasSuffix("."+sym.String(), "."+partial) {
				found = append(found, sym)
			}
		}
		for _, f := range m.code.Funcs[1:] {
			keep(f.Name, functionSymbol)
		}
		for _, c := range m.code.Classes {
			keep(c.Name, classSymbol)
		}
	}
	return found
}

// Bases returns the classes that a class, or the class of a member, inherits from.
func (s *Solver) Bases(sym Symbol) []Symbol {
	r := resolver{Solver: s, seen: map[Symbol]bool{}}
	var bases []Symbol
	for _, in := range sym.module.code.Funcs[0].Code {
		if in.Op != summary.MakeClass || !strings.HasPrefix(sym.name+".", sym.module.code.Classes[in.B].Name+".") {
			continue
		}
		for _, base := range in.Args {
			bases = append(bases, r.register(sym.module, base.Reg)...)
		}
	}
	return slices.DeleteFunc(bases, func(base Symbol) bool { return base.kind != classSymbol || base.module.owner != sym.module.owner })
}

// A resolver follows names by reading module bodies, without running them.
type resolver struct {
	*Solver
	// seen holds the names being followed, to stop at a cycle.
	seen map[Symbol]bool
}

func (r resolver) members(parents []Symbol, name string) []Symbol {
	var found []Symbol
	for _, parent := range parents {
		key := Symbol{parent.module, strings.TrimPrefix(parent.name+"."+name, "."), variableSymbol}
		if r.seen[key] || len(r.seen) > maxAliases {
			continue
		}
		r.seen[key] = true
		var defined []Symbol
		switch parent.kind {
		case moduleSymbol:
			defined = r.global(parent.module, name)
		case classSymbol:
			defined = r.member(parent, name)
		}
		delete(r.seen, key)
		for _, sym := range defined {
			if !slices.Contains(found, sym) {
				found = append(found, sym)
			}
		}
	}
	return found
}

// defined returns the functions and classes that have a qualified name.
func defined(m *module, name string) []Symbol {
	var found []Symbol
	if slices.ContainsFunc(m.code.Funcs[1:], func(f summary.Func) bool { return f.Name == name }) {
		found = append(found, Symbol{m, name, functionSymbol})
	}
	if slices.ContainsFunc(m.code.Classes, func(c summary.Class) bool { return c.Name == name }) {
		found = append(found, Symbol{m, name, classSymbol})
	}
	return found
}

func (r resolver) global(m *module, name string) []Symbol {
	found := defined(m, name)
	if _, bound := m.bindings[name]; bound && len(found) == 0 {
		computed := false
		for _, in := range m.code.Funcs[0].Code {
			if in.Op == summary.SetGlobal && in.Name == name {
				aliases := r.register(m, in.A)
				found, computed = append(found, aliases...), computed || len(aliases) == 0
			}
		}
		if computed || len(found) == 0 {
			found = append(found, Symbol{m, name, variableSymbol})
		}
	}
	if child := m.Child(name); child != nil {
		found = append(found, Symbol{module: r.module(child)})
	}
	for _, star := range m.stars {
		if star != nil && len(found) == 0 && star.exports(name, nil) {
			found = append(found, r.members([]Symbol{{module: star}}, name)...)
		}
	}
	return found
}

func (r resolver) member(class Symbol, name string) []Symbol {
	m, qualified := class.module, class.name+"."+name
	found := defined(m, qualified)
	if len(found) > 0 {
		return found
	}
	for _, in := range m.code.Funcs[0].Code {
		if in.Op != summary.MakeClass || m.code.Classes[in.B].Name != class.name {
			continue
		}
		def := m.code.Classes[in.B]
		if i := slices.IndexFunc(def.Members, func(b summary.Binding) bool { return b.Name == name }); i >= 0 {
			found = append(found, Symbol{m, qualified, variableSymbol})
			continue
		}
		for _, base := range in.Args {
			found = append(found, r.members(r.register(m, base.Reg), name)...)
		}
	}
	return found
}

// register returns the definitions that a temporary of a module's body names.
func (r resolver) register(m *module, reg summary.Reg) []Symbol {
	for _, in := range m.code.Funcs[0].Code {
		if in.Dst != reg || reg < summary.FirstParam {
			continue
		}
		switch in.Op {
		case summary.Global:
			return r.members([]Symbol{{module: m}}, in.Name)
		case summary.Attr:
			return r.members(r.register(m, in.A), in.Name)
		case summary.Item:
			return slices.DeleteFunc(r.register(m, in.A), func(sym Symbol) bool { return sym.kind != classSymbol })
		case summary.Import:
			var modules []Symbol
			found, _ := r.find(m, in.Name)
			for _, pm := range found {
				modules = append(modules, Symbol{module: r.module(pm)})
			}
			return modules
		}
	}
	return nil
}
