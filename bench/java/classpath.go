package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

// A jar is one file of the class path. Its release is "group:artifact:version".
type jar struct{ release, file string }

// listedJar matches group, artifact, version and file in a line of Maven's dependency list.
var listedJar = regexp.MustCompile(`(?m)^\s*([^:\s]+):([^:\s]+):jar:(?:[^:\s]+:)?([^:\s]+):(?:compile|runtime):(.+\.jar)`)

// classPath asks Maven for the jars that an application runs on, in their order.
func (b *bench) classPath(ctx context.Context, app application, scratch string) ([]jar, error) {
	list := filepath.Join(scratch, "dependencies.txt")
	args := []string{
		"--batch-mode", "--quiet", "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:list",
		"-DincludeScope=runtime", "-DoutputAbsoluteArtifactFilename", "-DoutputFile=" + list,
	}
	if b.mavenSettings != "" {
		args = append(args, "--settings", b.mavenSettings)
	}
	mvn := exec.CommandContext(ctx, "mvn", args...)
	mvn.Dir = app.dir
	if out, err := mvn.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("mvn: %w\n%s", err, out)
	}
	text, err := os.ReadFile(list)
	return parseDependencyList(string(text)), err
}

func parseDependencyList(text string) (jars []jar) {
	for _, m := range listedJar.FindAllStringSubmatch(text, -1) {
		jars = append(jars, jar{release: m[1] + ":" + m[2] + ":" + m[3], file: m[4]})
	}
	return jars
}
