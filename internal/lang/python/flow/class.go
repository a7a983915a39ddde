package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/summary"
	"salve/internal/reach/shortest"
)

// A class is a class statement that has run. All its instances are one value.
type class struct {
	def             *summary.Class
	frame           *frame
	made            site
	node            shortest.Node
	value, instance *value

	// baseVars and metaVar hold the arguments of the class statement.
	baseVars []Var
	metaVar  Var
	// Until it is finished, nothing below is known, and work on it waits.
	finished bool
	waiting  []func()

	// lineage is its method resolution order, without the external classes.
	lineage     []*class
	subclasses  []*class
	descendants int
	supers      map[*value]*value
	// externalBases are the paths of its ancestors in the standard library.
	externalBases []string
	metaclasses   []*value
	// nativeBases are its ancestors in compiled modules.
	nativeBases []*value
	members     map[string]*member
	attributes  map[string]*attribute
	// names lists every attribute that it is known to have.
	names []string
	// addedMembers and addedFields are those that code outside the class assigns.
	addedMembers, addedFields []string
	// exposures has a junction for each pattern that its attributes are looked up by.
	exposures map[string]shortest.Node

	// ambiguous: a base is one of several classes, so no member hides another.
	ambiguous bool
	// foreign: code that was not read, such as a base class, may use any member.
	foreign bool
	// unplaced: a base is not known, and may be any class that has escaped.
	unplaced bool
	// managed: a metaclass sees the class, and may keep, change or call it.
	managed bool
	// generated: a library writes its __init__ and sets its fields.
	generated bool

	instantiated, escaped, classEscaped, handedOver, dataExposed, openFields, assignedAny bool
	lent                                                                                  bool
	// untilOpen is the work to do if it turns out to have attributes that its code does not show.
	untilOpen []func()
	// settable are the variables of its fields, until it escapes.
	settable []Var
	// items is what a loop over its instances runs over, and loop the site that all such loops lead to.
	items Var
	loop  site
	// escapedInstances is made for a class that an annotation names.
	escapedInstances *instances
	// calls are the calls of the class, and hidden the places where it escapes.
	calls  []caller
	hidden []site
	// discoverable is where __subclasses__ is called on it or an ancestor.
	discoverable *site
}

// A member is a name in a class's own namespace.
type member struct {
	values Var
	// always is set if it hides the members of base classes; def if it is a method.
	always, def bool
	// plain is set if it is a function or data, and so no kind of property.
	plain  bool
	shared *sharedMethod
}

func (s *Solver) makeClass(f *frame, in *summary.Instr) {
	c := &class{def: &f.module.code.Classes[in.B], frame: f, made: f.at(in), members: map[string]*member{}, attributes: map[string]*attribute{}}
	c.node = s.newNode(node{class: c, module: f.module})
	c.value, c.instance = &value{kind: classValue, class: c}, &value{kind: instanceValue, class: c}
	for _, b := range c.def.Members {
		c.members[b.Name] = &member{values: s.reg(f, b.Reg), always: b.Always, def: b.Def, plain: b.Plain}
	}
	for _, arg := range in.Args {
		switch given := s.reg(f, arg.Reg); {
		case arg.Kind == summary.Plain:
			c.baseVars = append(c.baseVars, given)
		case arg.Name == "metaclass":
			c.metaVar = given
		case arg.Kind == summary.Named:
			s.escapeAll(given, c.made)
		default:
			c.baseVars = append(c.baseVars, s.unknownVar)
		}
	}
	if old := c.members["__metaclass__"]; old != nil {
		c.metaVar = old.values
	}
	f.module.classes = append(f.module.classes, c)
	s.unfinished = append(s.unfinished, c)
	s.add(s.reg(f, in.Dst), c.value)
}

// eachDescendant visits c and every class that inherits from it, once each.
func (c *class) eachDescendant(visit func(*class)) {
	seen := map[*class]bool{c: true}
	for todo := []*class{c}; len(todo) > 0; todo = todo[1:] {
		visit(todo[0])
		for _, sub := range todo[0].subclasses {
			if !seen[sub] {
				seen[sub], todo = true, append(todo, sub)
			}
		}
	}
}

func (c *class) defines(name string) bool {
	return slices.ContainsFunc(c.lineage, func(ancestor *class) bool { return ancestor.members[name] != nil })
}

// hasRealBase reports whether a class inherits behaviour from the standard library.
func (c *class) hasRealBase() bool {
	return slices.ContainsFunc(c.externalBases, func(path string) bool { return !isMarkerBase(path) })
}

func (c *class) hasBase(path string) bool { return slices.Contains(c.externalBases, path) }

// attributeNames returns the members and the fields of the whole lineage.
func (c *class) attributeNames() []string {
	if c.names == nil {
		for _, ancestor := range c.lineage {
			for _, b := range ancestor.def.Members {
				c.names = append(c.names, b.Name)
			}
			c.names = append(c.names, ancestor.def.Fields...)
		}
		slices.Sort(c.names)
		c.names = slices.Compact(c.names)
	}
	return c.names
}

func (c *class) has(name string) bool {
	_, found := slices.BinarySearch(c.attributeNames(), name)
	return found
}

// instantiate records that a finished class has instances, on which Python calls
// special methods without naming them.
func (s *Solver) instantiate(c *class, at site) {
	s.link(at, c.node)
	if c.instantiated {
		return
	}
	c.instantiated = true
	made := site{node: c.node, how: specialMethod}
	for _, name := range c.attributeNames() {
		if isImplicit(name) && c.defines(name) {
			s.escapeAttribute(c, name, made)
		}
	}
	for _, base := range c.nativeBases {
		s.useNative(base)
	}
	if c.foreign {
		s.expose(c, made.as(byFramework))
	} else if c.hasRealBase() {
		s.escape(c.instance, made.because(libraryBase))
	}
}

func isSpecial(name string) bool {
	return len(name) > 4 && strings.HasPrefix(name, "__") && strings.HasSuffix(name, "__")
}
