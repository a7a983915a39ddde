package main

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var (
	javaVersion    = regexp.MustCompile(`java\.specification\.version = (?:1\.)?(\d+)`)
	versionedEntry = regexp.MustCompile(`^META-INF/versions/(\d+)/(.+)`)
	multiRelease   = regexp.MustCompile(`(?im)^Multi-Release: true`)
)

// report has JaCoCo say which methods of the jars the probes are in.
func (b *bench) report(ctx context.Context, jars []jar, scratch, probes string) (coverage, error) {
	cli, err := b.jacoco(ctx, "cli", "nodeps")
	if err != nil {
		return coverage{}, err
	}
	settings, err := exec.CommandContext(ctx, "java", "-XshowSettings:properties", "-version").CombinedOutput()
	found := javaVersion.FindSubmatch(settings)
	if found == nil {
		return coverage{}, errors.Join(errors.New("java does not give its version"), err)
	}
	jvm, _ := strconv.Atoi(string(found[1]))
	merged, report := filepath.Join(scratch, "classes.jar"), filepath.Join(scratch, "report.xml")
	defer os.Remove(merged)
	defer os.Remove(report)
	releases, err := mergeJars(merged, jars, jvm)
	if err != nil {
		return coverage{}, err
	}
	if out, err := exec.CommandContext(ctx, "java", "-jar", cli, "report", probes, "--classfiles", merged, "--xml", report, "--quiet").CombinedOutput(); err != nil {
		return coverage{}, fmt.Errorf("JaCoCo's report: %w\n%s", err, out)
	}
	file, err := os.Open(report)
	if err != nil {
		return coverage{}, err
	}
	defer file.Close()
	return parseReport(file, releases)
}

// mergeJars writes the one class of each name that a JVM of this version would load, as
// JaCoCo refuses two. It returns the release of each, by its name with slashes.
func mergeJars(merged string, jars []jar, jvm int) (releases map[string]string, _ error) {
	file, err := os.Create(merged)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	out := zip.NewWriter(file)
	releases = map[string]string{}
	for _, j := range jars {
		in, err := zip.OpenReader(j.file)
		if err != nil {
			return nil, err
		}
		defer in.Close()
		for class, entry := range loadedClasses(&in.Reader, jvm) {
			if releases[class] != "" {
				continue
			}
			releases[class] = j.release
			if err := out.Copy(entry); err != nil {
				return nil, err
			}
		}
	}
	return releases, out.Close()
}

func loadedClasses(in *zip.Reader, jvm int) map[string]*zip.File {
	if manifest, _ := fs.ReadFile(in, "META-INF/MANIFEST.MF"); !multiRelease.Match(manifest) {
		jvm = 0
	}
	entries, versions := map[string]*zip.File{}, map[string]int{}
	for _, entry := range in.File {
		class, isClass := strings.CutSuffix(entry.Name, ".class")
		version := 0
		if m := versionedEntry.FindStringSubmatch(class); m != nil {
			version, _ = strconv.Atoi(m[1])
			class = m[2]
		}
		if isClass && class != "module-info" && versions[class] <= version && version <= jvm {
			entries[class], versions[class] = entry, version
		}
	}
	return entries
}

// parseReport reads JaCoCo's XML. That lists no method without code, and of the synthetic
// ones only lambdas and some of Kotlin's, which are left out here.
func parseReport(report io.Reader, releases map[string]string) (c coverage, _ error) {
	ran := map[method]bool{}
	var class, name string
	for decoder := xml.NewDecoder(report); ; {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return coverageFrom(ran), nil
		} else if err != nil {
			return c, err
		}
		start, _ := token.(xml.StartElement)
		switch element := start.Name.Local; {
		case element == "class":
			class = attribute(start, "name")
		case element == "method":
			name = attribute(start, "name")
		case element == "counter" && name != "" && attribute(start, "type") == "METHOD":
			if releases[class] != "" && !strings.Contains(name, "lambda$") && !strings.HasSuffix(name, "$default") {
				m := method{releases[class], strings.ReplaceAll(class, "/", ".") + "." + name}
				ran[m] = ran[m] || attribute(start, "covered") != "0"
			}
			name = ""
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
