package usage

import (
	"fmt"
	"slices"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/code"
	"salve/internal/lang/java/framework"
	"salve/internal/reach"
)

// OpenLoad returns where the project loads a class by a name that is no constant, or nil.
func (c *Checker) OpenLoad() *reach.Gap {
	return c.findOwnCall(c.conventions.Loads, "%s loads a class by a name that is known only at run time", func(b *body, at int32) bool {
		return len(arguments(b.ops[at])) > 0 && c.trace(b, at, 0, exactly, true).unknown != ""
	})
}

// Deserialization returns where the project makes objects of the classes that its data names, unless that data is its own. It returns nil if it does not.
func (c *Checker) Deserialization() *reach.Gap {
	return c.findOwnCall(c.conventions.Deserializes, "%s makes objects of whichever classes its data names", func(b *body, at int32) bool {
		args := arguments(b.ops[at])
		if len(args) == 0 || !c.isImmutable(c.typeOf(b, args[0])) || c.isNumber(c.typeOf(b, args[0])) {
			return true
		}
		found := c.trace(b, at, 0, anyPart, true)
		return found.attacker != nil || found.unknown != ""
	})
}

func (c *Checker) findOwnCall(names framework.Names, why string, counts func(*body, int32) bool) *reach.Gap {
	for m := range c.ownMethods {
		for at, op := range m.Body {
			if !op.Kind.IsCall() && !op.Kind.IsLambda() || !m.Runs() || !c.mayBeOneOf(names, op.Ref) {
				continue
			}
			if b := c.bodyOf(m); b == nil || op.Kind.IsLambda() || counts(b, int32(at)) {
				path := c.pathAt(m, op.Line, op.Ref.Class+"."+op.Ref.Name)
				return &reach.Gap{Why: fmt.Sprintf(why, who(path)), Steps: path.Steps}
			}
		}
	}
	return nil
}

func (c *Checker) mayBeOneOf(names framework.Names, ref code.Ref) bool {
	if ref.Class == "" {
		return ref.Name == "loadClass" && names.Has("java.lang.ClassLoader.loadClass") || ref.Name == "readObject" && names.Has("java.io.ObjectInput.readObject")
	}
	return slices.ContainsFunc(c.program.Supertypes(c.program.Class(ref.Class)), func(super *callgraph.Class) bool { return names.Has(super.Name + "." + ref.Name) })
}
