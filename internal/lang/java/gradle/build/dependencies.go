package build

import (
	"regexp"
	"slices"
	"strings"
)

// A handler is a `dependencies` block, or the `constraints` in one.
type handler struct {
	*Project
	// tooling is set for the build script's own, and test for those of a test suite.
	constraints, tooling, test, unsure bool
}

// A localFiles stands for jars on the disk, and for Gradle's own API.
type localFiles struct{}

const (
	testFixtures = "test-fixtures"
	kotlinGroup  = "org.jetbrains.kotlin"
)

var validName = regexp.MustCompile(`^[\w.+-]+:[\w.+-]+$`)

func (s scope) handlerFor(p *Project) handler {
	h := handler{Project: p}
	for _, receiver := range s.receivers {
		if name, ok := receiver.(foreign); ok {
			h.tooling = h.tooling || name == buildscript
			h.test = h.test || name == "testing" || name == "suites" || strings.HasSuffix(string(name), "Test")
		}
	}
	return h
}

// parseCoordinates reads "group:artifact:version:classifier@type". It returns nil for anything else.
func parseCoordinates(text Text) *Dependency {
	parts := text.split("@")[0].split(":")
	if len(parts) < 2 || len(parts) > 4 {
		return nil
	}
	d := &Dependency{Name: parts[0].String() + ":" + parts[1].String()}
	if len(parts) > 2 {
		d.setVersion(parts[2])
	}
	if len(parts) > 3 {
		d.Classifier = parts[3].String()
	}
	// With a type, Gradle takes that one file and none of its dependencies.
	if d.Intransitive = strings.Contains(text.String(), "@"); !validName.MatchString(d.Name) {
		return nil
	}
	return d
}

// setVersion reads a version as it is written in coordinates, where "!!" stands for `strictly`.
func (d *Dependency) setVersion(text Text) {
	parts := text.split("!!")
	d.Version, d.Strict = parts[0], len(parts) > 1
	if d.Strict && len(parts[1]) > 0 {
		d.constrain("prefer", parts[1])
	}
}

// constrain applies one line of a rich version. A preference only settles a range, or no version at all.
func (d *Dependency) constrain(kind string, version Text) {
	switch {
	case kind != "prefer" && d.Preferred && IsDynamic(version.String()):
		d.Preferred, d.Strict = false, kind == "strictly"
	case kind != "prefer":
		d.Version, d.Strict, d.Preferred = version, kind == "strictly", false
	case len(d.Version) == 0:
		d.Version, d.Preferred = version, true
	case IsDynamic(d.Version.String()):
		d.Version = version
	}
}

// IsDynamic reports whether a version is a range, or otherwise leaves the choice to the repository.
func IsDynamic(version string) bool {
	return strings.ContainsAny(version, "[](),") || strings.HasSuffix(version, "+") || strings.HasPrefix(version, "latest.")
}

func (d *Dependency) copy() *Dependency {
	other := *d
	other.Excludes, other.Rejects = slices.Clip(d.Excludes), slices.Clip(d.Rejects)
	return &other
}

func (d *Dependency) field(name string) (value, bool) {
	group, artifact, _ := strings.Cut(d.Name, ":")
	switch name {
	case "group":
		return Plain(group), true
	case "name":
		return Plain(artifact), true
	case "module":
		return &Dependency{Name: d.Name}, true
	case "version", "versionConstraint":
		return d.Version, true
	}
	return nil, false
}

// notation returns a fresh *Dependency for a value that stands for one, a localFiles, or nil.
func (s scope) notation(v value) value {
	switch v := settle(v).(type) {
	case Text:
		if d := parseCoordinates(v); d != nil {
			return d
		}
	case table:
		coordinates := concatenate(v["group"], Plain(":"), v["name"])
		if version, given := v["version"]; given {
			coordinates = concatenate(coordinates, Plain(":"), version)
		}
		if d, ok := s.notation(coordinates).(*Dependency); ok {
			d.Intransitive = v["transitive"] == false
			if classifier, ok := v["classifier"].(Text); ok {
				d.Classifier = classifier.String()
			}
			return d
		}
	case *Dependency:
		return v.copy()
	case *Project:
		return &Dependency{Project: v.Path}
	case projectAccessor:
		if p := s.accessed(v); p != nil {
			return &Dependency{Project: p.Path}
		}
	case *plugin:
		return &Dependency{Name: v.id + ":" + v.id + pluginMarker, Version: v.version}
	case localFiles, filePath:
		return localFiles{}
	}
	return nil
}

// notations returns what a call's arguments declare, each as [scope.notation] does.
func (s scope) notations(c call) list {
	if _, ok := c.named["name"]; ok {
		return list{s.notation(c.named)}
	}
	if parts, ok := texts(c.args); ok && len(c.args) > 1 && len(parts) == len(c.args) && !strings.Contains(parts[0], ":") {
		named := table{"group": c.arg(0), "name": c.arg(1)}
		if version, given := c.option("version", 2); given {
			named["version"] = version
		}
		return list{s.notation(named)}
	}
	all, _ := flatten(c.args)
	for i, v := range all {
		all[i] = s.notation(v)
	}
	return all
}

// callNotation reports whether the call is one of those that describe a dependency, and do not add it.
func (s scope) callNotation(h handler, c call) (value, bool) {
	switch c.name {
	case "files", "fileTree", "gradleApi", "localGroovy", "gradleTestKit", "gradleKotlinDsl":
		return localFiles{}, true
	case "project":
		other := s.projectAt(h.Project, c)
		if other == nil {
			return nil, true
		}
		if name, given := c.option("configuration", 1); given && equal(name, Plain("default")) != true {
			s.report(Gap{Location: s.at(c.line), Project: h.Path, Why: "it takes one configuration of " + other.Path + ", which is resolved there and may have other versions here"})
		}
		return other, true
	case "kotlin":
		coordinates := concatenate(Plain(kotlinGroup+":kotlin-"), c.arg(0))
		if version, given := c.option("version", 1); given {
			coordinates = concatenate(coordinates, Plain(":"), version)
		}
		return s.notation(coordinates), true
	case "platform", "enforcedPlatform", "testFixtures", "create", "variantOf":
		d, ok := call{args: s.notations(c)}.arg(0).(*Dependency)
		if !ok {
			return nil, true
		}
		d.Enforced = d.Enforced || c.name == "enforcedPlatform"
		if d.Platform = d.Platform || d.Enforced || c.name == "platform"; c.name == "testFixtures" {
			d.Feature = testFixtures
		}
		return s.configure(c.block, d), true
	}
	return nil, false
}

func (s scope) callHandler(h handler, c call) (value, bool) {
	if v, ok := s.callNotation(h, c); ok {
		return v, true
	}
	switch c.name {
	case "constraints":
		h.constraints = true
		return s.configure(c.block, h), true
	case "components", "modules":
		s.gap(c.line, "these rules change what packages depend on")
		return nil, true
	case "attributesSchema", "artifactTypes", "registerTransform", "exclude", "include", "dependency":
		return nil, true
	case "property", "findProperty", "hasProperty", "file", "the", "ext", "apply", "configurations", "dependencies", "afterEvaluate":
		return nil, false
	case "add", "addProvider":
		if c.name = c.text(0); len(c.args) > 0 {
			if target, ok := c.args[0].(configurations); ok && len(target.names) == 1 {
				c.name = target.names[0]
			}
			c.args = c.args[1:]
		}
	}
	if s.wantsValue && c.name != "" && !bucket.MatchString(c.name) && h.Configurations[c.name] == nil {
		return nil, false
	}
	if h.unsure && len(c.args)+len(c.named) == 0 && c.name != "" {
		return nil, false // it only looks at them, or takes some away
	}
	if h.test && !IsForDevelopment(c.name) && c.name != "" {
		c.name = "test" + strings.ToUpper(c.name[:1]) + c.name[1:]
	}
	declared := s.notations(c)
	if len(declared) == 0 && (len(c.args) == 0 || c.block != nil) {
		declared = list{nil}
		s.callUnknown(c)
	}
	var last value
	for _, last = range declared {
		gap := Gap{Location: s.at(c.line), Project: h.Path, Dev: IsForDevelopment(c.name)}
		d, ok := last.(*Dependency)
		switch {
		case last == localFiles{}, h.tooling && !ok:
		case !ok || c.name == "":
			gap.Why = "this dependency cannot be worked out"
			s.report(gap)
		default:
			d.At = s.at(c.line)
			s.configure(c.block, d)
			if s.notePlugin(d); !h.tooling {
				s.addDependency(h, c.name, d, gap)
			}
		}
	}
	return last, true
}

func (s scope) addDependency(h handler, name string, d *Dependency, gap Gap) {
	// One that may not be there is counted, but it may raise another above its real version.
	if s.unsure() || h.unsure {
		gap.Name, gap.Why = d.Name, "it is declared under a condition or in a block that salve cannot follow, and is counted"
		if s.report(gap); h.constraints {
			return
		}
	}
	if into := h.configuration(name); h.constraints {
		into.Constraints = append(into.Constraints, d)
	} else {
		into.Dependencies = append(into.Dependencies, d)
	}
}

// exclusion reads the arguments of `exclude`. It fails if one is unknown.
func exclusion(c call) (Exclusion, bool) {
	parts := [2]string{"*", "*"}
	for i, name := range []string{"group", "module"} {
		if v, given := c.option(name, i); given {
			text, ok := v.(Text)
			if parts[i] = text.String(); !ok {
				return Exclusion{}, false
			}
		}
	}
	return Exclusion{parts[0], parts[1]}, len(c.args)+len(c.named) > 0
}

func (s scope) callDependency(d *Dependency, c call) (value, bool) {
	switch version, isText := c.arg(0).(Text); c.name {
	case "exclude":
		if e, ok := exclusion(c); ok && !s.unsure() {
			d.Excludes = append(d.Excludes, e)
		}
	case "transitive", "isTransitive", "setTransitive":
		d.Intransitive = c.arg(0) == false && !s.unsure()
	case "version":
		s.configure(c.block, d)
	case "strictly", "require", "prefer":
		if !isText || s.unsure() {
			s.gap(c.line, "this version cannot be worked out")
		}
		if isText {
			d.constrain(c.name, version)
		}
	case "reject":
		rejected, _ := texts(c.args)
		d.Rejects = append(d.Rejects, rejected...)
	case "force", "isForce", "setForce":
		d.Forced = c.arg(0) == true
	case "capabilities", "attributes":
		s.report(Gap{Location: s.at(c.line), Project: s.project.Path, Name: d.Name, Why: "it asks for a variant, whose dependencies may differ from the usual one's"})
	case "classifier":
		if classifier, ok := c.arg(0).(Text); ok {
			d.Classifier = classifier.String()
		}
	case "because", "artifactType", "artifact":
	default:
		return d, slices.Contains(unwrappers, c.name)
	}
	return d, true
}
