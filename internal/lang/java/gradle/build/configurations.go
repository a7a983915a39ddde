package build

import (
	"slices"
	"strings"
)

// configurations is a project's container of them if it has no names, and otherwise those named.
type configurations struct {
	*Project
	names []string
}

// everyConfiguration is the name of what `configurations.all` configures, and someConfigurations
// that of a choice which was not worked out.
const (
	everyConfiguration = "*"
	someConfigurations = "?"
)

// A strategy is a `resolutionStrategy`. It has no Project if its configuration is unknown.
type strategy configurations

// A request is what an eachDependency block is given, and answer what it chose.
type request struct {
	asked, answer *Dependency
}

func (s scope) configurationsField(cs configurations, name string) (value, bool) {
	switch {
	case cs.names == nil && name == "all":
		return configurations{cs.Project, []string{everyConfiguration}}, true
	case cs.names == nil && (cs.Configurations[name] != nil || strings.HasSuffix(name, "lasspath") || IsForDevelopment(name)):
		return configurations{cs.Project, []string{name}}, true
	case name == "resolutionStrategy":
		return strategy(cs.orEvery()), true
	case cs.names != nil && name == "name":
		if cs.isKnown() && cs.names[0] != everyConfiguration {
			return Plain(cs.names[0]), true
		}
		return nil, true
	case cs.names != nil && (name == "dependencies" || name == "dependencyConstraints"):
		return handler{Project: cs.Project, unsure: true}, true
	}
	return nil, false
}

func (cs configurations) orEvery() configurations {
	if cs.names == nil {
		cs.names = []string{everyConfiguration}
	}
	return cs
}

func (cs configurations) isKnown() bool {
	return cs.Project != nil && !slices.Contains(cs.names, someConfigurations)
}

// change applies to each of them. It reports whether they and the statement are sure.
func (s scope) change(cs configurations, apply func(*Configuration)) bool {
	if s.unsure() || !cs.isKnown() {
		return false
	}
	for _, name := range cs.orEvery().names {
		apply(cs.configuration(name))
	}
	return true
}

func (s scope) callConfigurations(cs configurations, c call) (value, bool) {
	named := func(name string) value { return s.configure(c.block, configurations{cs.Project, []string{name}}) }
	switch c.name {
	case "all", "configureEach", "configure", "get", "":
		if len(c.args) == 0 {
			return s.configure(c.block, cs.orEvery()), true
		}
		fallthrough
	case "named", "getByName", "findByName", "create", "register", "maybeCreate", "resolvable", "dependencyScope", "consumable":
		if c.text(0) == "" {
			return named(someConfigurations), true
		}
		cs.configuration(c.text(0))
		return named(c.text(0)), true
	case "matching", "findAll", "filter":
		return configurations{cs.Project, []string{someConfigurations}}, true
	case "exclude":
		if e, ok := exclusion(c); ok {
			s.change(cs, func(into *Configuration) { into.Excludes = append(into.Excludes, e) })
		}
	case "transitive", "isTransitive", "setTransitive":
		s.change(cs, func(into *Configuration) { into.Intransitive = c.arg(0) == false })
	case "extendsFrom", "setExtendsFrom":
		s.extend(cs, c)
	case "resolutionStrategy":
		s.configure(c.block, strategy(cs.orEvery()))
	case "withDependencies", "defaultDependencies", "shouldResolveConsistentlyWith":
		s.gap(c.line, "`"+c.name+"` changes dependencies as the build runs")
	default:
		if cs.names != nil || c.block == nil || len(c.args) > 0 || slices.Contains(projectWide, c.name) {
			return nil, false
		}
		return named(c.name), true
	}
	return cs, true
}

// extend holds even where the scope is unsure, since it only adds.
func (s scope) extend(cs configurations, c call) {
	parents, _ := flatten(c.args)
	for _, v := range parents {
		parent, ok := v.(configurations)
		if !ok || !parent.isKnown() || !cs.isKnown() || len(cs.names) != 1 {
			s.report(Gap{Location: s.at(c.line), Project: s.project.Path, Dev: len(cs.names) == 1 && IsForDevelopment(cs.names[0]), Why: "what this configuration extends cannot be worked out"})
			continue
		}
		into := cs.configuration(cs.names[0])
		into.Extends = append(into.Extends, parent.names...)
	}
}

const unsureVersions = "which versions this sets, and where, cannot be worked out"

func (s scope) callStrategy(st strategy, c call) (value, bool) {
	if slices.Contains(s.receivers, value(buildscript)) {
		return nil, true
	}
	switch c.name {
	case "force", "forcedModules", "setForcedModules":
		for _, v := range s.notations(c) {
			d, ok := v.(*Dependency)
			if ok {
				d.At = s.at(c.line)
			}
			if !ok || !s.change(configurations(st), func(into *Configuration) { into.Forced = append(into.Forced, d) }) {
				s.gap(c.line, unsureVersions)
			}
		}
	case "eachDependency":
		rule := func(name, version string) *Dependency {
			r := &request{asked: &Dependency{Name: name, Version: Plain(version)}}
			// The rule runs for every request of the build, so each run has its own allowance.
			s.steps = maxSteps - maxSize
			s.configure(c.block, r)
			return r.answer
		}
		if !s.change(configurations(st), func(into *Configuration) { into.Rules = append(into.Rules, rule) }) {
			s.gap(c.line, unsureVersions)
		}
	case "dependencySubstitution", "componentSelection", "capabilitiesResolution", "preferProjectModules":
		s.gap(c.line, "`"+c.name+"` changes dependencies as the build runs")
	default:
		return nil, false
	}
	return st, true
}

func (s scope) callRequest(r *request, c call) (value, bool) {
	if c.name != "useVersion" && c.name != "useTarget" {
		return nil, false
	}
	target := c.arg(0)
	if c.name == "useVersion" {
		target = concatenate(Plain(r.asked.Name+":"), target)
	} else if len(c.named) > 0 {
		target = c.named
	}
	if d, ok := s.notation(target).(*Dependency); ok && d.Name != "" && !s.unsure() {
		d.At, r.answer = s.at(c.line), d
	} else {
		s.gap(c.line, unsureVersions)
	}
	return r, true
}
