package callgraph

import (
	"context"
	"slices"
	"strings"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/jar"
	"salve/internal/reach/shortest"
)

// Roots are what starts a program, beside the project's classes.
type Roots struct {
	// Resources are the project's files that may name classes, packages and methods.
	Resources []jar.Resource
	// Contained is set if a container or an application runs the program, and may supply classes that the class path lacks.
	Contained bool
}

// A site is all the virtual calls of one selector on one type.
type site struct {
	selector
	class   *Class
	node    shortest.Node
	targets []*Method
	known   map[*Method]bool
	// packagePrivate holds those of the methods that it names.
	packagePrivate []*Method
}

type solution struct {
	roots Roots
	// nodes holds the method of each node that is one.
	nodes []*Method
	edges []shortest.Edge[label]
	sites []*site
	// todo holds the work that is left, which is done in order so that nothing recurses deeply.
	todo  []func()
	ahead chan<- *code.Method
	reflection
	paths
}

// edgesPerClass is a little more than the classes of a service have on average.
const edgesPerClass = 28

// Solve finds what can run. It fails only when ctx ends.
func (p *Program) Solve(ctx context.Context, roots Roots) error {
	p.solution = solution{roots: roots, nodes: []*Method{nil}, reflection: newReflection(), paths: paths{resourceAt: map[shortest.Node]Namer{}}}
	p.edges = make([]shortest.Edge[label], 0, edgesPerClass*len(p.names))
	defer p.readAhead()()
	p.startProject()
	p.startArchives()
	for done := 0; len(p.todo) > 0; done++ {
		if done%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		next := p.todo[0]
		p.todo = p.todo[1:]
		next()
	}
	for _, s := range p.sites {
		for _, target := range s.targets {
			p.connect(s.node, target.node, 0, p.dispatchKind(s, target))
		}
		s.known = nil
	}
	return nil
}

func (p *Program) newNode(m *Method) shortest.Node {
	p.nodes = append(p.nodes, m)
	return shortest.Node(len(p.nodes) - 1)
}

func (p *Program) later(work func()) { p.todo = append(p.todo, work) }

// canLoad reports whether all of a class's supertypes are there. An optional adapter's are not.
func (p *Program) canLoad(c *Class) bool {
	if !c.checked {
		c.checked, c.loadable = true, len(p.Definitions(c)) > 0 && (p.roots.Contained || c.Own || len(c.definitions) > 1 || !slices.ContainsFunc(p.Supertypes(c), p.isMissing))
	}
	return c.loadable
}

func (p *Program) isMissing(c *Class) bool { return len(p.Definitions(c)) == 0 && !c.JDK }

// run marks a method as able to run, and reports whether it can.
func (p *Program) run(m *Method) bool {
	if m.node == 0 && !m.Definition.IsJDK() && !m.Flags.Has(code.Abstract) && p.canLoad(m.Class) {
		m.node = p.newNode(m)
		p.later(func() { p.visit(m) })
		select {
		case p.ahead <- m.Method:
		default:
		}
	}
	return m.node != 0
}

func (p *Program) call(from shortest.Node, m *Method, line int32, kind edgeKind) {
	if p.run(m) {
		p.connect(from, m.node, line, kind)
		m.Reflected = m.Reflected || kind > dispatched
	}
}

func (p *Program) visit(m *Method) {
	p.initialize(m.Class, m.node, m.Line)
	p.declare(m)
	c := m.Class
	for i := range m.Body {
		op := &m.Body[i]
		switch {
		case op.Kind == code.String:
			p.meetString(m, op)
			continue
		case op.Kind >= code.Parameter:
			continue
		case op.Ref.Class == "":
			p.visitUntyped(m, op)
			continue
		}
		if op.Ref.Class != c.Name {
			c = p.Class(op.Ref.Class)
		}
		c.Users = append(c.Users, Use{m, op})
		p.load(c, m.node, op.Line)
		switch op.Kind {
		case code.ClassLiteral:
			if m.Definition.IsOwn() { // it may be handed to a mapper, which also makes what the fields hold
				p.name(c, m.node, op.Line)
				p.bind(c, m.node)
			} else if !p.isOnlyInspected(m, i) {
				p.name(c, m.node, op.Line)
			}
		case code.New:
			p.make(c, m.node, op.Line)
		case code.Cast:
			p.meetCast(m, i)
		case code.GetStatic, code.SetStatic:
			p.initialize(c, m.node, op.Line)
		case code.CallVirtual, code.LambdaVirtual:
			p.connect(m.node, p.site(c, selectorOf(op)).node, op.Line, direct)
			if c.Name == "java.lang.Class" && (op.Ref.Name == "getMethod" || op.Ref.Name == "getDeclaredMethod") {
				p.meetMethodLookup(m, op.Line)
			}
		case code.CallStatic, code.CallSpecial, code.LambdaStatic, code.LambdaSpecial:
			p.callDirectly(m, op, c)
		}
		if op.Kind.IsCall() && c.JDK && isLoader(op.Ref.Name) && m.Definition.Archive != nil {
			p.meetLoader(m, op.Line)
		}
		if op.Kind.IsLambda() && op.Text != "" {
			p.load(p.Class(op.Text), m.node, op.Line)
		}
	}
}

func (p *Program) callDirectly(m *Method, op *code.Op, c *Class) {
	if op.Kind == code.LambdaSpecial && op.Ref.Name == code.Constructor {
		p.make(c, m.node, op.Line)
	}
	for _, target := range p.lookup(c, selectorOf(op)) {
		p.call(m.node, target, op.Line, direct)
	}
}

func (p *Program) visitUntyped(m *Method, op *code.Op) {
	p.Untyped[op.Ref.Name] = append(p.Untyped[op.Ref.Name], Use{m, op})
	if op.Kind == code.CallVirtual || op.Kind == code.LambdaVirtual {
		p.connect(m.node, p.site(p.Class(""), selectorOf(op)).node, op.Line, direct)
	}
}

// load marks a class and its supertypes as loaded. An interface then counts as made, as a lambda or a proxy may stand behind it.
func (p *Program) load(c *Class, from shortest.Node, line int32) {
	if c.loaded != 0 || !p.canLoad(c) {
		return
	}
	c.loaded = p.newNode(nil)
	p.connect(from, c.loaded, line, direct)
	p.later(func() {
		for _, super := range p.Supertypes(c) {
			p.load(super, c.loaded, 0)
		}
		for _, d := range c.definitions {
			p.declareClass(c, d)
			if d.Flags.Has(code.Interface) && !d.IsJDK() {
				p.make(c, c.loaded, 0)
			}
		}
		p.meetLoaded(c)
	})
}

func (p *Program) initialize(c *Class, from shortest.Node, line int32) {
	if c.initialized || !p.canLoad(c) {
		return
	}
	p.load(c, from, line)
	for _, super := range p.Supertypes(c) {
		if !super.initialized {
			super.initialized = true
			for _, m := range p.lookup(super, selector{name: code.Initializer, descriptor: "()V"}) {
				p.call(from, m, line, initializes)
			}
		}
	}
}

// make marks a class as having instances.
func (p *Program) make(c *Class, from shortest.Node, line int32) {
	if c.made != 0 || !p.canLoad(c) || c.JDK && len(c.definitions) == 1 {
		return
	}
	c.made = p.newNode(nil)
	p.connect(from, c.made, line, direct)
	p.initialize(c, from, line)
	p.later(func() {
		for _, super := range p.Supertypes(c) {
			super.instances = append(super.instances, c)
			for _, s := range super.siteList {
				p.dispatch(s, c)
			}
			p.callBack(c, super)
			p.open(super, c.made)
		}
	})
}

// callBack runs the methods of a class that code which was not read may call through a supertype.
func (p *Program) callBack(c, super *Class) {
	if len(super.definitions) == 0 {
		for _, known := range p.Supertypes(c) {
			for _, d := range known.definitions {
				for _, m := range d.Methods {
					if !m.Flags.Has(code.Private | code.Static) {
						p.call(c.made, m, 0, calledBack)
					}
				}
			}
		}
	}
	// A container calls through its API, a library's callers reach what its classes inherit, and JMX calls by an interface's name.
	exposed := p.roots.Contained && (isContainerAPI(super.Name) || c.Own && !super.Own) || strings.HasSuffix(super.Name, "MBean") || strings.HasSuffix(super.Name, "MXBean")
	for _, d := range super.definitions {
		for _, m := range d.Methods {
			if m.Name != code.Constructor && (d.IsJDK() && !m.Flags.Has(code.Static|code.Final) ||
				exposed && m.Flags.Has(code.Public|code.Protected) && (c.Own || !m.Flags.Has(code.Static))) {
				for _, target := range p.lookup(c, selector{m.Name, m.Descriptor, m.arity}) {
					p.call(c.made, target, 0, calledBack)
				}
			}
		}
	}
	if super.Name == "java.io.Serializable" {
		p.restore(c, super)
	}
}

func isContainerAPI(name string) bool {
	return strings.HasPrefix(name, "javax.") || strings.HasPrefix(name, "jakarta.")
}

// restore runs the constructor that reading an instance back calls: its own if it is Externalizable, and else that of the nearest class that is not serializable.
func (p *Program) restore(c, serializable *Class) {
	external := slices.Contains(p.Supertypes(c), p.Class("java.io.Externalizable"))
	for _, super := range p.Supertypes(c) {
		if external || !slices.Contains(p.Supertypes(super), serializable) {
			for _, m := range p.lookup(super, selector{name: code.Constructor, descriptor: "()V"}) {
				p.call(c.made, m, 0, reflected)
			}
			return
		}
	}
}

// site returns the calls of a selector on a type. The class with no name stands for any.
func (p *Program) site(c *Class, sel selector) *site {
	s := c.sites[sel]
	if s != nil {
		return s
	} else if c.sites == nil {
		c.sites = map[selector]*site{}
	}
	s = &site{selector: sel, class: c, node: p.newNode(nil)}
	c.sites[sel], p.sites = s, append(p.sites, s)
	switch p.Definitions(c); c.Name {
	case "":
		p.awaitUntyped(s)
	case code.Object: // every class's are called back
	default:
		c.siteList = append(c.siteList, s)
		for _, m := range p.lookup(c, sel) {
			// A private method is called as it is, and source may call a static one on an instance.
			if m.Flags.Has(code.Private | code.Static) {
				p.target(s, m)
			} else if !m.Flags.Has(code.Public | code.Protected) {
				s.packagePrivate = append(s.packagePrivate, m)
			}
		}
		for _, instance := range c.instances {
			p.dispatch(s, instance)
		}
	}
	return s
}

func (p *Program) dispatch(s *site, instance *Class) {
	for _, m := range p.lookup(instance, s.selector) {
		p.target(s, m)
		// A method that only its package sees is not overridden from another.
		for _, local := range s.packagePrivate {
			if code.PackageOf(m.Class.Name) != code.PackageOf(local.Class.Name) {
				p.target(s, local)
			}
		}
	}
}

// fewTargets is the length up to which a list of targets is searched in turn.
const fewTargets = 8

func (p *Program) target(s *site, m *Method) {
	if s.known[m] || s.known == nil && slices.Contains(s.targets, m) || !p.run(m) {
		return
	}
	if s.targets = append(s.targets, m); len(s.targets) == fewTargets {
		s.known = map[*Method]bool{}
		for _, known := range s.targets {
			s.known[known] = true
		}
	} else if s.known != nil {
		s.known[m] = true
	}
}

// dispatchKind says how sure it is that a site's calls reach one of its targets.
func (p *Program) dispatchKind(s *site, target *Method) edgeKind {
	others := slices.ContainsFunc(s.targets, func(other *Method) bool { return other.Class != target.Class })
	switch {
	case s.class.Name == "":
		return byName
	case s.class.JDK:
		return dispatched
	case !others, s.class.made != 0 && !s.class.definitions[0].Flags.Has(code.Interface) && slices.Contains(p.lookup(s.class, s.selector), target):
		return direct
	case target.Class.Own && s.class.Own:
		return inferred
	}
	return dispatched
}
