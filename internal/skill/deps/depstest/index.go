// Package depstest serves made-up releases on loopback, as a Python index, an npm
// registry and a Go module proxy, for tests that run the real package managers.
package depstest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// ModulePrefix comes before a release's name in its Go module's path.
const ModulePrefix = "modules.test/"

// A Release is one version of a package that has a single source file.
type Release struct {
	Name, Version, Code string
	// Requires gives ranges by name, as the ecosystem writes them.
	Requires map[string]string
	// Withdrawn is yanked or deprecated. Go has no such mark.
	Withdrawn bool
	// Runtime is a Requires-Python specifier, a range of Node.js, or a go line's version.
	Runtime string
	// Tag is a wheel's Python tag, if not py3. Program names a command that calls the wheel's main().
	Tag, Program string
	// Bundles gives, by name, the versions of the dependencies that an npm tarball holds.
	Bundles map[string]string
}

// An Index serves what has been published so far.
type Index struct {
	*httptest.Server
	mu         sync.Mutex
	files      map[string][]byte
	packuments map[string]map[string]any
}

// NewIndex returns an empty Index that lasts as long as the test.
func NewIndex(t testing.TB) *Index {
	x := &Index{files: map[string][]byte{}, packuments: map[string]map[string]any{}}
	x.Server = httptest.NewServer(http.HandlerFunc(x.serve))
	t.Cleanup(x.Close)
	return x
}

// Env returns the variables that lead every package manager here, and nowhere else.
func (x *Index) Env() []string {
	return []string{
		"PIP_INDEX_URL=" + x.URL + "/simple", "PIP_CONFIG_FILE=/dev/null", "PIP_RETRIES=0",
		"UV_DEFAULT_INDEX=" + x.URL + "/simple", "UV_PYTHON_DOWNLOADS=never",
		"npm_config_registry=" + x.URL + "/npm/", "npm_config_fetch_retries=0", "npm_config_update_notifier=false", "npm_config_audit=false",
		"YARN_NPM_REGISTRY_SERVER=" + x.URL + "/npm", "YARN_UNSAFE_HTTP_WHITELIST=127.0.0.1", "YARN_ENABLE_TELEMETRY=0",
		"GOPROXY=" + x.URL + "/go", "GOSUMDB=off", "GOFLAGS=-modcacherw", "GOTOOLCHAIN=local",
	}
}

func (x *Index) serve(w http.ResponseWriter, r *http.Request) {
	x.mu.Lock()
	data, ok := x.files[r.URL.Path]
	x.mu.Unlock()
	if !ok {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	if strings.HasPrefix(r.URL.Path, "/npm/") {
		w.Header().Set("Content-Type", "application/json")
	} else if strings.HasPrefix(r.URL.Path, "/simple/") {
		w.Header().Set("Content-Type", "text/html")
	}
	_, _ = w.Write(data) // a client may leave
}

// Python publishes wheels.
func (x *Index) Python(releases ...Release) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, r := range releases {
		metadata := fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", r.Name, r.Version)
		attributes := ""
		if r.Runtime != "" {
			metadata += "Requires-Python: " + r.Runtime + "\n"
			attributes = ` data-requires-python="` + html.EscapeString(r.Runtime) + `"`
		}
		if r.Withdrawn {
			attributes += ` data-yanked=""`
		}
		for _, name := range slices.Sorted(maps.Keys(r.Requires)) {
			metadata += "Requires-Dist: " + name + r.Requires[name] + "\n"
		}
		info := r.Name + "-" + r.Version + ".dist-info/"
		files := map[string]string{
			r.Name + ".py": r.Code, info + "METADATA": metadata,
			info + "WHEEL":  "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			info + "RECORD": r.Name + ".py,,\n" + info + "METADATA,,\n" + info + "WHEEL,,\n" + info + "RECORD,,\n",
		}
		if r.Program != "" {
			files[info+"entry_points.txt"] = "[console_scripts]\n" + r.Program + " = " + r.Name + ":main\n"
		}
		wheel := zipOf(files)
		file, page := strings.Replace(wheelName(r.Name, r.Version), "py3", cmp.Or(r.Tag, "py3"), 1), "/simple/"+r.Name+"/"
		x.files["/files/"+file] = wheel
		x.files[page] = fmt.Appendf(x.files[page], "<a href=\"/files/%s#sha256=%x\"%s>%[1]s</a>\n", file, sha256.Sum256(wheel), attributes)
	}
}

func wheelName(name, version string) string { return name + "-" + version + "-py3-none-any.whl" }

// Hash returns a published wheel's digest, as a requirements file gives it.
func (x *Index) Hash(name, version string) string {
	x.mu.Lock()
	defer x.mu.Unlock()
	return fmt.Sprintf("sha256:%x", sha256.Sum256(x.files["/files/"+wheelName(name, version)]))
}

// NPM publishes tarballs. Each becomes its package's latest.
func (x *Index) NPM(releases ...Release) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, r := range releases {
		manifest := map[string]any{"name": r.Name, "version": r.Version}
		if r.Requires != nil {
			manifest["dependencies"] = r.Requires
		}
		if r.Runtime != "" {
			manifest["engines"] = map[string]string{"node": r.Runtime}
		}
		files := map[string]string{"package/index.js": r.Code}
		for name, version := range r.Bundles {
			manifest["bundleDependencies"] = slices.Sorted(maps.Keys(r.Bundles))
			files["package/node_modules/"+name+"/package.json"] = string(marshal(map[string]string{"name": name, "version": version}))
		}
		files["package/package.json"] = string(marshal(manifest))
		tarball := tarOf(files)
		file, digest := fmt.Sprintf("/npm/%s/-/%[1]s-%s.tgz", r.Name, r.Version), sha512.Sum512(tarball)
		manifest["dist"] = map[string]string{"tarball": x.URL + file, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(digest[:])}
		if r.Withdrawn {
			manifest["deprecated"] = "a bad release"
		}
		if x.packuments[r.Name] == nil {
			x.packuments[r.Name] = map[string]any{}
		}
		x.packuments[r.Name][r.Version], x.files[file] = manifest, tarball
		times := map[string]string{}
		for version := range x.packuments[r.Name] {
			times[version] = released
		}
		x.files["/npm/"+r.Name] = marshal(map[string]any{
			"name": r.Name, "versions": x.packuments[r.Name], "time": times, "dist-tags": map[string]string{"latest": r.Version},
		})
	}
}

const released = "2020-01-01T00:00:00Z"

// Go publishes modules. Code follows the package clause.
func (x *Index) Go(releases ...Release) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, r := range releases {
		module, version := ModulePrefix+r.Name, "v"+r.Version
		mod := "module " + module + "\n"
		if r.Runtime != "" {
			mod += "go " + r.Runtime + "\n"
		}
		for _, name := range slices.Sorted(maps.Keys(r.Requires)) {
			mod += "require " + ModulePrefix + name + " v" + r.Requires[name] + "\n"
		}
		base, root := "/go/"+module+"/@v/", module+"@"+version+"/"
		x.files[base+"list"] = append(x.files[base+"list"], version+"\n"...)
		x.files[base+version+".info"] = marshal(map[string]string{"Version": version, "Time": released})
		x.files[base+version+".mod"] = []byte(mod)
		x.files[base+version+".zip"] = zipOf(map[string]string{root + "go.mod": mod, root + "code.go": "package " + r.Name + "\n" + r.Code})
	}
}

// Nothing below can fail, as it writes plain values to memory.

func marshal(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

func zipOf(files map[string]string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		member, _ := archive.Create(name)
		_, _ = member.Write([]byte(files[name]))
	}
	_ = archive.Close()
	return data.Bytes()
}

func tarOf(files map[string]string) []byte {
	var data bytes.Buffer
	packed := gzip.NewWriter(&data)
	archive := tar.NewWriter(packed)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))})
		_, _ = archive.Write([]byte(files[name]))
	}
	_, _ = archive.Close(), packed.Close()
	return data.Bytes()
}
