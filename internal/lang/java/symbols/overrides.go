package symbols

import (
	"slices"
	"strings"

	"salve/internal/lang/java/code"
	"salve/internal/reach/fixdiff"
)

var (
	// calledByJVM names the methods that run with no call in the code, or that any class may override.
	calledByJVM = strings.Fields("<clinit> readObject readObjectNoData readResolve writeObject writeReplace finalize clone equals hashCode toString")
	// withNoOtherMethods are the supertypes that are known to add nothing to those.
	withNoOtherMethods = []string{code.Object, "java.io.Serializable", "java.lang.Cloneable", "java.lang.Enum", "java.lang.Record"}
)

// withNewOverrides returns the classes that gained a method which runs though no caller
// changed. The flaw may be its absence, which no method of the earlier release would show.
func withNewOverrides(earlier *archive, before, after []*nest) (changed []fixdiff.Symbol) {
	for _, now := range after {
		for _, was := range before {
			for _, m := range now.methods {
				old := was.classes[m.class.Name]
				if old == nil || was.isLocal(old) || was.methods[old.Name+"."+m.signature()] != nil || was.folder != now.folder {
					continue
				}
				if runsUncalled(earlier, old, m) {
					changed = append(changed, fixdiff.Symbol{Name: old.Name, Kind: fixdiff.Class, Change: fixdiff.Modified})
				}
			}
		}
	}
	return changed
}

func runsUncalled(earlier *archive, c *class, m *method) bool {
	switch {
	case m.isHelper(), m.Flags.Has(code.Abstract), m.Name == code.Constructor, m.Flags.Has(code.Bridge) && m.callsSuper():
		return false
	case slices.Contains(calledByJVM, m.Name), slices.ContainsFunc(meaningful(m.Annotations), mayBeCallback):
		return true
	}
	return !m.Flags.Has(code.Static|code.Private) && inherits(earlier, c.Class, m, map[string]bool{})
}

// callsSuper is true of a bridge that only makes an inherited method public.
func (m *method) callsSuper() bool {
	return slices.ContainsFunc(parse(m.listing).code, func(in instruction) bool {
		return in.op == opInvokeSpecial && in.ref().Descriptor == m.Descriptor
	})
}

// mayBeCallback reports whether a framework may call a method for having this annotation.
func mayBeCallback(a code.Annotation) bool { return !strings.Contains(strings.ToLower(a.Type), "null") }

// inherits reports whether a supertype has the method, or may, as it is in another jar.
func inherits(a *archive, c *code.Class, m *method, seen map[string]bool) bool {
	for _, name := range append([]string{c.Super}, c.Interfaces...) {
		if name == "" || seen[name] || slices.Contains(withNoOtherMethods, name) {
			continue
		}
		seen[name] = true
		super := a.class(name)
		if super == nil && m.Flags.Has(code.Public|code.Protected) || super != nil && (declares(super, m) || inherits(a, super, m, seen)) {
			return true
		}
	}
	return false
}

func declares(c *code.Class, m *method) bool {
	return slices.ContainsFunc(c.Methods, func(own code.Method) bool {
		return own.Name == m.Name && own.Descriptor == m.Descriptor && !own.Flags.Has(code.Private)
	})
}
