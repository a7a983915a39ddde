package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/txtar"

	"salve/internal/lang/java/maven"
)

const jacocoVersion = "0.8.13"

// coverageOf returns which of its dependencies' methods an application runs. That is kept
// for as long as the checkout's path, its POM and its case stay the same.
func (b *bench) coverageOf(ctx context.Context, app application) (coverage, error) {
	pom, err := os.ReadFile(filepath.Join(app.dir, "pom.xml"))
	if err != nil {
		return coverage{}, err
	}
	key := sha256.Sum256(fmt.Appendf(txtar.Format(app.workload), "%s%s%s", app.dir, pom, jacocoVersion))
	kept := filepath.Join(b.work, "coverage", fmt.Sprintf("%s-%x", app.name, key[:6]))
	if c, err := readCoverage(kept); err == nil {
		return c, nil
	}
	scratch := filepath.Join(b.work, "runs", app.name)
	if err := emptyFolder(scratch); err != nil {
		return coverage{}, err
	}
	jars, err := b.classPath(ctx, app, scratch)
	if err != nil {
		return coverage{}, err
	}
	probes := filepath.Join(scratch, "jacoco.exec")
	if err := b.trace(ctx, app, jars, scratch, probes); err != nil {
		return coverage{}, err
	}
	c, err := b.report(ctx, jars, scratch, probes)
	if err != nil {
		return coverage{}, err
	}
	return c, c.write(kept)
}

func (b *bench) jacoco(ctx context.Context, part, classifier string) (string, error) {
	repository := maven.NewClient(maven.Config{CacheDir: b.cacheDir()}).Resolver()
	return repository.File(ctx, maven.Artifact{Group: "org.jacoco", ID: "org.jacoco." + part, Version: jacocoVersion, Classifier: classifier})
}

// trace runs the case under JaCoCo's agent. Each JVM appends to the file of probes.
func (b *bench) trace(ctx context.Context, app application, jars []jar, scratch, probes string) error {
	agent, err := b.jacoco(ctx, "agent", "runtime")
	if err != nil {
		return err
	}
	files, err := txtar.FS(app.workload)
	if err != nil {
		return err
	}
	work := filepath.Join(scratch, "work")
	if err := os.CopyFS(work, files); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(scratch, "output.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	sink, sinkPort, err := listen(ctx)
	if err != nil {
		return err
	}
	defer sink.Close()
	go discard(sink)
	ports, err := freePorts(ctx, 4)
	if err != nil {
		return err
	}
	path := []string{app.classes()}
	for _, j := range jars {
		path = append(path, j.file)
	}
	s := script{
		dir: app.dir, log: log, client: newClient(ports), variables: map[string]string{"WORK": work, "SINK": sinkPort},
		jvm: []string{"-javaagent:" + agent + "=destfile=" + probes, "-cp", strings.Join(path, string(os.PathListSeparator))},
	}
	for i, port := range ports {
		s.variables[fmt.Sprint("PORT", i+1)] = port
	}
	if err := s.run(ctx, string(app.workload.Comment)); err != nil {
		return fmt.Errorf("%w\nthe application's output is in %s", err, log.Name())
	}
	return nil
}

func emptyFolder(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o755)
}
