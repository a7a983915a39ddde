package flow

import (
	"slices"

	"salve/internal/reach/shortest"
)

// exposeMatching lets every attribute of v that fits a pattern escape.
func (s *Solver) exposeMatching(v *value, text string, at site) {
	switch v.kind {
	case unknownValue:
		s.opensLookups(at)
	case nativeValue:
		s.useNative(v)
	case superValue:
		s.exposeMatching(v.instance, text, at)
	case moduleValue:
		s.exposeModule(v.module, text, at)
	case classValue, instanceValue:
		if v.kind == classValue {
			s.escape(v, at)
		}
		s.whenFinished(v.class, func() { s.exposeClass(v.class, text, at) })
	}
}

func (s *Solver) exposeClass(c *class, text string, at site) {
	if junction, known := c.exposures[text]; known {
		s.link(at.as(direct), junction)
		return
	}
	if c.exposures == nil {
		c.exposures = map[string]shortest.Node{}
	}
	if c.defines("__getattr__") || c.unplaced {
		s.usePattern(pattern{text, at, c.frame.module.owner})
	}
	at = s.junction(at)
	c.exposures[text] = at.node
	for _, name := range slices.Concat(c.attributeNames(), c.addedNames()) {
		if matches(text, name) && (text != anyName || !isSpecial(name)) {
			s.escapeAttribute(c, name, at)
		}
	}
}

// exposeData lets every attribute of an instance but its methods escape.
func (s *Solver) exposeData(c *class, at site) {
	if c.dataExposed {
		return
	}
	c.dataExposed = true
	if c.defines("__getattr__") || c.unplaced {
		s.opensLookups(at)
	}
	for _, name := range slices.Concat(c.attributeNames(), c.addedNames()) {
		s.watch(s.instanceAttribute(c, name), func(v *value) {
			if (shape{}).reaches(v) {
				s.escape(v, at)
			}
		})
	}
}

func (s *Solver) exposeModule(m *module, text string, at site) {
	if text == anyName {
		if m.exposed {
			return
		}
		m.exposed = true
	}
	if m.native != nil {
		s.useNative(m.native)
	}
	if _, lazy := m.bindings["__getattr__"]; lazy {
		s.escapeAll(s.global(m, "__getattr__"), at)
	}
	for _, name := range m.variableNames() {
		if matches(text, name) {
			s.escapeAll(s.global(m, name), at)
		}
	}
}

// exposeNamespace handles vars(v) and v.__dict__.
func (s *Solver) exposeNamespace(v *value, at site) {
	at = at.as(byLookup)
	switch {
	case v.frame != nil:
	case v.kind != instanceValue:
		s.exposeMatching(v, anyName, at)
		s.opensStores(at)
	default:
		c := v.class
		s.whenFinished(c, func() {
			s.openFields(c)
			for _, ancestor := range c.lineage {
				for _, name := range ancestor.def.Fields {
					s.escapeAll(s.field(c, name), at)
				}
			}
		})
	}
}
