package flow

import (
	"strings"

	"salve/internal/lang/python/summary"
)

// maxExternalDots bounds the paths of external values. Deeper ones are unknown.
const maxExternalDots = 3

func (s *Solver) external(path string) *value {
	v := s.externals[path]
	if v == nil {
		v = &value{kind: externalValue, path: path}
		s.externals[path] = v
	}
	return v
}

func (s *Solver) loadExternal(at site, v *value, name string, result Var) {
	path := v.path + "." + name
	if replaceable[path] || strings.Count(path, ".") > maxExternalDots {
		s.add(result, s.unknown)
		return
	}
	if rest, ok := strings.CutPrefix(path, "__builtin__."); ok {
		path = "builtins." + rest
	}
	if isStandard(path) {
		s.useStandard(path, at)
	}
	if trait := externalTraits[path]; trait != 0 {
		s.addTrait(s.nodes[at.node].module, trait, at)
	}
	s.add(result, s.external(path))
}

// escapeExternal handles a function of the standard library that is passed on,
// and so is called with arguments that are not seen.
func (s *Solver) escapeExternal(path string, at site) {
	switch behaviours[path] {
	case getsAttribute, makesGetter:
		s.opensLookups(at)
	case importsModule:
		s.addTrait(s.nodes[at.node].module, importsComputed, at)
	}
}

func (s *Solver) callExternal(c *call, path string) {
	at, first := c.site(), s.argument(c, 0)
	how := behaviours[path]
	if c.frame == nil && how != inspects && how != makesText && (len(c.given) > 0 || how < makesList) {
		// The other models read the call's instruction.
		s.escapeExternal(path, at)
		how = 0
	}
	switch how {
	case inspects:
		s.add(c.result, s.scalar)
	case makesText:
		// An object's __str__ may return any subclass of str.
		s.lendArguments(c)
		for _, kept := range []string{"file", "extra", ""} {
			s.escapeAll(s.keyword(c, kept), at.because(libraryCall))
		}
		s.add(c.result, s.declaredScalar)
	case makesList, makesDict, makesDefaultDict, chains, enumerates, zips, mapsItems, filters:
		s.makeContainer(c, how)
	case chooses:
		s.choose(c, path)
	case makesLogger:
		s.add(c.result, s.external(logger))
	case readsSignature:
		s.watch(first, func(v *value) { s.exposeSignature(v, at) })
		s.callLibrary(c)
	case findsModule:
		s.watch(first, func(v *value) { s.add(c.result, s.moduleOf(v)) })
	case makesData:
		s.loseArguments(c, libraryCall)
		s.add(c.result, s.data)
	case returnsFirst:
		s.Flow(first, c.result)
	case returnsSecond:
		s.Flow(s.argument(c, 1), c.result)
	case makesWrapper:
		c.frame.wrapped = append(c.frame.wrapped, first)
		s.add(c.result, s.external(passThrough))
	case mayMakeWrapper, makesDataclass:
		s.configurableDecorator(c, path)
	case makesStatic:
		s.wrap(c, first, staticMethod)
	case makesClassMethod:
		s.wrap(c, first, classMethod)
	case makesProperty:
		s.property(c)
	case returnsType:
		s.typeOf(c)
	case allocates:
		s.allocate(c)
	case getsAttribute:
		s.lookUp(c.frame, c.Instr, first, shapeOf(c.frame, c.Instr))
		s.Flow(s.argument(c, 2), c.result)
	case testsAttribute:
		s.lookUp(c.frame, &summary.Instr{Line: c.Line, Flags: c.Flags, Names: c.Names}, first, shape{})
		s.add(c.result, s.scalar)
	case makesTuple:
		s.loseArguments(c, libraryCall)
		s.add(c.result, s.external("collections.namedtuple()"))
	case makesGetter:
		s.lookUp(c.frame, c.Instr, s.unknownVar, anyShape)
		s.callLibrary(c)
	case setsAttribute:
		s.setComputed(c)
	case readsNamespace:
		s.Flow(s.loadAll(at, first, "__dict__"), c.result)
	case listsMembers:
		s.watch(first, func(v *value) { s.exposeMatching(v, anyName, at.as(byLookup)) })
		s.callLibrary(c)
	case importsModule:
		s.importComputed(c, path)
	case runsCode:
		s.runCode(c)
	case findsEntryPoints:
		s.loadEntryPoints(c)
		s.callLibrary(c)
	default:
		s.callLibrary(c)
	}
}

// configurableDecorator handles both @decorator and @decorator(options).
func (s *Solver) configurableDecorator(c *call, path string) {
	if len(c.Args) == 0 || c.Args[0].Kind != summary.Plain || c.Args[0].Reg < 0 {
		s.add(c.result, s.external(path))
		return
	}
	s.watch(s.argument(c, 0), func(v *value) {
		switch v.kind {
		case scalarValue, declaredScalar, dataValue:
			s.add(c.result, s.external(path))
		case classValue:
			s.whenFinished(v.class, func() {
				v.class.eachDescendant(func(d *class) {
					d.generated = true
					s.openFields(d)
				})
			})
			fallthrough
		default:
			s.add(c.result, v)
		}
	})
}

func (s *Solver) property(c *call) {
	for i, arg := range c.Args {
		given := s.reg(c.frame, arg.Reg)
		switch {
		case arg.Kind == summary.Plain && i == 0 || arg.Name == "fget":
			s.wrap(c, given, getterValue)
		case arg.Kind == summary.Plain && i < 3 || arg.Name == "fset" || arg.Name == "fdel":
			s.wrap(c, given, setterValue)
		case arg.Kind != summary.Plain && arg.Name == "":
			s.callLibrary(c)
		}
	}
}

func (s *Solver) typeOf(c *call) {
	if len(c.Args) != 1 {
		// The new class has its bases' methods, for any code to call.
		s.callLibrary(c)
		s.watch(s.argument(c, 2), func(namespace *value) { s.addNamespace(c, namespace) })
		return
	}
	s.Flow(s.loadAll(c.site(), s.argument(c, 0), "__class__"), c.result)
}

// addNamespace gives the bases in type(name, bases, namespace) the attributes of the new
// class. Their methods see those on self, where an instance of the base stands for the new class's.
func (s *Solver) addNamespace(c *call, namespace *value) {
	s.watch(s.itemsOf(c.site(), s.argument(c, 1)), func(base *value) {
		if base.kind == classValue {
			s.whenFinished(base.class, func() { s.openFields(base.class) })
		}
	})
	// A base that is not known has escaped.
	if dict := namespace.container; dict != nil {
		s.eachSlot(dict, func(key string, _ Var) { s.store(key) })
	}
}

// allocate handles object.__new__(cls), which makes an instance without __init__.
func (s *Solver) allocate(c *call) {
	if len(c.Args) > 1 {
		s.escapeArguments(c.frame, c.Args[1:], c.site())
	}
	s.watch(s.argument(c, 0), func(v *value) {
		if v.kind != classValue {
			s.add(c.result, s.unknown)
			return
		}
		s.whenFinished(v.class, func() {
			s.instantiate(v.class, c.site().as(direct))
			s.add(c.result, v.class.instance)
		})
	})
}
