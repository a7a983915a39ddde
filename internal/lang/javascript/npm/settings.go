package npm

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"salve/internal/textfile"
)

const (
	maxSettingsBytes = 1 << 20
	askTimeout       = 30 * time.Second
)

// settings holds the user's npm configuration, by key.
type settings map[string]string

// userSettings reads npm's global file, the user's file and the environment, in
// rising precedence. A project's own .npmrc is no part of them.
func userSettings() (settings, error) {
	env := settings{}
	for _, variable := range os.Environ() {
		key, value, _ := strings.Cut(variable, "=")
		if prefix := "npm_config_"; len(key) > len(prefix) && strings.EqualFold(key[:len(prefix)], prefix) && value != "" {
			if key = key[len(prefix):]; !strings.HasPrefix(key, "//") {
				key = strings.ToLower(key)
			}
			env[key] = value
		}
	}
	files := []string{env["globalconfig"], env["userconfig"]}
	if home, err := os.UserHomeDir(); err == nil {
		files[1] = cmp.Or(files[1], filepath.Join(home, ".npmrc"))
	}
	all := settings{}
	for _, file := range files {
		if !filepath.IsAbs(file) {
			continue
		}
		text, err := textfile.Read(file, maxSettingsBytes)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return nil, fmt.Errorf("reading your npm settings: %w", err)
		}
		for key, value := range ParseSettings(text) {
			all[expand(key)] = expand(value)
		}
	}
	maps.Copy(all, env)
	return all, nil
}

// ParseSettings returns the keys and values of an .npmrc file.
func ParseSettings(text []byte) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(string(text)) {
		key, value, found := strings.Cut(strings.TrimSpace(line), "=")
		if !found || strings.HasPrefix(key, "#") || strings.HasPrefix(key, ";") {
			continue
		}
		value = strings.TrimSpace(value)
		if end := strings.IndexAny(value, "#;"); end >= 0 && !strings.ContainsAny(value[:1], `"'`) {
			value = strings.TrimSpace(value[:end])
		}
		values[strings.Trim(key, "\" \t")] = strings.Trim(value, `"'`)
	}
	return values
}

var variable = regexp.MustCompile(`\$\{(\w+)\??\}`)

func expand(text string) string {
	return variable.ReplaceAllStringFunc(text, func(match string) string { return os.Getenv(strings.Trim(match, "${?}")) })
}

// ScopeKey returns the setting that names the registry of a package's scope.
func ScopeKey(name string) string {
	scope, _, _ := strings.Cut(name, "/")
	return scope + ":registry"
}

// header returns the credentials for an address that a registry has led to. As in
// npm, they are the address's own, else the registry's if it is on the same host.
// Unlike npm, it never sends an https registry's over http.
func (s settings) header(address, registry string) http.Header {
	own := s.credentials(address)
	to, errTo := url.Parse(address)
	from, errFrom := url.Parse(registry)
	if len(own) > 0 || errTo != nil || errFrom != nil || !strings.EqualFold(to.Host, from.Host) || from.Scheme == "https" && to.Scheme != "https" {
		return own
	}
	return s.credentials(registry)
}

// credentials returns those of the longest path in the settings that holds an address.
func (s settings) credentials(address string) http.Header {
	_, place, _ := strings.Cut(address, "://")
	for end := len(place); end > 0; end = strings.LastIndexByte(place[:end], '/') {
		for _, key := range []string{"//" + place[:end] + "/:", "//" + place[:end] + ":"} {
			password, _ := base64.StdEncoding.DecodeString(s[key+"_password"])
			switch {
			case s[key+"_authToken"] != "":
				return http.Header{"Authorization": {"Bearer " + s[key+"_authToken"]}}
			case s[key+"_auth"] != "":
				return http.Header{"Authorization": {"Basic " + s[key+"_auth"]}}
			case s[key+"username"] != "":
				return http.Header{"Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(s[key+"username"]+":"+string(password)))}}
			}
		}
	}
	return http.Header{}
}

// askClient returns the registry that the user's package manager would use. It
// asks in an empty project, where no file of anybody else's applies.
func askClient() (string, error) {
	dir, err := os.MkdirTemp("", "salve-npm-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "package.json"), []byte("{}"), 0o600); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
	defer cancel()
	for _, client := range []string{"npm", "pnpm", "yarn"} {
		program, err := exec.LookPath(client)
		if err != nil || strings.Contains(filepath.ToSlash(program), "/node_modules/.bin/") {
			continue // one that a project installed is the project's code
		}
		cmd := exec.CommandContext(ctx, program, "config", "get", "registry")
		cmd.Dir = dir
		if out, err := cmd.Output(); err == nil && strings.HasPrefix(string(out), "http") {
			return strings.TrimSpace(string(out)), nil
		}
	}
	return "", errors.New("no npm registry is set, and npm is not there to ask; set NPM_CONFIG_REGISTRY, or install the project's packages")
}
