// Package gradletest publishes the releases that the tests of Gradle builds use.
package gradletest

import (
	"testing"

	"salve/internal/lang/java/maven"
	"salve/internal/lang/java/maven/maventest"
	"salve/internal/status"
)

const metadata = `{"variants": [
 {"attributes": {"org.gradle.usage": "kotlin-runtime"}, "dependencies": [{"group": "g", "module": "native", "version": {"requires": "1.0"}}]},
 {"attributes": {"org.gradle.usage": "java-api"}},
 {"attributes": {"org.gradle.usage": "java-runtime"},
  "dependencies": [{"group": "g", "module": "log", "version": {"requires": "1.1"}}],
  "dependencyConstraints": [{"group": "g", "module": "json", "version": {"requires": "1.2"}}]}]}`

// Client returns one whose only repository is on loopback. In the group g, it has:
//
//	log, json, old  1.0, 1.1, 1.2 and 2.0; log 1.0 needs old 1.0
//	web 1.0         needs log 1.0, and json 1.0 at run time
//	db 1.0          needs log 1.1
//	bom 1.0, 1.1    manage log and json at their own version
//	rich 1.0        has module metadata that differs from its POM
//
// Spring Boot 3.0.0 manages web 1.0, log 1.0 by log.version, and the rest through g:bom at
// bom.version. Its 3.0.1 moves log to 1.1.
func Client(t testing.TB) *maven.Client {
	r := maventest.Mirror(t)
	for _, version := range []string{"1.0", "1.1", "1.2", "2.0"} {
		for _, name := range []string{"g:log:", "g:json:", "g:old:"} {
			if name+version != "g:log:1.0" {
				r.Publish(name + version)
			}
		}
	}
	r.Publish("g:log:1.0", maventest.Dependencies("g:old:1.0"))
	r.Publish("g:web:1.0", maventest.Dependencies("g:log:1.0", "g:json:1.0:runtime", "g:junit:1.0:test", "g:extra:1.0<optional>true</optional>"))
	r.Publish("g:db:1.0", maventest.Dependencies("g:log:1.1"))
	r.Publish("g:rich:1.0", "<!-- do_not_remove: published-with-gradle-metadata -->", maventest.Dependencies("g:old:2.0"))
	r.Put("g/rich/1.0/rich-1.0.module", metadata)
	r.Publish("org.jetbrains.kotlin:kotlin-stdlib:2.0.0")
	for boot, version := range map[string]string{"3.0.0": "1.0", "3.0.1": "1.1"} {
		r.Publish("g:bom:"+version, maventest.Managed("g:log:"+version, "g:json:"+version))
		r.Publish("org.springframework.boot:spring-boot-dependencies:"+boot,
			"<properties><log.version>"+version+"</log.version><bom.version>1.0</bom.version></properties>",
			maventest.Managed("g:web:1.0", "g:old:1.0", "g:log:${log.version}", "g:bom:${bom.version}:import"))
	}
	return maven.NewClient(maven.Config{CacheDir: t.TempDir(), Status: status.Discard})
}
