package build

import (
	"regexp"
	"slices"
	"strings"
)

// The plugins of Spring Boot and of its dependency management.
const (
	BootPlugin    = "org.springframework.boot"
	managerPlugin = "io.spring.dependency-management"
	bootBOM       = "org.springframework.boot:spring-boot-dependencies"
)

// A manager is the `dependencyManagement` block, or one inside it.
type manager struct {
	*Project
	// set is the "group:version" of a dependencySet, and entry the version being configured.
	set   Text
	entry *Dependency
}

func (s scope) callManager(m manager, c call) (value, bool) {
	managed := m.management()
	var target value
	switch c.name {
	case "imports", "dependencies":
		return s.configure(c.block, m), true
	case "generatedPomCustomization", "resolutionStrategy":
		return nil, true
	case "exclude":
		group, module, isPair := strings.Cut(c.text(0), ":")
		if isPair && m.entry != nil {
			m.entry.Excludes = append(m.entry.Excludes, Exclusion{group, module})
		}
		return nil, true
	case "bomProperty":
		if version, ok := c.arg(1).(Text); ok && c.text(0) != "" && !s.unsure() {
			managed.Properties[c.text(0)] = version
			return nil, true
		}
	case "dependencySet":
		m.set, _ = c.arg(0).(Text)
		if len(c.named) > 0 {
			m.set, _ = concatenate(c.named["group"], Plain(":"), c.named["version"]).(Text)
		}
		return s.configure(c.block, m), true
	case "entry":
		if parts := m.set.split(":"); len(parts) == 2 {
			target = s.notation(concatenate(parts[0], Plain(":"), c.arg(0), Plain(":"), parts[1]))
		}
	case "mavenBom", "dependency":
		target = call{args: s.notations(c)}.arg(0)
	case "property", "findProperty", "hasProperty", "project":
		return nil, false
	}
	d, ok := target.(*Dependency)
	if !ok || s.unsure() {
		s.gap(c.line, unsureVersions)
		return nil, true
	}
	if d.At, m.entry = s.at(c.line), d; c.name == "mavenBom" {
		managed.BOMs = append(managed.BOMs, d)
	} else {
		managed.Versions = append(managed.Versions, d)
	}
	return s.configure(c.block, m), true
}

// addsLauncher matches the releases whose plugin gives the test starter JUnit's launcher.
var addsLauncher = regexp.MustCompile(`^(3\.[5-9]|[4-9])\.`)

// importBoot does what Spring Boot's plugin does once dependency management is applied too.
func (l *loader) importBoot(p *Project) {
	version := p.Plugins[BootPlugin]
	at, known := version.Origin()
	if len(version) == 0 {
		l.report(Gap{Location: l.placeOf(p), Project: p.Path, Why: "the version of Spring Boot's plugin cannot be worked out"})
		return
	} else if !known {
		at.Location = l.placeOf(p)
	}
	p.Managed.BOMs = append([]*Dependency{{Name: bootBOM, Version: version, At: at.Location}}, p.Managed.BOMs...)
	isStarter := func(d *Dependency) bool {
		return strings.HasPrefix(d.Name, "org.springframework.boot:spring-boot-starter-") && strings.HasSuffix(d.Name, "-test")
	}
	if addsLauncher.MatchString(version.String()) && slices.ContainsFunc(p.configuration("testImplementation").Dependencies, isStarter) {
		into := p.configuration("testRuntimeOnly")
		into.Dependencies = append(into.Dependencies, &Dependency{Name: "org.junit.platform:junit-platform-launcher", At: at.Location, Implied: true})
	}
	if _, defined := p.property("kotlin.version"); !defined && len(p.Plugins[kotlinPlugin]) > 0 {
		p.properties["kotlin.version"] = p.Plugins[kotlinPlugin]
	}
}
