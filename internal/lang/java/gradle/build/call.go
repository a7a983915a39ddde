package build

import (
	"maps"
	"slices"
	"strings"

	"salve/internal/lang/java/gradle/script"
)

// A call is a method's name with its evaluated arguments.
type call struct {
	name  string
	args  list
	named table
	block *closure
	line  int
}

func (c call) arg(i int) value {
	if i >= 0 && i < len(c.args) {
		return settle(c.args[i])
	}
	return nil
}

func (c call) last() value { return c.arg(len(c.args) - 1) }

// text returns an argument that is a known string, or "".
func (c call) text(i int) string {
	text, _ := c.arg(i).(Text)
	return text.String()
}

// option returns an argument by its name, by its key in a map, or else by its position.
func (c call) option(name string, position int) (v value, given bool) {
	options, isMap := c.arg(0).(table)
	if !isMap {
		options = c.named
	}
	if v, given = options[name]; given || isMap {
		return settle(v), given
	}
	return c.arg(position), position >= 0 && position < len(c.args)
}

func (s scope) arguments(n *script.Node) call {
	c := call{name: n.Text, line: n.Line, named: table{}}
	s.wantsValue = true
	for i, arg := range n.Args {
		v := s.eval(arg)
		block, isBlock := v.(*closure)
		switch {
		case arg.Label != "":
			c.named[arg.Label] = v
		case isBlock && i == len(n.Args)-1 && n.Kind == script.Call:
			c.block = block
		default:
			c.args = append(c.args, v)
		}
	}
	return c
}

var mutators = strings.Fields("add addAll put putAll remove removeAll removeIf retainAll clear push")

func (s scope) evalCall(n *script.Node) value {
	if n.On == nil {
		return s.callBare(s.arguments(n))
	}
	if n.On.Kind == script.Name && n.On.Text == "Boolean" && len(n.Args) == 1 {
		return s.callMember(s.eval(n.Args[0]), call{name: "toBoolean"})
	}
	if n.On.Text == "System" && (n.Text == "getenv" || n.Text == "getProperty") || n.Text == "environmentVariable" || n.Text == "systemProperty" {
		if len(n.Args) == 2 {
			return asDefault(s.eval(n.Args[1]))
		}
		return outside{}
	}
	owner := s.eval(n.On)
	c := s.arguments(n)
	switch owner := owner.(type) {
	case list, table:
		if slices.Contains(mutators, c.name) {
			s.forget(n.On)
		}
	case Text:
		if c.name == "" { // as in "implementation"("a:b:1")
			c.name = owner.String()
			return s.callBare(c)
		}
	}
	if _, inside := s.receivers[len(s.receivers)-1].(handler); inside && c.name == "" && owner == nil {
		s.gap(c.line, "the configuration of this dependency cannot be worked out")
	}
	return s.callMember(owner, c)
}

func (s scope) callMember(owner value, c call) value {
	if v, ok := s.callOn(owner, c); ok {
		return v
	}
	if _, isForeign := owner.(foreign); (owner == nil || isForeign) && slices.Contains(projectWide, c.name) {
		// It may be a project, or a configuration.
		v, _ := s.doubting().callProject(s.project, c)
		return v
	}
	return s.callUnknown(c)
}

// projectWide are the methods that bear on dependencies, whatever they are called on.
var projectWide = strings.Fields("dependencies configurations dependencyManagement resolutionStrategy")

// callBare calls a method that has no object written before it.
func (s scope) callBare(c call) value {
	if holder := s.variables.holding(c.name); holder != nil {
		switch v := holder.values[c.name].(type) {
		case *closure:
			return s.callClosure(v, c)
		case configurations:
			if len(v.names) == 1 {
				c.name = v.names[0]
			}
		}
	}
	if v, ok := s.callBuiltIn(c); ok {
		return v
	}
	property, _ := s.project.property(c.name)
	if f, ok := property.(*closure); ok {
		return s.callClosure(f, c)
	}
	inForeign := false
	for _, receiver := range slices.Backward(s.receivers) {
		_, isProject := receiver.(*Project)
		if _, ok := receiver.(foreign); ok {
			inForeign = true
		} else if _, isHandler := receiver.(handler); inForeign && !isProject && !isHandler {
			continue
		} else if v, ok := s.callOn(receiver, c); ok {
			return v
		}
	}
	return s.callUnknown(c)
}

func (s scope) callClosure(f *closure, c call) value {
	if len(c.named) > 0 && script.IsKotlin(f.file) {
		for _, name := range f.node.Params[min(len(c.args), len(f.node.Params)):] {
			c.args = append(c.args, c.named[name])
		}
	} else if len(c.named) > 0 {
		c.args = append(list{c.named}, c.args...)
	}
	if c.block != nil {
		c.args = append(c.args, c.block)
	}
	return s.invoke(f, nil, c.args...)
}

// callUnknown looks into the block of a method that salve does not know.
func (s scope) callUnknown(c call) value {
	if c.name == "useJUnitPlatform" {
		s.project.junitPlatform = true
	}
	if found := s.catalogs[c.text(0)]; found != nil && c.name == "named" && c.block == nil {
		return accessor{catalog: found}
	}
	for _, arg := range slices.Concat(c.args, slices.Collect(maps.Values(c.named))) {
		if block, ok := arg.(*closure); ok {
			s.doubting().invoke(block, foreign(c.name))
		}
	}
	if c.block != nil {
		name := c.name
		if c.text(0) != "" {
			name = c.text(0)
		}
		s.doubting().invoke(c.block, foreign(name))
	}
	return nil
}

func (s scope) callBuiltIn(c call) (value, bool) {
	switch c.name {
	case "listOf", "setOf", "arrayOf", "mutableListOf", "mutableSetOf":
		return append(list{}, c.args...), true
	case "mapOf", "mutableMapOf":
		all := table{}
		for _, pair := range c.args {
			entry, ok := pair.(table)
			if !ok {
				return nil, true
			}
			maps.Copy(all, entry)
		}
		return all, true
	case "uri", "URI", "URL":
		return c.arg(0), true
	case "with":
		if c.block != nil && c.arg(0) != nil {
			return s.configure(c.block, c.arg(0)), true
		}
	case "println", "print", "assert", "require", "check":
		_, inVersion := s.receivers[len(s.receivers)-1].(*Dependency)
		return nil, !inVersion
	}
	return nil, false
}

// callOn reports whether the object has the method.
func (s scope) callOn(owner value, c call) (value, bool) {
	switch {
	case owner == nil:
		return nil, false
	case c.block != nil && len(c.args) == 0 && slices.Contains([]string{"with", "apply", "run", "tap"}, c.name) && !isProject(owner):
		return s.configure(c.block, owner), true
	case c.block != nil && slices.Contains([]string{"each", "forEach", "collect", "map", "let"}, c.name):
		if _, isList := settle(owner).(list); c.name == "let" || c.name == "map" && !isList {
			if owner == (null{}) {
				return owner, true
			}
			return s.invoke(c.block, nil, owner), true
		}
		return s.each(owner, c.block), true
	}
	switch owner := owner.(type) {
	case Text, list, *plugin:
		if slices.Contains(unwrappers, c.name) && (len(c.args) == 0 || strings.HasSuffix(c.name, "Else")) {
			return owner, true
		}
	case outside:
		if c.name == "orElse" || c.name == "getOrElse" {
			return asDefault(c.arg(0)), true
		}
	case table:
		if f, ok := owner[c.name].(*closure); ok {
			return s.callClosure(f, c), true
		} else if c.name == "get" || c.name == "getValue" {
			return s.index(owner, c.args), true
		}
	}
	switch owner := owner.(type) {
	case Text:
		return s.callText(owner, c)
	case list:
		return s.callList(owner, c)
	case *closure:
		return s.callClosure(owner, c), true
	case accessor:
		return s.callAccessor(owner, c), true
	case catalogBuilder:
		if c.name != "files" && c.name != "file" {
			return s.callCatalogBuilder(owner, c), true
		}
	case settings:
		return s.callSettings(owner, c)
	case *Project:
		return s.callProject(owner, c)
	case extras:
		return s.callExtras(owner, c)
	case repository:
		return s.callRepository(c)
	case *plugin:
		return s.callRequested(owner, c)
	case plugins:
		return s.callPlugins(owner, c)
	case handler:
		return s.callHandler(owner, c)
	case *Dependency:
		return s.callDependency(owner, c)
	case configurations:
		return s.callConfigurations(owner, c)
	case strategy:
		return s.callStrategy(owner, c)
	case *request:
		return s.callRequest(owner, c)
	case manager:
		return s.callManager(owner, c)
	}
	return nil, false
}

func isProject(v value) bool {
	_, ok := v.(*Project)
	return ok
}

// field reports whether the object has the property.
func (s scope) field(owner value, name string) (value, bool) {
	switch owner := owner.(type) {
	case table:
		v, ok := owner[name]
		return v, ok
	case extras:
		if name == "properties" {
			return owner, true
		}
		return owner.property(name)
	case settings:
		switch name {
		case "settings", "gradle", "lifecycle":
			return owner, true
		case "dependencyResolutionManagement", "versionCatalogs":
			return settings{section: name}, true
		}
		return s.projectField(s.Projects[0], name)
	case *Project:
		return s.projectField(owner, name)
	case *plugin:
		v, ok := table{"pluginId": Plain(owner.id), "version": owner.version}[name]
		return v, ok
	case *Dependency:
		return owner.field(name)
	case *request:
		if name == "requested" || name == "target" {
			return owner.asked, true
		}
	case handler:
		if name == "constraints" {
			owner.constraints = true
			return owner, true
		}
	case configurations:
		return s.configurationsField(owner, name)
	}
	return nil, false
}
