package compile

import (
	"slices"
	"strings"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/jdk"
	"salve/internal/lang/java/syntax"
)

// maxAncestors bounds the supertypes of one class. With more, they count as not all known.
const maxAncestors = 500

// A compiler holds the classes that have been declared or asked for. All about a class is worked out when first needed.
type compiler struct {
	classPath func(string) *code.Class
	sources   map[string][]*class
	// binaries holds nil for a name that was not found.
	binaries map[string]*class
	// standIns holds the classes that are missing, and those that stand for several declarations.
	standIns map[string]*class
	// linking counts the classes whose parents are being resolved, during which no hierarchy is final.
	linking int
	// folding counts the constants that are waiting for another's value.
	folding int

	object, str *typ
}

func newCompiler(classPath func(string) *code.Class) *compiler {
	c := &compiler{classPath: classPath, sources: map[string][]*class{}, binaries: map[string]*class{}, standIns: map[string]*class{}}
	c.object, c.str = c.builtIn(code.Object), c.builtIn(stringClass)
	return c
}

// A class is what is known of one, from its source or its class file. With neither, it is a stand-in.
type class struct {
	*compiler
	name string
	// flags are as declared, so a nested class may be static or private.
	flags  code.Flags
	binary *code.Class
	*source
	// missing says that nothing declares it, and guessed that even its package is not known.
	missing, guessed bool
	// doubtful says that it may have other members or supertypes than those found.
	doubtful bool

	// raw is its type with no arguments.
	raw       *typ
	variables []*typ
	// parents are its direct supertypes, the superclass first, and supers the same with their arguments.
	parents []*class
	supers  []*typ
	lineage []*class

	linked, typed, declared bool
	fields                  map[string]*field
	methods                 map[string][]*method
	inherited               map[string][]*member
	// function is its one abstract method, once that has been looked for.
	function **method
}

// A source is the part of a [class] that only one in source has.
type source struct {
	tree *syntax.Class
	unit *unit
	// outer is the class around it, and around the scope where it is declared.
	outer  *class
	around *scope
	inside *scope
	nested map[*syntax.Class]*class
	// local says that it is declared in a body. It then has captures: the variables of bodies around it that it reads.
	local    bool
	captures []*local
	within   code.Ref
	// symbols holds the field or method that each declaration gave.
	symbols map[syntax.Node]any
	// marks are its annotations of Lombok's, and delegates the methods that @Delegate adds.
	marks     marks
	delegates []*method

	out     *code.Class
	lambdas int
	// locals counts its local classes by name, with "" for the anonymous.
	locals map[string]int
	// constructors are those that run the fields' initializers, which are added when all are known.
	constructors []*body
}

func (c *compiler) newClass(name string, flags code.Flags) *class {
	k := &class{compiler: c, name: name, flags: flags}
	k.raw = &typ{class: k}
	return k
}

// find returns the class with a binary name as a file sees it, or nil. The file is nil for a class file's view.
func (c *compiler) find(name string, from *unit) *class {
	switch declared := c.sources[name]; len(declared) {
	case 0:
		return c.findBinary(name)
	case 1:
		return declared[0]
	default:
		return c.choose(declared, from)
	}
}

func (c *compiler) findBinary(name string) *class {
	k, asked := c.binaries[name]
	if asked {
		return k
	}
	binary := jdk.Class(name)
	if binary == nil && c.classPath != nil {
		binary = c.classPath(name)
	}
	if binary != nil {
		k = c.newClass(name, binary.Flags)
		k.binary = binary
	}
	c.binaries[name] = k
	return k
}

// choose picks among declarations of one name. Which of other modules' a file is built with is not known,
// so it then gives a stand-in that inherits from them all.
func (c *compiler) choose(declared []*class, from *unit) *class {
	for _, place := range []func(*unit) string{func(u *unit) string { return u.Path }, (*unit).root, (*unit).module} {
		near := slices.DeleteFunc(slices.Clone(declared), func(k *class) bool { return from == nil || place(k.unit) != place(from) })
		if len(near) == 1 {
			return near[0]
		}
	}
	first := declared[0]
	if c.standIns[first.name] == nil {
		k := c.newClass(first.name, first.flags)
		k.doubtful, k.linked, k.parents = true, true, declared
		c.standIns[k.name] = k
	}
	return c.standIns[first.name]
}

// named is as find, with a stand-in for a class that is missing.
func (c *compiler) named(name string, from *unit) *class {
	if k := c.find(name, from); k != nil {
		return k
	}
	if c.standIns[name] == nil {
		c.standIns[name] = c.missingClass(name)
	}
	return c.standIns[name]
}

func (c *compiler) missingClass(name string) *class {
	k := c.newClass(name, code.Public)
	k.missing, k.doubtful, k.linked, k.parents = true, true, true, []*class{c.object.class}
	return k
}

func (c *compiler) builtIn(name string) *typ { return c.findBinary(name).raw }

func (k *class) pkg() string       { return code.PackageOf(k.name) }
func (k *class) isInterface() bool { return k.flags.Has(code.Interface) }

// isAmbiguous reports whether a class stands in for several declarations, which are its parents.
func (k *class) isAmbiguous() bool { return k.source == nil && k.binary == nil && !k.missing }

func (k *class) simpleName() string { return k.name[strings.LastIndexAny(k.name, ".$")+1:] }

// enclosing returns the class around one in source, or nil.
func (k *class) enclosing() *class {
	if k.source == nil {
		return nil
	}
	return k.outer
}

// link finds a class's parents. It needs no type arguments, which may name what the parents declare.
func (k *class) link() {
	if k.linked {
		return
	}
	k.linked = true
	k.linking++
	defer func() { k.linking-- }()
	var parents []*class
	if k.source != nil {
		parents = k.declaredParents()
	} else if k.binary.Super != "" {
		for _, name := range append([]string{k.binary.Super}, k.binary.Interfaces...) {
			parents = append(parents, k.named(name, nil))
		}
	}
	for i, parent := range parents {
		if above := parent.ancestors(); len(above) > maxAncestors || slices.Contains(above, k) {
			parents[i], k.doubtful = k.object.class, true
		}
	}
	k.parents = parents
}

// ancestors returns a class and all its supertypes, with its superclasses before any interface of its own.
func (k *class) ancestors() []*class {
	if k.lineage != nil {
		return k.lineage
	}
	all := k.appendAncestors(nil)
	if k.linking == 0 {
		k.lineage = all
	}
	return all
}

func (k *class) appendAncestors(all []*class) []*class {
	if slices.Contains(all, k) {
		return all
	}
	k.link()
	all = append(all, k)
	for _, parent := range k.parents {
		all = parent.appendAncestors(all)
	}
	return all
}

// derives reports whether a class is known to be another, or to inherit from it.
func (k *class) derives(from *class) bool {
	return slices.ContainsFunc(k.ancestors(), func(above *class) bool { return above.name == from.name })
}

// isOpen reports whether a class may have members or supertypes that are not known.
func (k *class) isOpen() bool {
	return slices.ContainsFunc(k.ancestors(), func(above *class) bool { return above.doubtful })
}

// supertypes returns the direct ones, with their arguments. It also gives the class's variables their bounds.
func (k *class) supertypes() []*typ {
	if k.typed {
		return k.supers
	}
	k.link()
	k.typed = true
	var written []*typ
	if k.source != nil {
		written = k.declaredSupertypes()
	} else if k.binary != nil {
		written = k.readClassSignature()
	}
	for _, parent := range k.parents {
		super := parent.raw
		if i := slices.IndexFunc(written, func(t *typ) bool { return t != nil && t.class != nil && t.class.name == parent.name }); i >= 0 {
			super = &typ{class: parent, args: written[i].args, outer: written[i].outer, lexical: written[i].lexical}
		}
		k.supers = append(k.supers, super)
	}
	return k.supers
}

func (k *class) typeVariables() []*typ {
	k.supertypes()
	return k.variables
}

// thisType returns the type of "this" in the class.
func (k *class) thisType() *typ { return &typ{class: k, args: k.typeVariables(), lexical: true} }
