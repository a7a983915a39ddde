package java

import (
	"archive/zip"
	"bytes"
	"io"
	"path"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/java/gradle/build"
	"salve/internal/lang/java/maven"
)

// Limits on the archives inside an archive.
const (
	maxNesting = 2
	// maxNested is how many bytes are unpacked from one file.
	maxNested = 512 << 20
	maxMember = 64 << 20
)

var hasArchiveEnding = lockfile.Ending(".jar", ".war", ".ear", ".aar", ".hpi", ".jpi")

// isArchive leaves out the launchers of the build tools.
func isArchive(file string) bool {
	return hasArchiveEnding(file) && !lockfile.Ending("gradle-wrapper.jar", "maven-wrapper.jar", "-sources.jar", "-javadoc.jar")(file)
}

// An archiveReader gathers the artifacts in one file.
type archiveReader struct {
	file   lockfile.File
	budget int64
	result lockfile.Result
}

// readArchive reads the coordinates that Maven writes into a jar, also of the jars
// that it holds. What the project's own build wrote is passed over, since its pom or
// lockfile speaks for it.
func readArchive(f lockfile.File) (lockfile.Result, error) {
	if output := lockfile.FolderNamed(f.Path, []string{"target", "build"}); output != "" &&
		slices.ContainsFunc(append([]string{maven.FileName}, build.Scripts...), func(name string) bool {
			_, err := f.Open(path.Join(path.Dir(output), name))
			return err == nil
		}) {
		return lockfile.Result{}, nil
	}
	r := archiveReader{file: f, budget: maxNested}
	if err := f.ReadZip(func(archive *zip.Reader) { r.read(archive, f.Path, 0) }); err != nil {
		r.unknown(f.Path)
	}
	return r.result, nil
}

func (r *archiveReader) read(archive *zip.Reader, name string, depth int) {
	known := false
	for _, member := range archive.File {
		switch {
		case path.Base(member.Name) == "pom.properties" && strings.Contains(member.Name, "META-INF/maven/"):
			known = r.addProperties(string(r.content(member))) || known
		case hasArchiveEnding(member.Name):
			content := r.content(member)
			if inner, err := zip.NewReader(bytes.NewReader(content), int64(len(content))); err == nil && depth < maxNesting {
				r.read(inner, member.Name, depth+1)
			} else {
				r.unknown(member.Name)
			}
		}
	}
	if pkg, version, recognized := recognize(archive, name); recognized {
		r.add(pkg, version)
	} else if !known {
		r.unknown(name)
	}
}

// content returns as much of a member as can be read within the limits.
func (r *archiveReader) content(member *zip.File) []byte {
	opened, err := member.Open()
	if err != nil {
		return nil
	}
	defer opened.Close()
	content, _ := io.ReadAll(io.LimitReader(opened, min(r.budget, maxMember)))
	r.budget -= int64(len(content))
	return content
}

func (r *archiveReader) addProperties(text string) bool {
	properties := map[string]string{}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		properties[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	if properties["groupId"] == "" || properties["artifactId"] == "" || properties["version"] == "" {
		return false
	}
	r.add(properties["groupId"]+":"+properties["artifactId"], properties["version"])
	return true
}

func (r *archiveReader) add(name, version string) {
	pkg := r.file.Package(Ecosystem, 1, name, version)
	pkg.Dev, pkg.Unmanaged = lockfile.IsForDevelopers(r.file.Path), "the project holds it as an archive"
	r.result.Packages = append(r.result.Packages, pkg)
}

func (r *archiveReader) unknown(name string) {
	entry := r.file.Unchecked(0, path.Base(name), "the archive does not say which Maven artifact it is; declare it in a pom or a lockfile")
	entry.Dev = lockfile.IsForDevelopers(r.file.Path)
	r.result.Unchecked = append(r.result.Unchecked, entry)
}
