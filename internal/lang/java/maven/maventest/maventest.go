// Package maventest serves a Maven repository on loopback, and makes it the user's only one.
package maventest

import (
	"crypto/sha1"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// A Repository holds files by their paths, and serves a checksum for each.
type Repository struct {
	*httptest.Server
	// Intercept, if set, sees each request first, and reports whether it has answered.
	Intercept func(http.ResponseWriter, *http.Request) bool

	mu       sync.Mutex
	files    map[string]string
	versions map[string]string
	requests int
}

// New starts an empty repository that no settings name.
func New(t testing.TB) *Repository {
	r := &Repository{files: map[string]string{}, versions: map[string]string{}}
	r.Server = httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(r.Close)
	return r
}

// Mirror starts an empty repository, and makes it the mirror of the central one. It has the id "test".
func Mirror(t testing.TB) *Repository {
	r := New(t)
	r.Settings(t, "")
	return r
}

// Settings gives the test a home folder with an empty local repository, and a settings.xml
// that holds the mirror and more. It returns the folder.
func (r *Repository) Settings(t testing.TB, more string) string {
	home := t.TempDir()
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "MAVEN_HOME": home, "MAVEN_ARGS": "", "MAVEN_OPTS": "-Djava.version=17.0.2"} {
		t.Setenv(name, value)
	}
	Write(t, filepath.Join(home, ".m2", "settings.xml"),
		"<settings><mirrors><mirror><id>test</id><mirrorOf>central</mirrorOf><url>"+r.URL+"</url></mirror></mirrors>"+more+"</settings>")
	return home
}

// Write makes a file and its folders.
func Write(t testing.TB, file, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func (r *Repository) serve(w http.ResponseWriter, request *http.Request) {
	if r.Intercept != nil && r.Intercept(w, request) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests++
	name := strings.TrimPrefix(request.URL.Path, "/")
	if text, ok := r.files[name]; ok {
		_, _ = fmt.Fprint(w, text)
	} else if text, ok := r.files[strings.TrimSuffix(name, ".sha1")]; ok {
		_, _ = fmt.Fprintf(w, "%x", sha1.Sum([]byte(text)))
	} else {
		http.NotFound(w, request)
	}
}

// Requests returns how many the repository has answered.
func (r *Repository) Requests() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.requests
}

// Put stores a file.
func (r *Repository) Put(path, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.files[path] = text
}

// Publish stores the [POM] of "group:artifact:version", and lists the version.
func (r *Repository) Publish(coordinates string, body ...string) {
	parts := strings.Split(coordinates, ":")
	folder := strings.ReplaceAll(parts[0], ".", "/") + "/" + parts[1]
	r.Put(fmt.Sprintf("%s/%s/%s-%[2]s.pom", folder, parts[2], parts[1]), POM(coordinates, body...))
	r.versions[folder] += "<version>" + parts[2] + "</version>"
	r.Put(folder+"/maven-metadata.xml", "<metadata><versioning><versions>"+r.versions[folder]+"</versions></versioning></metadata>")
}

// POM returns a file with the coordinates on its first line, and each part of the body on a new one.
func POM(coordinates string, body ...string) string {
	return "<project><modelVersion>4.0.0</modelVersion>" + elements(coordinates) + "\n" + strings.Join(body, "\n") + "\n</project>\n"
}

// Parent returns a <parent>.
func Parent(coordinates string) string { return "<parent>" + elements(coordinates) + "</parent>" }

// Dependencies returns a list with each entry on a new line. An entry is
// "group:artifact:version:scope", whose last two parts may be empty, and then any XML.
func Dependencies(entries ...string) string {
	text := "<dependencies>"
	for _, entry := range entries {
		coordinates, _, _ := strings.Cut(entry, "<")
		text += "\n<dependency>" + elements(coordinates) + entry[len(coordinates):] + "</dependency>"
	}
	return text + "</dependencies>"
}

// Managed is [Dependencies] in a <dependencyManagement>.
func Managed(entries ...string) string {
	return "<dependencyManagement>" + Dependencies(entries...) + "</dependencyManagement>"
}

func elements(coordinates string) (text string) {
	names := []string{"groupId", "artifactId", "version", "scope"}
	for i, value := range strings.Split(coordinates, ":") {
		if value != "" {
			text += fmt.Sprintf("<%s>%s</%[1]s>", names[i], value)
		}
		if i == 3 && value == "import" {
			text += "<type>pom</type>"
		}
	}
	return text
}
