package maven

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"salve/internal/download"
	mt "salve/internal/lang/java/maven/maventest"
)

var libA = Artifact{Group: "g", ID: "a", Version: "1"}

func modelOf(t *testing.T, config Config, a Artifact, named ...Repository) (*Model, error) {
	if config.CacheDir == "" {
		config.CacheDir = t.TempDir()
	}
	return NewClient(config).Resolver(named...).Model(t.Context(), a)
}

func TestTheCacheAndTheLocalRepositoryComeFirst(t *testing.T) {
	r := mt.New(t)
	home, config := r.Settings(t, ""), Config{CacheDir: t.TempDir(), Offline: true}
	r.Publish("g:a:1", mt.Parent("g:top:1"))
	mt.Write(t, filepath.Join(home, ".m2/repository/g/top/1/top-1.pom"), mt.POM("g:top:1"))
	if _, err := modelOf(t, config, libA); !errors.Is(err, download.ErrOffline) || r.Requests() > 0 {
		t.Errorf("offline: %v after %d requests", err, r.Requests())
	}
	for _, config.Offline = range []bool{false, false, true} {
		if _, err := modelOf(t, config, libA); err != nil || r.Requests() != 2 {
			t.Errorf("%v after %d requests; want one for the POM and one for its checksum", err, r.Requests())
		}
	}
}

func TestAWrongChecksumIsNotCached(t *testing.T) {
	r, config := mt.Mirror(t), Config{CacheDir: t.TempDir()}
	r.Publish("g:a:1")
	r.Put("g/a/1/a-1.pom.sha1", strings.Repeat("0", 40)+"  a-1.pom")
	for range 2 {
		if _, err := modelOf(t, config, libA); !download.IsFault(err) || !strings.Contains(err.Error(), "checksum") {
			t.Errorf("got %v", err)
		}
	}
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	r, other := mt.New(t), mt.New(t)
	t.Setenv("TOKEN", "sesame")
	r.Settings(t, `<servers><server><id>test</id><username>me</username><password>${env.TOKEN}</password>
		<configuration><httpHeaders><property><name>Private-Token</name><value>sesame</value></property></httpHeaders></configuration></server></servers>`)
	r.Intercept = func(w http.ResponseWriter, request *http.Request) bool {
		if _, password, _ := request.BasicAuth(); password != "sesame" || request.Header.Get("Private-Token") != "sesame" {
			t.Errorf("the mirror got %v", request.Header)
		}
		http.Redirect(w, request, other.URL+request.URL.Path, http.StatusFound)
		return true
	}
	other.Intercept = func(_ http.ResponseWriter, request *http.Request) bool {
		if request.Header.Get("Authorization")+request.Header.Get("Private-Token") != "" {
			t.Errorf("another host got %v", request.Header)
		}
		return false
	}
	other.Publish("g:a:1")
	for _, named := range [][]Repository{nil, {{ID: "test", URL: other.URL}}} {
		if _, err := modelOf(t, Config{AllowIndexes: []string{other.URL}}, libA, named...); err != nil {
			t.Error(err)
		}
	}
}

func TestANamedRepositoryNeedsLeave(t *testing.T) {
	mt.Mirror(t)
	private := mt.New(t)
	private.Publish("g:a:1")
	named := Repository{ID: "central", URL: private.URL + "/"}
	for _, named.ID = range []string{"central", "private"} {
		if _, err := modelOf(t, Config{}, libA, named); !errors.Is(err, download.ErrNotFound) || private.Requests() > 0 {
			t.Errorf("%v after %d requests", err, private.Requests())
		} else if named.ID == "private" && !strings.Contains(err.Error(), "--allow-index "+private.URL) {
			t.Errorf("no next step in %v", err)
		}
	}
	if _, err := modelOf(t, Config{AllowIndexes: []string{private.URL}}, libA, named); err != nil {
		t.Error(err)
	}
}

func TestTheSettingsGiveRepositoriesAndProxies(t *testing.T) {
	central, private, proxy := mt.New(t), mt.New(t), mt.New(t)
	proxy.Publish("g:a:1")
	var proxied atomic.Bool
	proxy.Intercept = func(_ http.ResponseWriter, request *http.Request) bool {
		proxied.Store("http://"+request.Host == private.URL)
		return false
	}
	host, port, _ := strings.Cut(strings.TrimPrefix(proxy.URL, "http://"), ":")
	central.Settings(t, "<proxies><proxy><host>"+host+"</host><port>"+port+"</port></proxy></proxies><activeProfiles><activeProfile>work</activeProfile></activeProfiles>"+
		"<profiles><profile><id>work</id><repositories><repository><id>private</id><url>"+private.URL+"</url></repository></repositories></profile></profiles>")
	if _, err := modelOf(t, Config{}, libA); err != nil || !proxied.Load() {
		t.Errorf("%v; proxied: %t", err, proxied.Load())
	}
}

func TestBrokenSettingsAreNamed(t *testing.T) {
	r := mt.New(t)
	r.Settings(t, "<servers>")
	if _, err := modelOf(t, Config{Offline: true}, libA); err == nil || !strings.Contains(err.Error(), "settings.xml") {
		t.Errorf("got %v", err)
	}
}

func TestSnapshotsFilesAndVersions(t *testing.T) {
	central, private := mt.Mirror(t), mt.New(t)
	central.Publish("g:a:10")
	central.Publish("g:a:9")
	private.Publish("g:a:11-SNAPSHOT")
	private.Put("g/a/11-SNAPSHOT/maven-metadata.xml", "<metadata><versioning><snapshot><timestamp>20240101.120000</timestamp><buildNumber>3</buildNumber></snapshot></versioning></metadata>")
	private.Put("g/a/11-SNAPSHOT/a-11-20240101.120000-3-tests.jar", "classes")
	r := NewClient(Config{CacheDir: t.TempDir(), AllowIndexes: []string{private.URL}}).Resolver(Repository{ID: "private", URL: private.URL})
	file, err := r.File(t.Context(), Artifact{Group: "g", ID: "a", Version: "11-SNAPSHOT", Type: "test-jar"})
	if content, _ := os.ReadFile(file); err != nil || string(content) != "classes" {
		t.Errorf("got %q, %v", content, err)
	}
	if versions, err := r.Versions(t.Context(), "g", "a"); err != nil || !slices.Equal(versions, []string{"9", "10", "11-SNAPSHOT"}) {
		t.Errorf("got %v, %v", versions, err)
	}
}

func FuzzPOM(f *testing.F) {
	for _, c := range graphCases {
		f.Add(mt.POM(appID, c.body...))
	}
	mt.Mirror(f)
	config := Config{CacheDir: f.TempDir(), Offline: true}
	f.Fuzz(func(t *testing.T, text string) { _, _ = resolveText(t, config, text) })
}
