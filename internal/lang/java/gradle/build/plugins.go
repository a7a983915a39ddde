package build

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/vuln"
)

const (
	kotlinPlugin = "org.jetbrains.kotlin.jvm"
	pluginMarker = ".gradle.plugin"
)

// A plugin is a request for one.
type plugin struct {
	id        string
	version   Text
	unapplied bool
}

// plugins is a project's `plugins` or `pluginManager`.
type plugins struct{ *Project }

var (
	// harmless matches the plugins that add nothing to what production runs on, or whose
	// additions salve knows. Gradle's own have no dot.
	harmless = regexp.MustCompile(`^[^.]*$|^(org\.gradle|org\.springframework\.boot|io\.spring\.(dependency-management|javaformat|nohttp)|` +
		`org\.jetbrains\.(kotlin\.(jvm|kapt|plugin\.(spring|jpa|allopen|noarg|serialization|lombok))|dokka|kotlinx\.(kover|binary-compatibility-validator))|` +
		`com\.google\.(devtools\.ksp|cloud\.tools\.jib|protobuf|osdetector)|com\.diffplug|com\.gradleup\.(shadow|nmcp)|com\.vanniktech\.maven\.publish|` +
		`com\.github\.(spotbugs|ben-manes\.versions|johnrengelman\.shadow|jk1|hierynomus\.license|node-gradle)|com\.gorylenko|com\.adarshr\.test-logger|` +
		`org\.(sonarqube|cyclonedx|owasp|asciidoctor|jlleitschuh|jmailen|flywaydb|openapi\.generator|openrewrite|jreleaser|ajoberstar|shipkit|beryx|barfuin)|` +
		`io\.(freefair\.lombok|gitlab\.arturbosch\.detekt|github\.gradle-nexus)|net\.(ltgt|researchgate)|me\.champeau|info\.solidsoft|de\.undercouch|` +
		`com\.palantir\.(git-version|docker|java-format)|com\.bmuschko\.docker|com\.avast\.gradle|pl\.allegro\.tech\.build|biz\.aQute\.bnd|nebula\.release)($|\.)`)
	addsToTests = regexp.MustCompile(`^org\.graalvm\.buildtools\.`)
	// pluginArtifacts gives the id of the plugins whose version matters, by their artifact.
	pluginArtifacts = map[string]string{
		"org.springframework.boot:spring-boot-gradle-plugin": BootPlugin,
		kotlinGroup + ":kotlin-gradle-plugin":                kotlinPlugin,
	}
	// implies has the plugins that a plugin applies, as far as scripts ask for them.
	implies = map[string]string{
		"java": "java-base", "java-library": "java", "application": "java", "war": "java", "groovy": "java", "scala": "java", kotlinPlugin: "java",
	}
	oldIDs = map[string]string{"kotlin": kotlinPlugin, "spring-boot": BootPlugin}
)

func pluginID(id string) string {
	return cmp.Or(oldIDs[id], strings.TrimPrefix(id, "org.gradle."))
}

func (l *loader) setVersion(id string, version Text) {
	if len(version) > 0 {
		l.versions[id] = version
	}
}

func (l *loader) knownVersion(id string) value {
	if version := l.versions[id]; len(version) > 0 {
		return version
	}
	return nil
}

// notePlugin takes a plugin's version from a dependency on its artifact.
func (l *loader) notePlugin(d *Dependency) {
	if id, _, _ := strings.Cut(d.Name, ":"); strings.HasSuffix(d.Name, pluginMarker) {
		l.setVersion(id, d.Version)
	} else if id := pluginArtifacts[d.Name]; id != "" {
		l.setVersion(id, d.Version)
	}
}

// applyBlock reads a `plugins` block, in which each statement is one request.
func (s scope) applyBlock(p *Project, block *closure) {
	if block == nil {
		return
	}
	inner := block.with(plugins{Project: p})
	for _, n := range block.node.Args {
		switch request, ok := inner.eval(n).(*plugin); {
		case ok && !request.unapplied:
			s.apply(p, request.id, n.Line)
		case !ok && n.Text != "" && n.On == nil && len(n.Args) == 0:
			s.apply(p, n.Text, n.Line)
		case !ok && len(n.Args) > 0 && n.Text != "" && s.variables.holding(n.Text) == nil && inner.variables.holding(n.Text) == nil:
			s.gap(n.Line, "which plugin this applies cannot be worked out")
		}
	}
}

func (s scope) callPlugins(owner plugins, c call) (value, bool) {
	request, isRequest := c.arg(0).(*plugin)
	switch id := pluginID(c.text(0)); c.name {
	case "id", "kotlin":
		if id == "" {
			return nil, true
		} else if c.name == "kotlin" {
			id = kotlinGroup + "." + id
		}
		return &plugin{id: id}, true
	case "alias":
		if !isRequest {
			return nil, true
		}
		s.setVersion(request.id, request.version)
		return &plugin{id: request.id}, true
	case "apply":
		s.callApply(owner.Project, call{named: table{"plugin": c.arg(0)}, line: c.line})
	case "hasPlugin":
		if owner.has(id) {
			return true, true
		}
	case "withId", "withPlugin":
		if id == "" || c.block == nil {
			return nil, false
		}
		owner.deferred = append(owner.deferred, func() {
			if owner.has(id) {
				s.invoke(c.block, nil)
			} else if owner.hasUnknownPlugin() {
				s.doubting().invoke(c.block, nil)
			}
		})
	default:
		return nil, false
	}
	return nil, true
}

func (p *Project) hasUnknownPlugin() bool { return p.has(unknownPlugin) }

// unknownPlugin is among a project's plugins if one of them may apply any other.
const unknownPlugin = "?"

func (s scope) callRequested(request *plugin, c call) (value, bool) {
	switch c.name {
	case "version":
		version, _ := c.arg(0).(Text)
		s.setVersion(request.id, version)
	case "apply":
		request.unapplied = c.arg(0) == false
	default:
		return nil, false
	}
	return request, true
}

func (s scope) callApply(p *Project, c call) {
	if c.block != nil {
		s.gap(c.line, "what this applies cannot be worked out")
	}
	if id, given := c.option("plugin", -1); given {
		if request, ok := id.(*plugin); ok {
			s.apply(p, request.id, c.line)
		} else if text, ok := id.(Text); ok {
			s.apply(p, text.String(), c.line)
		} else {
			s.apply(p, unknownPlugin, c.line)
		}
	} else if from, given := c.option("from", 0); given {
		file, ok := fileIn(p.Dir, from).(filePath)
		if !ok || !s.files.Has(string(file)) {
			s.gap(c.line, "it applies a script that is not in the project")
			return
		}
		if !slices.Contains(s.receivers, value(settings{})) {
			s.project, s.receivers = p, []value{p}
		}
		s.runFile(string(file))
	} else if c.block == nil {
		s.apply(p, unknownPlugin, c.line)
	}
}

func (s scope) apply(p *Project, id string, line int) {
	if id = pluginID(id); id != unknownPlugin && p.has(id) {
		return
	}
	p.Plugins[id] = s.versions[id]
	gap := Gap{Location: s.at(line), Project: p.Path, Name: id, Plugin: true, Why: "salve does not know this plugin, which may add dependencies or set their versions"}
	switch {
	case s.conventions[id] != "":
		s.project, s.receivers = p, []value{p}
		s.runFile(s.conventions[id])
	case implies[id] != "":
		s.apply(p, implies[id], line)
	case id == managerPlugin && s.unsure():
		s.gap(line, unsureVersions)
	case id == managerPlugin:
		p.management()
	case id == unknownPlugin:
		gap.Name = ""
		s.report(gap)
	case addsToTests.MatchString(id):
		gap.Dev, gap.Why = true, "this plugin adds dependencies to the tests"
		s.report(gap)
	case !harmless.MatchString(id):
		p.Plugins[unknownPlugin] = nil
		s.report(gap)
	}
}

// placeOf returns where to point at for what a project's plugins do.
func (l *loader) placeOf(p *Project) vuln.Location {
	return vuln.Location{File: cmp.Or(p.Script, l.Projects[0].Script, l.files.first(l.Dir, Settings), path.Join(p.Dir, Scripts[0])), Line: 1}
}

func (l *loader) finishPlugins(p *Project) {
	if p.has(BootPlugin) && p.Managed != nil {
		l.importBoot(p)
	}
	if p.has(kotlinPlugin) {
		l.addKotlin(p)
	}
}

// oldKotlin matches the releases before 1.9.20, whose plugin adds the library for Java 8.
var oldKotlin = regexp.MustCompile(`^1\.([0-8]\.|9\.1?0\b)`)

// addKotlin does what Kotlin's plugin does: it adds the standard library, gives its own
// version to Kotlin's modules that have none, and picks kotlin-test's framework.
func (l *loader) addKotlin(p *Project) {
	version, at := p.Plugins[kotlinPlugin], l.placeOf(p)
	if origin, ok := version.Origin(); ok {
		at = origin.Location
	} else if len(version) == 0 {
		l.report(Gap{Location: at, Project: p.Path, Why: "the version of Kotlin's plugin, and so of its standard library, cannot be worked out"})
		return
	}
	hasLibrary := false
	for name, c := range p.Configurations {
		for _, d := range c.Dependencies {
			if strings.HasPrefix(d.Name, kotlinGroup+":") && len(d.Version) == 0 {
				d.Version = version
			}
			hasLibrary = hasLibrary || strings.HasPrefix(d.Name, kotlinGroup+":kotlin-stdlib") && (name == "api" || name == "implementation")
			if d.Name == kotlinGroup+":kotlin-test" {
				framework := d.copy()
				if framework.Name, framework.Implied = d.Name+"-junit", true; p.junitPlatform {
					framework.Name += "5"
				}
				c.Dependencies = append(c.Dependencies, framework)
			}
		}
	}
	if wanted, _ := p.property("kotlin.stdlib.default.dependency"); !hasLibrary && equal(wanted, Plain("false")) != true {
		library := &Dependency{Name: kotlinGroup + ":kotlin-stdlib", Version: version, At: at, Implied: true}
		if oldKotlin.MatchString(version.String()) {
			library.Name += "-jdk8"
		}
		p.configuration("api").Dependencies = append(p.configuration("api").Dependencies, library)
	}
}
