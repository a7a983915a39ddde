package flow

// loadSpecial reads the attributes that Python itself gives to objects, and
// reports whether name is one.
func (s *Solver) loadSpecial(at site, v *value, name string, result Var) bool {
	switch name {
	case "__name__", "__qualname__", "__module__", "__doc__":
		if v.kind == instanceValue || v.kind == superValue {
			return false
		}
		s.add(result, s.scalar)
	case "__class__":
		if v.kind == instanceValue {
			s.add(result, v.class.value)
		} else {
			s.add(result, s.unknown)
		}
	case "__new__":
		if v.kind == classValue {
			s.whenFinished(v.class, func() {
				if v.class.defines(name) {
					s.loadMember(at, v, name, result)
				} else {
					s.add(result, s.external("builtins.object.__new__"))
				}
			})
			return true
		}
		return false
	case "__self__":
		if v.frame != nil {
			s.escapeAll(s.self(v.frame), at)
		}
		s.add(result, s.unknown)
	case "__annotations__", "__defaults__", "__kwdefaults__":
		s.exposeSignature(v, at)
		s.add(result, s.unknown)
	case "__globals__":
		s.exposeMatching(s.moduleOf(v), anyName, at.as(byLookup))
		s.add(result, s.data)
	case "__dict__":
		s.exposeNamespace(v, at)
		s.add(result, s.data)
	case "__subclasses__":
		s.findSubclasses(v, at)
		s.add(result, s.unknown)
	case "__bases__", "__mro__", "__base__", "mro":
		if v.kind == classValue {
			s.whenFinished(v.class, func() {
				for _, ancestor := range v.class.lineage {
					s.escape(ancestor.value, at)
				}
			})
		}
		s.add(result, s.unknown)
		return v.kind == classValue || name != "mro"
	case "__path__", "__file__":
		if v.kind == moduleValue || v.kind == unknownValue {
			s.revealsFolder(s.nodes[at.node].module, v.module, name, at)
		}
		return false
	case "__func__", "__wrapped__", "__get__", "__call__", "__code__":
		if v.frame != nil {
			s.escape(v.frame.form(functionValue), at)
		}
		if v.frame != nil && name == "__wrapped__" {
			for _, wrapped := range v.frame.parent.wrapped {
				s.escapeAll(wrapped, at)
			}
		}
		return false
	default:
		return false
	}
	return true
}

// moduleOf returns the module that defines a function or a class, or else the
// unknown value.
func (s *Solver) moduleOf(v *value) *value {
	switch {
	case v.frame != nil:
		return v.frame.module.value
	case v.class != nil || v.kind == moduleValue:
		return v.home().value
	}
	return s.unknown
}

// exposeSignature lets the annotations and the defaults of a definition escape.
func (s *Solver) exposeSignature(v *value, at site) {
	switch {
	case v.frame != nil:
		s.useTypes(v.frame.module, v.frame.def.Types, at)
		s.escapeArguments(v.frame.parent, v.frame.made.Args, at)
	case v.class != nil:
		s.useTypes(v.class.frame.module, v.class.def.Types, at)
	}
}
