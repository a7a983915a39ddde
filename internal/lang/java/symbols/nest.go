package symbols

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/java/classfile"
	"salve/internal/lang/java/code"
)

// A nest is a top-level class with the classes in it, from one folder of a jar.
type nest struct {
	// folder is empty but for the classes for a later JVM.
	folder  string
	classes map[string]*class
	// methods are by class, name and descriptor, as an instruction spells them.
	methods map[string]*method
}

type class struct {
	*code.Class
	// methods are sorted by name and descriptor.
	methods []*method
}

type method struct {
	*code.Method
	class   *class
	listing []string
	// lines is the listing in its normal form, once that is asked for.
	lines []string
}

// readNests returns a nest for each folder that has some of the files, and the files that cannot be read.
func readNests(a *archive, files []string, values bool) (nests []*nest, unread []string) {
	byFolder := map[string]*nest{}
	for _, name := range files {
		if a.members[name] == nil {
			continue
		}
		folder := versionedFolder.FindString(name)
		if byFolder[folder] == nil {
			byFolder[folder] = &nest{folder: folder, classes: map[string]*class{}, methods: map[string]*method{}}
			nests = append(nests, byFolder[folder])
		}
		data, err := a.read(name, classfile.MaxBytes)
		if err != nil || byFolder[folder].add(data, values) != nil {
			unread = append(unread, name)
		}
	}
	return nests, unread
}

func (n *nest) add(data []byte, values bool) error {
	read, err := classfile.Read(data, values)
	if err != nil {
		return err
	}
	listings, err := classfile.Instructions(data)
	if err != nil {
		return err
	}
	c := &class{Class: read}
	for i := range read.Methods {
		m := &method{Method: &read.Methods[i], class: c}
		m.listing = listings[m.signature()]
		c.methods, n.methods[c.Name+"."+m.signature()] = append(c.methods, m), m
	}
	slices.SortFunc(c.methods, func(a, b *method) int { return cmp.Compare(a.signature(), b.signature()) })
	n.classes[c.Name] = c
	return nil
}

func (n *nest) sorted() []*class {
	return slices.SortedFunc(maps.Values(n.classes), func(a, b *class) int { return cmp.Compare(a.Name, b.Name) })
}

var numbered = regexp.MustCompile(`\$\d`)

// isLocal reports whether a class has a number in its name that the compiler chose.
func (n *nest) isLocal(c *class) bool {
	if c == nil || !numbered.MatchString(c.Name) {
		return false
	}
	return c.Within.Class != "" || c.Flags.Has(code.Synthetic) || n.isLocal(n.classes[c.Name[:strings.LastIndexByte(c.Name, '$')]])
}

func (m *method) signature() string { return m.Name + m.Descriptor }

// isHelper reports whether the compiler made a method for its own nest to use, as a lambda's body or an accessor.
func (m *method) isHelper() bool {
	return m.Flags.Has(code.Synthetic) && !m.Flags.Has(code.Public|code.Protected) && m.Name != code.Initializer && m.Name != code.Constructor ||
		m.Flags.Has(code.Private) && strings.Contains(m.Name, "$lambda") ||
		m.Flags.Has(code.Synthetic) && (strings.HasPrefix(m.Name, "lambda$") || strings.HasPrefix(m.Name, "$anonfun$"))
}

// isImplied reports whether a method follows from the others, so that it cannot change alone.
func (m *method) isImplied() bool {
	return m.Flags.Has(code.Bridge) && m.forwardsTo(m.Name) || m.isAccessConstructor() || m.Name == "$deserializeLambda$" && m.Flags.Has(code.Synthetic)
}

// isAccessConstructor reports whether a constructor stands in for a private one, with one more parameter that is always null.
func (m *method) isAccessConstructor() bool {
	return m.Name == code.Constructor && m.Flags.Has(code.Synthetic) && !m.Flags.Has(code.Public) && m.forwardsTo(code.Constructor)
}

// forwardsTo reports whether a method does no more than pass its arguments to one of this name.
func (m *method) forwardsTo(name string) bool {
	return !slices.ContainsFunc(parse(m.listing).code, func(in instruction) bool {
		return !in.isLoad() && !in.isReturn() && in.op != opCast && (!in.isCall() || in.ref().Name != name)
	})
}
