package build

import (
	"maps"
	"slices"

	"salve/internal/lang/java/gradle/script"
	"salve/internal/vuln"
)

// A value is a Text, a bool, one of the types below, or one of Gradle's objects.
// It is nil if it is unknown.
type value any

type (
	null  struct{}
	list  []value
	table map[string]value
	// An outside is a variable of the environment, or a system property.
	outside struct{}
	// A filePath is relative to the tree under triage.
	filePath string
	// A foreign is the object of a block that salve does not know, with the block's name.
	foreign string
)

// A closure is a block or a function, with the scope that it was written in.
type closure struct {
	node *script.Node
	scope
}

type variables struct {
	values map[string]value
	outer  *variables
	// doubts is that of the scope that made it.
	doubts int
}

func newVariables(outer *variables) *variables {
	return &variables{values: map[string]value{}, outer: outer}
}

// holding returns the innermost set that has the name, or nil.
func (v *variables) holding(name string) *variables {
	for ; v != nil; v = v.outer {
		if _, ok := v.values[name]; ok {
			break
		}
	}
	return v
}

// A scope is where a statement runs. It is passed by value.
type scope struct {
	*loader
	project   *Project
	file      string
	variables *variables
	// receivers are the objects that a bare name may belong to, the innermost last.
	receivers []value
	// doubts counts the unknown conditions and blocks around the statement.
	doubts int
	// wantsValue is set in an argument and in a condition.
	wantsValue bool
	// exit is shared by the statements of one block or function.
	exit *exit
}

type exit struct {
	taken, possible bool
	value           value
}

// The bounds on one build's work, which a script that calls itself would pass.
const (
	maxSteps = 5_000_000
	maxDepth = 400
	maxSize  = 10_000
)

func (l *loader) scope(p *Project, file string) scope {
	return scope{loader: l, project: p, file: file, variables: newVariables(l.globals), receivers: []value{p}, exit: &exit{}}
}

func (s scope) with(receiver value) scope {
	s.receivers = append(slices.Clip(s.receivers), receiver)
	if p, ok := receiver.(*Project); ok {
		s.project = p
	}
	return s
}

func (s scope) doubting() scope {
	s.doubts++
	return s
}

func (s scope) unsure() bool { return s.doubts > 0 }

func (s scope) at(line int) vuln.Location { return vuln.Location{File: s.file, Line: line} }

func (s scope) gap(line int, why string) {
	s.report(Gap{Location: s.at(line), Project: s.project.Path, Why: why})
}

func (s scope) runFile(file string) {
	s.file, s.variables, s.exit = file, newVariables(s.globals), &exit{}
	s.variables.doubts = s.doubts
	nodes := s.parse(file)
	for _, n := range nodes {
		if n.Kind == script.Function {
			s.eval(n)
		}
		if n.Kind == script.Call && n.Text == "dependencies" && n.On == nil && len(n.Args) == 1 && n.Args[0].Kind == script.Lambda &&
			file == s.project.Script && s.project.Block == nil {
			s.project.Block = &Block{n.Args[0].Start, n.Args[0].End}
		}
	}
	s.run(nodes)
}

// run returns the value of the last statement.
func (s scope) run(nodes []*script.Node) (last value) {
	entered := s.doubts
	s.wantsValue = false
	for _, n := range nodes {
		if s.exit.taken {
			break
		}
		if s.exit.possible && s.doubts == entered {
			s = s.doubting()
		}
		last = s.eval(n)
		if block, isBare := last.(*closure); isBare && n.Kind == script.Lambda {
			s.doubting().invoke(block, nil)
		}
		if h, inside := s.receivers[len(s.receivers)-1].(handler); inside && (n.Kind == script.Unknown || n.Kind == script.Operator || n.Kind == script.Index) && !h.tooling {
			s.gap(n.Line, "this statement among the dependencies is not understood")
		}
	}
	return last
}

// invoke runs a closure from this scope. With a receiver, the closure configures that.
func (s scope) invoke(c *closure, receiver value, args ...value) value {
	inner := c.scope
	inner.variables, inner.doubts, inner.exit = newVariables(c.variables), max(s.doubts, c.doubts), &exit{}
	inner.variables.doubts = inner.doubts
	if c.node.Kind == script.Function && script.IsKotlin(c.file) {
		// It may be an extension of whatever the caller is configuring.
		inner.project, inner.receivers = s.project, s.receivers
	}
	if receiver != nil {
		inner = inner.with(receiver)
	}
	names := c.node.Params
	if len(names) == 0 && c.node.Kind == script.Lambda && (receiver == nil || !script.IsKotlin(c.file)) {
		names = []string{"it"}
	}
	for i, name := range names {
		if inner.variables.values[name] = nil; i < len(args) {
			inner.variables.values[name] = args[i]
		}
	}
	last := inner.run(c.node.Args)
	switch {
	case inner.exit.possible:
		return nil
	case inner.exit.taken:
		return inner.exit.value
	}
	return last
}

// configure runs a block, if there is one, on an object.
func (s scope) configure(block *closure, receiver value) value {
	if block != nil {
		s.invoke(block, receiver, receiver)
	}
	return receiver
}

// eval counts a step for each node, and for each item of its value.
func (s scope) eval(n *script.Node) (v value) {
	s.depth++
	defer func() {
		items, _ := v.(list)
		text, _ := v.(Text)
		s.depth, s.steps = s.depth-1, s.steps+len(items)+len(text)
	}()
	s.steps++
	if s.steps > maxSteps || s.depth > maxDepth {
		s.steps = max(s.steps, maxSteps)
		s.gap(0, "following the scripts takes too many steps")
		return nil
	}
	switch n.Kind {
	case script.Literal:
		return written(n.Text, s.at(n.Line))
	case script.Template:
		return concatenate(s.evalAll(n.Args)...)
	case script.Name:
		return s.lookUp(n.Text)
	case script.Member:
		return s.member(s.eval(n.On), n.Text)
	case script.Index:
		return s.index(s.eval(n.On), s.evalAll(n.Args))
	case script.Call:
		return s.evalCall(n)
	case script.List:
		c := s.arguments(n)
		if len(c.named) > 0 {
			return c.named
		}
		return append(list{}, c.args...)
	case script.Lambda:
		return &closure{n, s}
	case script.Operator:
		return s.operate(n)
	case script.Assign:
		s.assign(n)
	case script.Declare:
		s.declare(n)
	case script.Function:
		s.variables.values[n.Text] = &closure{n, s}
	case script.Object:
		inner := s
		inner.variables = newVariables(s.variables)
		s.variables.values[n.Text] = table(inner.variables.values)
		inner.run(n.Args)
	case script.If:
		return s.branch(n)
	case script.For:
		s.each(s.eval(n.On), &closure{n.Args[0], s})
	case script.Return:
		if s.doubts > s.variables.doubts {
			s.exit.possible = true
		} else {
			s.exit.value, s.exit.taken = call{args: s.evalAll(n.Args)}.last(), true
		}
	default:
		s.doubting().evalAll(n.Args)
	}
	return nil
}

func (s scope) evalAll(nodes []*script.Node) (values list) {
	for _, n := range nodes {
		values = append(values, s.eval(n))
	}
	return values
}

func (s scope) branch(n *script.Node) value {
	s.wantsValue = true
	holds, known := truth(s.eval(n.On))
	switch {
	case !known:
		for _, side := range n.Args {
			s.doubting().run(side.Args)
		}
	case holds:
		return s.run(n.Args[0].Args)
	case len(n.Args) > 1:
		return s.run(n.Args[1].Args)
	}
	return nil
}

// each runs a block for each item, or once for an unknown one, and returns the results.
func (s scope) each(items value, block *closure) value {
	results := list{}
	switch items := settle(items).(type) {
	case list:
		for _, item := range items {
			results = append(results, s.invoke(block, nil, item))
		}
	case table:
		for _, key := range slices.Sorted(maps.Keys(items)) {
			if len(block.node.Params) == 2 {
				results = append(results, s.invoke(block, nil, Plain(key), items[key]))
			} else {
				results = append(results, s.invoke(block, nil, table{"key": Plain(key), "value": items[key]}))
			}
		}
	case configurations:
		s.invoke(block, nil, items.orEvery())
		return nil
	default:
		s.doubting().invoke(block, nil)
		return nil
	}
	return results
}

// declare also reads Kotlin's delegates, which take the variable's name for that of a
// property or a configuration.
func (s scope) declare(n *script.Node) {
	var v value
	switch from := n.On; {
	case len(n.Args) > 0:
		v = s.eval(n.Args[0])
	case from == nil:
	case from.Text == "extra" && from.Kind == script.Call:
		c := s.arguments(from)
		if v = c.arg(0); c.block != nil {
			v = s.invoke(c.block, nil)
		}
		s.store(s.project.properties, n.Text, v)
	case from.Text == "creating" || from.Text == "getting" || from.Text == "registering" || from.Text == "existing":
		c := s.arguments(from)
		c.name, c.args = "named", list{Plain(n.Text)}
		if from.On == nil {
			v = s.callBare(c)
		} else {
			v = s.callMember(s.eval(from.On), c)
		}
	default:
		v = s.index(s.eval(from), list{Plain(n.Text)})
	}
	s.variables.values[n.Text] = v
}

// store makes the entry unknown if the statement may not run.
func (s scope) store(into map[string]value, name string, v value) {
	if into[name] = v; s.unsure() {
		into[name] = nil
	}
}

func (s scope) assign(n *script.Node) {
	target, v := n.On, s.eval(n.Args[0])
	if n.Text == "+=" {
		v = add(s.eval(target), v)
	}
	switch target.Kind {
	case script.Name:
		if holder := s.variables.holding(target.Text); holder != nil {
			if holder.values[target.Text] = v; s.doubts > holder.doubts {
				holder.values[target.Text] = nil
			}
			return
		}
		s.set(s.receivers[len(s.receivers)-1], target.Text, v, n.Line)
	case script.Member:
		if owner := s.eval(target.On); owner != nil {
			s.set(owner, target.Text, v, n.Line)
		}
	case script.Index:
		owner := s.eval(target.On)
		if key, ok := (call{args: s.evalAll(target.Args)}).arg(0).(Text); ok {
			s.set(owner, key.String(), v, n.Line)
		} else if _, ok := owner.(extras); ok {
			s.gap(n.Line, "the name of this property cannot be worked out")
		}
	}
}

func (s scope) set(owner value, name string, v value, line int) {
	switch owner := owner.(type) {
	case table:
		s.store(owner, name, v)
	case extras:
		s.store(owner.properties, name, v)
	case *Project:
		s.setOnProject(owner, name, v)
	case *Dependency, configurations, strategy:
		s.callOn(owner, call{name: name, args: list{v}, line: line})
	case manager:
		s.gap(line, unsureVersions)
	case repository:
		if name == "url" {
			s.addRepository(v)
		}
	default:
		// Inside another block, the name may still be a property of the project.
		if _, defined := s.project.property(name); defined && name != "version" && name != "group" {
			s.project.properties[name] = nil
		}
	}
}

func (s scope) lookUp(name string) value {
	switch name {
	case "true", "false":
		return name == "true"
	case "null":
		return null{}
	case "this", "delegate":
		return s.receivers[len(s.receivers)-1]
	}
	if holder := s.variables.holding(name); holder != nil {
		return holder.values[name]
	}
	for _, receiver := range slices.Backward(s.receivers) {
		if v, ok := s.field(receiver, name); ok {
			return v
		}
		if _, ok := receiver.(foreign); ok && (name == "name" || name == "path") {
			return nil
		}
	}
	// In Groovy's configurations block, a new name makes a configuration.
	if all, ok := s.receivers[len(s.receivers)-1].(configurations); ok && all.names == nil && !script.IsKotlin(s.file) {
		all.configuration(name)
		return configurations{all.Project, []string{name}}
	}
	return nil
}

func (s scope) member(owner value, name string) value {
	if v, ok := s.field(owner, name); ok {
		return v
	}
	switch owner := owner.(type) {
	case accessor:
		if _, longer := owner.entries[owner.to(name).path]; !longer && slices.Contains(unwrappers, name) {
			return owner.entry()
		}
		return owner.to(name)
	case projectAccessor:
		return owner.to(name)
	case configurations:
		return configurations{owner.Project, []string{name}}
	case nil, foreign:
		switch name {
		case "BOM_COORDINATES":
			return concatenate(Plain(bootBOM+":"), s.knownVersion(BootPlugin))
		case "resolutionStrategy":
			return strategy{}
		case "dependencies":
			return handler{Project: s.project, unsure: true}
		}
	case Text, *Dependency, list:
		if slices.Contains(unwrappers, name) {
			return owner
		}
	}
	return nil
}

func (s scope) index(owner value, keys list) value {
	key, ok := call{args: keys}.arg(0).(Text)
	if _, isText := owner.(Text); !ok || isText {
		return nil
	}
	return s.member(owner, key.String())
}
