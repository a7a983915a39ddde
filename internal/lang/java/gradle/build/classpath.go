package build

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A Classpath is a configuration that gets resolved, with all that it inherits.
type Classpath struct {
	Configuration
	Name string
	// Compile is set if it takes only the API of each dependency.
	Compile, Dev bool
}

var (
	// bucket matches the configurations that a source set declares in.
	bucket = regexp.MustCompile(`^(?:(\w+?)(Implementation|Api|CompileOnlyApi|CompileOnly|RuntimeOnly|Compile|Runtime)|(implementation|api|compileOnlyApi|compileOnly|runtimeOnly|compile|runtime))$`)
	// forDevelopment matches the configurations of tests and of tools.
	forDevelopment = regexp.MustCompile(`^test($|[A-Z])|Test($|[A-Z])|[aA]nnotationProcessor$|^(developmentOnly|checkstyle|pmd|spotbugs|errorprone|jacoco|codenarc|detekt|ktlint|lintChecks|dokka|kapt|ksp|jmh|asciidoctor|rewrite|pitest|signature|zinc)($|[A-Z])`)
)

// IsForDevelopment reports whether only tests or tools use the configuration of that name.
func IsForDevelopment(name string) bool { return forDevelopment.MatchString(name) }

func inSourceSet(set, name string) string {
	if set == "" {
		return strings.ToLower(name[:1]) + name[1:]
	}
	return set + name
}

// connect adds what the Java plugins and Spring Boot's say of the configurations.
func (p *Project) connect() {
	extend := func(name string, parents ...string) {
		p.configuration(name).Extends = append(p.configuration(name).Extends, parents...)
	}
	sets := map[string]bool{"": true, "test": true}
	for name := range p.Configurations {
		if match := bucket.FindStringSubmatch(name); match != nil && match[1] != "provided" {
			sets[match[1]] = true
		}
	}
	for set := range sets {
		in := func(name string) string { return inSourceSet(set, name) }
		extend(in("Implementation"), in("Api"), in("Compile"))
		extend(in("CompileOnly"), in("CompileOnlyApi"))
		extend(in("RuntimeOnly"), in("Runtime"))
		extend(in("CompileClasspath"), in("Implementation"), in("CompileOnly"))
		extend(in("RuntimeClasspath"), in("Implementation"), in("RuntimeOnly"))
	}
	extend("implementation", "providedCompile")
	extend("runtimeOnly", "providedRuntime")
	extend("testImplementation", "implementation", "testAndDevelopmentOnly")
	extend("testRuntimeOnly", "runtimeOnly")
	extend("testCompileOnly", "compileOnlyApi")
	if sets["testFixtures"] {
		extend("testFixturesCompileClasspath", "api")
		extend("testFixturesRuntimeClasspath", "implementation", "runtimeOnly")
		extend("testImplementation", "testFixturesApi")
		extend("testRuntimeOnly", "testFixturesImplementation", "testFixturesRuntimeOnly")
	}
	if p.has(BootPlugin) {
		*p.configuration(bootRuntime) = *p.configuration("runtimeClasspath")
		extend("runtimeClasspath", "developmentOnly", "testAndDevelopmentOnly")
	}
}

// bootRuntime is what Spring Boot packs: the runtime classpath without its development tools.
const bootRuntime = "productionRuntimeClasspath"

// Runtime returns the name of the classpath that production runs on.
func (p *Project) Runtime() string {
	if p.has(BootPlugin) {
		return bootRuntime
	}
	return "runtimeClasspath"
}

// Classpaths returns those that have dependencies, by name. They are the classpaths of the
// source sets, and each configuration of the build's own that the runtime classpath does not
// hold, since it may be packed in another way, as into a shaded jar.
func (p *Project) Classpaths() (paths []Classpath) {
	extended := map[string]bool{}
	for _, c := range p.Configurations {
		for _, name := range c.Extends {
			extended[name] = true
		}
	}
	inRuntime := p.hierarchy(p.Runtime())
	for _, name := range slices.Sorted(maps.Keys(p.Configurations)) {
		lower := strings.ToLower(name)
		isInherited := extended[name] && (bucket.MatchString(name) || IsForDevelopment(name) || slices.Contains(inRuntime, name))
		if isInherited && !strings.HasSuffix(lower, "classpath") && !strings.HasSuffix(lower, "annotationprocessor") {
			continue
		}
		path := Classpath{Configuration: p.merged(name), Name: name, Compile: strings.HasSuffix(lower, "compileclasspath")}
		path.Dev = IsForDevelopment(name) || name == "runtimeClasspath" && p.Runtime() != name
		// A resolution strategy is not inherited.
		own := p.Configurations[name]
		path.Forced, path.Rules = slices.Concat(p.every.Forced, own.Forced), slices.Concat(p.every.Rules, own.Rules)
		path.Intransitive = own.Intransitive || p.every.Intransitive
		if len(path.Dependencies) > 0 {
			paths = append(paths, path)
		}
	}
	return paths
}

// Exports returns what another project gets by depending on this one, or on a feature of it.
func (p *Project) Exports(compile bool, feature string) Configuration {
	names := []string{"implementation", "runtimeOnly"}
	if compile {
		names = []string{"api", "compileOnlyApi", "compile"}
	}
	if feature == testFixtures {
		names = append(names, "testFixturesApi")
		if !compile {
			names = append(names, "testFixturesImplementation", "testFixturesRuntimeOnly")
		}
	}
	return p.merged(names...)
}

// hierarchy returns the configurations that exist among those named and all that they extend.
func (p *Project) hierarchy(names ...string) (all []string) {
	for ; len(names) > 0; names = names[1:] {
		if c := p.Configurations[names[0]]; c != nil && !slices.Contains(all, names[0]) {
			all, names = append(all, names[0]), append(names, c.Extends...)
		}
	}
	return all
}

func (p *Project) merged(names ...string) Configuration {
	all := Configuration{Excludes: slices.Clone(p.every.Excludes)}
	for _, name := range p.hierarchy(names...) {
		c := p.Configurations[name]
		all.Dependencies, all.Constraints = append(all.Dependencies, c.Dependencies...), append(all.Constraints, c.Constraints...)
		all.Excludes = append(all.Excludes, c.Excludes...)
	}
	return all
}
