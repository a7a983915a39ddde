package maven

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/shlex"

	"salve/internal/inventory/lockfile"
	"salve/internal/textfile"
)

// settings are the user's and the installation's settings.xml together, the user's first.
type settings struct {
	localRepository string
	offline         bool
	mirrors         []mirror
	servers         map[string]login
	proxies         []proxy
	// repositories and properties are those of the active profiles.
	repositories   []Repository
	properties     map[string]string
	activeProfiles []string
}

type mirror struct {
	id, address, of string
	blocked         bool
}

// A login is the headers that identify the user to one server, or why they cannot be made.
type login struct {
	header http.Header
	err    error
}

type proxy struct {
	protocol string
	address  *url.URL
	except   []string
}

var placeholder = regexp.MustCompile(`\$\{[^}]*\}`)

// userArguments returns the options that the user gives to every run of Maven.
func userArguments() Arguments {
	words, _ := shlex.Split(filepath.ToSlash(os.Getenv("MAVEN_OPTS")))
	words = slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, "-D") })
	more, _ := shlex.Split(filepath.ToSlash(os.Getenv("MAVEN_ARGS")))
	return ParseArguments(append(words, more...))
}

// installedHome returns the folder of an installed program: the one that a variable names,
// or else the one above the program's bin folder.
func installedHome(variable, program string) string {
	if home := os.Getenv(variable); home != "" {
		return home
	}
	found, err := exec.LookPath(program)
	if err == nil {
		found, err = filepath.EvalSymlinks(found)
	}
	if err != nil {
		return ""
	}
	return filepath.Dir(filepath.Dir(found))
}

func loadSettings(user Arguments, system map[string]string) (*settings, error) {
	home, _ := os.UserHomeDir()
	files := []string{cmp.Or(user.Settings, filepath.Join(home, ".m2", "settings.xml"))}
	if user.GlobalSettings != "" {
		files = append(files, user.GlobalSettings)
	} else if installed := installedHome("MAVEN_HOME", "mvn"); installed != "" {
		files = append(files, filepath.Join(installed, "conf", "settings.xml"))
	}
	s := &settings{servers: map[string]login{}, properties: map[string]string{}, localRepository: user.Properties["maven.repo.local"]}
	text := func(e *lockfile.Element, path ...string) string {
		return placeholder.ReplaceAllStringFunc(e.Text(path...), func(written string) string {
			name := written[2 : len(written)-1]
			if variable, ok := strings.CutPrefix(name, "env."); ok {
				return cmp.Or(os.Getenv(variable), written)
			} else if name == "user.home" {
				return home
			}
			return cmp.Or(user.Properties[name], written)
		})
	}
	var profiles []profile
	for _, file := range files {
		content, err := textfile.Read(file, maxPOMBytes)
		if errors.Is(err, fs.ErrNotExist) && file != user.Settings && file != user.GlobalSettings {
			continue
		}
		var root *lockfile.Element
		if err == nil {
			root, err = lockfile.ParseXML(content, "settings")
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read Maven's settings in %s: %w", file, err)
		}
		s.add(root, text, filepath.Join(home, ".m2", "settings-security.xml"))
		for _, element := range root.List("profiles") {
			p := readProfile(element, "")
			for i, named := range element.List("repositories") {
				p.repositories[i].URL = text(named, "url")
			}
			profiles = append(profiles, p)
		}
	}
	s.localRepository = cmp.Or(s.localRepository, filepath.Join(home, ".m2", "repository"))
	on := activation{chosen: slices.Concat(s.activeProfiles, user.Profiles), user: user.Properties, system: system}
	for _, p := range profiles {
		// In the settings, a default profile stays active beside the others.
		if len(on.active([]profile{p})) > 0 {
			s.repositories = slices.Concat(p.repositories, s.repositories)
			for name, property := range p.properties {
				s.properties[name] = property.Value
			}
		}
	}
	return s, nil
}

func (s *settings) add(root *lockfile.Element, text func(*lockfile.Element, ...string) string, securityFile string) {
	s.localRepository = cmp.Or(s.localRepository, text(root, "localRepository"))
	s.offline = s.offline || text(root, "offline") == "true"
	for _, m := range root.List("mirrors") {
		s.mirrors = append(s.mirrors, mirror{text(m, "id"), text(m, "url"), text(m, "mirrorOf"), text(m, "blocked") == "true"})
	}
	for _, server := range root.List("servers") {
		id := text(server, "id")
		if _, known := s.servers[id]; known {
			continue
		}
		request := http.Request{Header: http.Header{}}
		password, err := decryptPassword(text(server, "password"), securityFile)
		if name := text(server, "username"); name != "" {
			request.SetBasicAuth(name, password)
		}
		for _, header := range server.List("configuration", "httpHeaders") {
			request.Header.Set(text(header, "name"), text(header, "value"))
		}
		s.servers[id] = login{request.Header, err}
	}
	for _, p := range root.List("proxies") {
		if text(p, "active") == "false" {
			continue
		}
		address := &url.URL{Scheme: "http", Host: text(p, "host") + ":" + cmp.Or(text(p, "port"), "8080")}
		if name := text(p, "username"); name != "" {
			password, _ := decryptPassword(text(p, "password"), securityFile) // the proxy's refusal reports it
			address.User = url.UserPassword(name, password)
		}
		except := strings.FieldsFunc(strings.ToLower(text(p, "nonProxyHosts")), func(r rune) bool { return r == '|' || r == ',' || r == ' ' })
		s.proxies = append(s.proxies, proxy{strings.ToLower(cmp.Or(text(p, "protocol"), "http")), address, except})
	}
	for _, id := range root.List("activeProfiles") {
		s.activeProfiles = append(s.activeProfiles, text(id))
	}
}

// mirrorOf returns the mirror that stands for a repository. One that names its id beats a pattern.
func (s *settings) mirrorOf(r Repository) (mirror, bool) {
	at := slices.IndexFunc(s.mirrors, func(m mirror) bool { return m.of == r.ID })
	if at < 0 {
		at = slices.IndexFunc(s.mirrors, func(m mirror) bool { return m.covers(r) })
	}
	if at < 0 {
		return mirror{}, false
	}
	return s.mirrors[at], true
}

func (m mirror) covers(r Repository) (covered bool) {
	address, err := url.Parse(r.URL)
	external := err == nil && address.Scheme != "file" && address.Hostname() != "localhost" && address.Hostname() != "127.0.0.1"
	for pattern := range strings.SplitSeq(m.of, ",") {
		switch strings.TrimSpace(pattern) {
		case "!" + r.ID:
			return false
		case r.ID:
			return true
		case "*":
			covered = true
		case "external:*":
			covered = covered || external
		case "external:http:*":
			covered = covered || external && address.Scheme == "http"
		}
	}
	return covered
}

// proxyFor is an [http.Transport.Proxy]. As in Maven, a proxy for http also serves https.
func (s *settings) proxyFor(request *http.Request) (*url.URL, error) {
	if len(s.proxies) == 0 {
		return http.ProxyFromEnvironment(request)
	}
	for _, protocol := range []string{request.URL.Scheme, "http"} {
		for _, p := range s.proxies {
			if p.protocol == protocol && !slices.ContainsFunc(p.except, func(pattern string) bool {
				matches, _ := filepath.Match(pattern, strings.ToLower(request.URL.Hostname()))
				return matches
			}) {
				return p.address, nil
			}
		}
	}
	return nil, nil
}
